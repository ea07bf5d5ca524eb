import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

import voxpath
from tests.helpers import ALL_METHODS, SMALL, read_csv, small_methods, tracked_runs, voxpath_cli
from voxpath.errors import ConfigError, VoxpathError
from voxpath.evaluation.results import read_results
from voxpath.reports.papers import results_files


@pytest.fixture
def warm(project, monkeypatch):
    shutil.copytree(project / "data", "data")
    monkeypatch.setenv("VOXPATH_CACHE", str(project / ".voxpath-cache"))


def test_metrics_follow_from_the_predictions(project):
    metrics = json.loads((project / "results/demo/metrics.json").read_text())
    assert sorted(metrics) == ALL_METHODS
    costs = {"healthy": (-1, 10), "pathological": (5, -1), "refer": (1, 2)}
    for name, values in metrics.items():
        rows = read_csv(project / f"results/demo/{name}/predictions.csv")
        assert ",".join(rows[0]).startswith(
            "visit,speaker,age,sex,fold,label,predicted,decision,p_healthy,p_pathological"
        )
        label, predicted, decision, p = (
            np.array([r[k] for r in rows])
            for k in ("label", "predicted", "decision", "p_pathological")
        )
        ill = label == "pathological"
        assert values["uar"] == pytest.approx(balanced_accuracy_score(label, predicted))
        assert values["uar_low"] <= values["uar"] <= values["uar_high"]
        assert values["auc"] == pytest.approx(roc_auc_score(ill, p.astype(float)))
        assert values["brier"] == pytest.approx(np.mean((p.astype(float) - ill) ** 2))
        assert values["reject_rate"] == pytest.approx(np.mean(decision == "refer"))
        assert values["cost"] == pytest.approx(
            np.mean([costs[d][int(i)] for d, i in zip(decision, ill, strict=True)])
        )
    assert min(metrics[name]["auc"] for name in ("acoustic", "svm")) > 0.7
    assert len(read_csv(project / "results/demo/comparison.csv")) == len(metrics) * (
        len(metrics) - 1
    )


def test_the_terminal_ends_with_the_baseline_and_says_synthetic(project):
    shown = (project / "stdout.txt").read_text()
    assert "demographics (age and sex only)" in shown and "synthetic" in shown


def test_mlflow_has_a_parent_with_a_child_per_method(project):
    client, runs = tracked_runs(project)
    assert {run.info.status for run in runs} == {"FINISHED"}
    (child,) = (run for run in runs if run.data.params["method"] == "cgan_ifcm")
    parent = child.data.tags["mlflow.parentRunId"]
    assert sum(run.data.tags.get("mlflow.parentRunId") == parent for run in runs) == len(
        ALL_METHODS
    )
    assert child.data.params["seed"] == "0" and child.data.params["method.gan_steps"] == "30"
    assert {"data_hash", "code_version"} <= set(child.data.tags) and child.data.tags[
        "synthetic"
    ] == "true"
    assert {"uar_low", "reject_rate", "gan_generator_loss"} <= set(child.data.metrics)
    figures = {
        f"{n}.svg"
        for n in ("roc", "confusion", "risk_coverage", "pareto_front", "gan_losses", "generated")
    }
    assert figures | {"model"} <= {file.path for file in client.list_artifacts(child.info.run_id)}
    assert {"report.html", "comparison.csv"} <= {
        file.path for file in client.list_artifacts(parent)
    }


