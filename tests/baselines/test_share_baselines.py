"""Each baseline against a slow, literal version of its method."""

from functools import partial
from itertools import islice, product

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from scipy.special import expit, logit, ndtr
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC
from sklearn.utils import get_tags

from coarselearn import QGP, GroupShares, InputError, RankedQGP
from coarselearn.baselines import (
    AMM,
    LMM,
    AggregateOutput,
    AlterSVM,
    InvCal,
    KernelProbit,
    MeanMap,
    SoftLogistic,
)
from coarselearn.baselines.alter_svm import anneal, best_signs
from coarselearn.baselines.shared.expansion import Kernel, group_kernel, merge_equal_rows
from coarselearn.baselines.shared.grouped_rows import GroupedRows
from coarselearn.baselines.shared.probit_chain import sample_weights
from coarselearn.numerics import chunks
from coarselearn.proportions.simulate import draw_shares

LEARNERS = [
    AMM(),
    LMM(),
    AggregateOutput(),
    AggregateOutput(strategy="sampled"),
    AlterSVM(n_restarts=4),
    InvCal(),
    KernelProbit(n_sweeps=150),
    MeanMap(),
    RankedQGP(),
    SoftLogistic(),
]


def data(n=48, size=6, classes=2, kind="skewed", **options):
    rng = np.random.default_rng(0)
    labels = rng.integers(classes, size=n)
    X = rng.normal(size=(n, 2)) + 2.5 * np.array([[0, 0], [1, 1], [1, -1]])[labels]
    return (
        X,
        labels,
        draw_shares(X, labels, range(classes), size=size, kind=kind, rng=rng, **options),
    )


def quadratic_programme(objective, slack, n_variables):
    constraints = {"type": "ineq", "fun": slack}
    options = {"maxiter": 500, "ftol": 1e-10}
    return minimize(objective, np.zeros(n_variables), constraints=constraints, options=options).x


def literal_logistic(X, signed_sum, signed_count, C):
    """Patrini's loss, Σ log(exp f + exp −f) − Σ y f, where the logit is 2f. Returns the logits."""

    def loss(theta):
        f = X @ theta[:-1] + theta[-1]
        fit = np.logaddexp(f, -f).sum() - theta @ np.append(signed_sum, signed_count)
        return fit + 2 / C * theta[:-1] @ theta[:-1]

    theta = minimize(loss, np.zeros(X.shape[1] + 1)).x
    return 2 * (X @ theta[:-1] + theta[-1])


def test_group_kernel_in_blocks(monkeypatch):
    monkeypatch.setattr(chunks, "_CELLS", 100)
    X, _, y = data(groupings=2)
    A, X = y.averaging.toarray(), X.round()
    ours = group_kernel(Kernel("gaussian"), *merge_equal_rows(X, y.averaging))
    np.testing.assert_allclose(ours, A @ rbf_kernel(X) @ A.T)


def test_invcal_solves_its_primal():
    X, _, y = data()
    p = np.clip(y.shares[:, 1], 0.05, 0.95)

    def slack(v):
        miss, room = y.averaging @ X @ v[:2] + v[2] - logit(p), 0.05 / (p * (1 - p)) + v[3:]
        return np.concatenate([room - miss, room + miss, v[3:]])

    v = quadratic_programme(lambda v: v[:2] @ v[:2] / 2 + 2 * v[3:].sum(), slack, 3 + len(p))
    model = InvCal(C=2, epsilon=0.05, kernel="linear").fit(X, y)
    np.testing.assert_allclose(model.decision_function(X), X @ v[:2] + v[2], atol=0.01)


def test_aggregate_sums_solve_the_primal_with_unknown_row_outputs():
    X, _, y = data(n=23, size=4)

    def slack(v):
        outputs, excess = np.split(v[3:], 2)
        miss, gap = X @ v[:2] + v[2] - outputs, y.member @ outputs - y.sizes * y.shares[:, 1]
        return np.concatenate([0.05 + excess - miss, 0.05 + excess + miss, excess, gap, 1e-9 - gap])

    v = quadratic_programme(lambda v: v[:2] @ v[:2] / 2 + 0.1 * v[26:].sum(), slack, 49)
    model = AggregateOutput(C=0.1, epsilon=0.05, kernel="linear").fit(X, y)
    np.testing.assert_allclose(model.decision_function(X), X @ v[:2] + v[2] - 0.5, atol=0.01)


