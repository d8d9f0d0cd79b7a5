"""Each published method against a slow, literal version or a general-purpose solver."""

import numpy as np
import pytest
from scipy.optimize import lsq_linear, minimize
from scipy.spatial.distance import cdist, pdist
from scipy.special import softmax
from sklearn.datasets import make_blobs, make_circles
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from coarselearn.baselines import (
    CLPL,
    IPAL,
    PLAGGD,
    PLKNN,
    PLLOG,
    PLLOGNB,
    PLSVM,
    PRODEN,
    MarginalLogistic,
)
from coarselearn.candidates.simulate import draw_candidates
from coarselearn.common.errors import InputError
from coarselearn.numerics.network import new_network

ROWS, TRUTH = make_blobs(130, n_features=6, centers=3, cluster_std=7, random_state=0)
ROWS = (ROWS - ROWS[:30].mean(axis=0)) / ROWS.std(axis=0)
X, LABELS, NEW = ROWS[:30], TRUTH[:30], ROWS[30:]
MASK = draw_candidates(X, LABELS, 3, p=0.7, r=1, rng=np.random.default_rng(0))
EVEN = MASK / MASK.sum(axis=1, keepdims=True)


def closest(row, rows, k, skip=0):
    return np.argsort(np.linalg.norm(rows - row, axis=1))[skip : skip + k]


def test_plknn_is_the_weighted_vote():
    expected = []
    for row in NEW:
        near = closest(row, X, 5)
        distances = np.linalg.norm(X[near] - row, axis=1)
        expected.append(((1 - distances / distances.sum()) @ MASK[near]).argmax())
    assert PLKNN(n_neighbors=5).fit(X, MASK).predict(NEW).tolist() == expected
    assert PLKNN(n_neighbors=1).fit(X, LABELS).score(X, LABELS) == 1


def test_plsvm_on_exact_labels_is_the_crammer_singer_svm():
    peer = LinearSVC(C=1 / (0.1 * 30), multi_class="crammer_singer", tol=1e-8, random_state=0)
    peer.fit(X, LABELS)
    ours = PLSVM(alpha=0.1, n_steps=5000).fit(X, LABELS)
    np.testing.assert_allclose(ours.coef_, peer.coef_, atol=5e-3)
    np.testing.assert_allclose(ours.intercept_, peer.intercept_, atol=5e-3)


def test_plsvm_ends_at_a_local_minimum_of_its_objective():
    def objective(weights):
        scores = X @ weights[:, :-1].T + weights[:, -1]
        margins = [row[m].max() - row[~m].max() for row, m in zip(scores, MASK, strict=True)]
        return 0.05 * (weights**2).sum() + np.maximum(0, 1 - np.array(margins)).mean()

    model = PLSVM(alpha=0.1, n_steps=5000).fit(X, MASK)
    found = np.column_stack([model.coef_, model.intercept_])
    best = minimize(lambda w: objective(w.reshape(3, 7)), found.ravel(), options={"maxiter": 20})
    assert best.fun > 0.995 * objective(found)


def test_clpl_minimises_its_objective():
    def objective(flat):
        weights = flat.reshape(3, 7)
        scores = X @ weights[:, :-1].T + weights[:, -1]
        margins = np.append((scores * EVEN).sum(axis=1), -scores[~MASK])
        return (weights[:, :-1] ** 2).sum() / 2 + 0.3 * (np.maximum(0, 1 - margins) ** 2).sum()

    model = CLPL(C=0.3, tol=1e-10).fit(X, MASK)
    expected = minimize(objective, np.zeros(21)).x.reshape(3, 7)
    np.testing.assert_allclose(
        np.column_stack([model.coef_, model.intercept_]), expected, atol=1e-4
    )


@pytest.mark.parametrize("unit_rows", [True, False])
def test_ipal_is_its_authors_algorithm(unit_rows):
    X, NEW = np.split(normalize(ROWS) if unit_rows else ROWS, [30])

    def rebuild(row, near):
        return lsq_linear(X[near].T, row, bounds=(0, np.inf), method="bvls").x

    graph = np.zeros((30, 30))
    for i, row in enumerate(X):
        near = closest(row, X, 4, skip=1)
        graph[i, near] = rebuild(row, near) / rebuild(row, near).sum()
    belief = EVEN
    for _ in range(100):
        belief = MASK * (0.95 * graph @ belief + 0.05 * EVEN)
        belief /= belief.sum(axis=1, keepdims=True)
    labels = (belief * EVEN.sum(axis=0) / belief.sum(axis=0)).argmax(axis=1)
    expected = []
    for row in NEW:
        near = closest(row, X, 4)
        parts = [(rebuild(row, near) * (labels[near] == label)) @ X[near] for label in range(3)]
        errors = np.linalg.norm(row - parts, axis=1)
        expected.append(min(np.unique(labels[near]), key=errors.__getitem__))

    model = IPAL(n_neighbors=4, unit_rows=unit_rows).fit(ROWS[:30], MASK)
    assert model.labels_.tolist() == labels.tolist()
    assert model.predict(ROWS[30:]).tolist() == expected


