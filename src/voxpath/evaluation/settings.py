"""The `cv` settings of a run."""

from typing import Annotated

from msgspec import Meta

from voxpath.settings import Settings


class CrossValidation(Settings, frozen=True):
    """The outer and inner folds. Both are always grouped by speaker."""

    folds: Annotated[int, Meta(ge=2)] = 10
    inner_folds: Annotated[int, Meta(ge=2)] = 3
    repeats: Annotated[int, Meta(ge=1, le=50)] = 1
    """Deal the speakers this often, and pool the predictions."""
    learning_curve: bool = False
    """Also train on a quarter, a half and three quarters of each fold's training speakers."""
    test_corpus: str | None = None
    """Test on this part of a pooled corpus, after training once on the rest."""
    conditions: bool | None = None
    """Also test in a simulated office and home; by default, the methods that train on copies."""
    leave_sites_out: bool = True
    """Also test each site after training on the others, if the corpus names several."""
    balance_age: bool = False
    shuffle_labels: bool = False
    allow_unlike_forms: bool = False
    """Go on although a codec or a filter gives the class away. Every output then says so."""
