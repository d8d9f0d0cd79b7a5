"""The report on how a saved model does on new rows."""

from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib import rc_context

from coarselearn.insight.evaluation import MATRIX_CLASSES, Evaluation, commonest_mistakes
from coarselearn.report.label_free import shares_picture
from coarselearn.report.page import Element, Finding, Listing, Page, Section, Table
from coarselearn.report.style import STYLE

_MOST_MISTAKES = 20


def write_evaluation_report(
    path: Path, name: str, found: Evaluation, *, read: list[str], drift: list[str]
) -> None:
    """`read` and `drift` are what the command printed of the table."""
    findings = []
    for topic, text in found.findings.items():
        headline, _, rest = text.partition(". ")
        findings.append(Finding(topic, headline.rstrip(".") + ".", [rest]))
    if drift:
        findings.append(Finding("The columns", "Some have changed since training.", drift, True))
    details: list[Element] = [] if found.confusion is None else list(_mistakes(found.confusion))
    if found.shares is not None:
        given, predicted = found.shares
        with rc_context(STYLE):
            arrays = given.to_numpy(), predicted.to_numpy(), given.columns.to_numpy()
            details.append(shares_picture("shares", name, *arrays))
    about: list[Element] = [
        Listing("The table", "\n".join(read), folded=False),
        f"Made with coarselearn {version('coarselearn')}.",
    ]
    sections = [Section("Where it errs", details), Section("What was read", about)]
    Page(name, findings, [each for each in sections if each.elements]).write_html(path)


def _mistakes(counts: pd.DataFrame) -> Iterator[Table]:
    names = [str(name) for name in counts.index]
    if len(names) <= MATRIX_CLASSES:
        rows = [
            [name, *(f"{count:,}" for count in row)]
            for name, row in zip(names, counts.to_numpy(), strict=True)
        ]
        caption = "The confusion matrix: rows of each true class, by their predicted class."
        right = {(at, at + 1) for at in range(len(names))}
        yield Table("confusion", caption, ["true class", *names], rows, bold=right)
    elif len(mistakes := commonest_mistakes(counts, _MOST_MISTAKES)):
        rows = [[*map(str, pair), f"{count:,}"] for pair, count in mistakes.items()]
        header = ["true class", "predicted class", "rows"]
        yield Table("mistakes", "The commonest mistakes.", header, rows, labels=2)

    def percent(part: int, whole: int) -> str:
        return f"{100 * part / whole:.0f}" if whole else "–"

    totals = zip(names, np.diag(counts), counts.sum(axis=1), counts.sum(axis=0), strict=True)
    rows = [
        [name, f"{true:,}", percent(hits, true), percent(hits, said)]
        for name, hits, true, said in totals
    ]
    header = ["class", "rows", "% of them found", "% right when predicted"]
    yield Table("classes", "Each class's recall and precision.", header, rows)
