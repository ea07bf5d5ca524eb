"""One experiment, from corpus to results folder and MLflow."""

import dataclasses
import functools
import sys
import textwrap
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
import numpy as np

from voxpath import __version__
from voxpath.cache import Cache
from voxpath.corpora.base import Corpus
from voxpath.corpora.snapshot import read_snapshot
from voxpath.detector.card import AGE_INPUT, SYNTHETIC
from voxpath.errors import ConfigError, CorpusError, TrackingError
from voxpath.evaluation import leaky
from voxpath.evaluation.audit import BASELINE
from voxpath.evaluation.confounds import differences_in_form, mixed_forms
from voxpath.evaluation.dataset import Dataset, select
from voxpath.evaluation.folds import plan_folds
from voxpath.evaluation.intake import admit
from voxpath.evaluation.outer import CLEAN, Outcome, cross_validate
from voxpath.evaluation.ratings import one_listener
from voxpath.evaluation.results import FORMAT, LEAKY, MANIFEST, Results, RunInfo
from voxpath.evaluation.statistics import error_rates, merit, refusal_metrics, summarise
from voxpath.evaluation.variants import extractors_of, with_copies_for
from voxpath.experiment.outputs import TOP_FILES, run_files
from voxpath.experiment.publish import as_json, check_output, published
from voxpath.experiment.settings import Experiment
from voxpath.features.extractor import Extractor
from voxpath.features.voice import Analysis
from voxpath.hearing.files import FeatureFiles
from voxpath.methods.base import Method
from voxpath.parallel import Chore, workers
from voxpath.settings import parse_kind

if TYPE_CHECKING:
    from voxpath.tracking.run import Run


@dataclass(frozen=True)
class Setup:
    """An experiment that has passed every check that needs no audio."""

    settings: Experiment
    corpus: Corpus
    dataset: Dataset
    """Without features."""
    methods: dict[str, Method]

    def hear(
        self, cache: Cache, files: FeatureFiles | None = None, meanwhile: Chore = None
    ) -> Dataset:
        """The dataset with its features, once it is clear that their form hides no label."""

        def extractors(band: Analysis) -> list[Extractor]:
            conditions = self.settings.cv.conditions
            return [
                e for each in self.methods.values() for e in extractors_of(each, band, conditions)
            ]

        dataset = admit(self.dataset, extractors, self.settings.features, cache, files, meanwhile)
        plan_folds(dataset, self.settings.cv, self.settings.seed)  # refusals may leave too few
        differences = differences_in_form(dataset)
        if differences and not self.settings.cv.allow_unlike_forms:
            raise CorpusError(
                "the classes are stored differently, and a model would learn that and not the "
                "voice:\n  " + "\n  ".join(differences) + "\n"
                "Use the original recordings, or put every class through the same codec and "
                "settings. Converting to WAV undoes nothing. To see the inflated figures anyway, "
                "add cv.allow_unlike_forms=true."
            )
        notes = [f"INFLATED: the files' form gives the class away ({d})." for d in differences]
        return dataclasses.replace(dataset, notes=notes + dataset.notes + mixed_forms(dataset))


def set_up(settings: Experiment) -> Setup:
    """Validate the settings against each other and against the corpus's labels."""
    corpus = parse_kind(settings.corpus, Corpus, "corpus")
    methods = {
        name: parse_kind(each, Method, f"methods.{name}") for name, each in settings.methods.items()
    }
    cv, paper = settings.cv, settings.protocol == "paper"
    if paper and not any(map(leaky.has_protocol, methods.values())):
        raise ConfigError(
            "protocol=paper needs cgan_ifcm, lpc_linear, hmm_dissimilarity or chaos_knn"
        )
    if cv.balance_age and (
        deaf := [name for name, method in methods.items() if not method.weighted]
    ):
        raise ConfigError(f"cv.balance_age weighs visits, which {', '.join(deaf)} cannot do")
    copy = settings.versioned.corpus
    listing = read_snapshot(Path(copy)) if copy else corpus.load(settings.utterances or ())
    dataset = select(listing, settings.task, settings.utterances)
    plan_folds(dataset, cv, settings.seed)
    if settings.decision.rule == "hull" and len(dataset.classes) > 2:
        raise ConfigError("decision=hull is for two classes; use decision=bayes or task=binary")
    if not any(visit.sex or np.isfinite(visit.age) for visit in dataset.visits):
        methods.pop(BASELINE, None)
        if not methods or cv.balance_age or any(method.hears_age() for method in methods.values()):
            raise ConfigError("this run needs ages or sexes, and the corpus has neither")
    _check_methods(methods, dataset, settings)
    speech = "speech" in map(dataset.task, dataset.utterances)
    settled = {
        name: with_copies_for(each, len(dataset.visits), speech=speech).pinned()
        for name, each in methods.items()
    }
    return Setup(settings, corpus, dataset, settled)


