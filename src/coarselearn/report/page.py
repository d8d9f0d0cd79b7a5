"""The parts of a report, and their HTML, LaTeX and PDF forms. Users' text stays text in all."""

import re
import warnings
from base64 import b64encode
from dataclasses import dataclass, field
from functools import cached_property
from io import BytesIO
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib import rc_context
from matplotlib.figure import Figure

from coarselearn.common.files import written_whole
from coarselearn.report.style import STYLE

_WIDEST = 128  # characters of a table that fit the width of the page, also in print
_LATEX = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    **{sign: f"{{{sign}}}" for sign in "[]*"},  # after \\ these would be read as its arguments
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "±": r"$\pm$",
    "−": "$-$",
    "–": "--",
    "²": "$^2$",
}


@dataclass
class Table:
    """The first `labels` columns name a row, and the others hold figures."""

    name: str
    caption: str
    header: list[str]
    rows: list[list[str]]
    labels: int = 1
    bold: set[tuple[int, int]] = field(default_factory=set)
    folded: bool = False  # on screen, until it is clicked

    @property
    def parts(self) -> list[list[int]]:
        """The columns of each part of a table that is too wide for one."""
        widths = [3 + max(map(len, column)) for column in zip(self.header, *self.rows, strict=True)]
        room = _WIDEST - sum(
            min(width, 40) for width in widths[: self.labels]
        )  # longer labels wrap
        parts: list[list[int]] = [[]]
        for at in range(self.labels, len(widths)):
            if parts[-1] and sum(widths[each] for each in [*parts[-1], at]) > room:
                parts.append([])
            parts[-1].append(at)
        return [[*range(self.labels), *figures] for figures in parts]


@dataclass
class Picture:
    name: str
    caption: str
    figure: Figure

    @cached_property
    def uri(self) -> str:
        return "data:image/svg+xml;base64," + b64encode(self.rendered("svg")).decode()

    def rendered(self, form: str) -> bytes:
        buffer = BytesIO()
        undated = {"Date": None} if form == "svg" else {"CreationDate": None}
        # A browser has fonts for the names that the bundled font lacks, so those are no fault.
        with rc_context(STYLE), warnings.catch_warnings(action="ignore", category=UserWarning):
            # Laid out once for all forms; with an engine in place, savefig draws everything twice.
            if engine := self.figure.get_layout_engine():
                engine.execute(self.figure)
                self.figure.set_layout_engine(None)
            self.figure.savefig(buffer, format=form, metadata=undated)
        return buffer.getvalue()


@dataclass
class Listing:
    caption: str
    text: str
    folded: bool = True


Element = str | Table | Picture | Listing


@dataclass
class Section:
    title: str
    elements: list[Element]


@dataclass
class Finding:
    topic: str
    headline: str
    details: list[str]
    alarming: bool = False


@dataclass
class Page:
    title: str
    findings: list[Finding]
    sections: list[Section]

    def write_html(self, path: Path) -> None:
        environment = _environment(autoescape=True)
        environment.filters["kind"] = lambda element: type(element).__name__
        _write(path, environment.get_template("page.html.j2").render(page=self).encode())

    def write_parts(self, folder: Path) -> None:
        """Write tables/*.tex, tables/all.tex which shows them, and figures/*.pdf."""
        environment = _environment(autoescape=False)
        environment.filters["latex"] = latex
        (folder / "figures").mkdir(exist_ok=True)
        tables = []
        for element in (element for section in self.sections for element in section.elements):
            if isinstance(element, Picture):
                _write(folder / "figures" / f"{element.name}.pdf", element.rendered("pdf"))
            elif isinstance(element, Table):
                tables.append(element.name)
                text = environment.get_template("table.tex.j2").render(table=element)
                _write(folder / "tables" / f"{element.name}.tex", text.encode())
        document = environment.get_template("all.tex.j2").render(tables=tables)
        _write(folder / "tables" / "all.tex", document.encode())


def latex(text: str) -> str:
    r"""Text that LaTeX prints as it is.

    >>> print(latex("50% of a_b"))
    50\% of a\_b
    """
    return re.sub(r"[\x00-\x1f\x7f]", " ", text.translate(str.maketrans(_LATEX)))


def _environment(*, autoescape: bool) -> Environment:
    return Environment(
        loader=PackageLoader("coarselearn.report", "assets"),
        autoescape=autoescape,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )


def _write(path: Path, content: bytes) -> None:
    with written_whole(path) as scratch:
        scratch.write_bytes(content)