def test_plaggd_is_the_alternation_of_three_quadratic_programs():
    def over_simplices(objective, allowed):
        return minimize(
            lambda flat: objective(flat.reshape(allowed.shape)),
            (allowed / allowed.sum(axis=1, keepdims=True)).ravel(),
            bounds=[(0, float(top)) for top in allowed.ravel()],
            constraints={"type": "eq", "fun": lambda x: x.reshape(allowed.shape).sum(axis=1) - 1},
            tol=1e-12,
            options={"maxiter": 500},
        ).x.reshape(allowed.shape)

    unit = X / np.linalg.norm(X, axis=1, keepdims=True)

    def graph_for(points):
        graph = np.zeros((30, 30))
        for i in range(30):
            near = closest(unit[i], unit, 4, skip=1)
            gaps = points[near] - points[i]
            graph[i, near] = over_simplices(lambda w, g=gaps: ((w @ g) ** 2).sum(), np.ones((1, 4)))
        return graph

    def regress(belief, rows):
        def kernel(rows):
            return np.exp(-cdist(rows, X, "sqeuclidean") / (2 * pdist(X).mean() ** 2))

        system = np.block([[kernel(X) + 0.05 * np.eye(30), np.ones((30, 1))], [np.ones(30), 0]])
        solution = np.linalg.solve(system, np.vstack([belief, np.zeros(3)]))
        return kernel(rows) @ solution[:-1] + solution[-1]

    first = graph_for(unit)
    belief = over_simplices(lambda F: ((F - first @ F) ** 2).sum(), MASK)
    S, outputs = graph_for(np.hstack([3**0.5 * unit, 2**0.5 * belief])), regress(belief, X)
    belief = over_simplices(lambda F: (2 * (F - S @ F) ** 2 + (F - outputs) ** 2).sum(), MASK)

    model = PLAGGD(n_neighbors=4, n_rounds=1, label_weight=2, feature_weight=3).fit(X, MASK)
    np.testing.assert_allclose(model._scores(NEW), regress(belief, NEW), atol=0.01)


def test_plaggd_refuses_too_many_rows():
    with pytest.raises(InputError, match="at most 20,000 rows, not 20,001"):
        PLAGGD().fit(np.zeros((20_001, 1)), np.arange(20_001) % 2)


@pytest.mark.parametrize("optimiser", ["momentum", "adam"])
def test_linear_proden_is_its_authors_loop(optimiser):
    weights = np.hstack(new_network([6, 3], np.random.RandomState(0))).astype(float)
    design = np.column_stack([X, np.ones(30)])
    belief, mean, square = EVEN, 0, 0
    for step in range(1, 41):
        proba = softmax(design @ weights.T, axis=1)
        gradient = (proba - belief).T @ design / 30 + 0.1 * weights
        mean, square = 0.9 * mean + 0.1 * gradient, 0.999 * square + 0.001 * gradient**2
        adam = mean / (1 - 0.9**step) / np.sqrt(square / (1 - 0.999**step))
        weights -= 0.01 * (adam if optimiser == "adam" else 10 * mean)
        belief = MASK * proba / (MASK * proba).sum(axis=1, keepdims=True)
    model = PRODEN(n_epochs=40, weight_decay=0.1, optimiser=optimiser).fit(X, MASK)
    np.testing.assert_allclose(np.hstack(model.network_), weights, atol=1e-3)


def test_proden_learns_a_curved_boundary_from_sets_alone():
    rows, ring = make_circles(300, noise=0.05, factor=0.4, random_state=0)
    labels = np.where(ring, 2, rows[:, 0] > 0)
    mask = draw_candidates(rows, labels, 3, p=1, r=1, rng=np.random.default_rng(0))
    model = PRODEN(depth=1, width=32, batch_size=64, n_epochs=60, optimiser="adam")
    assert model.fit(rows, mask).score(rows, labels) > 0.95


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "learner", [PLLOG, PLLOGNB, MarginalLogistic, PLKNN, PLSVM, CLPL, IPAL, PLAGGD, PRODEN]
)
def test_awkward_but_valid_input_just_works(learner):
    """Twenty rows, copies, a constant column, no class alone, and a class that no row names."""
    labels = np.arange(20) % 3
    rows = np.column_stack([np.eye(3)[labels], np.ones(20)])
    mask = (
        np.eye(4, dtype=bool)[labels] | np.eye(4, dtype=bool)[(labels + 1 + np.arange(20) % 2) % 3]
    )
    mask[-1, :3] = True
    settings = {"n_neighbors": 5} if "n_neighbors" in learner().get_params() else {}
    assert learner(**settings).fit(rows, mask).score(rows, labels) == 1
    for common, rare in ("ab", "ba"):  # equal rows can only be given their commoner class
        model = learner().fit(np.ones((4, 2)), [common, common, rare, {common, rare}])
        assert model.predict([[1, 1], [0, 1]]).tolist() == [common, common]
