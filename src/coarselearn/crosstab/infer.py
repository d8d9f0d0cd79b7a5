"""A crosstab from two tables of totals."""

from dataclasses import replace
from typing import Any

import numpy as np

from coarselearn.common.arrays import Array
from coarselearn.crosstab.margins import Margins
from coarselearn.crosstab.pattern import Pattern, find_pattern
from coarselearn.crosstab.raking import rake
from coarselearn.crosstab.reading import read_margins
from coarselearn.crosstab.table import Crosstab, check_level, chunks

_WEAK = 0.5


def infer_crosstab(
    subgroup_counts: Any,
    class_counts: Any,
    *,
    total: Any = None,
    scale: bool = False,
    level: float = 0.9,
) -> Crosstab:
    """Estimate how each subgroup divides among the classes, from each group's two sets of totals.

    Where one table counts fewer of a group's people than the other, the rest become the subgroup
    or class `other`. The result's `notes` say what was done.

    Parameters
    ----------
    subgroup_counts, class_counts : DataFrame
        Indexed by group id, with a column for each subgroup or class. A cell is a number of
        people, a range such as "<5", or empty if it was withheld. One table may hold shares.
    total : Series, optional
        Each group's people, if neither table counts them all. Both may then hold shares.
    scale : bool
        Scale the class counts to each group's people in place of adding `other`. This suits
        classes that were counted on a sample.
    level : float
        Of the intervals.

    Examples
    --------
    >>> import pandas as pd
    >>> young = np.arange(100, 900, 20)
    >>> ages = pd.DataFrame({"young": young, "old": 1000 - young})
    >>> yes = 0.8 * ages["young"] + 0.3 * ages["old"]
    >>> table = infer_crosstab(ages, pd.DataFrame({"yes": yes, "no": 1000 - yes}))
    >>> table.overall[["subgroup", "class", "share"]].round(1)
      subgroup class  share
    0    young   yes    0.8
    1    young    no    0.2
    2      old   yes    0.3
    3      old    no    0.7
    """
    check_level(level)
    return crosstab_of(read_margins(subgroup_counts, class_counts, total, scale), level)


def crosstab_of(margins: Margins, level: float) -> Crosstab:
    """The same, from margins that are already read and reconciled."""
    pattern = find_pattern(margins)
    margins = replace(margins, notes=[*margins.notes, *cautions(margins, pattern)])
    return Crosstab(margins, raked(pattern.odds, margins), pattern.doubt, level)


def raked(pattern: Array, margins: Margins) -> Array:
    """Every group's table, from one pattern (subgroups, classes) or from one for each group."""
    x, y = margins.x.counts, margins.y.counts
    tables = np.empty((len(x), *pattern.shape[-2:]))
    for chunk in chunks(margins):
        tables[chunk] = rake(pattern if pattern.ndim == 2 else pattern[chunk], x[chunk], y[chunk])
    return tables


def cautions(margins: Margins, pattern: Pattern) -> list[str]:
    if min(margins.x.counts.any(axis=0).sum(), margins.y.counts.any(axis=0).sum()) < 2:
        return []
    if len(margins.groups) == 1:
        return [
            "A single group cannot show how its subgroups differ. Each is given the group's own "
            "shares, and only the bounds are known."
        ]
    if pattern.explained < _WEAK:
        return [
            f"The subgroups explain only {pattern.explained:.0%} of how the groups differ, so the "
            "estimates lean towards the subgroups of a group being alike."
        ]
    return []
