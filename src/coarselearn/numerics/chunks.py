"""Working through many rows a chunk at a time, on several cores, with the same result on any."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Annotated, Any

from annotated_types import Ge, Le
from threadpoolctl import ThreadpoolController

Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]
Jobs = Annotated[int, Ge(1)] | Annotated[int, Le(-1)] | None

_CELLS = 2**21


def row_slices(rows: int, width: int) -> list[slice]:
    """Cut `rows` rows into chunks whose (rows, width) arrays take a few megabytes.

    >>> row_slices(3000, 1024)
    [slice(0, 2048, None), slice(2048, 3000, None)]
    """
    step = max(_CELLS // max(width, 1), 1)
    return [slice(start, min(start + step, rows)) for start in range(0, rows, step)]


@contextmanager
def workers(n_jobs: int | None) -> Iterator[Mapper]:
    """An ordered `map` over `n_jobs` threads.

    BLAS is held to one thread meanwhile: its own threading changes the order of its sums.
    """
    from joblib import effective_n_jobs  # slow to import, and small predictions do without

    threads = effective_n_jobs(n_jobs)
    with _libraries().limit(limits=1, user_api="blas"), ThreadPoolExecutor(threads) as pool:
        yield pool.map if threads > 1 else map


@cache
def _libraries() -> ThreadpoolController:
    """Finding the loaded libraries takes longer than a small fit, so do it once."""
    return ThreadpoolController()
