import numpy as np
import pytest
from scipy.optimize import approx_fprime, minimize
from scipy.special import logsumexp, softmax
from sklearn.datasets import make_blobs
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from coarselearn import PLLOG, PLLOGNB, InputError
from coarselearn.baselines.marginal import EntropyLoss, MarginalLogistic
from coarselearn.baselines.shared.set_objective import SetLoss
from coarselearn.candidates.simulate import draw_candidates

X, LABELS = make_blobs([80, 40, 20, 10], n_features=3, cluster_std=4, random_state=1)
X = (X - X.mean(axis=0)) / X.std(axis=0)
MASK = draw_candidates(X, LABELS, 4, p=0.7, r=2, rng=np.random.default_rng(0))
DESIGN = np.vstack([X.T, np.ones(len(X))])
PENALTY = np.array([1.0, 1, 1, 0])
POINT = np.random.default_rng(0).normal(size=(4, 4))


def papers_loss(weights, p=50, gamma=0, rho=0.1):
    """Minus the paper's Z, as printed, in the original coefficients."""
    weights = weights.reshape(4, 4)
    counts = sum(row / row.sum() for row in MASK)
    scores = DESIGN.T @ weights.T / (1 + gamma * np.exp(-counts / len(X)))
    rows = logsumexp(p * np.where(MASK, scores, -np.inf), axis=1) / p - logsumexp(scores, axis=1)
    return rho / 2 * (weights[:, :-1] ** 2).sum() - rows.sum()


def flat(model):
    return np.column_stack([model.coef_, model.intercept_]).ravel()


def numerical_gradient(function, point):
    return (approx_fprime(point, function, 1e-6) + approx_fprime(point, function, -1e-6)) / 2


@pytest.mark.parametrize("p", [1, 3, 50])
def test_the_loss_and_its_gradient_are_the_papers(p):
    loss = SetLoss(DESIGN, MASK, np.full(4, 0.1), PENALTY)
    loss.power = p
    value, gradient = loss(POINT)
    assert value == pytest.approx(papers_loss(POINT, p))
    expected = numerical_gradient(lambda w: papers_loss(w, p), POINT.ravel())
    np.testing.assert_allclose(gradient.ravel(), expected, atol=1e-5)


def test_the_newton_matrix_is_the_hessian_on_exact_labels():
    loss = SetLoss(DESIGN, np.eye(4, dtype=bool)[LABELS], np.array([1.0, 2, 3, 4]), PENALTY)
    step = POINT[::-1] - POINT.mean(axis=0)
    change = (loss(POINT + 1e-6 * step)[1] - loss(POINT - 1e-6 * step)[1]) / 2e-6
    found = loss.newton_curvature(POINT)(change)
    found[:, -1] -= found[:, -1].mean()
    np.testing.assert_allclose(found, step, atol=1e-5)


@pytest.mark.parametrize("solver", ["lbfgs", "newton"])
@pytest.mark.parametrize("shape", ["tall", "unscaled", "wide"])
def test_exact_labels_give_logistic_regression(solver, shape):
    noise = np.random.default_rng(0).normal(size=(150, 40))
    rows = slice(None, None, 5 if shape == "wide" else 1)
    features = {"tall": X, "unscaled": X * [1e3, 1, 0.1] + 50, "wide": np.hstack([X, noise])}[shape]
    peer = LogisticRegression(C=10, solver="newton-cholesky", tol=1e-10)
    peer.fit(features[rows], LABELS[rows])
    ours = PLLOG(solver=solver, tol=1e-12).fit(features[rows], LABELS[rows])
    np.testing.assert_allclose(ours.coef_, peer.coef_, atol=1e-4)
    np.testing.assert_allclose(
        ours.predict_proba(features), peer.predict_proba(features), atol=1e-4
    )


