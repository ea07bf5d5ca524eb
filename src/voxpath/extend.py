"""What a plug-in needs to add a method or a corpus."""

from voxpath.corpora.base import Corpus, Listing
from voxpath.features.acoustic import Acoustic
from voxpath.features.clinical import Clinical
from voxpath.features.extractor import Extractor, register
from voxpath.methods.base import Method, Problem, Rows
from voxpath.visits import Visit

__all__ = [
    "Acoustic",
    "Clinical",
    "Corpus",
    "Extractor",
    "Listing",
    "Method",
    "Problem",
    "Rows",
    "Visit",
    "register",
]
