"""How reliable the annotators are, for one model or for an experiment's leader."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from coarselearn.common.arrays import Array
from coarselearn.common.spelling import counted
from coarselearn.report.page import Element, Picture, Table
from coarselearn.report.style import BLUE, GREY, log_x_axis, panels
from coarselearn.votes.target import Votes

_MOST_LISTED, _MOST_DOTS = 25, 1500
_FEWEST_DRAWN = 8  # fewer annotators are quicker to read in the table


def reliability(
    name: str, annotators: pd.DataFrame, votes: Votes, labels: Array | None = None
) -> Iterator[Element]:
    """`annotators` is a model's `annotators_`, and `labels` any true labels, None if unknown."""
    table = annotators[["votes", "accuracy"]].set_axis(annotators.index.map(str))
    table = table.sort_values("votes", ascending=False, kind="stable")
    if table["accuracy"].isna().all():
        yield (
            "Nothing that the method looked at bears the answers out, so there is no telling who "
            "is right. Have several annotators answer the same rows."
        )
        return
    tally = np.bincount(votes.answer, votes.share) / votes.share.sum()
    chance = float(tally @ tally)
    yield (
        f"{counted(len(table), 'annotator')} gave {counted(table['votes'].sum(), 'vote')}, "
        f"of which about {np.average(table['accuracy'], weights=table['votes']):.0%} are right; "
        f"answering at random gets about {chance:.0%}. These estimates use no true label. They "
        "cannot see a mistake that all of a row's annotators share, so they tend to be high."
    )
    if len(table) >= _FEWEST_DRAWN:
        yield _picture(f"{name}-accuracy", table.head(_MOST_DOTS), chance)
    yield _table(name, table, None if labels is None else _checked(votes, labels))


def _picture(name: str, table: pd.DataFrame, chance: float) -> Picture:
    figure, (axis,) = panels(1, height=2.6)
    axis.plot(table["votes"], 100 * table["accuracy"], "o", color=BLUE, alpha=0.6)
    axis.axhline(100 * chance, color=GREY, linewidth=0.8, linestyle=":")
    axis.set(xlabel="votes given", ylabel="Estimated accuracy (%)", ylim=(0, 103))
    log_x_axis(axis, table["votes"])
    caption = (
        "A dot is an annotator, and the dotted line is answering at random. Estimates from few "
        "votes are rough."
    )
    return Picture(name, caption, figure)


def _table(name: str, table: pd.DataFrame, checked: pd.DataFrame | None) -> Table:
    listed = table.head(_MOST_LISTED).sort_values("accuracy", ascending=False, kind="stable")
    header = ["annotator", "votes", "estimated accuracy"]
    rows = [[who, f"{count:,}", f"{share:.0%}"] for who, count, share in listed.itertuples()]
    caption = "The annotators" if len(listed) == len(table) else f"The {len(listed)} busiest"
    caption += ", from the most reliable to the least."
    if checked is not None:
        header.append("right, by true labels")
        counts = checked.reindex(listed.index, fill_value=0).to_numpy()
        for row, (right, total) in zip(rows, counts, strict=True):
            row.append(f"{right:,.0f} of {total:,.0f} ({right / total:.0%})" if total else "–")
    return Table(name, caption, header, rows)


def _checked(votes: Votes, labels: Array) -> pd.DataFrame:
    """Each annotator's right votes, and all their votes, on the rows that have a true label."""
    truth = pd.Series(labels, dtype=object).iloc[votes.row]
    right = truth.eq(votes.classes[votes.answer]).to_numpy()
    counts = pd.DataFrame({"right": right, "total": truth.notna().to_numpy()}).mul(
        votes.share, axis=0
    )
    return counts.groupby(votes.annotators.map(str)[votes.annotator]).sum()