def test_sampled_labels_average_the_machines_of_all_deals():
    X, groups = np.c_[[0.0, 1, 2, 3, 5]], GroupShares(list("aaabb"), {"a": 1 / 3, "b": 0.5})
    deals = [np.isin(range(5), rows) for rows in product(range(3), range(3, 5))]
    expected = np.mean([SVC(C=5, gamma=1).fit(X, deal).decision_function(X) for deal in deals], 0)
    model = AggregateOutput(strategy="sampled", C=5, n_draws=2000).fit(X, groups)
    np.testing.assert_allclose(model.decision_function(X), expected, atol=0.06)


@pytest.mark.parametrize("classes", [2, 3])
def test_soft_logistic_is_logistic_regression_on_weighted_copies(classes):
    X, _, y = data(classes=classes)
    X = X * [1, 100] + 50
    soft = y.member.T @ y.shares
    peer = LogisticRegression(C=0.5, solver="newton-cholesky", tol=1e-9)
    peer.fit(X.repeat(classes, axis=0), np.tile(range(classes), len(X)), soft.ravel())
    ours = SoftLogistic(C=0.5).fit(X, y).predict_proba(X)
    np.testing.assert_allclose(ours, peer.predict_proba(X), atol=1e-3)


@pytest.mark.parametrize("classes", [2, 3])
def test_mean_map_on_pure_groups_is_kernel_logistic_regression(classes):
    X, labels, _ = data(classes=classes)
    values, vectors = np.linalg.eigh(rbf_kernel(X))
    features = vectors * np.sqrt(values.clip(0))
    peer = LogisticRegression(tol=1e-9).fit(features, labels).predict_proba(features)
    y = GroupShares(labels, pd.DataFrame(np.eye(classes)))
    np.testing.assert_allclose(MeanMap(C=1).fit(X, y).predict_proba(X), peer, atol=1e-3)


def test_mean_map_is_literal():
    X, _, y = data()
    negative, positive = np.linalg.pinv(y.shares) @ (y.averaging @ X)
    counts = y.sizes @ y.shares
    logits = literal_logistic(X, counts[1] * positive - counts[0] * negative, counts @ [-1, 1], 0.2)
    for model in (MeanMap(kernel="linear"), LMM(kernel="linear", smoothing=1e3, sigma=9)):
        np.testing.assert_allclose(model.fit(X, y).predict_proba(X)[:, 1], expit(logits), atol=2e-3)


def test_lmm_and_amm_are_literal():
    X, _, y = data(kind="random")
    means, p = y.averaging @ X, y.shares[:, 1]
    links = np.exp(-cdist(means, means) / 2)
    laplacian = np.kron(np.eye(2), np.diag(links.sum(axis=1)) - links)
    Pi = np.vstack([np.diag(p), np.diag(1 - p)])
    class_means = np.linalg.solve(Pi @ Pi.T + 0.1 * laplacian, Pi @ means)
    logits = literal_logistic(X, 6 * np.append(p, p - 1) @ class_means, 6 * np.sum(2 * p - 1), 0.3)
    options = {"C": 0.3, "smoothing": 0.1, "sigma": 2, "kernel": "linear"}
    ours = LMM(**options).fit(X, y).predict_proba(X)[:, 1]
    np.testing.assert_allclose(ours, expit(logits), atol=1e-3)
    for _ in range(8):
        signs = -np.ones(len(X))
        for inside, share in zip(y.member.toarray() > 0, p, strict=True):
            signs[sorted(np.flatnonzero(inside), key=lambda i: -logits[i])[: round(6 * share)]] = 1
        logits = literal_logistic(X, signs @ X, signs.sum(), 0.3)
    ours = AMM(**options).fit(X, y).predict_proba(X)[:, 1]
    np.testing.assert_allclose(ours, expit(logits), atol=1e-3)


def label_cost(signs, scores, share, share_cost):
    signs = np.array(signs)
    return np.maximum(1 - signs * scores, 0).sum() + share_cost * abs(np.mean(signs > 0) - share)


def brute_force_signs(scores, y, share_cost):
    chosen = []
    for part, share in zip(np.split(scores, y.sizes.cumsum()[:-1]), y.shares[:, 1], strict=True):
        cost = partial(label_cost, scores=part, share=share, share_cost=share_cost)
        chosen += min(product([-1.0, 1.0], repeat=len(part)), key=cost)
    return np.array(chosen)


