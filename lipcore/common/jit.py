"""The decorator that compiles every numba kernel."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])
# Reassociation lets loops vectorize. "ninf" and "nnan" are omitted, because the kernels rely on infinities.
_FAST_MATH_FLAGS = {"reassoc", "contract", "arcp", "nsz"}


def jit_kernel(function: Function) -> Function:
    """Compile `function` on its first call, without the GIL, and cache it on disk if a directory is writable."""
    options: dict[str, Any] = {"nogil": True, "fastmath": _FAST_MATH_FLAGS, "error_model": "numpy"}
    try:
        return cast(Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # numba found no writable cache directory
        return cast(Function, numba.njit(**options)(function))
