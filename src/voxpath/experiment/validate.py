"""Score a saved model on labelled visits from elsewhere, and adapt its calibration to them."""

import dataclasses
import functools
import math
import re
from collections.abc import Mapping

import numpy as np
from msgspec.structs import replace

from voxpath import __version__
from voxpath.cache import Cache
from voxpath.corpora.base import Corpus
from voxpath.corpora.task import Task
from voxpath.detector.card import AGE_INPUT, FORMAT, SYNTHETIC, Card
from voxpath.detector.marks import as_array
from voxpath.detector.predict import Detector
from voxpath.errors import CorpusError
from voxpath.evaluation.audit import BASELINE
from voxpath.evaluation.dataset import Dataset, select
from voxpath.evaluation.external import MIN_SPEAKERS, External, Judged, judge_all, without_refused
from voxpath.evaluation.folds import plan_folds, require_speakers, speaker_counts
from voxpath.evaluation.outer import Outcome, cross_validate
from voxpath.evaluation.results import ADAPTED, Results
from voxpath.evaluation.settings import CrossValidation
from voxpath.experiment.models import healthy_ratings, validated_heads
from voxpath.experiment.run import Findings, check_room, conduct
from voxpath.experiment.settings import Experiment, Validation
from voxpath.experiment.setup import Setup
from voxpath.experiment.workers import workers_for
from voxpath.methods.base import Method
from voxpath.methods.classical import Demographics
from voxpath.settings import parse_kind
from voxpath.visits import Exclusion, Visit

_SVD_NAME = re.compile(r"[aiu]_(n|h|l|lhl)|iau|phrase")


def run_validation(model: Detector, settings: Experiment, job: Validation) -> Results:
    """`settings` name the corpus and its task. Their methods and features are not used."""
    card, corpus = model.card, parse_kind(settings.corpus, Corpus, "corpus")
    # The name becomes a folder, and a card is somebody else's text.
    name = card.name if card.name.replace("-", "_").isidentifier() else "model"
    name = "model" if name in (ADAPTED, BASELINE) else name
    methods: dict[str, Method] = {name: model.fitted.method}
    if job.adapt:
        methods[ADAPTED] = model.fitted.method
    settings = replace(settings, validation=job, cv=CrossValidation(settings.cv.folds))
    check_room(settings, [*methods, BASELINE])
    listing = corpus.load(settings.utterances or _usual_names(card))
    if not card.classes:
        listing.visits = [dataclasses.replace(visit, labelled=False) for visit in listing.visits]
    offered = {utterance for visit in listing.visits for utterance in visit.recordings}
    # Unless the names agree, the model tells the recordings apart by their sound.
    wanted = settings.utterances or (
        list(card.utterances) if offered >= set(card.utterances) else None
    )
    dataset = select(listing, _task_for(card, settings.task, listing.visits), wanted)
    if any(visit.sex or math.isfinite(visit.age) for visit in dataset.visits):
        methods[BASELINE] = Demographics()
    setup = Setup(settings, corpus, dataset, methods)
    work = functools.partial(_validate, model, name, setup, job)
    with workers_for(setup.settings):
        return conduct(setup, f"validate {card.experiment}/{name}", work)


def _usual_names(card: Card) -> list[str]:
    """The model's utterances as the open corpora name them."""
    usual = {"a": "a_n", "vowel": "i_n", "speech": "phrase"}
    needs = card.utterances.items()
    return [name if _SVD_NAME.fullmatch(name) else usual[need.task(name)] for name, need in needs]


def _task_for(card: Card, task: Task, visits: list[Visit]) -> Task:
    """The model's classes in its order, and those of its scales that the corpus has."""
    own = task.for_visits(visits)
    scales = [scale for scale in card.scales if scale in (own.ratings or ())]
    disorders, classes = card.classes[1:], {}
    if own.classes and len(disorders) == 1:
        classes = {disorders[0]: [pattern for each in own.classes.values() for pattern in each]}
    elif own.classes and disorders:
        if set(own.classes) != set(disorders):
            raise CorpusError(
                f"the model's disorders are {', '.join(disorders)}, and the data's are "
                f"{', '.join(own.classes)}. Relabel them, or map them with "
                f"'+task.classes={{{disorders[0]}:[LABEL],...}}'"
            )
        classes = {name: own.classes[name] for name in disorders}
    if not classes and not scales:
        wanted = ", ".join(card.classes + card.scales)
        raise CorpusError(f"the data has none of what the model predicts: {wanted}")
    return replace(own, classes=classes, ratings=scales, gaps=True)


