"""The one kind of error that is the user's to mend."""

import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice


class InputError(ValueError):
    """Bad input. The message names the place and the mend; commands print it with no traceback."""


@contextmanager
def plain_errors() -> Iterator[None]:
    """End the process with one line for what the user can mend, and no traceback or source line."""
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_: print(f"Warning: {message}", file=sys.stderr)
            yield
    except InputError as error:
        message = str(error)
    except OSError as error:
        message = f"{error.filename}: {error.strerror}." if error.filename else str(error)
    except MemoryError:
        message = "Out of memory. Use fewer rows or columns, or the default method."
    else:
        return
    print(f"Error: {message}", file=sys.stderr)
    sys.exit(1)


def some_of(items: Iterable[object], limit: int = 5) -> str:
    """List the first few items, for a message.

    >>> some_of(range(8))
    '0, 1, 2, 3, 4 and 3 more'
    """
    rest = iter(items)
    shown = ", ".join(str(item) for item in islice(rest, limit))
    hidden = sum(1 for _ in rest)
    return f"{shown} and {hidden:,} more" if hidden else shown
