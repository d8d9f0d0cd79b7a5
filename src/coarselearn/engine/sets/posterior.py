"""The EM loop: held-out class scores, and what the sets add to them, in turn."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from coarselearn.candidates.set_model import SetModel
from coarselearn.candidates.target import Mask, even_shares
from coarselearn.common.arrays import Array
from coarselearn.engine.sets.link import Link, calibrated, improve, inputs_of
from coarselearn.numerics.landmarks import sample_rows

_TRUST = 0.7
_SETTLED = 2e-3  # the share of the labels that moves in a round
_LINK_CELLS = 300_000
_SIZES = 5  # sets of each size up to this miss at a rate of their own


@dataclass
class Resolution:
    """What the loop ends with."""

    posterior: Array  # (n, c), given a row's features and its set
    held_out: Array  # (n, c), given its features only
    link: Link
    bag_share: float  # how far the sets look like bags


def resolve(
    held_out_scores: Callable[[Array], Array],
    mask: Mask,
    weights: Array,
    rounds: int,
    random: np.random.RandomState,
) -> Resolution:
    """Estimate the classes of rows with the candidate sets `mask` (n, c) and `weights` (n,).

    `held_out_scores` fits some models to soft labels (n, c) and returns their rough probabilities
    (models, n, c), each row's made without that row: so no row can confirm its own guess.
    """
    rows, classes = mask.shape
    sizes = mask.sum(axis=1)
    kinds = np.minimum(sizes, _SIZES) - 1
    # P(set | a class outside it), on the scale of the set model, if misses are uniform.
    miss = ~mask * (sizes / np.maximum(classes - sizes, 1)).astype(np.float32)[:, None]
    some = sample_rows(rows, max(_LINK_CELLS // classes, 5000), random)
    set_model, miss_rates = SetModel(mask, weights), np.zeros(_SIZES)
    posterior = even_shares(mask).astype(np.float32)

    for round_ in range(rounds):
        scores = held_out_scores(posterior)
        if round_ == 0:
            link, proba = Link.typical(len(scores), classes), posterior
        hit = set_model.update(proba, posterior)
        inputs = inputs_of(scores[:, some])
        sets = hit[some], miss[some], kinds[some], weights[some]
        link, miss_rates = improve(link, miss_rates, inputs, *sets, steps=2 if round_ > 1 else 8)
        proba = link(scores)
        prior = (weights @ posterior + 1) / weights.sum()
        previous, posterior = posterior, _posterior(proba, prior, hit, miss, miss_rates[kinds])
        if np.abs(posterior - previous).sum() < 2 * _SETTLED * rows:
            break

    link = calibrated(link, inputs, posterior[some], weights[some])
    return Resolution(posterior, link(scores), link, set_model.bag_share)


def _posterior(proba: Array, prior: Array, hit: Array, miss: Array, miss_rates: Array) -> Array:
    """Bayes' rule, with the features' evidence between the candidates discounted.

    A row's neighbours got their labels partly from it, so at full weight its own guess would come
    back to it as evidence.
    """
    rates = miss_rates.astype(proba.dtype)[:, None]
    inside = (1 - rates) * (proba * hit).sum(axis=1, keepdims=True)
    outside = rates * proba * miss
    within = proba**_TRUST * (prior ** (1 - _TRUST)).astype(proba.dtype) * hit
    joint = within * (inside / within.sum(axis=1, keepdims=True)) + outside
    return joint / joint.sum(axis=1, keepdims=True)
