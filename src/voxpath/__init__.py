"""Train, compare and apply voice-disorder detectors. A research tool, not a medical device.

Names are imported on first use, so that each command loads only what it needs.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from voxpath.cli.config import train
    from voxpath.cli.validation import validate
    from voxpath.decision.costs import Costs
    from voxpath.description import extract_features
    from voxpath.detector.predict import Detector
    from voxpath.errors import VoxpathError
    from voxpath.experiment.compare import compare
    from voxpath.experiment.fetch import fetch, list_visits
    from voxpath.measurement import measure, measure_many
    from voxpath.reports.patient import report
    from voxpath.tracking.models import load_model

__version__ = "0.2.0"
__all__ = [
    "Costs",
    "Detector",
    "VoxpathError",
    "compare",
    "extract_features",
    "fetch",
    "list_visits",
    "load_model",
    "measure",
    "measure_many",
    "report",
    "train",
    "validate",
]

_MODULES = {
    "Costs": "decision.costs",
    "Detector": "detector.predict",
    "VoxpathError": "errors",
    "compare": "experiment.compare",
    "extract_features": "description",
    "fetch": "experiment.fetch",
    "list_visits": "experiment.fetch",
    "load_model": "tracking.models",
    "measure": "measurement",
    "measure_many": "measurement",
    "report": "reports.patient",
    "train": "cli.config",
    "validate": "cli.validation",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'voxpath' has no attribute {name!r}")
    globals()[name] = getattr(importlib.import_module(f"voxpath.{_MODULES[name]}"), name)
    return globals()[name]
