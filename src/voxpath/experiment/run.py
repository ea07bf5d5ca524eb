"""One experiment, from corpus to results folder and MLflow."""

import dataclasses
import functools
import sys
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
import numpy as np

from voxpath import __version__
from voxpath.cache import Cache
from voxpath.corpora.base import Corpus
from voxpath.detector.card import AGE_INPUT, SYNTHETIC
from voxpath.errors import ConfigError, TrackingError
from voxpath.evaluation import leaky
from voxpath.evaluation.audit import BASELINE
from voxpath.evaluation.dataset import Dataset, Selection, load, select
from voxpath.evaluation.folds import plan_folds
from voxpath.evaluation.outer import Outcome, cross_validate
from voxpath.evaluation.results import FORMAT, LEAKY, MANIFEST, Results, RunInfo
from voxpath.evaluation.statistics import summarise
from voxpath.experiment.outputs import TOP_FILES, run_files
from voxpath.experiment.publish import as_json, check_output, published
from voxpath.experiment.settings import Experiment
from voxpath.methods.base import Method
from voxpath.parallel import Chore, workers
from voxpath.settings import parse_kind
from voxpath.splits import shuffle_between_speakers

if TYPE_CHECKING:
    from voxpath.tracking.run import Run


@dataclass(frozen=True)
class Setup:
    """An experiment that has passed every check that needs no audio."""

    settings: Experiment
    corpus: Corpus
    selection: Selection
    methods: dict[str, Method]

    def dataset(self, cache: Cache, meanwhile: Chore = None) -> Dataset:
        """Read the audio, or its cached features."""
        extractors = [
            extractor for method in self.methods.values() for extractor in method.extractors()
        ]
        return load(self.selection, extractors, self.settings.features, cache, meanwhile)


def set_up(settings: Experiment) -> Setup:
    """Validate the settings against each other and against the corpus's labels."""
    corpus = parse_kind(settings.corpus, Corpus, "corpus")
    methods = {
        name: parse_kind(each, Method, f"methods.{name}") for name, each in settings.methods.items()
    }
    cv, paper = settings.cv, settings.protocol == "paper"
    if paper and not any(map(leaky.has_protocol, methods.values())):
        raise ConfigError("protocol=paper needs one of cgan_ifcm, lpc_linear and hmm_dissimilarity")
    if cv.balance_age and (
        deaf := [name for name, method in methods.items() if not method.weighted]
    ):
        raise ConfigError(f"cv.balance_age weighs visits, which {', '.join(deaf)} cannot do")
    selection = select(corpus, settings.task, settings.utterances)
    plan_folds(selection, cv, settings.seed)
    if settings.decision.rule == "hull" and len(selection.classes) > 2:
        raise ConfigError("decision=hull is for two classes; use decision=bayes or task=binary")
    if not any(visit.sex or np.isfinite(visit.age) for visit in selection.visits):
        methods.pop(BASELINE, None)
        if not methods or cv.balance_age or any(method.hears_age() for method in methods.values()):
            raise ConfigError("this run needs ages or sexes, and the corpus has neither")
    for name, method in methods.items():
        if len(selection.visits) > method.max_visits:
            raise ConfigError(
                f"{name} takes at most {method.max_visits} visits, not {len(selection.visits)}"
            )
    return Setup(
        settings, corpus, selection, {name: method.pinned() for name, method in methods.items()}
    )


