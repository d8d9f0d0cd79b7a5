"""The figures of a crosstab. They are narrow, so that they can be read on a phone."""

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, PercentFormatter

from coarselearn.common.arrays import Array
from coarselearn.crosstab.margins import Margin
from coarselearn.crosstab.table import Crosstab
from coarselearn.report.page import Picture
from coarselearn.report.style import BLUE, GREY, looks, shortened

_WIDTH = 5.2  # inches
_PALE = "#dde3e9"
_MOST_GROUPS = 300


def intervals(table: Crosstab) -> Picture:
    x, y = table.margins.x, table.margins.y
    subgroups, classes = _largest(x, 10), _largest(y, 8)
    if len(y.names) == 2:  # the second class is the first one's mirror
        classes = classes[:1]
    place = np.arange(len(subgroups))[:, None] * (len(classes) + 1.4) + np.arange(len(classes))
    figure = _figure(1.3 + 0.17 * place.max())
    axis = figure.add_subplot()
    least, low, share, high, most = (
        _grid(table, name)[np.ix_(subgroups, classes)].ravel()
        for name in ("least", "low", "share", "high", "most")
    )
    axis.hlines(place.ravel(), least, most, _PALE, linewidth=8)
    axis.hlines(place.ravel(), low, high, BLUE, linewidth=3)
    axis.plot(share, place.ravel(), "o", color="black", markersize=4, clip_on=False)
    for subgroup, top in zip(subgroups, place[:, 0], strict=True):
        axis.text(0.01, top - 0.95, shortened(x.names[subgroup], 40), weight="bold", va="center")
    axis.set_yticks(place.ravel(), [shortened(name) for name in y.names[classes]] * len(subgroups))
    axis.set(xlim=(0, 1), ylim=(place.max() + 0.8, -1.6), xlabel="share of the subgroup")
    axis.xaxis.set_major_formatter(PercentFormatter(1))
    axis.tick_params("y", length=0)
    keys = {
        "estimate": Line2D([], [], color="black", marker="o", markersize=4, linestyle=""),
        f"{100 * table.level:g}% interval": Line2D([], [], color=BLUE, linewidth=3),
        "bounds": Line2D([], [], color=_PALE, linewidth=8),
    }
    figure.legend(keys.values(), keys, loc="outside upper center", ncols=3)
    caption = (
        "The totals prove that each share lies within its grey bar. The estimate and its interval "
        "also rest on a model."
    )
    return Picture(
        "intervals",
        caption + _only(x, subgroups, "subgroups") + _only(y, _largest(y, 8), "classes"),
        figure,
    )


