"""How far a fit to group shares can be trusted, judged with no true label."""

import numpy as np

from coarselearn.common.arrays import Array
from coarselearn.engine.shares.evidence import Regression, correlations
from coarselearn.predictors.shares import Trust, Verdict
from coarselearn.proportions.scores import group_r2
from coarselearn.proportions.tallies import Tallies
from coarselearn.proportions.target import GroupShares

_SHUFFLES = 399
_LEVEL = 0.025
_FEWEST_FOR_SIGNAL = 8
_FEWEST_FOR_NO_SIGNAL = 30  # with fewer, useful models often fail the test


def judge(y: GroupShares, held_out: Array, p_value: float) -> Trust:
    """The report for groups whose counts (groups, classes) were predicted from the others'."""
    predicted = np.maximum(held_out, 0) + 1e-9
    predicted /= predicted.sum(axis=1, keepdims=True)
    r2 = float(np.nan_to_num(group_r2(predicted, y)))
    verdict: Verdict = "too few groups to tell"
    if len(y.ids) >= _FEWEST_FOR_SIGNAL and p_value <= _LEVEL and r2 > 0:
        verdict = "signal"
    elif len(y.ids) >= _FEWEST_FOR_NO_SIGNAL:
        verdict = "no signal"
    return Trust(verdict, r2, p_value, y.ids, y.shares, predicted)


def shuffle_test(
    sums: Array, priors: Array, bend_sums: Array, tallies: Tallies, random: np.random.RandomState
) -> float:
    """The p-value of the kernel, or single column, that the counts follow most closely.

    Counts are first scaled to the same variance, so that groups of any size can swap them.
    """
    correlation = min(correlations(tallies), key=lambda each: _misfit(tallies, each))
    regression = Regression.of(np.hstack([sums, bend_sums]), tallies, correlation)
    groups = len(sums)
    orders = np.array([np.arange(groups), *(random.permutation(groups) for _ in range(_SHUFFLES))])
    features = regression.sums.astype(np.float32)
    squares = sum(
        (counts[orders] @ features) ** 2 for counts in regression.counts.T.astype(np.float32)
    )
    of_kernels, of_columns = np.split(squares, [sums.shape[1]], axis=1)
    of_columns /= of_columns.mean(axis=0) + 1e-12
    statistics = np.column_stack([of_kernels @ priors.T, of_columns.max(axis=1)])
    extremes = ((statistics - statistics.mean(axis=0)) / (statistics.std(axis=0) + 1e-6)).max(
        axis=1
    )
    return float((extremes >= extremes[0] - 1e-4).mean())


def _misfit(tallies: Tallies, correlation: float) -> float:
    """Minus the log likelihood per group, up to scale, if the features say nothing."""
    regression = Regression.of(tallies.sizes, tallies, correlation)
    return np.log((regression.counts**2).mean() + 1e-12) + 2 * np.log(regression.units).mean()
