"""The odds ratios that all groups' tables are taken to share, and how far they may be off."""

from dataclasses import dataclass

import numpy as np

from coarselearn.common.arrays import Array
from coarselearn.crosstab.intervals import log_odds
from coarselearn.crosstab.margins import Margins
from coarselearn.crosstab.raking import rake
from coarselearn.crosstab.transitions import Transitions, fit_transitions

# The log odds ratios that a regression finds are too large, because neighbours are alike in more
# than their subgroups. The part of them that is kept, by how much the regression explains:
_EXPLAINED, _KEPT = (0, 0.5, 0.96, 1), (0, 0.85, 0.85, 1)
# The weights of four causes of doubt, set so that intervals held on elections and on surveys.
_POSTERIOR, _SHRINKING, _UNEXPLAINED, _FEW_GROUPS = 0.55, 0.5, 1.5, 0.5
_MOST_GROUPS = 2000
_ROUGH = 1e-4


@dataclass(frozen=True)
class Pattern:
    """`odds` is (subgroups, classes), and so is the `variance` of the cells' log odds ratios.

    `explained` is the part of the differences between groups, beyond chance, that it accounts for.
    """

    odds: Array
    variance: Array
    explained: float

    @property
    def doubt(self) -> Array:
        """The variance, with an allowance for whatever else sets the groups apart."""
        return self.variance + _UNEXPLAINED * (1 - self.explained) ** 2


@dataclass(frozen=True)
class _Direction:
    table: Array
    variance: Array
    explained: float


def find_pattern(margins: Margins) -> Pattern:
    """Regress each margin on the other, average the two tables, and shrink their odds ratios."""
    x, y = _well_known(margins)
    rows, columns = np.flatnonzero(x.any(axis=0)), np.flatnonzero(y.any(axis=0))
    shape = x.shape[1], y.shape[1]
    # A cell of which no group tells anything may be anywhere within its bounds.
    odds, doubt = np.ones(shape), np.full(shape, 100.0)
    if len(x) < 2 or min(len(rows), len(columns)) < 2:
        return Pattern(odds, doubt, 0.0)
    x, y = x[:, rows], y[:, columns]

    forward, backward = _regress(x, y), _regress(y, x)
    # Each direction counts in inverse proportion to what it leaves unexplained.
    weights = 1 / (1.03 - np.array([forward.explained, backward.explained]))
    table = np.average([forward.table, backward.table.T], axis=0, weights=weights)
    variance = np.average([forward.variance, backward.variance.T], axis=0, weights=weights)
    explained = float(np.average([forward.explained, backward.explained], weights=weights))

    shrunk = table ** np.interp(explained, _EXPLAINED, _KEPT)
    some = _some_groups(x)
    moved = log_odds(_pooled(shrunk, x[some], y[some])) - log_odds(_pooled(table, x[some], y[some]))
    cells = np.ix_(rows, columns)
    odds[cells] = shrunk
    doubt[cells] = (
        _POSTERIOR * variance
        + _SHRINKING * moved**2
        + _FEW_GROUPS * (sum(table.shape) / len(x)) ** 2
    )
    return Pattern(odds, doubt, explained)


def explained_part(y: Array, expected: Array, chance: Array, parameters: int) -> float:
    """Of the differences between groups' counts y that chance does not make, the part foreseen.

    `expected` and `chance` are the counts' means and variances. All are (groups, classes).
    """
    people = y.sum(axis=1, keepdims=True)
    overfit = (len(y) - 1) / max(len(y) - parameters, (len(y) - 1) / 2, 1e-9)
    spread = ((y - people * y.sum(axis=0) / people.sum()) ** 2 / people).sum()
    missed = overfit * ((y - expected) ** 2 / people).sum()
    foreseen, unforeseen = max(spread - missed, 0), max(missed - (chance / people).sum(), 0)
    return float(foreseen / (foreseen + unforeseen + 1e-12))


def _regress(x: Array, y: Array) -> _Direction:
    some = _some_groups(x)
    transitions = fit_transitions(x[some], y[some])
    table = _pooled(transitions.proba, x[some], y[some])
    proba = table / table.sum(axis=1, keepdims=True)
    explained = explained_part(y, x @ proba, x @ (proba * (1 - proba)), len(table))
    return _Direction(table, _log_odds_variance(transitions, x.sum(axis=0)), explained)


def _pooled(pattern: Array, x: Array, y: Array) -> Array:
    """The sum of the groups' tables, with no cell quite empty."""
    return rake(pattern, x, y, _ROUGH).sum(axis=0) + 1e-9 * x.sum() * pattern / pattern.sum()


def _log_odds_variance(transitions: Transitions, people: Array) -> Array:
    """Of logit P(class | subgroup) − logit P(class | any other subgroup), by the delta method."""
    proba, eye = transitions.proba, np.eye(len(people))
    others = (1 - eye) * people / (people.sum() - people)[:, None]
    rest = others @ proba
    own_slope, rest_slope = 1 / (proba * (1 - proba)), 1 / (rest * (1 - rest))
    slopes = eye[:, None] * own_slope[:, :, None] - others[:, None] * rest_slope[:, :, None]
    covariance = transitions.covariance.reshape(*proba.shape, *proba.shape)
    return np.einsum("rcs,sctc,rct->rc", slopes, covariance, slopes)


def _well_known(margins: Margins) -> tuple[Array, Array]:
    """The counts of the groups in which ranges leave few people open, or else of the best half."""
    x, y = margins.x, margins.y
    people = x.counts.sum(axis=1)
    unsure = ((x.high - x.low).sum(axis=1) + (y.high - y.low).sum(axis=1)) / people
    kept = unsure <= max(0.2, np.median(unsure) if len(unsure) else 0)
    return x.counts[kept], y.counts[kept]


def _some_groups(x: Array) -> Array:
    """Evenly spaced groups, and more of those that hold a rare subgroup."""
    chosen = [_evenly(np.arange(len(x)), _MOST_GROUPS)]
    wanted = _MOST_GROUPS // x.shape[1]
    for counts in x.T:
        if np.count_nonzero(counts[chosen[0]]) < wanted:
            chosen.append(_evenly(np.flatnonzero(counts), wanted))
    return np.unique(np.concatenate(chosen))


def _evenly(items: Array, most: int) -> Array:
    return items[np.linspace(0, len(items) - 1, min(len(items), most)).round().astype(np.intp)]
