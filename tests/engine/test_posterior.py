from itertools import combinations

import numpy as np
import pytest
from coarselearn.engine.sets.copies import copy_blocks
from coarselearn.engine.sets.link import Link, calibrated, improve, inputs_of
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.special import softmax

from coarselearn.candidates.set_model import SetModel, log_confusion
from coarselearn.candidates.simulate import draw_candidates
from coarselearn.candidates.target import even_shares

PRIOR = np.array([0.4, 0.25, 0.15, 0.08, 0.06, 0.03, 0.03])


def draw_labels(rng):
    labels = rng.choice(7, 4000, p=PRIOR)
    return labels, np.eye(7)[labels]


def fitted_set_model(mask, truth):
    model, sure = SetModel(mask, np.ones(len(mask))), truth + 1e-9 * mask
    model.update(sure, sure)
    return model, model.update(sure, sure)


@pytest.mark.parametrize("size", [2, 3, 4])
def test_confusion_is_a_distribution_over_the_sets_of_one_size(size):
    sets = np.array([np.isin(range(5), members) for members in combinations(range(5), size)])
    counts = sets * np.random.default_rng(0).exponential(100, sets.shape)
    assert_allclose(np.exp(log_confusion(sets, counts)).sum(axis=0), 1)


def test_uniform_false_labels_favour_no_candidate():
    rng = np.random.default_rng(0)
    labels, truth = draw_labels(rng)
    mask = draw_candidates(None, labels, 7, p=0.8, r=2, rng=rng)
    model, likelihood = fitted_set_model(mask, truth)
    assert model.bag_share < 0.15
    assert np.abs(likelihood - mask).mean() < 0.05


def test_a_one_way_confusion_is_learnt():
    labels, truth = draw_labels(np.random.default_rng(0))
    mask = (truth + np.roll(truth, 1, axis=1)) > 0
    _, likelihood = fitted_set_model(mask, truth)
    assert (likelihood.argmax(axis=1) == labels).all()


def test_in_bags_a_rare_member_is_as_likely_as_a_common_one():
    rng = np.random.default_rng(0)
    scenes = np.array([[0, 1, 2], [0, 3, 4], [0, 1, 5], [0, 2, 6], [0, 4, 5]])
    members = scenes[rng.integers(5, size=3000)]
    truth = np.eye(7)[members[np.arange(3000), rng.integers(3, size=3000)]]
    mask = np.eye(7, dtype=bool)[members].any(axis=1)
    model, likelihood = fitted_set_model(mask, truth)
    assert model.bag_share > 0.9
    assert_allclose(even_shares(likelihood * truth.mean(axis=0)), even_shares(mask), atol=0.03)


def test_the_link_and_the_miss_rate_reach_the_likelihoods_maximum():
    rng = np.random.default_rng(0)
    inputs = inputs_of(rng.dirichlet(np.full(5, 0.3), (2, 20_000)))
    true_link = Link(np.array([1.0, 0.2, 0.5, 0.1]), np.zeros(5))
    labels = (true_link.logits(inputs) + rng.gumbel(size=(20_000, 5))).argmax(axis=1)
    mask = draw_candidates(None, labels, 5, p=1, r=2, miss=0, rng=rng)
    missed = rng.random(20_000) < 0.2
    mask[missed] = ~draw_candidates(None, labels, 5, p=1, r=1, rng=rng)[missed]
    hit, miss = mask * 1.0, ~mask * 1.5

    def loss(point):
        proba = softmax(np.tensordot(point[:4], inputs, 1), axis=1)
        return -np.log((proba * ((1 - point[4]) * hit + point[4] * miss)).sum(axis=1)).sum()

    best = minimize(loss, np.full(5, 0.3), bounds=[(0, 5)] * 4 + [(0, 0.5)])
    rest = inputs, hit, miss, np.zeros(20_000, int), np.ones(20_000)
    link, rates = improve(Link.typical(2, 5), np.zeros(1), *rest, steps=20)
    assert loss(np.append(link.coefficients, rates)) < best.fun + 2
    assert rates[0] == pytest.approx(0.2, abs=0.02)


def test_calibration_recovers_a_temperature_and_biases():
    scores = np.random.default_rng(0).dirichlet(np.ones(3), (1, 2000))
    posterior = Link(np.array([0.3, 0.3]), np.array([0.5, 0, -0.5]))(scores)
    link = calibrated(Link.typical(1, 3), inputs_of(scores), posterior, np.ones(2000))
    assert_allclose(link(scores), posterior, atol=0.02)


@pytest.mark.parametrize("noise", [0, 0.01, 0.1])
def test_copies_and_only_copies_share_a_block(noise):
    rng = np.random.default_rng(0)
    source = rng.permutation(np.arange(200).repeat(rng.integers(1, 6, 200)))
    X = rng.normal(size=(200, 12))[source] + noise * rng.normal(size=(len(source), 12))
    mask = draw_candidates(None, np.arange(200) % 5, 5, p=0.5, r=1, rng=rng)[source]
    blocks = copy_blocks(X, mask)
    assert ((blocks[:, None] == blocks) == (source[:, None] == source)).all()


def test_equal_rows_that_disagree_or_crowd_are_not_copies():
    cells = np.append(np.arange(50).repeat(4), np.full(100, 50))
    labels = np.append(np.arange(200) % 2, np.zeros(100, int))
    blocks = copy_blocks(np.eye(51)[cells], np.eye(2, dtype=bool)[labels])
    assert len(set(blocks)) == 300
