"""How candidate sets arise, and so what a set says about the class beyond ruling some out.

Two accounts are mixed, by how well each explains the sets:

- **Confusion.** The true class brings in false labels, each at its own rate. The rates are shrunk
  towards one another unless they clearly differ, so this covers uniform noise.
- **Bag.** The set lists what is in a whole picture or recording, and the row is one of those
  things. Such sets recur, a rare member is as likely to be the row's as a common one, and the
  rows of one set are shared out among all its members.
"""

import numpy as np
from scipy import sparse

from coarselearn.candidates.target import Mask, even_shares
from coarselearn.common.arrays import Array
from coarselearn.numerics.simplex import normalised

_HIGHEST_RATE = 0.95
_DECISIVENESS = 4
_BAG_PRIOR_ROWS = 10
# Counting recurring sets fits any few sets as well as the truth does, so ties go to confusion.
_BAG_HANDICAP = 0.92
# False labels that follow the row, not its class, look like strong confusion between classes.
_CONFUSION_TRUST = 0.3


class SetModel:
    """The model of a mask (n, c) with row weights (n,). It works on the distinct ambiguous sets."""

    def __init__(self, mask: Mask, weights: Array) -> None:
        self._mask = mask
        self._rows = np.flatnonzero(mask.sum(axis=1) > 1)
        packed = np.packbits(mask[self._rows], axis=1)
        keys = np.ascontiguousarray(packed).view(f"V{packed.shape[1]}").ravel()
        _, first, self._index, self._repeats = np.unique(
            keys, return_index=True, return_inverse=True, return_counts=True
        )
        self._sets = mask[self._rows[first]]
        entries = weights[self._rows], (self._index, np.arange(len(self._rows)))
        self._member = sparse.csr_array(entries, shape=(len(first), len(self._rows)))
        self._log_confusion = np.where(self._sets, 0.0, -np.inf)
        self.bag_share = 0.0

    def update(self, proba: Array, posterior: Array) -> Array:
        """Take an EM step, given the rows' class probabilities (n, c) before and after their sets.

        Returns P(row's set | class) as (n, c): 0 outside the set, and 1 for its average candidate.
        """
        likelihood = self._mask.astype(posterior.dtype)
        if not len(self._rows):
            return likelihood
        # Confusion learns from posteriors of its own. The mixture's would hide an asymmetry
        # between two classes whenever the bag account, which has none, took an early lead.
        own = proba[self._rows] * _relative(self._log_confusion).astype(proba.dtype)[self._index]
        counts = self._member @ (own / own.sum(axis=1, keepdims=True))
        self._log_confusion = log_confusion(self._sets, counts)

        priors = np.array([_prior(counts), _prior(self._member @ posterior[self._rows])])
        mixed, self.bag_share = _mixture(self._sets, self._repeats, self._log_confusion, priors)
        mixed **= _CONFUSION_TRUST + (1 - _CONFUSION_TRUST) * self.bag_share
        mixed *= ((self._sets @ priors[1]) / (mixed @ priors[1]))[:, None]
        mixed *= self._evening(proba[self._rows], mixed)
        likelihood[self._rows] = mixed.astype(likelihood.dtype)[self._index]
        return likelihood

    def _evening(self, proba: Array, likelihood: Array) -> Array:
        """Factors (sets, c) that share a bag's rows out more evenly among its members."""
        counts = self._member @ normalised(proba * likelihood[self._index].astype(proba.dtype))
        even = even_shares(self._sets)
        shares = normalised(counts + _BAG_PRIOR_ROWS * even)
        factors = (even / (shares + 1e-12)) ** self.bag_share
        return factors / (factors * shares).sum(axis=1, keepdims=True)


def log_confusion(sets: Mask, counts: Array) -> Array:
    """log P(set | class, the set's size) as (sets, c), from each class's count in each set.

    The chance of a set is taken to be proportional to the product of its false labels' odds.
    """
    others = ~np.eye(sets.shape[1], dtype=bool)
    false_labels = sets.sum(axis=1) - 1
    brought = (false_labels @ counts)[:, None]
    seen, expected = counts.T @ sets * others, brought * others / (len(others) - 1)

    # The variance of the true ratios of seen to expected, by the method of moments. It is
    # halved because the counts are estimates, which exaggerate whatever they already lean to.
    spread = 0.5 * max(((seen - expected) ** 2 - expected).sum(), 0) / (expected**2).sum()
    lifts = (1 + spread * seen) / (1 + spread * expected)
    per_row = (brought + 1) / (counts.sum(axis=0)[:, None] + 1)
    rates = per_row * lifts / (lifts * others).sum(axis=1, keepdims=True)
    # With one false label a row, odds are the rates; with many, they tend to rate / (1 − rate).
    log_odds = np.log(rates) - (1 - 1 / per_row) * np.log1p(-np.minimum(rates, _HIGHEST_RATE))

    totals = _log_subset_sums(np.where(others, log_odds, -np.inf), false_labels.max())
    return np.where(sets, sets @ (log_odds * others).T - totals[false_labels], -np.inf)


def _log_subset_sums(logs: Array, largest: int) -> Array:
    """For each row of exp(logs) (c, c), log Σ Π over its subsets of each size: (largest + 1, c)."""
    sums = np.full((largest + 1, len(logs)), -np.inf)
    sums[0] = 0
    for column in logs.T:
        sums[1:] = np.logaddexp(sums[1:], sums[:-1] + column)
    return sums


def _mixture(
    sets: Mask, repeats: Array, log_confusion: Array, priors: Array
) -> tuple[Array, float]:
    """P(set | class) as (sets, c), up to a factor for each set, and the bag account's share.

    `priors` (2, c) are each account's class shares among the ambiguous rows.
    """
    sizes, rows = sets.sum(axis=1), repeats.sum()
    confusion = log_confusion + np.log(np.bincount(sizes, repeats)[sizes] / rows)[:, None]
    with np.errstate(divide="ignore"):
        # A row does not count towards its own set, so a set that is seen once is no bag.
        bag = np.log(_BAG_HANDICAP * (repeats - 1) / rows / sizes)[:, None] - np.log(priors[1])
    both = _relative(np.hstack([confusion, np.where(sets, bag, -np.inf)]))
    accounts = both.reshape(len(sets), 2, -1)

    evidence = np.einsum("sac,ac->sa", accounts, priors)
    shares = np.array([0.5, 0.5])
    for _ in range(30):
        shares = (shares * ((repeats / (evidence @ shares)) @ evidence) + 1) / (rows + 2)
    # One table has one origin. Sets that follow the row recur too, and so look partly like bags.
    shares = normalised(shares**_DECISIVENESS)
    return np.einsum("sac,a->sc", accounts, shares), shares[1]


def _relative(logs: Array) -> Array:
    return np.exp(logs - logs.max(axis=1, keepdims=True))


def _prior(counts: Array) -> Array:
    return (counts.sum(axis=0) + 1) / (counts.sum() + counts.shape[1])