@pytest.mark.parametrize("learner", [PLLOG, PLLOGNB])
@pytest.mark.parametrize(("p", "y"), [(1, MASK), (50, LABELS)])
def test_the_solvers_agree_at_p_1_and_on_exact_labels(learner, p, y):
    fast, papers = (learner(p=p, solver=name, tol=1e-12).fit(X, y) for name in ("lbfgs", "newton"))
    np.testing.assert_allclose(flat(fast), flat(papers), atol=1e-3)


@pytest.mark.parametrize("solver", ["lbfgs", "newton"])
@pytest.mark.parametrize("gamma", [0, 1])
def test_each_solver_ends_at_a_stationary_point(solver, gamma):
    def loss(weights):
        return papers_loss(weights, gamma=gamma)

    tight = flat(PLLOGNB(gamma=gamma, solver=solver, tol=1e-12).fit(X, MASK))
    assert np.abs(numerical_gradient(loss, tight)).max() < 1e-3
    usual = flat(PLLOGNB(gamma=gamma, solver=solver).fit(X, MASK))
    assert minimize(loss, usual).fun > 0.9999 * loss(usual)


def test_pllog_nb_predicts_without_its_weights_and_is_pllog_at_gamma_0():
    model = PLLOGNB().fit(X, MASK)
    expected = softmax(X @ model.coef_.T + model.intercept_, axis=1)
    np.testing.assert_allclose(model.predict_proba(X), expected)
    np.testing.assert_allclose(PLLOGNB().fit(X + 9, MASK).predict_proba(X + 9), expected, atol=1e-3)
    assert (flat(PLLOGNB(gamma=0).fit(X, MASK)) == flat(PLLOG().fit(X, MASK))).all()


def test_the_marginal_likelihood_is_pllog_at_p_1():
    model = MarginalLogistic(tol=1e-12).fit(X, MASK)
    slopes = numerical_gradient(lambda w: papers_loss(w, p=1, rho=1), flat(model))
    assert np.abs(slopes).max() < 1e-3


def test_grandvalets_term_is_the_entropy_within_each_set():
    def literal(weights):
        proba = softmax(DESIGN.T @ weights.reshape(4, 4).T, axis=1)
        within = [row[inside] / row[inside].sum() for row, inside in zip(proba, MASK, strict=True)]
        return papers_loss(weights, p=1, rho=1) - 0.5 * sum(q @ np.log(q) for q in within)

    loss = EntropyLoss(DESIGN, MASK, np.ones(4), PENALTY)
    loss.entropy = 0.5
    assert loss(POINT)[0] == pytest.approx(literal(POINT))
    model = MarginalLogistic(entropy=0.5, tol=1e-12).fit(X, MASK)
    assert np.abs(numerical_gradient(literal, flat(model))).max() < 1e-3


def test_a_class_that_no_row_names_gets_no_probability():
    proba = PLLOGNB().fit(X, np.pad(MASK, ((0, 0), (1, 0)))).predict_proba(X)
    assert not proba[:, 0].any()
    np.testing.assert_allclose(proba[:, 1:], PLLOGNB().fit(X, MASK).predict_proba(X), atol=1e-6)


def test_stopping_early_warns():
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        PLLOG(max_iter=2).fit(X, MASK)


def test_newton_refuses_a_matrix_that_is_too_large():
    with pytest.raises(InputError, match="at most 10,000 coefficients"):
        PLLOG(solver="newton").fit(np.eye(101), np.arange(101))


def test_very_many_features_give_the_same_model_as_logistic_regression():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(700, 620)) * rng.uniform(0.5, 2, 620) + 1
    labels = (X[:, :3] + rng.normal(size=(700, 3))).argmax(axis=1)
    ours = PLLOG(rho=10, tol=1e-12).fit(X, labels)
    peer = LogisticRegression(C=0.1, tol=1e-10, max_iter=5000).fit(X, labels)
    np.testing.assert_allclose(ours.predict_proba(X), peer.predict_proba(X), atol=1e-3)
