"""The outer loop. It knows no method by name."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from voxpath.arrays import Array, Arrays, nest, part
from voxpath.cache import Cache, digest
from voxpath.decision.policy import Policy
from voxpath.detector.fitted import Fitted
from voxpath.detector.heads import Head, heads_of
from voxpath.detector.targets import Classes, Target
from voxpath.evaluation.dataset import Dataset
from voxpath.evaluation.folds import Plan, require_speakers
from voxpath.evaluation.predictions import Predictions
from voxpath.evaluation.variants import tested_conditions, training_variants
from voxpath.methods.base import Method, Rows
from voxpath.parallel import run_jobs
from voxpath.training.settings import Recipe
from voxpath.training.train import restore, train
from voxpath.versions import code_digest

CLEAN, SITE_OUT = "clean", "site_out"
_SHUFFLES = 2
_Answers = list[tuple[Array, Arrays]]
"""Rows of the dataset, each with what was said about them."""


@dataclass(frozen=True)
class HeadOutcome:
    tables: dict[str, Predictions]
    """By test: a condition, or `SITE_OUT`."""
    fits: dict[str, Fitted]
    """By target; empty if no model is saved."""


@dataclass(frozen=True)
class Outcome:
    """What a run learns about one method."""

    tables: dict[str, Predictions]
    """By test, with each visit judged by the first head that it serves."""
    heads: dict[Head, HeadOutcome]
    shuffled: Arrays
    """Out-of-fold probabilities after shuffling each named input, shape (visits, shuffles, classes)."""
    exhibits: Arrays
    policy: Policy
    fewer: dict[float, Predictions] = field(default_factory=dict)
    """By the share of the training speakers that was used."""

    @property
    def predictions(self) -> Predictions:
        return self.tables[CLEAN]


class _Job(NamedTuple):
    """One fit. The visits that it is tested on arrive without labels."""

    method: Method
    target: Target
    training: tuple[Rows, Array, Array]
    """Rows, their true values and their speakers."""
    unseen: dict[str, Rows]
    """By test; empty for the fit that is saved."""
    inputs: list[str]
    """Names of the transform's columns, to find out which matter."""


class _Fit(NamedTuple):
    key: str
    head: Head
    tested: Array
    job: _Job


def cross_validate(
    methods: Mapping[str, Method], dataset: Dataset, plan: Plan, recipe: Recipe, cache: Cache
) -> dict[str, Outcome]:
    """Test each method on every split and fit it for shipping. Each finished fit is cached."""
    fits = {name: list(_fits(method, dataset, plan, recipe)) for name, method in methods.items()}
    jobs = {fit.key: fit.job for each in fits.values() for fit in each}
    kept = (key for key, job in jobs.items() if job.method.stored)
    done = {key: result for key in kept if (result := cache.get(key)) is not None}
    pending = {key: (key, job, recipe, cache) for key, job in jobs.items() if key not in done}
    done |= zip(pending, run_jobs(_fit_and_test, list(pending.values()), "Folds"), strict=True)
    return {name: _outcome(each, done, dataset, plan, recipe.policy) for name, each in fits.items()}


def _fits(method: Method, dataset: Dataset, plan: Plan, recipe: Recipe) -> Iterator[_Fit]:
    """For every head, split and target. A head sees only the visits that have its utterances."""
    targets, speakers = dataset.targets(recipe.policy), dataset.speakers
    data = (dataset.data_hash, dataset.origin, dataset.analysis, *targets.values())
    context = digest(code_digest(), *data, recipe)
    heads = heads_of(method, dataset.needs, dataset.analysis)
    for head in heads:
        own, extractors = head.method(method, dataset.needs), method.extractors()
        served = dataset.having(head.utterances if extractors else ())
        blocks = [
            dataset.rows_of(extractors, head.utterances, variant).without(own.unread())
            for variant in training_variants(method, head)
        ]
        conditions: dict[str, Rows] = {}
        for name in tested_conditions(method, head, recipe.conditions):
            tested = dataset.rows_of(extractors, head.utterances, head.variant(name))
            conditions[name] = tested.without(own.unread())
        splits = [(*split, conditions) for split in plan.splits]
        if head == heads[0]:
            splits += [(*split, {SITE_OUT: blocks[0]}) for split in plan.site_splits]
        if len(plan.shipped):
            splits.append((plan.shipped, plan.shipped[:0], {}))
        inputs = own.input_names(len(head.utterances)) if head == heads[0] and served.all() else []
        for everyone, test, tests in splits:
            seen, test = everyone[served[everyone]], test[served[test]]
            if tests and not len(test):
                continue
            if len(seen) < len(everyone):
                require_speakers(dataset, seen, recipe.inner_folds, f"the head {head.name!r}")
            unseen = {name: rows.subset(test) for name, rows in tests.items()}
            for target, y in targets.items():
                known = seen[target.known(y[seen])]
                rows = Rows.stack([block.subset(known) for block in blocks])
                if isinstance(target, Classes):
                    # One prior for all heads, or having an utterance would count as evidence.
                    counts = np.bincount(y[everyone][y[everyone] >= 0])
                    target = replace(target, mix=tuple((counts / counts.sum()).tolist()))
                key = digest(context, own, head, target.name, everyone, test, list(tests))
                job = _Job(own, target, (rows, y[known], speakers[known]), unseen, inputs)
                yield _Fit(key, head, test, job)


