"""What must hold for every method."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import voxpath
from tests.helpers import ALL_METHODS, SMALL, read_csv, small_methods, voxpath_cli
from voxpath.arrays import part
from voxpath.cache import Cache
from voxpath.cli.config import compose
from voxpath.detector.heads import heads_of
from voxpath.detector.targets import Classes
from voxpath.evaluation import outer
from voxpath.evaluation.folds import plan_folds
from voxpath.evaluation.results import read_results
from voxpath.evaluation.variants import training_variants
from voxpath.experiment.setup import set_up
from voxpath.methods.base import Rows
from voxpath.training.train import restore, train

every_method = pytest.mark.parametrize("name", ALL_METHODS)


@pytest.fixture
def prepared(project, encoder, name):
    """The method, with its settings and the project's data in this test's own folder."""
    shutil.copytree(project / "data", "data")
    setup = set_up(compose([*SMALL, *small_methods([name], encoder)]))
    return setup.methods[name], setup.settings, setup.hear(Cache(project / ".voxpath-cache"))


@every_method
def test_alone_in_a_batch_and_reloaded_in_a_fresh_process(prepared, project, name):
    method, settings, dataset = prepared
    head = heads_of(method, dataset.needs, dataset.analysis)[0]
    method, target = head.method(method, dataset.needs), Classes(settings.decision)
    blocks = [
        dataset.rows_of(method.extractors(), head.utterances, variant)
        for variant in training_variants(method, head)
    ]
    rows, visit = blocks[0], dataset.visits[3]
    data = (Rows.stack(blocks), dataset.y, dataset.speakers, settings.recipe, Cache(Path("cache")))
    fitted = restore(method, train(method, target, *data))
    batch = fitted.score(fitted.transform(rows))
    for i in (0, 3, 20):
        assert fitted.score(fitted.transform(rows.subset([i])))[0] == pytest.approx(
            batch[i], abs=1e-6
        )
    model, traits = project / f"results/demo/{name}/model", ("--age", visit.age, "--sex", visit.sex)
    (result,) = json.loads(
        voxpath_cli("predict", model, visit.recordings["a_n"], *traits, "--format", "json").stdout
    )
    expected = fitted.answer(target, batch, fitted.doubts(fitted.transform(rows)))
    expected = expected["probabilities"][3]
    assert list(result["probabilities"].values()) == pytest.approx(expected, abs=1e-4)


@every_method
def test_test_audio_and_labels_leave_the_model_unchanged(prepared, monkeypatch, name):
    method, settings, dataset = prepared
    plan, models = plan_folds(dataset, settings.cv, 0), []
    monkeypatch.setattr(
        outer, "train", lambda *arguments: models.append(train(*arguments)) or models[-1]
    )
    _, test = plan.splits[0]
    one_fold = type(plan)(plan.fold, plan.splits[:1], plan.splits[0][0])
    outer.cross_validate({name: method}, dataset, one_fold, settings.recipe, Cache(Path("first")))
    dataset.y[test], dataset.rows.age[test], dataset.rows.metadata[test] = (
        1 - dataset.y[test],
        99,
        5,
    )
    for visits in dataset.rows.features.values():
        for row in test:
            visits[row] = visits[test[0]]
    outer.cross_validate({name: method}, dataset, one_fold, settings.recipe, Cache(Path("second")))
    half = len(models) // 2
    for first, second in zip(models[:half], models[half:], strict=True):  # every head's fits
        before, after = part("fitted", first), part("fitted", second)
        assert before.keys() == after.keys()
        assert all(np.array_equal(before[key], after[key]) for key in before)


def test_one_worker_equals_two_and_a_warm_cache_a_cold_one(project, encoder):
    def predictions(folder):
        return {
            name: read_csv(folder / f"results/demo/{name}/predictions.csv") for name in ALL_METHODS
        }

    voxpath.train(*SMALL, *small_methods(ALL_METHODS, encoder))
    assert predictions(Path()) == predictions(project)
    for entry in sorted(Path(".voxpath-cache").glob("*/[!.]*"))[::3]:
        entry.write_bytes(entry.read_bytes()[: entry.stat().st_size // 2])
    voxpath.train(*SMALL, *small_methods(ALL_METHODS, encoder))
    assert predictions(Path()) == predictions(project)


@pytest.mark.parametrize("name", ["svm"])
@pytest.mark.parametrize("variants", [1, 3])
def test_inner_folds_never_score_a_speaker_that_they_fitted(prepared, name, variants):
    """The method here sees only each row's speaker, and records whom it fits and scores."""
    _, settings, dataset = prepared
    speakers = np.arange(len(dataset.y)) // 3
    seen = []

    class Spy:
        space, objectives = {}, {}
        hears_age = staticmethod(lambda: False)
        learn_transform = exhibits = staticmethod(lambda *_: {})
        transform = staticmethod(lambda *_: np.tile(speakers, variants)[:, None] * 1.0)
        prepare = staticmethod(lambda problems, cache: problems)
        fit = staticmethod(lambda problem: {"speakers": problem.x[:, 0]})

        def score(self, state, x):
            seen.append((set(state["speakers"]), set(x[:, 0])))
            return np.column_stack([x[:, 0], -x[:, 0]])

        def tuned(self, settings):
            return self

    rows, target = Rows.stack([dataset.rows] * variants), Classes(settings.decision)
    train(Spy(), target, rows, dataset.y, speakers, settings.recipe, Cache(Path("cache")))
    assert len(seen) == settings.cv.inner_folds
    assert all(fitted and scored and not fitted & scored for fitted, scored in seen)
    assert set.union(*(scored for _, scored in seen)) == set(speakers)


@every_method
def test_no_speaker_is_in_two_folds(project, name):
    table = read_results(project / "results/demo").predictions[name]
    assert len(set(table["speaker"])) < len(table.y)
    assert len(set(zip(table["speaker"], table["fold"], strict=True))) == len(set(table["speaker"]))


@given(st.lists(st.lists(st.integers(0, 9), min_size=1, unique=True), min_size=1, max_size=5))
def test_each_visit_gets_the_answer_of_the_first_head_that_serves_it(served):
    answers = [(np.array(rows), {"by": np.full(len(rows), k)}) for k, rows in enumerate(served)]
    rows, said = outer.first_answers(answers)
    expected = {row: k for k, own in reversed(list(enumerate(served))) for row in own}
    assert dict(zip(rows, said["by"], strict=True)) == expected
