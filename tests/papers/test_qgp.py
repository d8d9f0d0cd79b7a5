import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC

from coarselearn import QGP, GroupShares, InputError, RankedQGP
from coarselearn.papers import fuzzy
from coarselearn.proportions.simulate import draw_shares


def literal_cut(rows, sigma=1.0):
    """Square the similarity until it stops changing, then raise λ until the cut has parted it."""
    relation = np.exp(-cdist(rows, rows, "sqeuclidean") / sigma**2)
    while True:
        squared = np.minimum(relation[:, :, None], relation[None]).max(axis=1)
        if np.array_equal(squared, relation):
            break
        relation = squared
    return next(relation >= level for level in np.unique(relation) if (relation < level).any())


def data(seed=0, n=240, **options):
    rng = np.random.default_rng(seed)
    labels = (rng.random(n) < 0.4).astype(int)
    X = rng.normal(size=(n, 3)) + 2 * labels[:, None]
    return X, labels, draw_shares(X, labels, [0, 1], rng=rng, **options)


@pytest.mark.parametrize("tied", [False, True])
@pytest.mark.parametrize("seed", range(10))
def test_spanning_tree_cut_is_the_closures_cut(seed, tied):
    rng = np.random.default_rng(seed)
    rows = rng.integers(0, 4, (12, 2)) / 4 if tied else rng.random((12, 2))
    parts = fuzzy.first_cut(cdist(rows, rows, "sqeuclidean"))
    np.testing.assert_array_equal(parts[:, None] == parts, literal_cut(rows))


@pytest.mark.parametrize("groupings", [1, 2])
def test_qgp_is_the_papers_algorithm(groupings):
    X, _, y = data(n=90, size=9, groupings=groupings)
    new, votes = data(1, size=9)[0], np.zeros(240)
    for inside, share in zip(y.member.toarray() > 0, y.shares[:, 1], strict=True):
        if share in (0, 1):
            votes += 2 * share - 1
            continue
        scaler = MinMaxScaler().fit(X[inside])
        rows = scaler.transform(X[inside])
        first = literal_cut(rows)[0]
        positive = min(first, ~first, key=lambda side: abs(side.mean() - share))
        centres = np.where(positive[:, None], rows[positive].mean(0), rows[~positive].mean(0))
        d = np.linalg.norm(rows - centres, axis=1)
        radius = np.where(positive, d[positive].max(), d[~positive].max())
        svm = SVC(C=10, gamma=1 / 0.8**2).fit(rows, positive, 1 - d / (radius + 0.1 * 0.8))
        votes += np.sign(svm.decision_function(scaler.transform(new)))
    ours = QGP(sigma=0.8).fit(X, y).decision_function(new) * len(y.ids)
    # Two solvers may disagree on a row that lies on a boundary.
    assert np.mean(np.isclose(ours, votes - 0.5)) > 0.98


def test_memberships_by_hand():
    rows, signs = np.array([[0.0], [1], [5], [7], [20]]), np.array([-1.0, -1, -1, 1, 1])
    distances = cdist(rows, rows, "sqeuclidean")
    np.testing.assert_allclose(
        fuzzy.by_centre(rows, signs), np.array([11, 21, 1, 1, 1]) / [31, 31, 31, 66, 66]
    )
    np.testing.assert_allclose(fuzzy.by_neighbours(distances, signs, 2), [1, 1, 0.5, 0.01, 0.5])
    np.testing.assert_allclose(fuzzy.by_margin(rows[:, 0] - 6, signs), [1, 5 / 6, 1 / 6, 1 / 14, 1])
    kernel = np.exp(-distances / 9)
    alignment = [sum(signs[i] * signs[j] * kernel[i, j] for j in range(5)) for i in range(3)]
    expected = np.interp(alignment, [min(alignment), max(alignment)], [0.01, 1])
    np.testing.assert_allclose(fuzzy.by_alignment(kernel, signs)[:3], expected, 1e-6)


@pytest.mark.parametrize("membership", ["centre", "alignment", "neighbours"])
def test_qgp_learns_classes_that_lie_far_apart(membership):
    X, labels, y = data(size=15)
    X += 10 * labels[:, None]
    assert QGP(membership=membership).fit(X, y).score(X, labels) == 1


@pytest.mark.parametrize(
    ("rows", "share", "vote"),
    [
        pytest.param([0, 1, 9], 1.0, 1, id="pure"),
        pytest.param([0, 1, 9], 0.1, -1, id="count rounds to none"),
        pytest.param([4], 1.0, 1, id="one row"),
        pytest.param([0, 9], 0.5, 0, id="two rows"),
        pytest.param([3, 3, 3], 2 / 3, 1, id="identical rows"),
        pytest.param([0, 1, 2, 9], 0.5, 0, id="share of one half"),
        pytest.param([0, 1, 8, 9], 0.25, -1, id="classes of equal size"),
        pytest.param([0, 1, 2], 1 / 3, -1, id="tied edges"),
    ],
)
def test_groups_with_no_telling_cut_cast_a_constant_vote(rows, share, vote):
    model = QGP().fit(np.c_[rows], GroupShares([0] * len(rows), {0: share}))
    tie_break = 0.5 if share > 0.5 else -0.5
    np.testing.assert_array_equal(model.decision_function(np.c_[[0, 4, 9]]), vote + tie_break)


def test_of_tied_edges_the_one_that_fits_the_share_is_cut():
    rows = np.c_[[0, 0, 0, 5, 10, 10, 10, 10, 10]]
    for order in (slice(None), slice(None, None, -1)):
        model = QGP().fit(rows[order], GroupShares([0] * 9, {0: 3 / 9}))
        assert model.predict(np.c_[[0, 5, 10]]).tolist() == [1, 0, 0]


@pytest.mark.parametrize("commoner", [0, 1])
def test_a_tied_vote_goes_to_the_commoner_class(commoner):
    y = GroupShares(list("aab"), {"a": commoner, "b": 1 - commoner})
    assert QGP().fit(np.eye(3), y).predict(np.eye(3)).tolist() == [commoner] * 3


def test_a_column_constant_in_a_group_is_not_used_by_it():
    X, _, y = data(size=15)
    model = QGP().fit(np.c_[X, np.ones(240)], y)
    expected = QGP().fit(X, y).decision_function(X)
    np.testing.assert_array_equal(model.decision_function(np.c_[X, np.full(240, 99)]), expected)


def test_a_huge_group_is_refused():
    with pytest.raises(InputError, match="at most 10,000 rows in one group"):
        QGP().fit(np.zeros((10_001, 1)), GroupShares(np.zeros(10_001), {0: 0.5}))


def test_ranking_repairs_qgp():
    (X, _, y), (new, labels, _) = data(n=600, size=30), data(1, size=30)
    assert (
        RankedQGP().fit(X, y).score(new, labels) > 0.9 > QGP().fit(X, y).score(new, labels) + 0.15
    )
