"""Names and values as people write them: which spellings stand for the same thing."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches

from coarselearn.common.errors import InputError, some_of

# pandas writes the class or id 7 as 7.0 if its column has an empty cell.
_WHOLE = re.compile(r"-?(0|[1-9][0-9]*)\.0")
_PADDING = re.compile(r"(?<![0-9.])0+(?=[0-9])")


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


def commonest_spellings(counts: Mapping[str, int], *, fold: bool = True) -> dict[str, str]:
    """For each spelling, the most frequent of those that are alike when folded, or else tidied.

    >>> commonest_spellings({"Wren": 1, "wren": 5, "Robin ": 2})
    {'Wren': 'wren', 'wren': 'wren', 'Robin ': 'Robin'}
    """
    keys = {spelling: (folded if fold else tidy)(spelling) for spelling in counts}
    rarest_first = sorted(counts, key=lambda spelling: (counts[spelling], spelling))
    chosen = {keys[spelling]: spelling for spelling in rarest_first}
    return {spelling: tidy(chosen[key]) for spelling, key in keys.items()}


def rival_codes(counts: Mapping[str, int]) -> list[str]:
    """Codes that differ only in case, and are each too common to be a slip.

    >>> rival_codes({"AA": 30, "Aa": 50, "Wren": 20, "wren": 40, "B": 60, "b": 1})
    ['AA', 'Aa']
    """
    families: dict[str, Counter[str]] = defaultdict(Counter)
    for spelling, rows in counts.items():
        families[folded(spelling)][tidy(spelling).rstrip(".")] += rows
    for key, family in families.items():
        common = [name for name in family if family[name] >= max(5, family.total() / 20)]
        if len(common) > 1:
            as_words = {key, key.upper(), key.title(), key.capitalize()}
            is_short = sum(map(str.isalpha, key)) <= 2 and key not in ("no", "ok")
            if is_short or (key.isascii() and key.isalnum() and not as_words.issuperset(common)):
                return sorted(common)
    return []


def match_names(names: Sequence[str], known: Sequence[str], *, fold: bool = True) -> list[int]:
    """Each name's position among the `known` ones, or −1.

    The exact spelling wins. Failing that, case may differ, and then leading zeros, which
    spreadsheets drop, so long as just one of the known names fits.

    >>> match_names(["aa", "WREN", "7", "aA"], ["AA", "aa", "wren", "007"])
    [1, 2, 3, -1]
    """
    exact = {name: at for at, name in enumerate(known)}
    found = [exact.get(name, -1) for name in names]
    for key in (tidy, folded, _unpadded) if fold else (tidy,):
        if -1 not in found:
            break
        fitting = defaultdict(list)
        for at, name in enumerate(known):
            fitting[key(name)].append(at)
        # Where both 7 and 007 are among the names, the zeros matter.
        rivals = Counter(map(key, set(map(folded, names))) if key is _unpadded else ())
        for at, name in enumerate(names):
            if found[at] < 0 and len(fitting[key(name)]) == 1 and rivals[key(name)] < 2:
                found[at] = fitting[key(name)][0]
    return found


def _unpadded(value: object) -> str:
    return _PADDING.sub("", folded(value))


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
