"""From settings to a dataset and methods that suit each other."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from voxpath.cache import Cache
from voxpath.corpora.base import Corpus
from voxpath.corpora.features import FeatureSheet
from voxpath.corpora.snapshot import read_snapshot
from voxpath.errors import ConfigError, CorpusError
from voxpath.evaluation import leaky
from voxpath.evaluation.audit import BASELINE
from voxpath.evaluation.confounds import differences_in_form, mixed_forms
from voxpath.evaluation.dataset import Dataset, select
from voxpath.evaluation.folds import plan_folds
from voxpath.evaluation.intake import admit
from voxpath.evaluation.variants import extractors_of, with_copies_for
from voxpath.experiment.settings import Experiment
from voxpath.features.analysis import Analysis
from voxpath.features.extractor import Extractor
from voxpath.hearing.files import FeatureFiles
from voxpath.methods.base import FeatureTable, Method
from voxpath.settings import parse_kind


@dataclass(frozen=True)
class Setup:
    """An experiment that has passed every check that needs no audio."""

    settings: Experiment
    corpus: Corpus
    dataset: Dataset
    """Without features."""
    methods: dict[str, Method]
    sheets: dict[FeatureTable, FeatureSheet] = dataclasses.field(default_factory=dict)

    def hear(self, cache: Cache, files: FeatureFiles | None = None) -> Dataset:
        """The dataset with its features, once it is clear that their form hides no label."""

        def extractors(band: Analysis) -> list[Extractor]:
            conditions = self.settings.cv.conditions
            return [
                e for each in self.methods.values() for e in extractors_of(each, band, conditions)
            ]

        dataset = admit(self.dataset, extractors, self.settings.features, cache, files)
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
        notes += dataset.notes + mixed_forms(dataset) + self._own_code_notes(dataset)
        tables = {key: sheet.of(dataset.visits, dataset.y) for key, sheet in self.sheets.items()}
        rows = dataclasses.replace(dataset.rows, tables=tables)
        return dataclasses.replace(dataset, rows=rows, notes=notes)

    def _own_code_notes(self, dataset: Dataset) -> list[str]:
        notes = [
            f"{name} saves no model: a fitted estimator is code, and model folders hold none."
            for name, method in self.methods.items()
            if not method.stored
        ]
        if self.sheets:
            notes.append(
                "voxpath cannot see how a table of features was made. If anything in it was fitted "
                "to these speakers or their labels, the figures are inflated."
            )
        if self.sheets and (limit := dataset.analysis.rate_limit):
            notes.append(
                f"Its features too should hear nothing above {limit // 2} Hz "
                f"(voxpath features --rate-limit {limit})."
            )
        return notes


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
    sheets = {}
    for name, method in settled.items():
        if table := method.feature_table():
            sheet = FeatureSheet.read(table.file, table.columns, _headings(settings.corpus))
            settled[name] = method.with_columns(sheet.columns)
            sheets[FeatureTable(table.file, sheet.columns)] = sheet
    return Setup(settings, corpus, dataset, settled, sheets)


def _headings(corpus: Mapping[str, Any]) -> list[str]:
    """Those that a user's sheet of recordings gives a role, in case it holds the features too."""
    ratings = corpus.get("ratings", [])
    named = [
        *corpus.get("columns", {}).values(),
        *([ratings] if isinstance(ratings, str) else ratings),
    ]
    return [str(name) for name in named if name]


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
