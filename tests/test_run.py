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
    assert figures <= {file.path for file in client.list_artifacts(child.info.run_id)}
    assert client.list_artifacts(child.info.run_id, "model")
    (output,) = client.get_run(child.info.run_id).outputs.model_outputs
    assert client.get_logged_model(output.model_id).name == "cgan_ifcm"
    assert "wilcoxon.json" in child.data.tags["mlflow.loggedArtifacts"]
    rows = [
        r for r in read_csv(project / "results/demo/comparison.csv") if r["method"] == "cgan_ifcm"
    ]
    assert len(rows) == len(ALL_METHODS) - 1
    for row in rows:
        names = ("wilcoxon_p", "holm_p", "uar_difference", "wilcoxon_one_sided_p")
        *logged, one_sided = (child.data.metrics[f"{name}_vs_{row['rival']}"] for name in names)
        assert logged == [float(row[key]) for key in ("wilcoxon_p", "holm_p", "difference")]
        assert one_sided >= logged[0] / 2
    assert {"report.html", "comparison.csv"} <= {
        file.path for file in client.list_artifacts(parent)
    }


def test_paper_protocols_are_marked_leaky_and_save_no_model(warm):
    methods = small_methods(["cgan_ifcm", "lpc_linear"])
    results = voxpath.train(*SMALL, *methods, "protocol=paper", "decision=hull")
    assert results.folder == Path("results/demo_leaky")
    assert not list(results.folder.rglob("model*"))
    assert all(results.metrics[f"{name}_leaky"]["leaky"] for name in ("cgan_ifcm", "lpc_linear"))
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
    options = (*SMALL, "method=lpc_linear", "decision=hull", "name=svd_paralysis_male")
    honest, leaky = voxpath.train(*options), voxpath.train(*options, "protocol=paper")
    table = results_files([read_results(run.folder) for run in (honest, leaky)])[
        "results.md"
    ].decode()
    rows = [[cell.strip() for cell in line.split("|")] for line in table.splitlines()]
    ours = {row[3]: row[4:8] for row in rows if row[1:2] == ["svd_paralysis_male"]}
    figures = [
        leaky.metrics["lpc_linear_leaky"],
        honest.metrics["lpc_linear"],
        honest.metrics["demographics"],
    ]
    assert ours["TNR / TPR without rejection"] == [
        "0.975 / 0.930 (MEEI)",
        *(f"{m['tnr_without_reject']:.3f} / {m['tpr_without_reject']:.3f}" for m in figures),
    ]
    assert ours["TNR / TPR with rejection"][0] == "0.981 / 0.995 (MEEI)"
    assert ours["share rejected"][1:] == [f"{m['reject_rate']:.3f}" for m in figures]
    assert ours["AUC with rejection"][1:] == [f"{m['auc_with_reject']:.3f}" for m in figures]
    assert "0.995 (MEEI)" in (honest.folder / "report.html").read_text()
    assert (honest.folder / "lpc_linear/reject_region.svg").exists()


def test_the_results_page_has_the_attractor_papers_tables_and_figures(warm):
    methods = small_methods(["hmm_dissimilarity", "chaos_knn"])
    leaky = voxpath.train(*SMALL, *methods, "name=svd_attractor", "protocol=paper")
    words = [f"methods.hmm_{n}.words=16" for n in (5, 7, 10)]
    dimensions = voxpath.train("+experiment=svd_dimensions", "corpus=demo", *SMALL[1:], *words)
    assert leaky.metrics["hmm_dissimilarity_leaky"]["leaky"]
    assert "severity" in leaky.predictions["hmm_dissimilarity"].columns
    files = results_files([read_results(run.folder) for run in (leaky, dimensions)])
    text = files["results.md"].decode()
    grid = read_csv(leaky.folder / "hmm_dissimilarity_leaky/leaky_grid.csv")
    assert {cell["dimension"] for cell in grid} == {"5", "7", "10"}
    best = max(float(cell["accuracy"]) for cell in grid)
    assert leaky.metrics["hmm_dissimilarity_leaky"]["accuracy"] == best
    assert f"{best:.3f}" in text.partition("Tables 1 to 3 (LEAKY)")[2]
    assert f"{dimensions.metrics['hmm_7']['auc']:.3f}" in text.partition("svd_dimensions: T")[2]
    assert f"{leaky.metrics['chaos_knn_leaky']['auc']:.3f}" in text and "skewness" in text
    assert b'alt="feature space"' in files["results.html"]
    assert b'alt="phase portraits"' in files["results.html"]


def test_a_sweep_gives_each_job_its_own_folder(warm):
    sweep = ("method=svm", "seed=0,1", "hydra/launcher=submitit_local")
    done = voxpath_cli("train", "-m", *SMALL, *sweep)
    runs = [read_results(folder) for folder in sorted(Path("results/demo_sweep").glob("*/"))]
    assert [run.info.seed for run in runs] == [0, 1]
    summary = {(r["method"], r["run"]): r for r in read_csv("results/demo_sweep/sweep.csv")}
    mean = sum(run.metrics["svm"]["uar"] for run in runs) / 2
    assert float(summary["svm", "mean"]["uar"]) == pytest.approx(mean)
    assert f"{mean:.3f}" in done.stdout and not list(Path().glob(".voxpath-sweep*"))
