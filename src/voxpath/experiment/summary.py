"""From the methods' outcomes to a run's metrics and manifest."""

from collections.abc import Mapping
from pathlib import Path

import msgspec

from voxpath import __version__
from voxpath.detector.card import AGE_INPUT, SYNTHETIC
from voxpath.evaluation import leaky
from voxpath.evaluation.audit import BASELINE
from voxpath.evaluation.dataset import Dataset
from voxpath.evaluation.outer import CLEAN, Outcome
from voxpath.evaluation.ratings import one_listener
from voxpath.evaluation.results import FORMAT, LEAKY, Results, RunInfo
from voxpath.evaluation.statistics import error_rates, merit, refusal_metrics, summarise
from voxpath.evaluation.usefulness import usefulness
from voxpath.experiment.settings import Experiment
from voxpath.experiment.setup import Setup


def results_of(
    setup: Setup, dataset: Dataset, outcomes: Mapping[str, Outcome], leaks: Mapping[str, leaky.Leak]
) -> Results:
    settings = setup.settings
    scores = {name: _metrics(outcome, dataset, settings) for name, outcome in outcomes.items()}
    ranked = sorted(scores, key=lambda name: -merit(scores[name]))
    metrics = {name: scores[name] for name in ranked}
    metrics |= {f"{name}_leaky": leak.metrics for name, leak in leaks.items()}
    predictions = {name: outcomes[name].predictions for name in ranked}
    info = _describe(setup, dataset, ranked)
    return Results(Path(settings.out).expanduser(), info, metrics, predictions, dict(leaks))


def _metrics(outcome: Outcome, dataset: Dataset, settings: Experiment) -> dict[str, float]:
    """Those of the recordings as they are, then a few for each other test under its name."""
    table, costs = outcome.predictions, outcome.policy.costs
    values = summarise(table, costs, settings.seed)
    if table.classes:
        values |= refusal_metrics(table.labelled(), dataset.refusals(settings.cv.test_corpus))
        values |= usefulness(table.labelled(), outcome.policy.prevalence)
    for test, other in outcome.tables.items():
        if test != CLEAN:
            values |= {f"{test}_{name}": each for name, each in error_rates(other, costs).items()}
    return values


def _describe(setup: Setup, dataset: Dataset, ranked: list[str]) -> RunInfo:
    settings, members = setup.settings, setup.corpus.members()
    synthetic, paper = any(corpus.synthetic for corpus in members), settings.protocol == "paper"
    told_age = [
        name for name, method in setup.methods.items() if method.hears_age() and name != BASELINE
    ]
    conditional = {
        SYNTHETIC: synthetic,
        LEAKY: paper,
        "Labels were shuffled between speakers: every method should score chance.": settings.cv.shuffle_labels,
        "Training visits were weighted so that age and sex do not predict health.": settings.cv.balance_age,
        f"Tested on {settings.cv.test_corpus} only, after training on the rest.": settings.cv.test_corpus,
        f"{', '.join(told_age)}: {AGE_INPUT}": told_age,
        "With these costs referring never pays (Eq. 16), so only doubtful recordings are referred.": (
            len(dataset.classes) == 2 and not settings.decision.costs.rejection_can_pay()
        ),
    }
    notes = [note for note, applies in conditional.items() if applies]
    config = msgspec.to_builtins(settings) | {"methods": msgspec.to_builtins(setup.methods)}
    del config["tracking"]["uri"]  # it may hold a password
    return RunInfo(
        format=FORMAT,
        voxpath=__version__,
        experiment=settings.name,
        data=" ".join(corpus.credit for corpus in members),
        data_hash=dataset.data_hash,
        classes=dataset.classes,
        utterances=dataset.utterances,
        visits=dataset.counts,
        methods=ranked,
        seed=settings.seed,
        synthetic=synthetic,
        leaky=paper,
        notes=notes + dataset.notes + settings.limits,
        config=config,
        labels=setup.dataset.labels,
        one_listener=one_listener(dataset.visits, dataset.scales),
    )