def run_experiment(settings: Experiment, label: str) -> Results:
    """Cross-validate, compare, save and log. `label` names the run in MLflow."""
    out, cache = Path(settings.out).expanduser(), Cache.default()
    check_output(
        out,
        [
            *TOP_FILES,
            *(f"{name}/{f}" for name in settings.methods for f in ("predictions.csv", "model")),
        ],
    )
    setup = set_up(settings)
    counts = ", ".join(f"{name} {count}" for name, count in setup.selection.counts.items())
    print(f"{settings.name}: {counts}; methods: {', '.join(setup.methods)}", file=sys.stderr)
    members = setup.corpus.members()
    marks = ["LEAKY"] * (settings.protocol == "paper") + ["synthetic"] * any(
        c.synthetic for c in members
    )

    with ExitStack() as stack:

        @functools.cache
        def tracking() -> "Run":
            """MLflow takes seconds to start, which it can do while the workers read the audio."""
            from voxpath.tracking.run import tracked

            name = " ".join([*marks, label])
            return stack.enter_context(tracked(settings.tracking.uri, settings.name, name))

        with workers(settings.jobs, settings.dask_scheduler):
            results, outcomes, files = _evaluate(setup, setup.dataset(cache, tracking), out, cache)
        share = settings.tracking.share_visits or all(corpus.public for corpus in members)
        with published(out, files):
            try:
                tracking().log(results, _loss_curves(outcomes), share_visits=share)
            except TrackingError as error:
                advice = f"The results are safe in {out}. Run again to log them."
                raise TrackingError(f"{error}\n{advice}") from error
    return results


def _evaluate(
    setup: Setup, dataset: Dataset, out: Path, cache: Cache
) -> tuple[Results, dict[str, Outcome], dict[str, bytes]]:
    settings = setup.settings
    if settings.cv.shuffle_labels:
        y = shuffle_between_speakers(dataset.cohort.speakers, dataset.cohort.y, settings.seed)
        selection = dataclasses.replace(dataset.selection, y=y)
        cohort = dataclasses.replace(dataset.cohort, y=y)
        dataset = Dataset(selection, cohort, dataset.analysis, dataset.data_hash)
    plan = plan_folds(dataset.selection, settings.cv, settings.seed)
    outcomes = cross_validate(setup.methods, dataset, plan, settings.recipe, cache)
    scores = {
        name: summarise(o.predictions, settings.decision.costs, settings.seed)
        for name, o in outcomes.items()
    }
    ranked = sorted(scores, key=lambda name: -scores[name]["uar"])
    leaks = {
        name: leaky.paper_protocol(method, dataset.cohort, plan, settings.recipe, cache)
        for name, method in setup.methods.items()
        if settings.protocol == "paper" and leaky.has_protocol(method)
    }
    metrics = {name: scores[name] for name in ranked} | {
        f"{name}_leaky": leak.metrics for name, leak in leaks.items()
    }
    predictions = {name: outcomes[name].predictions for name in ranked}
    results = Results(out, _describe(setup, dataset, ranked), metrics, predictions, leaks)
    files = run_files(results, setup.methods, outcomes, dataset, plan, settings.decision)
    info = msgspec.structs.replace(results.info, files=sorted([*files, MANIFEST]))
    return dataclasses.replace(results, info=info), outcomes, files | {MANIFEST: as_json(info)}


def _loss_curves(outcomes: dict[str, Outcome]) -> dict[str, dict[str, list[float]]]:
    return {
        name: dict(
            zip(("gan_discriminator_loss", "gan_generator_loss"), losses.T.tolist(), strict=True)
        )
        for name, outcome in outcomes.items()
        if (losses := outcome.exhibits.get("gan_losses.losses")) is not None
    }


def _describe(setup: Setup, dataset: Dataset, ranked: list[str]) -> RunInfo:
    settings, selection, members = setup.settings, dataset.selection, setup.corpus.members()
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
        "With these costs referring never pays (Eq. 16), so no visit is referred.": (
            len(selection.classes) == 2 and not settings.decision.costs.rejection_can_pay()
        ),
    }
    config = msgspec.to_builtins(settings) | {"methods": msgspec.to_builtins(setup.methods)}
    del config["tracking"]["uri"]  # it may hold a password
    return RunInfo(
        format=FORMAT,
        voxpath=__version__,
        experiment=settings.name,
        data=" ".join(corpus.credit for corpus in members),
        data_hash=dataset.data_hash,
        classes=selection.classes,
        utterances=selection.utterances,
        visits=selection.counts,
        methods=ranked,
        seed=settings.seed,
        synthetic=synthetic,
        leaky=paper,
        notes=[note for note, applies in conditional.items() if applies] + selection.notes,
        config=config,
    )
