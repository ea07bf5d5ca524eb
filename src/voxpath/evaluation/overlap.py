"""The marks of a visit, which a model keeps of those that it was trained on."""

from collections.abc import Collection, Iterable

from voxpath.arrays import Arrays
from voxpath.detector.marks import recording_marks, speaker_mark
from voxpath.names import canonical
from voxpath.visits import Visit


def marks_of(visit: Visit, fingerprints: Iterable[Arrays], public: Collection[str]) -> list[int]:
    """`public` are the kinds of corpus whose speakers' codes mean the same everywhere."""
    marks = [mark for each in fingerprints if each for mark in recording_marks(each)]
    prefix, _, code = canonical(visit.speaker).rpartition(":")  # a pooled corpus adds the prefix
    if (corpus := prefix or visit.corpus) in public:
        marks.append(speaker_mark(corpus, code))
    return marks