def _fit_and_test(key: str, job: _Job, recipe: Recipe, cache: Cache) -> Arrays:
    result = train(job.method, job.target, *job.training, recipe, cache)
    if job.unseen:
        fitted, result = restore(job.method, result), {}
        for test, rows in job.unseen.items():
            x = fitted.transform(rows)
            answer = fitted.answer(job.target, fitted.score(x), fitted.doubts(x))
            answer |= nest("column", fitted.grades(x))
            if test == CLEAN and isinstance(job.target, Classes):
                answer |= nest("shuffled", _shuffle_inputs(fitted, job, x, recipe.seed))
            result |= nest(test, answer)
    if job.method.stored:
        cache.put(key, result)
    return result


def _shuffle_inputs(fitted: Fitted, job: _Job, x: Array, seed: int) -> Arrays:
    random = np.random.default_rng(seed)
    donors = np.concatenate([random.permutation(len(x)) for _ in range(_SHUFFLES)])
    shuffled, own, others = {}, np.tile(x, (_SHUFFLES, 1)), x[donors]
    inputs = np.array(job.inputs + [""] * (x.shape[1] - len(job.inputs)))
    for name in dict.fromkeys(job.inputs):
        scores = fitted.score(np.where(inputs == name, others, own))
        probabilities = fitted.answer(job.target, scores, fitted.doubts(own))["probabilities"]
        shuffled[name] = probabilities.reshape(_SHUFFLES, len(x), -1).swapaxes(0, 1)
    return shuffled


def _outcome(
    fits: list[_Fit], done: Mapping[str, Arrays], dataset: Dataset, plan: Plan, policy: Policy
) -> Outcome:
    answers: dict[Head, dict[str, dict[str, _Answers]]] = defaultdict(dict)
    saved: dict[Head, dict[str, Fitted]] = defaultdict(dict)
    exhibits: Arrays = {}
    for key, head, tested, job in fits:
        for test in job.unseen:
            by_target = answers[head].setdefault(test, defaultdict(list))
            by_target[job.target.name].append((tested, part(test, done[key])))
        if not job.unseen:
            if job.method.stored:
                saved[head][job.target.name] = restore(job.method, done[key])
            if head == fits[0].head and isinstance(job.target, Classes):
                exhibits = part("exhibit", done[key])

    def pooled(test: str, heads: list[Head]) -> tuple[Array, Arrays]:
        own = [answers[head][test] for head in heads if test in answers[head]]
        said: Arrays = {}
        for target in own[0]:
            rows, arrays = first_answers([pair for each in own for pair in each[target]])
            said |= arrays
        return rows, said

    def tables(heads: list[Head]) -> dict[str, Predictions]:
        tests = answers[heads[0]]
        return {test: Predictions.of(dataset, plan.fold, *pooled(test, heads)) for test in tests}

    rows, said = pooled(CLEAN, list(answers))
    shuffled = {name: each[dataset.y[rows] >= 0] for name, each in part("shuffled", said).items()}
    heads = {head: HeadOutcome(tables([head]), saved[head]) for head in answers}
    return Outcome(tables(list(answers)), heads, shuffled, exhibits, policy)


def first_answers(answers: _Answers) -> tuple[Array, Arrays]:
    """The rows in order, each with the first of the answers that it got."""
    rows, first = np.unique(np.concatenate([rows for rows, _ in answers]), return_index=True)
    ends = np.cumsum([len(own) for own, _ in answers])
    needed = answers[: np.searchsorted(ends, first.max(), "right") + 1]
    keys = needed[0][1]
    return rows, {key: np.concatenate([said[key] for _, said in needed])[first] for key in keys}