@pytest.mark.parametrize("share_cost", [0.5, 5, 50])
def test_alter_svms_label_step_is_optimal(share_cost):
    y, scores = data(n=45, noise=0.3)[2], np.random.default_rng(1).normal(size=45)
    expected = brute_force_signs(scores, y, share_cost)
    np.testing.assert_array_equal(best_signs(scores, GroupedRows(y), share_cost), expected)


def test_alter_svm_anneals_as_its_paper_says():
    X, _, y = data(n=40, size=5, kind="random")
    kernel = rbf_kernel(X[y.member.indices])
    start = signs = np.random.default_rng(0).choice([-1.0, 1.0], 40)
    cost = 1e-5
    while cost < 1:
        cost, before = min(1.5 * cost, 1), None
        while not np.array_equal(before, signs):
            svm = SVC(kernel="precomputed", C=cost, tol=1e-9).fit(kernel, signs)
            before, signs = signs, brute_force_signs(svm.decision_function(kernel), y, 10 / cost)
    _, coef, intercept = anneal(kernel, start, GroupedRows(y), 1.0, 10.0)
    np.testing.assert_allclose(kernel @ coef + intercept, svm.decision_function(kernel), atol=0.01)


def test_the_probit_chain_samples_the_posterior():
    rng, draws = np.random.default_rng(0), 200_000
    y = GroupShares(list("aaabb"), {"a": 0.3, "b": 0.8})
    basis = rbf_kernel(np.c_[[0.0, 1.5, 3]], np.c_[[0, 0.5, 2.5, 2, 3]], gamma=0.5)
    # The prior, weighted by the likelihood of the shares.
    used = rng.random((draws, 3)) < rng.beta(10, 20, (draws, 1))
    chances = ndtr(
        used * rng.normal(size=(draws, 3)) / rng.gamma(1, size=(draws, 1)) ** 0.5 @ basis
    )
    true_shares = (rng.random(chances.shape) < chances) @ y.averaging.T
    weights = stats.beta.pdf([0.3, 0.8], 8 * true_shares + 1, 8 * (1 - true_shares) + 1).prod(
        axis=1
    )
    chain = np.array(list(islice(sample_weights(basis, GroupedRows(y), 8, 1, rng), 6000)))
    expected = np.average(chances, axis=0, weights=weights)
    np.testing.assert_allclose(ndtr(chain @ basis).mean(axis=0), expected, atol=0.025)
    assert np.mean(chain != 0) == pytest.approx(
        np.average(used.mean(1), weights=weights), abs=0.025
    )


@pytest.mark.parametrize("learner", LEARNERS, ids=repr)
@pytest.mark.parametrize("options", [{}, {"groupings": 2, "noise": 0.7}], ids=str)
def test_each_learns_from_shares(learner, options):
    X, labels, y = data(n=240, size=12, **options)
    model = clone(learner).fit(X, y.select(slice(2, None)))
    assert model.score(X, labels) > 0.85
    np.testing.assert_array_equal(
        clone(learner).fit(X, y.select(slice(2, None))).predict(X), model.predict(X)
    )


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("learner", [*LEARNERS, QGP()], ids=repr)
@pytest.mark.parametrize("share", [0.0, 0.25, 0.75, 1.0])
def test_shares_that_do_not_vary_give_the_commoner_class(learner, share):
    # Q-GP stretches each group's features to [0, 1], so to it no spread is too small to split.
    spreads = [0] if isinstance(learner, QGP | RankedQGP) else [0, 0.01]
    y = GroupShares(np.arange(24) // 8, dict.fromkeys(range(3), share))
    for X in (spread * data(n=24)[0] for spread in spreads):
        assert clone(learner).fit(X, y).predict(X).tolist() == [round(share)] * 24


@pytest.mark.parametrize("learner", [*LEARNERS, QGP()], ids=repr)
def test_tags_tell_who_takes_many_classes(learner):
    X, labels, y = data(n=240, size=12, classes=3)
    if get_tags(learner).classifier_tags.multi_class:
        assert clone(learner).fit(X, y).score(X, labels) > 0.8
    else:
        with pytest.raises(InputError, match=r"Only binary.*3 classes"):
            clone(learner).fit(X, y)


@pytest.mark.parametrize("learner", [AlterSVM(), InvCal(), LMM()], ids=repr)
def test_input_past_a_limit_is_refused(learner):
    with pytest.raises(InputError, match=r"takes at most .* not 10,001"):
        learner.fit(np.zeros((10_001, 1)), np.arange(10_001) % 2)
