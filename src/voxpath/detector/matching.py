"""Match a visit's recordings with a model's utterances, and choose the head that they serve."""

from collections.abc import Sequence
from typing import TypeAlias

from voxpath.audio.read import Source, name_of
from voxpath.detector.card import Card
from voxpath.detector.grouping import utterance_in
from voxpath.detector.heads import Head
from voxpath.features.extractor import Extractor
from voxpath.hearing.session import Session, hear
from voxpath.hearing.take import Take
from voxpath.parts import Part

Heard: TypeAlias = list[dict[str | None, Take]]
"""For each recording of a visit its takes by utterance, which is None where that is unclear."""


def pairs(heard: Heard) -> list[tuple[str | None, Take]]:
    """Every take of a visit, with its utterance."""
    return [pair for takes in heard for pair in takes.items()]


def hear_utterances(
    card: Card,
    source: Source | Session,
    utterance: str | None,
    extractors: Sequence[Extractor],
    part: Part,
    rate: float | None,
) -> dict[str | None, Take]:
    """The utterances that one recording serves: the one given, or those in its name or its sound."""
    needs = card.utterances
    file = source.file if isinstance(source, Session) else name_of(source)
    named = utterance or utterance_in(file or "", needs)
    tasks = {u: need.task(u) for u, need in needs.items() if u == named or named not in needs}
    heard = hear(source, dict.fromkeys(tasks.values(), extractors), card.analysis, part, rate)
    takes = {name: heard[task] for name, task in tasks.items()}
    first = next(iter(takes))
    if named or len(needs) == 1:
        return {named or first: takes[first]}
    served: dict[str | None, Take] = {}
    for name, take in takes.items():
        task = tasks[name]
        rivals = [u for u in needs if u != name and needs[u].kind == needs[name].kind]
        if rivals:  # only /a/ and the other vowels can be told apart
            fits = take.kind == task and all(tasks[u] != task for u in rivals)
        elif task == "speech":
            fits = take.kind == "speech"
        else:
            fits = take.kind in ("a", "vowel")
        if fits:
            served[name] = take
    return served or {None: takes[first]}


def refusal(card: Card, utterance: str | None, take: Take, head: Head | None = None) -> str | None:
    """Why a head, by default the least demanding, cannot judge a take as that utterance."""
    if utterance in card.utterances:
        return take.refusal((head or card.heads[-1]).need(card.utterances[utterance]))
    unclear = f"unclear which of {', '.join(card.utterances)} this is; end its name with one"
    return take.refusal() or unclear


def usable_takes(card: Card, heard: Heard, head: Head) -> dict[str, list[Take]]:
    """For each of a head's utterances, the takes that it can judge."""
    return {
        name: [take for u, take in pairs(heard) if u == name and not refusal(card, u, take, head)]
        for name in head.utterances
    }


def choose_head(card: Card, heard: Heard) -> Head | None:
    """The first that has all its utterances. A recording that serves none stops the whole visit."""
    if any(all(refusal(card, *pair) for pair in takes.items()) for takes in heard):
        return None
    return next((h for h in card.heads if all(usable_takes(card, heard, h).values())), None)


def why_refused(card: Card, heard: Heard) -> str:
    for utterance, take in pairs(heard):
        if reason := refusal(card, utterance, take):
            return f"{take.file}: {reason}" if len(heard) > 1 and take.file else reason
    present = {utterance for utterance, _ in pairs(heard)}
    lacking = [name for name in card.utterances if name not in present]
    if heard and utterance_in(pairs(heard)[0][1].file or "", card.utterances):
        advice = "no file given is clearly that one. Put a visit's files in one folder"
    else:
        advice = "record all in one file, name the files <visit>-<utterance>"
    return (
        f"the model also needs {', '.join(lacking)} from the same visit; {advice}, "
        "or give them alone with --one-visit"
    )


def cautions(card: Card, heard: Heard, head: Head | None) -> list[str]:
    """What weakens the result, and each take that the head left out."""
    flags = []
    for utterance, take in pairs(heard):
        flags += take.cautions(card.utterances.get(utterance or ""))
        if head and (reason := refusal(card, utterance, take, head)):
            flags.append(f"{utterance} left out: {reason}")
    return list(dict.fromkeys(flags))
