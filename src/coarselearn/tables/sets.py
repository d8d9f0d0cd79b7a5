"""Splitting cells into class names, at just the signs that the cells prove to part names.

In `wren or robin` the word parts two names, and in `Black or African American` it does not. The
proof is that the pieces also occur alone, or change places.
"""

import ast
import re
import shlex
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from itertools import pairwise

from coarselearn.common.errors import InputError
from coarselearn.common.readings import Reading, settle
from coarselearn.common.spelling import folded, tidy

_ALWAYS = re.compile(r"[|\r\n]")
_SIGNS = {";": r";", ",": r",(?:\s+or\s)?", " or ": r"\s(?:and/)?or\s", "/": r"/"}
_ANY_SIGN = re.compile("|".join(_SIGNS.values()), re.IGNORECASE)
# As Python, NumPy, R, JSON and SQL print a list, perhaps as the one entry of a dict.
_LIST = re.compile(
    r"(?:c|list|array|set|frozenset)?[\[{(]+(.*?)[\]})]+(?:,\s*dtype=.*\))?", re.DOTALL
)
_QUOTED = re.compile(r"""("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')(\s*:)?""")
_ENDS = r"[^][(),'\"]*\d[^][(),'\"]*,[^][(),]*"
_INTERVAL = re.compile(rf"[\[(]{_ENDS}[\])]")
_HALF_OPEN = re.compile(rf"\({_ENDS}\]|\[{_ENDS}\)")
_INSEPARABLE = 3  # two pieces that occur together so often, and never apart, are one name


def split_cells(
    rows: Mapping[str, int],
    separator: str | None,
    known: Iterable[str],
    place: Callable[[str], str],
) -> tuple[dict[str, list[str]], list[str]]:
    """The names in each cell, and those among them that hold a sign which might have parted them.

    `rows` counts each distinct cell, `known` are names from elsewhere, and `place` locates a cell.
    """
    has_intervals = any(map(_HALF_OPEN.fullmatch, rows))  # then [0, 5] is one too
    printed = (cell for cell in rows if not (has_intervals and _INTERVAL.match(cell)))
    if separator:  # then only JSON is a list, since that is how a Parquet list arrives
        printed = (cell for cell in printed if re.fullmatch(r'\[(".*"|[-\d., ]*)\]', cell))
    lists = {cell: names for cell in printed if (names := _listed(cell, place)) is not None}
    whole = {folded(name) for names in (known, *lists.values()) for name in names}
    plain = {
        cell: _tidied(cell.split(separator) if separator else _ALWAYS.split(cell))
        for cell in rows
        if cell not in lists
    }
    if separator is None:
        whole |= {
            folded(part) for parts in plain.values() for part in parts if _INTERVAL.fullmatch(part)
        }
        for sign in _SIGNS:
            plain = _split_at(sign, plain, rows, whole, place)
    signed = {part for parts in plain.values() for part in parts if _ANY_SIGN.search(part)}
    doubtful = [] if separator else sorted(part for part in signed if folded(part) not in whole)
    return lists | plain, doubtful


def _tidied(parts: Iterable[str]) -> list[str]:
    return [tidy(part) for part in parts if folded(part)]


def _listed(cell: str, place: Callable[[str], str]) -> list[str] | None:
    """The items of a printed list; None if the cell is no list."""
    if cell in ("character(0)", "set()"):
        return []
    if not (found := _LIST.fullmatch(cell)):
        return None
    quoted = _QUOTED.findall(found[1])
    if len({text for text, is_key in quoted if is_key}) > 1:
        raise InputError(f"{place(cell)} holds more than a list of classes. Keep just that list.")
    bare = _QUOTED.sub(lambda match: "" if match[2] else ",", found[1])
    bare = re.sub(r"np\.\w+\(([^)]*)\)?", r"\1", bare)
    if not quoted and re.search(r"[\])].*[\[(]", bare):  # as in (a) or (b)
        return None
    is_spaced = re.fullmatch(r"[\d\s.+-]*", bare)
    items = re.split(r"\s+" if is_spaced else r"[,;|\[\]{}]", bare)
    return _tidied([*(_unquoted(text) for text, is_key in quoted if not is_key), *items])


def _unquoted(text: str) -> str:
    with suppress(SyntaxError, ValueError):
        literal = ast.literal_eval(text.replace("\\/", "/"))
        return literal.encode("utf-16", "surrogatepass").decode("utf-16")  # JSON's pairs
    return text[1:-1]


