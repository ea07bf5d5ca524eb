"""What the labels in a user's sheet mean. Any label is a disorder unless it might not be one."""

import difflib
import re
import shlex
from collections.abc import Collection, Mapping

from voxpath.errors import CorpusError
from voxpath.names import canonical

_BLANK = re.compile(r"\W*|na|#?n/a|n\.a\.|nan|null|unknown")
_PLACEHOLDER = re.compile(
    r"#[a-z/0]+[!?]|err:\d+|x+|-1|-?99+|tb[acd]|to ?do|t\.b\.[acd]\.?|n[./]?[dk]\.?|k\.? ?a\.?"
    r"|(pending|awaiting|to be|missing|exclude|unclear|uncertain|unsure|unknown|unbekannt).*"
    r"|.* (pending|unknown|missing)|un(diagnos|label+|rat|determin|assign|classifi|identifi)ed"
    r"|not (yet )?(available|applicable|assessed|examined|known|rated|diagnosed|recorded|given)"
    r"|no (data|label|diagnosis|entry|info|information|id)"
)
_NO_NAME = {"anon", "anonymous", "anonym", "none", "unk"}
_HEALTHY_WORD = re.compile(
    r"\b(healthy|normal|control|ctrl|ctl|hc|wnl|nad|unremarkable|typical|euphonic|normophonic"
    r"|asymptomatic|volunteer|gesund|unauff\w+llig|kontrolle|san[oa]|saine?|gezond)(e|s|es)?\b"
)
_NO_DISORDER = re.compile(
    r"(no|without|free of|kein|keine|ohne|sin|sans) .+|.+ free|none|nil|nothing|neg|negative|ok"
    r"|fine|well|good|clear|norm|nl|o ?b|op ?b"
    r"|(non|not) ?(voice )?(patholog|disorder|dysphon|patient|case|clinical|diseas|sick|ill\b).*"
)
_NOT_HEALTHY = re.compile(r"(un|ab|non ?|not )(healthy|normal|typical)")
_ZERO = {"0", "no", "n", "false"}
_MISSPELT = 0.82
"""difflib's similarity, from which "helthy" and "normla" count as attempts at a healthy label."""


def is_blank(cell: str) -> bool:
    """Whether a cell is one of the ways to write an empty one."""
    return bool(_BLANK.fullmatch(canonical(cell)))


def names_nobody(speaker: str) -> bool:
    """Whether a speaker's cell only says that the person is not known."""
    name = canonical(speaker)
    if re.fullmatch(r"-?\d+", name):  # 99 is a label's code for missing, but a speaker's number
        return False
    return is_blank(name) or name in _NO_NAME or bool(_PLACEHOLDER.fullmatch(name))


def check_labels(
    table: str,
    places: Mapping[str, str],
    *,
    healthy: Collection[str],
    unlabelled: Collection[str],
    disorders: Collection[str],
) -> None:
    """Stop unless every label that would become a disorder plainly is one.

    `places` says where each label first stands. All labels are in canonical form.
    """
    coded = any(label.isdigit() or label in ("yes", "y", "true") for label in healthy)
    unlisted = [label for label in places if label not in (*healthy, *unlabelled, *disorders)]
    empty = [label for label in unlisted if _PLACEHOLDER.fullmatch(label)]
    well = [
        label
        for label in unlisted
        if label not in empty and (_looks_healthy(label, healthy) or (label in _ZERO and not coded))
    ]
    findings, overrides = [], []
    for key, listed, found, meaning in (
        ("healthy", healthy, well, "looks healthy, or like a misspelt healthy label"),
        ("unlabelled", unlabelled, empty, "looks like no label"),
    ):
        findings += [f"\n  {places[label]}: {label!r} {meaning}" for label in found]
        if found:
            items = ",".join(_quoted(label) for label in (*listed, *found))
            overrides.append(shlex.quote(f"corpus.{key}=[{items}]"))
    if findings:
        raise CorpusError(
            f"{table}: these labels would be trained as disorders:{''.join(findings)}\n"
            f"Correct the sheet or, if that reading is right, add:\n  {' '.join(overrides)}\n"
            "Unlabelled rows are left out. List a label that is a disorder in corpus.disorders=[A,B]."
        )
    if not set(healthy) & set(places):
        raise CorpusError(
            f"{table}: none of the labels {sorted(places)[:20]} is known to mean healthy; "
            "set corpus.healthy=LABEL"
        )


def _looks_healthy(label: str, healthy: Collection[str]) -> bool:
    words = " ".join(re.findall(r"[^\W\d_]+", label))
    if _NOT_HEALTHY.match(words):
        return False
    if _HEALTHY_WORD.search(words) or _NO_DISORDER.fullmatch(words):
        return True
    return bool(difflib.get_close_matches(label, [*healthy, "healthy", "normal"], 1, _MISSPELT))


def _quoted(label: str) -> str:
    if re.fullmatch(r"[\w .#!?/-]+", label):
        return label
    return '"' + label.replace('"', '""') + '"'
