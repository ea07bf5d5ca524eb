"""The command that trains the segmenter, on a few synthetic clips."""

from collections import defaultdict

import numpy as np
import pytest
import torch
from src.fit_segmenter import fit, scenes

from tests.helpers import vowel
from voxpath.segmentation import network


@pytest.fixture
def rows(monkeypatch):
    monkeypatch.setattr(fit, "_SHARD_ROWS", 30)
    return fit.make_rows(defaultdict(lambda: [vowel(rate=8000)]), shards=1, jobs=1)


def test_scenes_hold_every_class_and_finite_cues(rows):
    cues, classes = rows
    assert np.isfinite(cues).all() and {0, 1, 2, 3, scenes.UNKNOWN} <= set(np.unique(classes))


def test_the_product_computes_what_torch_trained(rows, monkeypatch):
    trained = []
    build = fit._Network
    monkeypatch.setattr(fit, "_Network", lambda: trained.append(build()) or trained[-1])
    weights = fit.fit(*rows, steps=30, networks=2)
    assert {k: v.shape for k, v in weights.items()} == {
        k: v.shape for k, v in network.load_weights().items()
    }
    monkeypatch.setattr(
        network, "load_weights", lambda: {k: v.astype("f") for k, v in weights.items()}
    )
    cues = rows[0][0, :100].astype(np.float32)
    inputs = torch.from_numpy(cues.T)[None], torch.ones(1, 1, 100)
    expected = sum(each(*inputs)[0].T.softmax(dim=1) for each in trained) / 2
    assert network.class_probabilities(cues) == pytest.approx(expected.detach().numpy(), abs=0.01)
