"""Two faults of .xlsx files that calamine cannot show, and that are found in the XML itself.

It makes room for every cell up to the farthest, and reads a formula with no result as empty.
"""

import re
from io import BytesIO
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import numpy as np

from coarselearn.common.errors import InputError, some_of
from coarselearn.tables.limits import require_within_limit

UNCALCULATED = "= (never calculated)"
_CELL = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>]*(?<!/)>.*?</c>', re.DOTALL)
_CORNER = re.compile(rb'<dimension ref="(?:\w+:)?([A-Z]+)(\d+)"')
_FORMULA = rb'<c (r="\w+")(?![^>]*t="str")[^>]*><f[^>]*(?:/>|>[^<]*</f>)(?:<v ?/>|<v>%s</v>)?</c>'
_MARKED = rb'<c \1 t="inlineStr"><is><t>%s</t></is></c>' % UNCALCULATED.encode()
_GAPS = (100, 1000)  # so many empty columns or rows end a table
_STRAYS = 100  # more cells than this are no slip


def mended(path: Path) -> tuple[BytesIO | None, list[str]]:
    """A copy without far-off cells and with formulas marked, if any is needed; and those cells."""
    try:
        with ZipFile(path) as book:
            size = sum(member.file_size for member in book.infolist())
            require_within_limit(path, "bytes", size)
            parts = {name: book.read(name) for name in book.namelist()}
    except BadZipFile as error:
        raise InputError(
            f"{path} is damaged, or not the kind of file that its name says ({error})."
        ) from None
    # Programs that do not calculate write 0 or nothing, and ask the next one to do so.
    awaits = re.search(rb'fullCalcOnLoad="(1|true)"', parts.get("xl/workbook.xml", b""))
    uncalculated = re.compile(_FORMULA % (b"0?" if awaits else b""))
    changed, notes = {}, []
    for name in (name for name in parts if name.startswith("xl/worksheets/sheet")):
        xml, strays = _without_strays(parts[name])
        xml = uncalculated.sub(_MARKED, xml) if b"<f" in xml else xml
        if xml != parts[name]:
            changed[name] = xml
        if strays:
            notes.append(f"{path}: not used, as far from any table: the cells {some_of(strays)}.")
    if not changed:
        return None, notes
    with ZipFile(copy := BytesIO(), "w") as book:
        for name, content in (parts | changed).items():
            book.writestr(name, content)
    copy.seek(0)
    return copy, notes


def _without_strays(xml: bytes) -> tuple[bytes, list[str]]:
    corner = _CORNER.search(xml)
    if corner and _column_number(corner[1]) * int(corner[2]) < max(len(xml), 10**5):
        return xml, []
    cells = list(_CELL.finditer(xml))
    places = np.array([(_column_number(cell[1]), int(cell[2])) for cell in cells]).reshape(-1, 2)
    is_stray = np.zeros(len(cells), bool)
    for numbers, gap in zip(places.T, _GAPS, strict=True):
        used = np.unique(numbers)
        if len(ends := used[:-1][np.diff(used) > gap]):
            is_stray |= numbers > ends[0]
    if not 0 < is_stray.sum() <= _STRAYS:
        return xml, []
    strays = [cells[at] for at in np.flatnonzero(is_stray)]
    starts, stops = (
        [0, *(cell.end() for cell in strays)],
        [*(cell.start() for cell in strays), None],
    )
    kept = b"".join(xml[start:stop] for start, stop in zip(starts, stops, strict=True))
    return _CORNER.sub(b'<dimension ref="A1"', kept), [(c[1] + c[2]).decode() for c in strays]


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("@")) * 26**at for at, letter in enumerate(reversed(letters)))