def scatter(table: Crosstab) -> Picture:
    x, y = table.margins.x, table.margins.y
    subgroups, classes = _largest(x, 6), _largest(y, 4)
    only = _only(x, subgroups, "subgroups") + _only(y, classes, "classes")
    subgroups = subgroups[:1] if len(x.names) == 2 else subgroups
    classes = classes[:1] if len(y.names) == 2 else classes
    groups, people = _some_groups(table), x.counts.sum(axis=1)
    figure = _figure(0.5 + len(subgroups) * (1.45 if len(subgroups) > 1 else 2.6))
    axes = figure.subplots(len(subgroups), len(classes), squeeze=False, sharey=True)
    for (row, column), axis in np.ndenumerate(axes):
        subgroup, class_ = subgroups[row], classes[column]
        across, up = x.counts[:, subgroup] / people, y.counts[:, class_] / people
        area = 3 + 7 * np.minimum(people / people.mean(), 5)
        axis.scatter(across[groups], up[groups], area[groups], BLUE, alpha=0.45, linewidth=0)
        axis.set_xlabel(shortened(x.names[subgroup], 60 // len(classes)))
        if row == 0:
            axis.set_title(shortened(y.names[class_], 48 // len(classes)), fontsize=9)
        _in_percents(axis, 6 - len(classes))
    figure.supylabel("share of the group in the class", fontsize=9)
    caption = (
        "Each dot is a group, placed by its share in a subgroup (across) and in a class (up). The "
        "wider the dots spread across, and the closer they keep to a line, the more the totals say."
    )
    return Picture("groups", caption + only + _sampled(table), figure)


def tomography(table: Crosstab) -> Picture:
    """For two subgroups and two classes: the pairs of shares that each group's totals allow."""
    x, y = table.margins.x, table.margins.y
    groups = _some_groups(table)
    groups = groups[x.counts[groups].all(axis=1)]
    first, second, in_class = *x.counts[groups].T, y.counts[groups, 0]
    ends = np.array([np.maximum(in_class - second, 0), np.minimum(in_class, first)])
    lines = np.stack([ends / first, (in_class - ends) / second], axis=-1).swapaxes(0, 1)
    figure = _figure(4.8)
    axis = figure.add_subplot()
    axis.add_collection(LineCollection(list(lines), color=GREY, linewidth=0.7, alpha=0.5))
    low, share, high = (_grid(table, name)[:, :1] for name in ("low", "share", "high"))
    reach = np.stack([share - low, high - share], axis=1)
    axis.errorbar(share[0], share[1], reach[1], reach[0], "ko", ecolor=BLUE, elinewidth=3)
    across, up = (f"{shortened(y.names[0])}, among {shortened(name, 30)}" for name in x.names)
    axis.set(xlim=(0, 1), ylim=(0, 1), aspect=1, xlabel=across, ylabel=up)
    _in_percents(axis, 5)
    caption = (
        "Each line holds the pairs of shares that one group's totals allow. If the lines cross in "
        "one place, the same pair suits all groups. The dot is the estimate, with its intervals."
    )
    return Picture("tomography", caption + _sampled(table), figure)


def flows(table: Crosstab) -> Picture:
    x, y = table.margins.x, table.margins.y
    (left, merging_x), (right, merging_y) = _merged(x), _merged(y)
    flow = merging_x.T @ _grid(table, "count") @ merging_y / x.counts.sum()
    gap = 0.045
    # Where each band starts on the left, by subgroup and then class, and on the right.
    starts = _stacked(flow, gap), _stacked(flow.T, gap).T
    along = np.linspace(0, 1, 40)
    eased = along**2 * (3 - 2 * along)
    figure = _figure(4.4)
    axis = figure.add_subplot()
    colours = [look["color"] for look in looks([str(at) for at in range(7)]).values()]
    colours += colormaps["Dark2"].colors[::-1]  # type: ignore[attr-defined]
    for (row, column), size in np.ndenumerate(flow):
        top = starts[0][row, column] * (1 - eased) + starts[1][row, column] * eased
        axis.fill_between(along, top, top + size, color=colours[row], alpha=0.5, linewidth=0)
    sides = (left, starts[0][:, 0], flow.sum(axis=1)), (right, starts[1][0], flow.sum(axis=0))
    for side, (names, tops, sizes) in enumerate(sides):
        outwards, colour = 2 * side - 1, GREY if side else colours[: len(names)]
        axis.bar(side, sizes, 0.03 * outwards, tops, align="edge", color=colour)
        for name, middle, size in zip(names, tops + sizes / 2, sizes, strict=True):
            label, align = f"{name} ({size:.0%})", "left" if side else "right"
            axis.text(side + 0.05 * outwards, middle, label, ha=align, va="center")
    axis.invert_yaxis()
    axis.set_axis_off()
    caption = (
        "Each band is as thick as the estimated number of people from a subgroup (left) in a class "
        "(right). Thin bands are the least certain."
    )
    return Picture("flows", caption, figure)


def _figure(height: float) -> Figure:
    return Figure(figsize=(_WIDTH, height), layout="constrained")


def _in_percents(axis: Axes, ticks: int) -> None:
    for each in (axis.xaxis, axis.yaxis):
        each.set_major_locator(MaxNLocator(ticks, steps=[1, 2, 5, 10]))
        each.set_major_formatter(lambda share, _: f"{100 * share:.3g}%")


def _grid(table: Crosstab, column: str) -> Array:
    return table.overall[column].to_numpy().reshape(len(table.margins.x.names), -1)


def _largest(margin: Margin, most: int) -> Array:
    """The positions of the largest subgroups or classes that have people, in their own order."""
    people = margin.counts.sum(axis=0)
    return np.sort(np.argsort(-people, kind="stable")[: min(most, np.count_nonzero(people))])


def _only(margin: Margin, shown: Array, what: str) -> str:
    hidden = np.delete(margin.names, shown)
    if len(hidden) > 3:
        return f" The {len(hidden)} smallest {what} are in the table only."
    return f" Not drawn: {', '.join(map(shortened, hidden))}." if len(hidden) else ""


def _merged(margin: Margin) -> tuple[list[str], Array]:
    """The largest by name and the rest as one, and the 0/1 matrix that merges them."""
    kept = _largest(margin, 10 if len(margin.names) <= 10 else 8)
    names = [shortened(name) for name in margin.names[kept]]
    merging = np.eye(len(margin.names))[:, kept]
    if (rest := (1 - merging.sum(axis=1)) * margin.counts.any(axis=0)).any():
        return [*names, f"{rest.sum():.0f} more"], np.column_stack([merging, rest])
    return names, merging


def _stacked(flow: Array, gap: float) -> Array:
    """The top of each cell if all are stacked row by row, with gaps, and centred."""
    tops = (flow.cumsum() - flow.ravel()).reshape(flow.shape)
    return tops + gap * (np.arange(len(flow))[:, None] - (len(flow) - 1) / 2)


def _some_groups(table: Crosstab) -> Array:
    count = len(table.margins.groups)
    return np.linspace(0, count - 1, min(count, _MOST_GROUPS)).round().astype(np.intp)


def _sampled(table: Crosstab) -> str:
    count = len(table.margins.groups)
    return f" {_MOST_GROUPS} of the {count:,} groups are drawn." if count > _MOST_GROUPS else ""
