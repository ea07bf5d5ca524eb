"""The papers' experiments, on unseen speakers and under their own protocols, as `dvc repro` runs them."""

import msgspec

import voxpath
from benchmarks.timing import ROOT
from voxpath.reports.published import beside_published

HEADER = (
    "Experiment",
    "Method",
    "Metric",
    "Published",
    "Paper's protocol (LEAKY)",
    "Unseen speakers",
    "Age and sex",
)


def rows():
    pipeline = msgspec.yaml.decode((ROOT / "params.yaml").read_bytes())["pipeline"]
    for name, run in pipeline["leaky"].items():
        experiment = f"+experiment={name}"
        honest = voxpath.train(experiment)
        leaky = voxpath.train(experiment, f"method={run['method']}", "protocol=paper")
        for table in beside_published([honest, leaky], unrun=False).values():
            yield from (row[: len(HEADER)] for row in table.rows)
        if "cgan_ifcm" in honest.metrics:
            yield from _rivals(name, honest)
        if "lpc_linear" in honest.metrics:
            yield from _rejection(name, honest, leaky)


def _rivals(name, results):
    tests = {r["rival"]: r["one_sided_p"] for r in results.comparison if r["method"] == "cgan_ifcm"}
    for method, figures in results.metrics.items():
        yield name, method, "UAR", "", "", f"{figures['uar']:.3f}", ""
    for rival, p in tests.items():
        yield name, "cgan_ifcm", f"one-sided p against {rival}", "", "", f"{p:.3f}", ""


def _rejection(name, honest, leaky):
    visits, frames = honest.metrics["lpc_linear"], leaky.metrics["lpc_linear_leaky"]
    areas = (f"{frames[key]:.3f}" for key in ("auc", "frame_auc_on_unseen_speakers"))
    yield name, "lpc_linear", "AUC per frame", "", *areas, ""
    costs = "{cost_without_reject:.3f} / {cost:.3f}".format(**visits)
    yield name, "lpc_linear", "cost without / with rejection", "", "", costs, ""
