import os
import tempfile
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import HealthCheck, settings

from tests.helpers import ALL_METHODS, SMALL, small_methods, voxpath_cli

settings.register_profile(
    "seeded",
    derandomize=True,
    max_examples=60,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# Tests get the real corpora only by asking for the `corpora` fixture.
_given = Path(os.environ.pop("VOXPATH_DATA", None) or "data").resolve()
_REAL = Path(os.environ.setdefault("VOXPATH_TEST_DATA", str(_given)))
for name in ("VOXPATH_CACHE", "MLFLOW_TRACKING_URI"):
    os.environ.pop(name, None)
# Should any code try the internet, it meets a closed port on this machine instead.
for scheme in ("http", "https"):
    os.environ[f"{scheme}_proxy"] = "http://127.0.0.1:9"
os.environ |= {
    "no_proxy": "127.0.0.1,localhost",
    "HF_HUB_OFFLINE": "1",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "DVC_SITE_CACHE_DIR": tempfile.mkdtemp(),
}


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def corpora():
    """The folder of real recordings."""
    if not ((_REAL / "svd").is_dir() and (_REAL / "voiced").is_dir()):
        pytest.skip("needs svd/ and voiced/ in VOXPATH_DATA")
    return _REAL


@pytest.fixture(scope="session")
def once(tmp_path_factory):
    """`once(name, fill)` is a folder that `fill` prepares a single time for all test processes."""
    base = tmp_path_factory.getbasetemp()
    base = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base

    def folder(name, fill):
        path = base / name
        with FileLock(base / f"{name}.lock"):
            if not (base / f"{name}.done").exists():
                path.mkdir(exist_ok=True)
                fill(path)
                (base / f"{name}.done").touch()
        return path

    return folder


@pytest.fixture(scope="session")
def encoder(once):
    """A tiny wav2vec 2.0 with random weights, so that nothing is downloaded."""

    def fill(path):
        import torch
        from transformers import Wav2Vec2Config, Wav2Vec2FeatureExtractor, Wav2Vec2Model

        torch.manual_seed(0)
        sizes = {"hidden_size": 32, "intermediate_size": 32, "num_attention_heads": 2}
        config = Wav2Vec2Config(num_hidden_layers=4, conv_dim=(16,) * 7, **sizes)
        Wav2Vec2Model(config).save_pretrained(path)
        Wav2Vec2FeatureExtractor().save_pretrained(path)

    return once("encoder", fill)


@pytest.fixture(scope="session")
def project(once, encoder):
    """A working folder in which every method has been trained on a small synthetic corpus."""

    def fill(path):
        methods = small_methods(ALL_METHODS, encoder)
        run = voxpath_cli("train", *SMALL, *methods, "jobs=2", cwd=path)
        (path / "stdout.txt").write_text(run.stdout)
        voxpath_cli(
            "train", *SMALL, "method=svm", "methods.svm.c=0.05", "out=results/other", cwd=path
        )

    return once("project", fill)


@pytest.fixture(scope="session")
def vowel_file(project):
    return project / "data/demo/synthetic-002.wav"
