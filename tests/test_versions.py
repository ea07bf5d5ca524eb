"""Extractors keep their output, and caches notice whatever would change it."""

import json
import shutil
import sys
from importlib import metadata
from pathlib import Path
from typing import ClassVar

import huggingface_hub
import numpy as np
import pytest
import safetensors.numpy
from threadpoolctl import threadpool_limits

import voxpath
from tests.helpers import ROOT, SMALL, run
from voxpath.audio.read import read
from voxpath.cache import Cache
from voxpath.errors import ConfigError, ModelError
from voxpath.experiment import workers
from voxpath.features import acoustic, extractor
from voxpath.features.analysis import Analysis
from voxpath.features.clinical import Clinical
from voxpath.features.embedding import Embedding
from voxpath.features.lpc import Lpc
from voxpath.features.screening import Screen
from voxpath.features.voice import Voice
from voxpath.hearing import cached
from voxpath.hearing.cached import Request
from voxpath.hearing.session import SessionExtractor, hear, listen
from voxpath.methods import ridge
from voxpath.parts import Part

FIXTURES = ROOT / "tests/fixtures"
VOWEL = FIXTURES / "synthetic.flac"
ACOUSTIC = FIXTURES / "format1/acoustic"


def test_every_registered_version_gives_the_output_it_always_gave():
    voxpath.load_model(ACOUSTIC)  # imports every method, and so every extractor
    stored = {path.stem: path for path in (FIXTURES / "extractors").iterdir()}
    assert set(stored) == {f"{kind}-{version}" for kind, version in extractor.REGISTERED}
    settings = {"Embedding": {"model": str(FIXTURES / "synthetic/encoder"), "precision": "float32"}}
    for (kind, version), build in extractor.REGISTERED.items():
        built = build(**settings.get(kind, {}))
        if isinstance(built, SessionExtractor):
            with listen(FIXTURES / "synthetic_session.flac", Analysis(), Part()) as session:
                output = built.of_session(session)
        else:
            output = built(Voice(read(VOWEL)))
        expected = safetensors.numpy.load_file(stored[f"{kind}-{version}"])
        assert output.keys() == expected.keys()
        for key, array in expected.items():
            np.testing.assert_allclose(output[key], array, rtol=2e-3, atol=2e-2, err_msg=kind)


def test_a_new_clinical_measure_leaves_saved_models_alone():
    source = Path(shutil.copytree(Path(voxpath.__file__).parent, "voxpath"), "features/measures.py")
    entry = '    "phonation_s": lambda'
    source.write_text(source.read_text().replace(entry, f'    "new": lambda v: 1.0,\n{entry}'))
    program = (
        f"import voxpath; print(voxpath.measure({str(VOWEL)!r})['new'],"
        f"voxpath.load_model({str(ACOUSTIC)!r}).predict({str(VOWEL)!r})['probabilities']['healthy'])"
    )
    one_thread = {"OPENBLAS_NUM_THREADS": "1"}  # sums depend on the number of threads
    new, healthy = map(float, run([sys.executable, "-c", program], env=one_thread).stdout.split())
    with threadpool_limits(1):
        before = voxpath.load_model(ACOUSTIC).predict(VOWEL)["probabilities"]["healthy"]
    assert (new, healthy) == (1, pytest.approx(before))


def test_a_model_gets_the_version_that_it_was_trained_on(monkeypatch):
    before = voxpath.load_model(ACOUSTIC).predict(VOWEL)

    class Newer(acoustic.Acoustic, frozen=True):
        version: ClassVar[int] = 2

        def __call__(self, voice):
            return {key: -array for key, array in super().__call__(voice).items()}

    monkeypatch.setattr(ridge, "Acoustic", Newer)
    assert voxpath.load_model(ACOUSTIC).predict(VOWEL) == before
    with pytest.raises(ModelError, match="version 3 of the Acoustic features needs a newer"):
        Newer().at_version(3)