def _split_at(
    sign: str,
    cells: dict[str, list[str]],
    rows: Mapping[str, int],
    whole: Collection[str],
    place: Callable[[str], str],
) -> dict[str, list[str]]:
    """The cells, split further at a sign if they prove that it parts names."""
    pattern = re.compile(f"({_SIGNS[sign]})", re.IGNORECASE)
    uses: Counter[str] = Counter()
    for cell, parts in cells.items():
        uses.update(dict.fromkeys(parts, rows[cell]))
    signed = [part for part in uses if pattern.search(part) and folded(part) not in whole]
    if not signed:
        return cells
    alone = {*whole, *map(folded, uses.keys() - signed)}
    pieces = {part: _completed(_tidied(pattern.split(part)[::2]), alone) for part in signed}
    keys = {part: [folded(piece) for piece in each] for part, each in pieces.items() if each}
    company = defaultdict(set)
    for each in keys.values():
        for key in each:
            company[key].update(each)
    moving = {each[0] for each in keys.values()} & {k for each in keys.values() for k in each[1:]}

    def is_free(key: str) -> bool:
        return key in moving or key in alone or alone.issuperset(map(folded, _ANY_SIGN.split(key)))

    def proves(each: list[str]) -> bool:
        are_mixing = moving.intersection(each) and all(len(company[key]) > 2 for key in each)
        return len(each) > 1 and bool(are_mixing or all(map(is_free, each)))

    is_only_sign = all(len(parts) < 2 for parts in cells.values()) and not any(
        _ANY_SIGN.search(key) for each in keys.values() for key in each
    )
    is_parting = (sign == ";" and is_only_sign) or any(map(proves, keys.values()))
    hints = [part for part, each in keys.items() if len(each) > 1 and any(map(is_free, each))]
    is_parting = settle(
        [
            Reading(True, "it parts classes", f"--separator {shlex.quote(sign)}", is_parting),
            Reading(False, "it is part of a name", "--separator '|'", not (is_parting or hints)),
        ],
        lambda: (
            f"{place(next(cell for cell, parts in cells.items() if hints[0] in parts))} has "
            f"{sign.strip()!r} beside a name that occurs nowhere else."
        ),
    ).value
    stray = {part for part in signed if len(pieces[part]) < 2 and sign in ",;"}  # as in "wren,"
    glued = _inseparable(keys, uses, alone) if is_parting else set()
    split = {
        part: _joined(pieces[part], pattern.findall(part), glued)
        for part in (signed if is_parting else stray)
    }
    return {
        cell: [piece for part in parts for piece in split.get(part, [part])]
        for cell, parts in cells.items()
    }


def _completed(pieces: list[str], alone: Collection[str]) -> list[str]:
    """Greater/Lesser Scaup names the Greater Scaup, if that also occurs alone."""
    first, last = (pieces[at].split() if pieces else [] for at in (0, -1))

    def complete(piece: str) -> str:
        endings = (" ".join([piece, *last[at:]]) for at in range(1, len(last)))
        beginnings = (" ".join([*first[:at], piece]) for at in range(1, len(first)))
        return next(
            (name for name in (piece, *endings, *beginnings) if folded(name) in alone), piece
        )

    return [complete(piece) for piece in pieces]


def _inseparable(
    keys: dict[str, list[str]], uses: Mapping[str, int], alone: set[str]
) -> set[tuple[str, str]]:
    """The neighbouring pieces that never occur apart."""
    counts: Counter[str | tuple[str, str]] = Counter()
    for part, each in keys.items():
        counts.update(dict.fromkeys([*each, *pairwise(each)], uses[part]))
    pairs = (pair for pair in counts if isinstance(pair, tuple) and counts[pair] >= _INSEPARABLE)
    bound = {pair for pair in pairs if counts[pair] == counts[pair[0]] == counts[pair[1]]}
    return {pair for pair in bound if alone.isdisjoint(pair)}


def _joined(pieces: list[str], signs: list[str], glued: set[tuple[str, str]]) -> list[str]:
    names = pieces[:1]
    for (left, right), sign in zip(pairwise(pieces), signs, strict=False):
        if (folded(left), folded(right)) in glued:
            names[-1] = tidy(f"{names[-1]}{sign}{' ' * (sign in ',;')}{right}")
        else:
            names.append(right)
    return names