def _check_methods(methods: dict[str, Method], dataset: Dataset, settings: Experiment) -> None:
    if dataset.scales and (unable := [name for name, each in methods.items() if not each.rates]):
        raise ConfigError(
            f"{', '.join(unable)} cannot predict ratings ({', '.join(dataset.scales)}). Choose "
            "method=acoustic, embedding or avqi, or predict the classes alone with task.ratings=[]"
        )
    for name, method in methods.items():
        if len(dataset.visits) > method.max_visits:
            raise ConfigError(
                f"{name} takes at most {method.max_visits} visits, not {len(dataset.visits)}"
            )
        if method.copies and not method.weighted:
            raise ConfigError(f"copies share their visit's weight, which {name} cannot do")
        if settings.task.gaps and method.extractors() and not method.heads:
            raise ConfigError(f"task.gaps needs +methods.{name}.heads=true")


def run_experiment(settings: Experiment, label: str) -> Results:
    """Cross-validate, compare, save and log. `label` names the run in MLflow."""
    out, cache = Path(settings.out).expanduser(), Cache.default()
    check_output(
        out,
        [
            *TOP_FILES,
            *(f"{name}/{f}" for name in settings.methods for f in ("predictions.csv", "model")),
        ],
        control=bool(settings.controls),
    )
    setup = set_up(settings)
    private, versioned = setup.corpus.private, settings.versioned.features
    features = FeatureFiles.read(Path(versioned)) if versioned else None
    print(_announcement(setup), file=sys.stderr)
    marks = ["LEAKY"] if settings.protocol == "paper" else []
    if any(corpus.synthetic for corpus in setup.corpus.members()):
        marks.append("synthetic")

    with ExitStack() as stack:

        @functools.cache
        def tracking() -> "Run":
            """MLflow takes seconds to start, which it can do while the workers read the audio."""
            from voxpath.tracking.run import tracked

            name = " ".join([*marks, label])
            return stack.enter_context(
                tracked(settings.tracking.uri, settings.name, name, private=private)
            )

        with workers(settings.jobs, settings.dask_scheduler):
            dataset = setup.hear(cache, features, tracking)
            results, outcomes, files = _evaluate(setup, dataset, out, cache)
        share = settings.tracking.share_visits or not private
        with published(out, files, private=private):
            try:
                tracking().log(results, _loss_curves(outcomes), share_visits=share)
            except TrackingError as error:
                advice = f"The results are safe in {out}. Run again to log them."
                raise TrackingError(f"{error}\n{advice}") from error
        return dataclasses.replace(results, url=tracking().url)


def _announcement(setup: Setup) -> str:
    """The methods, and which labels make up each class."""
    lines, counts = [], setup.dataset.counts
    for name, labels in setup.dataset.labels.items():
        members = ", ".join(f"{label!r} {count}" for label, count in labels.items())
        line = f"class {name} ({counts[name]} visits) <- {members}"
        lines += textwrap.wrap(line, 100, initial_indent="  ", subsequent_indent="      ")
    if scales := setup.dataset.scales:
        rated = np.isfinite(setup.dataset.ratings).all(axis=1).sum()
        lines.append(f"  ratings ({rated} visits): {', '.join(scales)}")
    return "\n".join([f"{setup.settings.name}: {', '.join(setup.methods)}", *lines])


def _evaluate(
    setup: Setup, dataset: Dataset, out: Path, cache: Cache
) -> tuple[Results, dict[str, Outcome], dict[str, bytes]]:
    settings = setup.settings
    if settings.cv.shuffle_labels:
        dataset = dataset.shuffled(settings.seed)
    plan = plan_folds(dataset, settings.cv, settings.seed)
    outcomes = cross_validate(setup.methods, dataset, plan, settings.recipe, cache)
    scores = {name: _metrics(outcome, dataset, settings) for name, outcome in outcomes.items()}
    ranked = sorted(scores, key=lambda name: -merit(scores[name]))
    leaks = {
        name: leaky.paper_protocol(method, dataset, plan, settings.recipe, cache)
        for name, method in setup.methods.items()
        if settings.protocol == "paper" and leaky.has_protocol(method)
    }
    metrics = {name: scores[name] for name in ranked} | {
        f"{name}_leaky": leak.metrics for name, leak in leaks.items()
    }
    predictions = {name: outcomes[name].predictions for name in ranked}
    results = Results(out, _describe(setup, dataset, ranked), metrics, predictions, leaks)
    files = run_files(results, setup.methods, outcomes, dataset, plan, settings)
    info = msgspec.structs.replace(results.info, files=sorted([*files, MANIFEST]))
    return dataclasses.replace(results, info=info), outcomes, files | {MANIFEST: as_json(info)}


def _metrics(outcome: Outcome, dataset: Dataset, settings: Experiment) -> dict[str, float]:
    """Those of the recordings as they are, then a few for each other test under its name."""
    table, costs = outcome.predictions, settings.decision.costs
    values = summarise(table, costs, settings.seed)
    if table.classes:
        values |= refusal_metrics(table.labelled(), dataset.refusals(settings.cv.test_corpus))
    for test, other in outcome.tables.items():
        if test != CLEAN:
            values |= {f"{test}_{name}": each for name, each in error_rates(other, costs).items()}
    return values


def _loss_curves(outcomes: dict[str, Outcome]) -> dict[str, dict[str, list[float]]]:
    return {
        name: dict(
            zip(("gan_discriminator_loss", "gan_generator_loss"), losses.T.tolist(), strict=True)
        )
        for name, outcome in outcomes.items()
        if (losses := outcome.exhibits.get("gan_losses.losses")) is not None
    }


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