def _validate(model: Detector, name: str, setup: Setup, job: Validation) -> Findings:
    settings, card = setup.settings, model.card
    judged = judge_all(model, setup.dataset, setup.corpus.open_kinds(), settings.jobs)
    dataset = without_refused(model, _unheard(model, setup, judged, job), judged)
    everyone = np.arange(len(dataset.visits))
    require_speakers(dataset, everyone, MIN_SPEAKERS, "a validation")
    fewest = min(speaker_counts(dataset, everyone).values())
    cv = CrossValidation(min(settings.cv.folds, fewest), leave_sites_out=False)
    plan = plan_folds(dataset, cv, settings.seed)
    notes = [
        f"The model {card.name} from {card.experiment} was trained elsewhere: {card.data}",
        *([SYNTHETIC] if card.synthetic else []),
        *([f"{name}: {AGE_INPUT}"] if model.fitted.method.hears_age() else []),
    ]
    dataset = dataclasses.replace(dataset, notes=notes + dataset.notes)
    external, policy = External(model, dataset, judged, plan), settings.decision
    saved = replace(policy, prevalence=policy.prevalence or card.policy.prevalence)
    outcomes = {name: external.as_saved(saved)}
    if job.adapt:  # labels bring the clinic's own prevalence, and ratings alone do not
        outcomes[ADAPTED] = external.adapted(policy if dataset.classes else saved)
    if BASELINE in setup.methods:
        recipe = replace(settings.recipe, policy=replace(policy, rule="bayes"))
        outcomes |= cross_validate(
            {BASELINE: Demographics()}, dataset, plan, recipe, Cache.default()
        )
    marks = [mark for visit in dataset.visits for mark in judged[visit.id].marks]
    return Findings(dataset, plan, outcomes, {}, functools.partial(_adapted, model, marks))


def _unheard(
    model: Detector, setup: Setup, judged: Mapping[str, Judged], job: Validation
) -> Dataset:
    """The dataset, once it is clear that the model was not trained on it."""
    dataset = setup.dataset
    if model.marks is None:
        public = setup.corpus.open_kinds()
        for corpus in setup.corpus.members():
            if corpus.name in public and corpus.credit in model.card.data:
                raise CorpusError(f"the model was trained on {corpus.name}; validate it elsewhere")
        note = "This model is too old to know its training recordings. Make sure that none is here."
        return dataclasses.replace(dataset, notes=[note, *dataset.notes])
    known = set(model.marks.tolist())
    own = list(zip(dataset.visits, dataset.speakers, strict=True))
    heard = {speaker for visit, speaker in own if not known.isdisjoint(judged[visit.id].marks)}
    visits = [visit for visit, speaker in own if speaker in heard]
    if visits and not job.drop_overlap:
        examples = ", ".join(visit.id for visit in visits[:5])
        raise CorpusError(
            f"{len(visits)} of {len(own)} visits overlap the model's training data, in recording or "
            f"speaker, such as {examples}. They would flatter it. Add --drop-overlap to leave them out."
        )
    return dataset.without([Exclusion(visit.id, "overlaps the training data") for visit in visits])


def _adapted(
    model: Detector,
    marks: list[int],
    results: Results,
    name: str,
    outcome: Outcome,
    caveats: list[str],
) -> Detector | None:
    if name != ADAPTED:
        return None
    card, info, validated = model.card, results.info, validated_heads(outcome)
    heads = [
        replace(head, validated=validated.get(head.name, head.validated)) for head in card.heads
    ]
    remark = (
        f"Its calibration was refitted to {results.metrics[name]['n_visits']} visits of "
        f"{info.experiment}, and its figures are from those, out of fold. A head that they did not "
        "use keeps its earlier figures."
    )
    rescaled = outcome.predictions.scales
    kept = {scale: limit for scale, limit in card.healthy_ratings.items() if scale not in rescaled}
    own = replace(
        card,
        format=FORMAT,
        voxpath=__version__,
        name=name,
        heads=heads,
        policy=outcome.policy,
        data=f"{card.data} {info.data}",
        synthetic=card.synthetic or info.synthetic,
        validated=results.metrics[name],
        caveats=[remark, *caveats],
        healthy_ratings=kept | healthy_ratings(outcome.predictions),
    )
    fits = {head.name: each.fits for head, each in outcome.heads.items()}
    # An old model's own recordings stay unknown, which a partial list would hide.
    known = None if model.marks is None else as_array([*model.marks.tolist(), *marks])
    return Detector(own, fits, known)
