"""One numba setting for every compiled loop.

A user's first command waits for the compiler. So the loops that every recording passes through fill
arrays that their callers made, and get the same types from each: inside a loop, every NumPy
function and every further type is compiled on its own.

Loops square by multiplying. numba compiles `**` once per process, with the options of the first
library that asks, so its rounding would depend on whether librosa had been compiled before.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable

from voxpath.versions import source_digest

Function = TypeVar("Function", bound=Callable[..., Any])
_OPTIONS: dict[str, Any] = {
    "fastmath": {"reassoc", "contract", "nsz"},
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
}
_IN_PLACE: dict[str, Any] = {"_nrt": False, "no_rewrites": True}


def jit(function: Function, **options: Any) -> Function:
    """Compile on first use, keep the machine code on disk and release the GIL.

    Sums may be reordered so that they vectorise; NaN and infinity keep their meaning.
    """
    # numba names its cache after the function and watches only that function's file, so it would
    # miss a change to a callee or a constant in another file of the package.
    package = function.__module__.split(".")[1]
    function.__qualname__ += f"_{source_digest(package)[:12]}"
    return cast(Function, numba.njit(cache=True, nogil=True, **_OPTIONS, **options)(function))


def jit_in_place(function: Function) -> Function:
    """`jit` for a function that makes no array. Without reference counts it compiles sooner."""
    return jit(function, **_IN_PLACE)


def jit_inline(function: Function) -> Function:
    """`jit_in_place` for a function that a single other one calls. As one piece, they compile sooner."""
    return jit(function, inline="always", **_IN_PLACE)


def jit_helper(function: Function) -> Function:
    """Compile only as a part of the `jit_in_place` functions that call it. From Python it stays Python."""
    register_jitable(**_OPTIONS, **_IN_PLACE)(function)
    return function