def test_numba_notices_a_change_to_a_callee_in_another_file():
    package = Path(shutil.copytree(Path(voxpath.__file__).parent, "voxpath"), "decision")
    head = "from voxpath.jit import jit\n"
    (package / "caller.py").write_text(
        f"{head}from voxpath.decision.callee import one\n@jit\ndef two():\n    return 2 * one()\n"
    )
    for value in (1, 10):
        (package / "callee.py").write_text(f"{head}@jit\ndef one():\n    return {value}\n")
        program = "from voxpath.decision.caller import two; print(two())"
        assert int(run([sys.executable, "-c", program]).stdout) == 2 * value


def test_an_encoder_with_other_settings_is_another_encoder():
    folder = Path(shutil.copytree(FIXTURES / "synthetic/encoder", "encoder"))
    pinned, config = Embedding("encoder").pinned(), json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"transformers_version": "9"}))
    assert Embedding("encoder").pinned() == pinned
    (folder / "config.json").write_text(json.dumps(config | {"hidden_act": "relu"}))
    assert Embedding("encoder").pinned() != pinned
    with pytest.raises(ConfigError, match="not the encoder"):
        pinned.pinned()


def test_an_encoder_that_is_only_partly_in_the_cache_is_completed(monkeypatch):
    whole = FIXTURES / "synthetic/encoder"
    shutil.copytree(whole, "partly", ignore=shutil.ignore_patterns("preprocessor_config.json"))
    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda _, name: f"partly/{name}")
    monkeypatch.setattr(huggingface_hub, "snapshot_download", lambda *_, **__: whole)
    expected = Embedding(str(whole)).pinned().config_fingerprint
    assert Embedding("some/encoder").pinned().config_fingerprint == expected


def test_workers_leave_downloads_and_bad_settings_to_the_run(monkeypatch):
    asked = []
    monkeypatch.setattr(huggingface_hub, "snapshot_download", lambda name, **_: asked.append(name))
    workers._load_libraries(
        [{"kind": "ridge", "encoder": {"model": "some/encoder"}}, {"kind": "?"}]
    )
    assert not asked


@pytest.mark.parametrize("library", ["soxr", "scipy", "av", "transformers", "imbalanced-learn"])
def test_another_version_of_a_library_is_a_miss_in_the_cache(once, library):
    options = (*SMALL, "corpus.speakers=14", "method=demographics")

    def fill(path):
        run([sys.executable, "-m", "voxpath", "train", *options], cwd=path)

    shutil.copytree(once("small-cache", fill), ".", dirs_exist_ok=True)
    # The first entry on the path wins, so this shadows the installed version.
    info = Path("newer", f"{library.replace('-', '_')}-99.dist-info")
    info.mkdir(parents=True)
    (info / "METADATA").write_text(f"Name: {library}\nVersion: {metadata.version(library)}.1\n")
    program = f"import sys, voxpath; sys.path.insert(0, 'newer'); voxpath.train(*{options})"
    progress = run([sys.executable, "-c", program]).stderr
    assert "Folds" in progress
    assert ("Features" in progress) == (library != "imbalanced-learn")


def test_a_recordings_cache_entry_grows_by_each_extractor_that_is_asked_for(monkeypatch):
    request, cache, computed = Request(VOWEL, Part(), "a"), Cache(Path("cache")), []

    def counting(path, wanted, *rest):
        computed.append(set(wanted["a"]) - {Screen()})
        return hear(path, wanted, *rest)

    monkeypatch.setattr(cached, "hear", counting)
    for extractors in ([Clinical()], [Lpc()], [Lpc(), Clinical()]):
        takes = cached.hear_all(
            [request], cached.contents_of([VOWEL]), extractors, Analysis(), cache
        )
    assert computed == [{Clinical()}, {Lpc()}]
    fresh = hear(VOWEL, {"a": extractors}, Analysis(), Part())["a"]
    np.testing.assert_equal(takes[request].features, fresh.features)
