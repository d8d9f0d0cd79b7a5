"""Likelihoods, posteriors and gradients, against enumeration and finite differences."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import logit, softmax

from coarselearn import GroupShares
from coarselearn.engine.evidence import Evidence
from coarselearn.proportions.likelihood import given_counts
from coarselearn.proportions.tallies import Tallies


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def of_counts(counts, table):
    y = GroupShares.from_counts([0] * len(table), pd.DataFrame([counts]))
    return Evidence(table, np.ones(len(table)), Tallies.of(y), np.zeros((1, len(counts))))


def test_matching_shifts_logits_to_a_count_into_a_range_or_part_of_the_way(rng):
    p, ids = rng.uniform(0.3, 0.7, 40), np.arange(40) // 10
    y = GroupShares.from_counts(
        ids, {0: 8, 1: "1-2", 2: "2-9", 3: 9}, noise={0: 0, 1: 0, 2: 0, 3: 2}
    )
    tallies = Tallies.of(y)
    matched = given_counts(np.c_[1 - p, p], tallies, tallies.noise, precise=True)[0][:, 1]
    shifts = (logit(matched) - logit(p)).reshape(4, 10)
    np.testing.assert_allclose(shifts.std(axis=1), 0, atol=1e-5)
    totals = matched.reshape(4, 10).sum(axis=1)
    np.testing.assert_allclose(totals[:3], [8, 2, p[20:30].sum()], atol=1e-4)
    # With Gaussian noise, the shift is the slope of the count's log likelihood.
    assert shifts[3, 0] == pytest.approx((9 - totals[3]) / 4, abs=1e-4)


def test_the_gradient_for_sets_is_that_of_the_loss(rng):
    evidence = Evidence(rng.random((6, 4)) ** 3, rng.random(6))
    logits, steps = rng.normal(size=(6, 4)), 1e-5 * np.eye(24).reshape(24, 6, 4)
    losses = [[evidence.loss(softmax(logits + s * step, 1))[0] for s in (1, -1)] for step in steps]
    expected = -np.diff(losses).reshape(6, 4) / 2e-5
    assert_allclose(evidence.gradient(softmax(logits, 1)), expected, atol=1e-7)


@pytest.mark.parametrize("counts", [(5, 3), (3, 2, 2), (6, 1, 0), (8, 0)])
@pytest.mark.parametrize("with_sets", [False, True])
def test_counts_beside_sets_come_close_to_enumeration(rng, counts, with_sets):
    rows, classes = sum(counts), len(counts)
    table, proba = np.ones((rows, classes)), softmax(rng.normal(size=(rows, classes)), 1)
    table[:2, -1] = 1e-9 if with_sets else 1
    ways = np.eye(classes)[list(product(range(classes), repeat=rows))]
    ways = ways[(ways.sum(axis=1) == counts).all(axis=1)]
    chances = (ways * proba * table).sum(axis=2).prod(axis=1)
    posterior = np.tensordot(chances / chances.sum(), ways, 1)

    evidence = of_counts(counts, table)
    loss, gradient = evidence.loss(proba)
    assert loss == pytest.approx(-np.log(chances.sum()), abs=0.45)
    assert_allclose(evidence.posterior(proba), posterior, atol=0.12)
    assert_allclose(gradient, proba - posterior, atol=0.06)


def test_some_rows_keep_only_the_groups_that_they_hold_whole():
    y = GroupShares(np.arange(9) // 3, {0: 0.0, 1: 1 / 3, 2: 1.0})
    evidence = Evidence(np.ones((9, 2)), np.ones(9), Tallies.of(y), np.zeros((3, 2)))
    part = evidence[np.arange(2, 7)]
    assert_allclose(
        part.posterior(np.full((5, 2), 0.5), precise=True)[:, 1], [0.5, *[1 / 3] * 3, 0.5], 1e-4
    )
