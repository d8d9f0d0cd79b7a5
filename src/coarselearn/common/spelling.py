"""Names and values as people write them: letter case and stray spaces make no difference."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from difflib import get_close_matches

from coarselearn.common.errors import InputError, some_of

# pandas writes the class or id 7 as 7.0 if its column has an empty cell.
_WHOLE = re.compile(r"-?(0|[1-9][0-9]*)\.0")


def tidy(value: object) -> str:
    """A value as text, without stray spaces.

    >>> tidy("  Great  tit "), tidy(7.0)
    ('Great tit', '7')
    """
    text = unicodedata.normalize("NFC", " ".join(str(value).split()))
    return text[:-2] if _WHOLE.fullmatch(text) else text


def folded(value: object) -> str:
    """What all spellings of a value have in common."""
    return unicodedata.normalize("NFKC", tidy(value)).casefold().rstrip(".")


def counted(count: int, thing: str) -> str:
    """A number of things, for a message.

    >>> counted(1, "row"), counted(1200, "row")
    ('1 row', '1,200 rows')
    """
    return f"{count:,} {thing}{'' if count == 1 else 's'}"


def find_columns(wanted: Sequence[str], columns: Iterable[object], table: str) -> list[int]:
    """The position of each wanted name among the columns of `table`; the exact spelling wins.

    >>> find_columns(["age", "Region"], ["region", " AGE"], "X")
    [1, 0]
    """
    names = [str(column) for column in columns]
    exact = {name: position for position, name in enumerate(names)}
    if len(exact) < len(names):
        twice = next(name for position, name in enumerate(names) if exact[name] != position)
        raise InputError(f"{table} has two columns named {twice!r}. Rename or remove one.")
    found = [exact[name] if name in exact else _find_loosely(name, names, table) for name in wanted]
    if len(set(found)) < len(set(wanted)):
        alike = [name for name, at in zip(wanted, found, strict=True) if found.count(at) > 1]
        raise InputError(f"{table} needs a column for each of {some_of(map(repr, alike))}.")
    return found


def _find_loosely(name: str, names: list[str], table: str) -> int:
    keys = [folded(other) for other in names]
    alike = [position for position, key in enumerate(keys) if key == folded(name)]
    if len(alike) == 1:
        return alike[0]
    near = alike or [keys.index(key) for key in get_close_matches(folded(name), keys, n=1)]
    hint = f" Did you mean {' or '.join(repr(names[at]) for at in near)}?" if near else ""
    raise InputError(
        f"{table} has no column {name!r}.{hint} Its columns are {some_of(map(repr, names), 12)}."
    )
