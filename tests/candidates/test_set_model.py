from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose

from coarselearn.candidates.likelihood import miss_rate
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


def test_a_bag_member_that_no_row_claims_is_favoured():
    mask = np.eye(6, dtype=bool)[np.array([[0, 1, 2], [0, 1, 3], [3, 4, 5]] * 200)].any(axis=1)
    proba = even_shares(mask * np.where(mask[:, [2]], [9, 1, 1, 1, 1, 1], [1, 9, 1, 1, 1, 1]))
    model = SetModel(mask, np.ones(600))
    likelihood = model.update(proba + 1e-9, proba)
    assert likelihood[0, 1] > 2 * likelihood[0, 0]
    assert likelihood[1, 0] > 2 * likelihood[1, 1]


def test_in_bags_a_rare_member_is_as_likely_as_a_common_one():
    scenes = np.array([[0, 1, 2], [0, 3, 4], [0, 1, 5], [0, 2, 6], [0, 4, 5]])
    members = scenes[np.arange(3000) % 5]
    truth = np.eye(7)[members[np.arange(3000), np.arange(3000) % 3]]
    mask = np.eye(7, dtype=bool)[members].any(axis=1)
    model, likelihood = fitted_set_model(mask, truth)
    assert model.bag_share > 0.9
    assert_allclose(even_shares(likelihood * truth.mean(axis=0)), even_shares(mask), atol=0.03)


@pytest.mark.parametrize("rate", [0, 0.05, 0.3])
def test_the_miss_rate_is_found_where_the_probabilities_are_true(rate):
    rng = np.random.default_rng(0)
    proba = rng.dirichlet(np.full(5, 0.2), 20_000)
    labels = (rng.random((20_000, 1)) > proba.cumsum(axis=1)).sum(axis=1)
    given = np.where(rng.random(20_000) < rate, (labels + rng.integers(1, 5, 20_000)) % 5, labels)
    inside = proba[np.arange(20_000), given]
    assert miss_rate(inside, (1 - inside) / 4, np.ones(20_000)) == pytest.approx(rate, abs=0.01)
