"""Hear a dataset's recordings through one common band, and keep the visits that are fit for use."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from voxpath.audio.read import read
from voxpath.cache import Cache, digest
from voxpath.errors import AudioError
from voxpath.evaluation.dataset import Dataset
from voxpath.evaluation.tasks import settle_tasks
from voxpath.features.acoustic import Acoustic
from voxpath.features.analysis import MIN_RATE_LIMIT, Analysis
from voxpath.features.clinical import Clinical
from voxpath.features.extractor import Extractor
from voxpath.features.fingerprint import Fingerprint, same_recordings
from voxpath.features.form import Form
from voxpath.features.screening import Profile
from voxpath.features.voice import MAX_RATE
from voxpath.hearing.cached import Request, contents_of, hear_all
from voxpath.hearing.files import FeatureFiles
from voxpath.hearing.take import Need, Take
from voxpath.parts import Part
from voxpath.visits import Exclusion

_Takes = Mapping[Request, Take]
_SURVEY = (Form(), Fingerprint())
_BELOW_NYQUIST = 0.95
"""The share of a recording's band that its converter leaves untouched."""
_BELOW_CLIFF = 0.8
"""The same below a measured cliff: resamplers start to cut well before the spectrum ends."""
_RARE_PERCENT = 1
"""This few narrow recordings are refused rather than narrowing everyone's band."""


def admit(
    dataset: Dataset,
    extractors_for: Callable[[Analysis], Sequence[Extractor]],
    analysis: Analysis,
    cache: Cache,
    files: FeatureFiles | None = None,
) -> Dataset:
    """Add the features. Leave out copies, and whatever a model trained on the rest would refuse."""

    def wanted(band: Analysis) -> list[Extractor]:
        return list(dict.fromkeys([Clinical(), Fingerprint(), *extractors_for(band)]))

    contents = contents_of(request.path for request in dataset.requests())
    # Most corpora need no narrower band, and then one pass does both the survey and the features.
    # A wrong guess would leave features in `files` that nothing reads.
    hopeful = wanted(analysis) if not files and _seems_wide(list(contents), analysis) else []
    surveyed = [*_SURVEY, *hopeful]
    survey = hear_all(dataset.requests(), contents, surveyed, analysis, cache, files)
    dataset, needs = settle_tasks(dataset, survey)
    others = [request for request in dataset.requests() if request not in survey]
    survey |= hear_all(others, contents, surveyed, analysis, cache, files)
    dataset = _without_refused(dataset, survey, {})
    dataset = _without_copies(dataset, survey)
    # The band comes from the visits that stay, so it waits for the wrong utterances to go too.
    dataset = _without_refused(dataset, survey, needs)
    profiles = [survey[request].profile for request in dataset.requests()]
    heard, notes = _common_band(profiles, analysis)
    takes, extractors = survey, wanted(heard)
    if heard != analysis or not hopeful:
        takes = hear_all(dataset.requests(), contents, extractors, heard, cache, files)
    poorest_hz = _poorest([profile.bandwidth_hz for profile in profiles])
    band_hz = min(poorest_hz, (analysis.rate_limit or MAX_RATE) / 2, Acoustic.top_hz)
    needs = {utterance: replace(need, bandwidth_hz=band_hz) for utterance, need in needs.items()}
    dataset = _without_refused(dataset, takes, needs)

    requests = [dataset.requests_of(visit) for visit in dataset.visits]
    features = {
        extractor: [
            [source[each[u]].features[extractor] if u in each else {} for u in dataset.utterances]
            for each in requests
        ]
        for source, group in ((takes, extractors), (survey, [Form()]))
        for extractor in group
    }
    keys = [{u: one.key(contents[one.path]) for u, one in each.items()} for each in requests]
    audio = [[_audio(request, contents) for request in each.values()] for each in requests]
    described = [audio, dataset.y, dataset.classes, dataset.speakers, dataset.rows.metadata]
    if dataset.scales:
        described += [dataset.scales, dataset.ratings]
    return dataclasses.replace(
        dataset,
        rows=dataclasses.replace(dataset.rows, features=features),
        notes=dataset.notes + notes + refusal_notes(dataset),
        analysis=heard,
        needs=needs,
        keys=keys,
        origin=digest(keys, files.digest if files else ""),
        data_hash=digest(*described),
    )