def test_paper_protocols_are_marked_leaky_and_save_no_model(warm):
    methods = small_methods(["cgan_ifcm", "lpc_linear", "hmm_dissimilarity"])
    results = voxpath.train(*SMALL, *methods, "protocol=paper", "decision=hull")
    assert results.folder == Path("results/demo_leaky")
    assert not list(results.folder.rglob("model*"))
    assert all(
        results.metrics[f"{name}_leaky"]["leaky"]
        for name in ("cgan_ifcm", "lpc_linear", "hmm_dissimilarity")
    )
    grid = read_csv(results.folder / "cgan_ifcm_leaky/leaky_grid.csv")
    assert len(grid) == 200
    assert max(float(c["tnr"]) + float(c["tpr"]) for c in grid) == pytest.approx(
        2 * results.metrics["cgan_ifcm_leaky"]["eqa"]
    )
    assert all(
        "LEAKY" in run.info.run_name and run.data.tags["leaky"] == "true"
        for run in tracked_runs(Path.cwd())[1]
    )
    assert all(
        "LEAKY" in (results.folder / name).read_text()
        for name in ("report.html", "lpc_linear/roc_hull.svg")
    )
    assert (results.folder / "hmm_dissimilarity/phase_portraits.svg").exists()
    assert "severity" in results.predictions["hmm_dissimilarity"].columns


@pytest.mark.parametrize("rule", ["bayes", "hull"])
def test_costs_that_make_referring_pointless_are_pointed_out(warm, rule):
    results = voxpath.train(
        *SMALL, "method=lpc_linear", f"decision={rule}", "decision.costs.refer_healthy=4"
    )
    assert "Eq. 16" in " ".join(results.info.notes)
    assert results.metrics["lpc_linear"]["reject_rate"] == 0


def test_many_classes_two_stages_age_balance_and_age_as_an_input(warm):
    options = (
        "methods.acoustic.two_stage=true",
        "methods.acoustic.use_age=true",
        "cv.balance_age=true",
    )
    results = voxpath.train(*SMALL, "method=[acoustic,svm,lpc_linear]", "task=by_label", *options)
    assert results.info.classes == ["healthy", "breathy", "rough"]
    assert results.metrics["acoustic"]["uar"] > 0.5
    model, file = voxpath.load_model("results/demo/acoustic"), "data/demo/synthetic-001.wav"
    assert "Age and sex are inputs" in model.predict(file, age=40, sex="f")["notice"]
    with pytest.raises(ConfigError, match="age and sex"):
        model.predict(file)


def test_compare_pairs_runs_and_refuses_unlike_ones(project, warm):
    first, second = project / "results/demo", project / "results/other"
    comparison = voxpath.compare([first, second], methods=["svm"])
    (pair,) = comparison.pairs
    uars = sorted(metrics["uar"] for metrics in comparison.metrics.values())
    assert pair["low"] <= pair["difference"] == pytest.approx(uars[1] - uars[0])
    assert (
        "\\toprule"
        in voxpath_cli("compare", first, second, "--format", "latex", "-o", "c.html").stdout
    )
    assert "data:image/svg" in Path("c.html").read_text()
    for change, message in (
        ("seed=1", "different folds"),
        ("corpus.speakers=41", "different data"),
    ):
        voxpath.train(*SMALL, "method=svm", change, "out=unlike")
        with pytest.raises(VoxpathError, match=message):
            voxpath.compare([first, "unlike"])


def test_the_results_page_sets_published_figures_beside_ours(warm):
    options = (*SMALL, "method=lpc_linear", "name=svd_paralysis_male")
    honest, leaky = voxpath.train(*options), voxpath.train(*options, "protocol=paper")
    table = results_files([read_results(run.folder) for run in (honest, leaky)])[
        "results.md"
    ].decode()
    (row,) = (line for line in table.splitlines() if "MEEI" in line)
    figures = [
        leaky.metrics["lpc_linear_leaky"],
        honest.metrics["lpc_linear"],
        honest.metrics["demographics"],
    ]
    assert [cell.strip() for cell in row.split("|")[5:8]] == [
        f"{m['tnr']:.3f} / {m['tpr']:.3f}" for m in figures
    ]


def test_a_sweep_gives_each_job_its_own_folder(warm):
    voxpath_cli("train", "-m", *SMALL, "method=svm", "seed=0,1", "hydra/launcher=submitit_local")
    assert sorted(
        read_results(folder).info.seed for folder in Path("results/demo_sweep").iterdir()
    ) == [0, 1]
