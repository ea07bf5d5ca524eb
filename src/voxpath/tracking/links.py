"""Where the MLflow UI shows an experiment's runs, and how."""

import json

PORT = 5000
ROC_METRIC = "roc_by_false_alarm_pct"
"""The detection rate, logged with the false alarm rate in per cent as its step."""
_VIEW = "voxpath"
_COLUMNS = ("uar", "auc", "reject_rate")
_BARS = ("uar", "reject_rate", "wilcoxon_p_vs_demographics")


def runs_url(server: str, experiment: str) -> str:
    """The address of `view_tag`'s view. Without a workflow type the UI opens its GenAI pages."""
    query = f"workflowType=machine_learning&viewStateShareKey={_VIEW}"
    return f"{server.rstrip('/')}/#/experiments/{experiment}/runs?{query}"


def view_tag() -> tuple[str, str]:
    """The experiment tag in which the UI keeps a shared view.

    Sorting by UAR gives each method a row of its own, where it would be folded under its parent.
    """
    columns = [f"metrics.`{name}`" for name in _COLUMNS]
    charts = [{"type": "LINE", "metricKey": ROC_METRIC, "selectedMetricKeys": [ROC_METRIC]}]
    charts += [{"type": "BAR", "metricKey": name} for name in _BARS]
    view = {
        "orderByKey": "metrics.`uar`",
        "orderByAsc": False,
        "selectedColumns": columns,
        "isAccordionReordered": True,  # or sections are sorted by name
        "compareRunSections": [{"uuid": _VIEW, "name": "Headline", "display": True, "columns": 2}],
        "compareRunCharts": [
            chart | {"uuid": f"{_VIEW}{i}", "metricSectionId": _VIEW, "xAxisKey": "step"}
            for i, chart in enumerate(charts)
        ],
    }
    return f"mlflow.sharedViewState.{_VIEW}", json.dumps(view)
