"""Compiling a loop with Numba."""

from collections.abc import Callable
from typing import Any

import numba


def njit(**options: Any) -> Callable[[Any], Any]:
    """`numba.njit`, which keeps the machine code on disk if there is a folder that it may write."""

    def compiled(function: Any) -> Any:
        try:
            return numba.njit(cache=True, **options)(function)
        except RuntimeError:  # a read-only install and no home, as on many clusters' nodes
            return numba.njit(**options)(function)

    return compiled
