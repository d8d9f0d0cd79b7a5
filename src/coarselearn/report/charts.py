"""Figures that compare the methods of a contest."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator, NullLocator

from coarselearn.report.contest import CEILING, FLOOR, Contest
from coarselearn.report.page import Picture
from coarselearn.report.statistics import critical_difference, friedman, mean_ranks
from coarselearn.report.style import BLUE, GREY, Looks, add_legend, log_x_axis, panels, shortened

MOST_PANELS = 12
_LEAST_DATASETS = 5  # with fewer, a test of ranks can show next to nothing


def against_difficulty(contest: Contest, styles: Looks, prefix: str) -> Iterator[Picture]:
    """Against ambiguity, votes or group size, for the data sets on which that varies."""
    by_size = contest.supervision == "shares"
    if by_size:
        level, name = contest.table("group_size").iloc[:, 0], "rows per group"
    elif contest.supervision == "votes":
        level, name = contest.table("per_row").iloc[:, 0], "votes per row"
    else:
        level = (contest.table("p") * contest.table("r")).iloc[:, 0].astype(float).round(9)
        name = "false labels per row (p × r)"
    varied = [each for each in contest.datasets if level[each].nunique() > 1][:MOST_PANELS]
    if not varied:
        return
    scores = 100 * contest.table(contest.metric.column)
    figure, axes = panels(len(varied))
    for dataset, axis in zip(varied, axes, strict=True):
        curves = scores.loc[dataset].groupby(level[dataset].astype(float)).mean()
        for method, style in styles.items():
            axis.plot(curves.index, curves[method], **style)
        if by_size:
            axis.set_xscale("log")
            axis.set_xticks(curves.index, [f"{size:g}" for size in curves.index])
            axis.xaxis.set_minor_locator(NullLocator())
        else:
            axis.xaxis.set_major_locator(MaxNLocator(4, integer=contest.supervision == "votes"))
        axis.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        axis.set(title=dataset, xlabel=name)
    figure.supylabel(contest.metric.heading, fontsize=9)
    add_legend(figure, styles)
    what = {"shares": "group size", "votes": "votes per row"}.get(contest.supervision, "ambiguity")
    caption = f"Accuracy against {what}. Settings that fall on the same point are averaged."
    yield Picture(f"{prefix}-{what.replace(' ', '-')}", caption, figure)


def against_time(contest: Contest, styles: Looks, prefix: str) -> Iterator[Picture]:
    if len(styles) < 2:
        return
    scores = 100 * contest.table(contest.metric.column).mean()[list(styles)]
    # Medians, because the first fit of a process also pays for warming up.
    medians = [
        {method: np.median(entry.fits["fit_seconds"]) for method, entry in entries.items()}
        for entries in contest.entries.values()
    ]
    seconds = np.exp(np.log(pd.DataFrame(medians)[list(styles)]).mean())
    figure, (axis,) = panels(1, height=2.7)
    figure.set_figwidth(7.5)
    points: Looks = {
        name: style | {"linestyle": "", "markersize": 8} for name, style in styles.items()
    }
    for method, style in points.items():
        axis.plot(seconds[method], scores[method], **style)
    axis.set(xlabel="seconds per fit", ylabel=contest.metric.heading)
    log_x_axis(axis, seconds)
    room = max(1, 0.12 * (scores.max() - scores.min()))  # a tiny gap must not look large
    axis.set_ylim(scores.min() - room, scores.max() + room)
    add_legend(figure, points, "outside right upper")
    caption = "The mean score against the typical time of a fit (the geometric mean of medians)."
    yield Picture(f"{prefix}-time", caption, figure)


def rank_diagram(contest: Contest, prefix: str) -> Iterator[Picture]:
    """Mean ranks, with a bar over each run of methods that the test cannot tell apart."""
    methods = [name for name in contest.methods if name not in (FLOOR, CEILING)]
    if len(contest.datasets) < _LEAST_DATASETS or len(methods) < 3:
        return
    # The settings of one data set are not independent evidence, so they count once.
    table = contest.table(contest.metric.column)[methods].groupby(level=0).mean()
    scores = contest.metric.sign * table.to_numpy()
    ranks = pd.Series(mean_ranks(scores), methods).sort_values()
    gap = critical_difference(*scores.shape)
    ends = np.searchsorted(ranks, ranks + gap) - 1
    runs = [(at, end) for at, end in enumerate(ends) if end > max(at, ends[at - 1] if at else 0)]

    half = (len(methods) + 1) // 2
    figure, (axis,) = panels(1, height=0.5 + 0.25 * half + 0.12 * len(runs))
    figure.set_figwidth(8)
    for number, (first, last) in enumerate(runs, 1):
        span = ranks.iloc[first] - 0.05, ranks.iloc[last] + 0.05
        axis.plot(span, [-0.5 * number] * 2, color=BLUE, linewidth=3.5, zorder=3)
    for at, (method, rank) in enumerate(ranks.items()):
        left = at < half
        depth = -0.5 * len(runs) - 1 - (at if left else len(methods) - 1 - at)
        edge = 0.8 if left else len(methods) + 0.2
        axis.plot([rank, rank, edge], [0, depth, depth], color=GREY, linewidth=0.9)
        label = f"{shortened(method, 30)} ({rank:.1f})"
        side, gap_to_line = ("right", -0.4) if left else ("left", 0.4)
        axis.annotate(
            label,
            (edge, depth),
            (gap_to_line, 0),
            textcoords="offset fontsize",
            ha=side,
            va="center",
        )
    axis.set(xlim=(0.8, len(methods) + 0.2), xticks=range(1, len(methods) + 1), yticks=[])
    axis.set_ylim(top=0)
    axis.xaxis.tick_top()
    axis.spines[["left", "bottom"]].set_visible(False)
    axis.spines["top"].set_visible(True)
    caption = (
        f"Mean rank over {len(scores)} data sets; 1 is best (Friedman's test: p = "
        f"{friedman(scores):.2g}). A bar joins methods that are less than the critical difference "
        f"of {gap:.1f} apart (Nemenyi's test at 5%)."
    )
    yield Picture(f"{prefix}-ranks", caption, figure)
