"""The parts of the process member, each against a slow and literal calculation."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from scipy.special import logsumexp, ndtr, softmax

from coarselearn import GroupShares
from coarselearn.engine.members.process import weighing as evidence
from coarselearn.engine.members.process.basis import Basis
from coarselearn.engine.members.process.probit import ProbitProblem, as_gaussian, posterior
from coarselearn.numerics.spectrum import principal_axes
from coarselearn.proportions.simulate import draw_shares
from coarselearn.proportions.tallies import Tallies


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("shape", [(9, 4), (4, 9)])
def test_principal_axes_are_singular_vectors(rng, shape):
    matrix = rng.normal(size=shape)
    values, axes = principal_axes(matrix, 3)
    _, singular, expected = np.linalg.svd(matrix)
    np.testing.assert_allclose(values, singular[:3] ** 2)
    np.testing.assert_allclose(np.abs(expected[:3] @ axes), np.eye(3), atol=1e-9)


def test_a_basis_is_standardised_and_can_be_summed_and_thinned(rng):
    X = rng.lognormal(size=(120, 3))
    basis = Basis.learn(X, np.random.RandomState(0))
    features, member = basis(X), sparse.csr_array(rng.random((4, 120)) < 0.3, dtype=np.float32)
    np.testing.assert_allclose(features.mean(axis=0), 0, atol=0.01)
    np.testing.assert_allclose(features.var(axis=0), 1, atol=0.01)
    np.testing.assert_allclose(basis.sums(member, X), member @ features, atol=0.05)
    kept = rng.permutation(basis.width)[:20]
    np.testing.assert_allclose(basis.select(kept)(X), features[:, kept], atol=0.01)


def test_weighing_is_a_dense_gaussian_process_refitted_without_each_group(rng, monkeypatch):
    monkeypatch.setattr(evidence, "_HOPELESS", np.inf)
    X, ids = rng.normal(size=(90, 4)), rng.integers(9, size=90)
    labels = (X[:, 0] > rng.normal(size=90)).astype(int)
    tallies = Tallies.of(draw_shares(X, labels, [0, 1], size=None, column=ids, rng=rng))
    sums, sizes = tallies.member @ X, tallies.sizes.ravel()
    priors, grid = np.array([[0.9, 0.1, 0, 0], [0, 0, 0.5, 0.5]]), evidence.correlations(tallies)
    deviation = np.sqrt(tallies.overall.prod())
    counts = tallies.counts[:, 1] / deviation

    def dense(kept):
        logs, means, coefs = [], [], []
        signals = zip(evidence.SIGNALS, evidence.SIGNAL_PRIOR, strict=True)
        for prior, rho, (signal, log_prior) in product(priors, grid, signals):
            noise = (1 - signal) * np.diag(sizes * (1 + rho * (sizes - 1)))
            total = signal * (sums * prior) @ sums.T + noise + 1e5 * np.outer(sizes, sizes)
            seen = total[np.ix_(kept, kept)]
            alpha = np.linalg.solve(seen, counts[kept])
            log_prior = log_prior - (np.log(len(grid) - 1) if rho else 0)
            logs.append(log_prior - (counts[kept] @ alpha + np.linalg.slogdet(seen)[1]) / 2)
            means.append(total[:, kept] @ alpha)
            coefs.append(signal * prior * (alpha @ sums[kept]))
        return np.reshape(logs, (2, -1)), softmax(logs) @ means, softmax(logs) @ coefs

    weighing = evidence.weigh(sums, priors, tallies)
    logs, _, coef = dense(np.arange(9))
    np.testing.assert_allclose(softmax(weighing.evidence), softmax(logsumexp(logs, 1)), rtol=1e-4)
    np.testing.assert_allclose(weighing.coef[:, 1], coef, atol=1e-5)
    refitted = [deviation * dense(np.delete(np.arange(9), group))[1][group] for group in range(9)]
    np.testing.assert_allclose(weighing.held_out[:, 1], refitted, atol=1e-4)


def test_forward_selection_finds_straight_and_folded_columns(rng):
    X = rng.normal(size=(3000, 30))
    labels = (X[:, 4] + 2 * np.abs(X[:, 17]) > 1.5).astype(int)
    tallies = Tallies.of(draw_shares(X, labels, [0, 1], size=10, rng=rng))
    sums = tallies.member @ np.hstack([X, np.abs(X)])
    columns, log_prior = evidence.relevant_columns(evidence.Regression.of(sums, tallies, 0))
    assert columns.tolist() == [4, 17]
    assert log_prior == pytest.approx(-np.log(30 * 29 / 2))


@pytest.mark.parametrize("groups", [3, 12])
def test_the_linear_posterior_is_the_textbooks(rng, groups):
    summing, features = sparse.csr_array(rng.random((groups, 20))), rng.normal(size=(20, 5))
    deviations, targets = rng.random(5), rng.normal(size=groups)
    mean, covariance, log_evidence = posterior(summing, features, deviations, targets)
    Z = summing @ features * deviations
    np.testing.assert_allclose(covariance, np.linalg.inv(np.eye(5) + Z.T @ Z), atol=1e-9)
    np.testing.assert_allclose(mean, covariance @ Z.T @ targets, atol=1e-9)
    expected = stats.multivariate_normal(cov=Z @ Z.T + np.eye(groups)).logpdf(targets)
    assert log_evidence == pytest.approx(expected + groups / 2 * np.log(2 * np.pi))


def test_the_probit_posterior_is_near_the_exact_one(rng):
    x = rng.normal(size=600)
    labels = (rng.random(600) < ndtr(x - 0.4)).astype(int)
    y = draw_shares(None, labels, [0, 1], size=None, column=np.arange(600) // 6, rng=rng)
    features, tallies = np.c_[np.ones(600), x].astype(np.float32), Tallies.of(y)
    probit, _ = ProbitProblem(features, np.ones(1), tallies, map).fit(0, 2.0, np.zeros(600, int))

    weights = np.array(list(product(np.linspace(-1, 0.2, 25), np.linspace(0.2, 2.2, 25))))
    chances = np.zeros((len(weights), 100, 7))
    chances[..., 0] = 1
    for p in ndtr(weights @ features.T).reshape(-1, 100, 6).transpose(2, 0, 1):
        chances += p[..., None] * (np.roll(chances, 1, axis=2) - chances)
    logs = np.log(chances[:, np.arange(100), labels.reshape(100, 6).sum(axis=1)]).sum(axis=1)
    exact = softmax(logs - weights[:, 1] ** 2 / 8)
    deviations = np.sqrt(np.cov(weights.T, aweights=exact).diagonal())
    assert (np.abs(probit.mean.ravel() - exact @ weights) < deviations).all()
    np.testing.assert_allclose(np.sqrt(probit.covariance[0].diagonal()), deviations, rtol=0.25)


def test_a_range_acts_as_a_truncation():
    tallies = Tallies.of(GroupShares.from_counts([0] * 20 + [1] * 20, {0: "3-6", 1: 9}))
    counts, noise, _ = as_gaussian(tallies, 1, np.full(2, 7.0), np.full(2, 4.0), 0)
    within = stats.truncnorm((2.5 - 7) / 2, (6.5 - 7) / 2, 7, 2)
    assert 7 + (counts[0] - 7) * 4 / noise[0] == pytest.approx(within.mean())
    assert 4 - 16 / noise[0] == pytest.approx(within.var())
    assert (counts[1], noise[1]) == (9, 4)


def test_overlap_counts_a_repeated_grouping_twice():
    ids, shares = np.arange(12) // 4, {0: 0.25, 1: 0.5, 2: 1.0}
    twice = GroupShares(pd.DataFrame({"a": ids, "b": ids}), [shares, shares])
    np.testing.assert_allclose(Tallies.of(twice).repeats, 2)
    np.testing.assert_allclose(Tallies.of(GroupShares(ids, shares)).repeats, 1)
