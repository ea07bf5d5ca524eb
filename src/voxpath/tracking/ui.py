"""The MLflow UI on this project's store."""

import os
import sys

from voxpath.errors import ConfigError
from voxpath.tracking.links import runs_url
from voxpath.tracking.store import Store

_DEFAULT_EXPERIMENT = "0"


def serve(port: int) -> None:
    """Replace this process with one light MLflow server on loopback."""
    uri = os.environ.get("MLFLOW_TRACKING_URI", "")
    if uri.startswith(("http:", "https:")):
        raise ConfigError(
            "MLFLOW_TRACKING_URI names a server, which has its own UI: open that address"
        )
    store = Store()
    with store.writing():
        experiment = store.latest_experiment() or _DEFAULT_EXPERIMENT
        store.add_view(experiment)
    url = runs_url(f"http://127.0.0.1:{port}", experiment)
    print(f"The latest experiment's runs, until Ctrl-C: {url}", flush=True)
    options = [
        "--backend-store-uri",
        store.uri,
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
        "--workers",
        "1",
    ]
    environment = os.environ | dict.fromkeys(
        ("MLFLOW_SERVER_ENABLE_JOB_EXECUTION", "MLFLOW_ENABLE_AI_GATEWAY"), "false"
    )
    os.execve(sys.executable, [sys.executable, "-m", "mlflow", "server", *options], environment)
