"""Which task each utterance of a run stands for: settled from names and sound, without labels."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

from voxpath.errors import CorpusError
from voxpath.evaluation.dataset import Dataset
from voxpath.hearing.cached import Request
from voxpath.hearing.take import Need, Take
from voxpath.parts import Kind, VoiceTask, kind_for, task_named
from voxpath.visits import UNNAMED

_NEARLY_ALL = 0.9
"""A share of an utterance's recordings, which allows for the segmenter's errors."""
_SESSIONS = (
    "The recordings are whole sessions, so their vowels and their speech are both used. "
    "Choose one with utterances=[a] or utterances=[speech]."
)


def settle_tasks(
    dataset: Dataset, survey: Mapping[Request, Take]
) -> tuple[Dataset, dict[str, Need]]:
    """The dataset with its `tasks`, and each utterance's need apart from the bandwidth."""
    heard: dict[str, list[Take]] = {name: [] for name in dataset.utterances}
    for visit in dataset.visits:
        for name, request in dataset.requests_of(visit).items():
            if survey[request].kind != "other":
                heard[name].append(survey[request])
    if dataset.utterances == [UNNAMED] and _are_sessions(heard[UNNAMED]):
        heard = dict.fromkeys(("a", "speech"), heard[UNNAMED])
        visits = [visit.as_utterances(UNNAMED, heard) for visit in dataset.visits]
        notes = [*dataset.notes, _SESSIONS]
        dataset = replace(dataset, visits=visits, utterances=list(heard), notes=notes)
    tasks, needs = {}, {}
    for name, takes in heard.items():
        task = _task(name, takes)
        needs[name] = _need(task, [kind_for(task, take.segments) for take in takes])
        # Where the first guess led to the same segments, its features stand.
        guess = dataset.task(name)
        same = all(kind_for(guess, t.segments) == kind_for(task, t.segments) for t in takes)
        tasks[name] = guess if same else task
    return replace(dataset, tasks=tasks), needs


def _are_sessions(takes: list[Take]) -> bool:
    kinds = [{segment.kind for segment in take.segments} for take in takes]
    both = sum("speech" in each and bool(each & {"a", "vowel"}) for each in kinds)
    return both > _NEARLY_ALL * len(takes)


def _task(name: str, takes: list[Take]) -> VoiceTask:
    """What the name says if most recordings have that, and otherwise what most of them have."""
    counts = Counter(kind for take in takes for kind in {each.kind for each in take.segments})
    named = task_named(name)
    if not takes or (named and counts[named] > len(takes) / 2):
        return named or "a"
    if named == "speech":
        raise CorpusError(
            f"utterance {name}: only {counts[named]} of {len(takes)} recordings hold speech"
        )
    vowels = sum(kind_for("a", take.segments) != "speech" for take in takes)
    if vowels <= len(takes) / 2 or vowels < _NEARLY_ALL * counts["speech"]:
        return "speech"
    return "a" if counts["a"] >= _NEARLY_ALL * counts["vowel"] else "vowel"


def _need(task: VoiceTask, kinds: list[Kind]) -> Need:
    if task == "speech":
        return Need(kind="speech", bandwidth_hz=0)
    one_vowel = kinds.count(task) > _NEARLY_ALL * len(kinds)
    return Need(kind="vowel", bandwidth_hz=0, vowel=task if one_vowel else None)