def _audio(request: Request, contents: Mapping[Path, str]) -> str:
    content = contents[request.path]
    return content if request.part == Part() else digest(content, request.part)


def _seems_wide(paths: Sequence[Path], analysis: Analysis) -> bool:
    """A guess from the first recording. It saves time when right, and changes no result."""
    try:
        return _BELOW_NYQUIST * read(paths[0]).rate >= (analysis.rate_limit or MAX_RATE)
    except AudioError:
        return True


def _without_refused(dataset: Dataset, takes: _Takes, needs: Mapping[str, Need]) -> Dataset:
    exclusions, refused = [], list(dataset.refused)
    for visit, label in zip(dataset.visits, dataset.y.tolist(), strict=True):
        own = [
            Exclusion(visit.id, reason, str(request.path))
            for name, request in dataset.requests_of(visit).items()
            if (reason := takes[request].refusal(needs.get(name)))
        ]
        if own:
            exclusions += own
            refused.append((visit, label))
    return dataclasses.replace(dataset.without(exclusions), refused=refused)


def refusal_notes(dataset: Dataset) -> list[str]:
    if not dataset.refused:
        return []
    kept = dataset.counts
    counts = (f"{name} {n} of {kept[name] + n}" for name, n in dataset.refusals().items())
    total = f"{len(dataset.refused)} of {len(dataset.refused) + len(dataset.visits)}"
    return [f"Visits left out for a recording that cannot be judged: {', '.join(counts) or total}."]


def _without_copies(dataset: Dataset, takes: _Takes) -> Dataset:
    """Of visits that share audio one stays if speaker and class agree, and none if they do not."""
    visits, speakers, requests = dataset.visits, dataset.speakers, dataset.requests()
    owner = np.repeat(np.arange(len(visits)), [len(dataset.requests_of(v)) for v in visits])

    def quality(index: int) -> tuple[float, bool]:
        take = takes[requests[index]]
        return take.profile.bandwidth_hz, not take.features[Form()]["codec"].size

    exclusions = {}
    for pair in same_recordings([takes[each].features[Fingerprint()] for each in requests]):
        better, worse = sorted(pair, key=quality, reverse=True)
        first, second = owner[better], owner[worse]
        if first == second:
            continue
        if speakers[first] != speakers[second]:
            conflict, leaving = "speaker", [(worse, first), (better, second)]
        elif dataset.y[first] != dataset.y[second]:
            conflict, leaving = "label", [(worse, first), (better, second)]
        else:
            conflict, leaving = "visit", [(worse, first)]
        for index, other in leaving:
            reason = f"same audio under another {conflict}: see visit {visits[other].id}"
            exclusions[index] = Exclusion(
                visits[owner[index]].id, reason, str(requests[index].path)
            )
    if not exclusions:
        return dataset
    rest = dataset.without(list(exclusions.values()))
    note = (
        f"Left out for audio that another visit has too: {len(visits) - len(rest.visits)} visits."
    )
    return dataclasses.replace(rest, notes=[*rest.notes, note])


def _common_band(profiles: Sequence[Profile], analysis: Analysis) -> tuple[Analysis, list[str]]:
    """Stop below the poorest recordings' measured band, so that all pass through the same filter."""
    limit = int(_poorest([_intact_rate(profile) for profile in profiles]))
    if limit >= (analysis.rate_limit or MAX_RATE):
        return analysis, []
    bands = [profile.bandwidth_hz for profile in profiles]
    note = (
        f"The recordings hold sound up to between {min(bands):.0f} and {max(bands):.0f} Hz, so all "
        f"were limited to {limit // 2} Hz: otherwise the band could give the class away. "
        "Other differences between their devices remain."
    )
    return replace(analysis, rate_limit=limit), [note] if min(bands) < max(bands) else []


def _poorest(values: Sequence[float]) -> float:
    return float(np.percentile(values or [MAX_RATE], _RARE_PERCENT, method="lower"))


def _intact_rate(profile: Profile) -> int:
    """Twice the frequency up to which a recording is as the microphone heard it."""
    if profile.bandwidth_hz < min(profile.rate, MAX_RATE) // 2:
        return max(round(2 * _BELOW_CLIFF * profile.bandwidth_hz), MIN_RATE_LIMIT)
    return int(round(_BELOW_NYQUIST * profile.rate, 6))
