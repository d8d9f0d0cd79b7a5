"""The first stage of `ProportionClassifier`: which features to keep, and how far to trust them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy.special import softmax

from coarselearn.common.arrays import Array
from coarselearn.engine.shares.basis import Basis, basis_slices
from coarselearn.engine.shares.evidence import Regression, relevant_columns, weigh
from coarselearn.engine.shares.shapes import PLAIN_LINEAR, bends
from coarselearn.engine.shares.trust import judge, shuffle_test
from coarselearn.numerics.chunks import Mapper
from coarselearn.numerics.landmarks import sample_rows
from coarselearn.predictors.shares import Trust
from coarselearn.proportions.tallies import Tallies
from coarselearn.proportions.target import GroupShares

Random = np.random.RandomState

_ROWS = 2000  # that the shapes are learnt from
_NARROWEST, _WIDEST = 300, 800  # features kept
_CELLS = 10**8  # of rows × features, above which the narrowest must do
_SPREAD, _BROAD_SPREAD = 0.05, 0.5  # the weight that is spread evenly over all kernels
_STRAIGHT = 0.8  # the weight moved to the linear kernel if groups differ for hidden reasons
_NARROW_PRIOR = -1.0  # the log odds of some choice of columns against all of them


@dataclass(frozen=True)
class Selection:
    """The kept features, the likeliest first, and two sets of prior variances for them.

    `prior` is nearly the kernels' mean under their posterior weights, and covers the leading
    features. `broad_prior` covers all, and has more of the kernels that lost: it is for a learner
    that has nearly the true labels and can tell for itself.
    """

    basis: Basis
    prior: Array
    broad_prior: Array
    correlation: float
    trust: Trust


def select(X: Array, y: GroupShares, random: Random, map_: Mapper) -> Selection:
    """Weigh every shape, on all columns and on those that stand out."""
    sample, tallies = X[sample_rows(len(X), _ROWS, random)], Tallies.of(y)
    group_sums = partial(_group_sums, X, tallies, map_)
    basis = Basis.learn(sample, random)
    sums, priors = group_sums(basis.sums), basis.priors()
    bend_sums = group_sums(lambda member, rows: member @ bends(basis.ranked(rows, np.float32)))
    weighing = weigh(sums, priors, tallies)

    # Trust is judged before any column is chosen by the shares, and on one grouping: overlapping
    # groups have rows in common, so one would give away another's count.
    judged = y.grouping == np.bincount(y.grouping, np.log1p(y.sizes)).argmax()
    apart = tallies if judged.all() else Tallies.of(y.select(judged))
    held_out = (weighing if judged.all() else weigh(sums[judged], priors, apart)).held_out
    p_value = shuffle_test(sums[judged], priors, bend_sums[judged], apart, random)
    trust = judge(y.select(judged), held_out, p_value)

    evidence, correlation = weighing.evidence, weighing.correlation
    columns, log_prior = relevant_columns(Regression.of(bend_sums, tallies, correlation))
    if 0 < len(columns) <= X.shape[1] / 2:
        narrow = basis.on_columns(sample, columns, random)
        rival = weigh(group_sums(narrow.sums), narrow.priors(), tallies)
        evidence = np.append(evidence, rival.evidence + log_prior + _NARROW_PRIOR)
        basis = replace(basis, parts=basis.parts + narrow.parts)
        if evidence.argmax() >= len(priors):
            correlation = rival.correlation

    prior, broad = (each @ basis.priors() for each in _mixtures(evidence, len(priors), correlation))
    kept = np.argsort(-(prior + broad), kind="stable")[: _width(X, y)]
    return Selection(basis.select(kept), prior[kept[:_NARROWEST]], broad[kept], correlation, trust)


def row_scores(X: Array, y: GroupShares, random: Random) -> Array:
    """Each row's standardised outcomes (n, classes) under the evidence-weighted linear model."""
    basis, tallies = Basis.learn(X[sample_rows(len(X), _ROWS, random)], random), Tallies.of(y)
    coef = weigh(_group_sums(X, tallies, map, basis.sums), basis.priors(), tallies).coef
    return np.vstack([basis(X[part]) @ coef for part in basis_slices(*X.shape)])


def _mixtures(evidence: Array, kernels: int, correlation: float) -> tuple[Array, Array]:
    """Weights behind the two priors, for the `kernels` on all columns and then on chosen ones."""
    weights = softmax(evidence).reshape(-1, kernels)
    views = weights.sum(axis=1, keepdims=True)
    sharp = (1 - _SPREAD) * weights + _SPREAD * views / kernels
    if correlation:
        # A flexible shape is quick to take what sets groups apart for a trait of their rows.
        sharp = (1 - _STRAIGHT) * sharp + _STRAIGHT * views * np.eye(kernels)[PLAIN_LINEAR]
    views[0] = 1  # columns that the counts alone do not single out may still matter
    broad = (1 - _BROAD_SPREAD) * weights + _BROAD_SPREAD * views / views.sum() / kernels
    return sharp.ravel(), broad.ravel()


def _width(X: Array, y: GroupShares) -> int:
    """About as many features as there are counts to fit them to, if they fit in memory."""
    counts = len(y.ids) * (len(y.classes) - 1)
    return max(min(counts, _WIDEST, _CELLS // len(X)), _NARROWEST)


def _group_sums(
    X: Array, tallies: Tallies, map_: Mapper, of: Callable[[Any, Array], Array]
) -> Array:
    member = tallies.member.tocsc()
    parts = basis_slices(len(tallies.rows), X.shape[1])
    sums = map_(lambda part: of(member[:, part], X[tallies.rows[part]]), parts)
    return sum(sums, np.zeros(1))
