"""One numba setting for every compiled loop."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

from voxpath.versions import source_digest

Function = TypeVar("Function", bound=Callable[..., Any])


def jit(function: Function) -> Function:
    """Compile on first use, keep the machine code on disk and release the GIL.

    Sums may be reordered so that they vectorise; NaN and infinity keep their meaning.
    """
    # numba names its cache after the function and watches only that function's file, so it would
    # miss a change to a callee or a constant in another file of the package.
    package = function.__module__.split(".")[1]
    function.__qualname__ += f"_{source_digest(package)[:12]}"
    options: dict[str, Any] = {"fastmath": {"reassoc", "contract", "nsz"}, "error_model": "numpy"}
    return cast(Function, numba.njit(cache=True, nogil=True, **options)(function))
