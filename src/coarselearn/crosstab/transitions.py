"""A robust regression of the groups' class counts on their subgroup counts.

With x and y a group's counts by subgroup and by class, and P the chance of each class in each
subgroup,

    y ~ Student's t, with the centre x (P + B) and the scale J + s² J J,
    J = Σ_r x_r (diag P_r − P_r P_rᵀ).

J is the chance in people's choices, and s the spread of the groups' own leanings, in logits. B is
what a group's make-up does to all who live in it. It passes for P in the slopes, so it has a prior
that grows with s and is integrated out. The scale, which holds no B, helps to tell them apart.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import block_diag
from scipy.special import softmax

from coarselearn.common.arrays import Array

_FREEDOM = 12.0  # of Student's t, so that a few odd groups do not decide
_ODDS_SD = 1.5  # prior spread of a cell's log odds ratio
_PSEUDO_PEOPLE = 0.4  # in each cell
_LEANING, _LEANING_GROUPS = 0.12, 3.0  # the prior guess at s, and how many groups it is worth
_CONTEXT = 0.4  # the spread of B, over s
_SCALE_WEIGHT = 2.0  # the scale counts for more than the centre, which B can mislead
_MOST_STEPS, _TOLERANCE = 40, 0.02


@dataclass(frozen=True)
class Transitions:
    """P as (subgroups, classes), and the posterior covariance of its flattened entries."""

    proba: Array
    covariance: Array


def fit_transitions(x: Array, y: Array) -> Transitions:
    """The posterior mode, by Fisher scoring, from x (groups, subgroups) and y (groups, classes)."""
    (n_groups, n_subgroups), n_classes = x.shape, y.shape[1]
    people, eye = x.sum(axis=1), np.eye(n_classes)
    x_mean, y_mean = _shares(x), _shares(y)
    pairs = (x[:, :, None] * x[:, None, :]).reshape(n_groups, -1)
    # A constant fills the direction in which counts that sum to the people cannot vary.
    floor = people[:, None, None] / n_classes + 0.1 * eye

    def summed(matrices: Array) -> Array:
        """Σ_g x_g x_gᵀ ⊗ matrices_g."""
        total = (pairs.T @ matrices.reshape(n_groups, -1)).reshape(*2 * [n_subgroups], *eye.shape)
        return total.transpose(0, 2, 1, 3).reshape(n_subgroups * n_classes, -1)

    centring = np.kron(np.eye(n_subgroups) - x_mean, eye - y_mean)
    # Adding a constant to a subgroup's logits changes nothing, so that direction needs a ridge.
    prior = centring.T @ centring / _ODDS_SD**2
    ridge = 1e-6 * np.eye(len(prior))
    context_shape = _CONTEXT**2 * np.kron(_make_up_spread(x), _choice_covariance(y_mean))

    logits = np.tile(np.log(y_mean), n_subgroups)
    context, last_step = np.zeros((2, len(logits)))
    leaning, pace = _LEANING**2, 1.0
    for _ in range(_MOST_STEPS):
        proba = softmax(logits.reshape(n_subgroups, n_classes), axis=1)
        each, flat = _choice_covariance(proba), proba.ravel()
        chance = np.tensordot(x, each, 1)
        leanings = leaning * chance @ chance
        precision = np.linalg.inv(chance + leanings + floor)
        miss = y - x @ (proba + context.reshape(proba.shape))
        pull = np.einsum("gcd,gd->gc", precision, miss)
        weight = (_FREEDOM + n_classes - 1) / (_FREEDOM + (pull * miss).sum(axis=1))

        # The slope and curvature in P of the centre's part, with B integrated out.
        curvature = summed(weight[:, None, None] * precision)
        slope = (x.T @ (weight[:, None] * pull)).ravel() + curvature @ context
        context_prior = leaning * context_shape
        discount = np.linalg.inv(np.eye(len(flat)) + curvature @ context_prior)
        slope, curvature = discount @ slope, discount @ curvature

        # The same of the scale's part, through J alone, and of the pseudo-people.
        excess = weight[:, None, None] * pull[:, :, None] * pull[:, None, :] - precision
        by_each = _SCALE_WEIGHT / 2 * np.tensordot(x.T, excess, 1)
        more_slope = np.einsum("rcc->rc", by_each) - 2 * np.einsum("rcd,rd->rc", by_each, proba)
        more_slope = more_slope.ravel() + _PSEUDO_PEOPLE / flat
        more_curvature = _SCALE_WEIGHT / 2 * summed(precision**2)
        more_curvature += np.diag(_PSEUDO_PEOPLE / flat**2)

        jacobian = block_diag(*each)
        gradient = jacobian @ (slope + more_slope) - prior @ logits
        hessian = jacobian @ (curvature + more_curvature) @ jacobian + prior + ridge
        step = np.linalg.solve(hessian, gradient)
        gain = gradient @ step
        pace *= 0.7 if gradient @ last_step < 0 else 1  # it overshot
        last_step = pace * step / max(1, np.abs(step).max())
        logits += last_step
        context = context_prior @ (slope - curvature @ (jacobian @ last_step))

        # A fixed-point step for s²: the leanings' squared misses, over what s² expects of them.
        expected = (precision * leanings).sum()
        seen = expected + (excess * leanings).sum()
        before = leaning
        leaning = (leaning * seen + _LEANING_GROUPS * _LEANING**2) / (expected + _LEANING_GROUPS)
        if gain < _TOLERANCE and abs(leaning / before - 1) < 0.1:
            break
    proba = softmax(logits.reshape(n_subgroups, n_classes), axis=1)
    return Transitions(proba, jacobian @ np.linalg.solve(hessian, jacobian))


def _shares(counts: Array) -> Array:
    totals = counts.sum(axis=0) + 1e-6 * counts.mean()
    return totals / totals.sum()


def _choice_covariance(proba: Array) -> Array:
    """diag p − p pᵀ along the last axis: one choice's covariance, and the softmax's derivative."""
    return proba[..., :, None] * (np.eye(proba.shape[-1]) - proba[..., None, :])


def _make_up_spread(x: Array) -> Array:
    """How the subgroups' relative sizes vary together over groups, scaled to a mean variance of 1.

    B lies mostly along the main such directions, such as town against country.
    """
    people, mean = x.sum(axis=1), _shares(x)
    relative = x / people[:, None] / mean - 1
    spread = (relative.T * people) @ relative / people.sum()
    return spread / (np.diag(spread) @ mean + 1e-9)
