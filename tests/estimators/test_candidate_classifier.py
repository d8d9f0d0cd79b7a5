import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.tree import ExtraTreeClassifier

from coarselearn import CandidateClassifier, CandidateEM
from coarselearn.candidates.simulate import draw_candidates
from coarselearn.common.errors import InputError
from coarselearn.engine.members import kernel


class Blobs:
    """Gaussian classes, whose true probabilities are known."""

    def __init__(self, rows=600, prior=(0.2,) * 5, apart=2.5, seed=0, **ambiguity):
        self.rng, classes = np.random.default_rng(seed), len(prior)
        labels = self.rng.choice(classes, rows + 2000, p=prior)
        X = apart * np.eye(classes)[labels] + self.rng.normal(size=(len(labels), classes))
        self.X, self.X_test, self.y, self.y_test = X[:rows], X[rows:], labels[:rows], labels[rows:]
        self.truth = softmax(apart * self.X_test + np.log(prior), axis=1)
        self.best = np.mean(self.truth.argmax(axis=1) == self.y_test)
        settings = {"p": 0.75, "r": 2} | ambiguity
        self.mask = draw_candidates(self.X, self.y, classes, rng=self.rng, **settings)

    def shortfall(self, model, change=lambda X: X):
        return self.best - model.score(change(self.X_test), self.y_test)


def logistic_em(**parameters):
    return CandidateEM(LogisticRegression(), **parameters)


both = pytest.mark.parametrize("learner", [CandidateClassifier, logistic_em])


@both
@pytest.mark.parametrize("kind", ["uniform", "class", "row"])
def test_it_comes_close_to_the_true_probabilities(learner, kind):
    data = Blobs(kind=kind)
    model = learner().fit(data.X, data.mask)
    assert data.shortfall(model) < 0.025
    assert np.abs(model.predict_proba(data.X_test) - data.truth).sum(axis=1).mean() / 2 < 0.1
    assert np.mean(model.label_proba_.argmax(axis=1) == data.y) > data.best
    assert model.miss_rate_ < 0.01
    assert model.inseparable_classes_ == []


@pytest.mark.parametrize(
    "spoil",
    [
        lambda X, rng: np.exp(2 * X),
        lambda X, rng: np.where(rng.random(X.shape) < 0.005, -9999, X),
        lambda X, rng: np.hstack([X, rng.normal(size=(len(X), 100))]),
        lambda X, rng: np.hstack([1e9 + X, np.ones((len(X), 3))]),
    ],
    ids=["heavy tails", "sentinels", "noise columns", "offsets and constants"],
)
def test_awkward_features_cost_little(spoil):
    data = Blobs()
    model = CandidateClassifier().fit(spoil(data.X, data.rng), data.mask)
    assert data.shortfall(model, lambda X: spoil(X, data.rng)) < 0.035


@both
def test_sets_that_miss_are_counted_and_listed(learner):
    data = Blobs(rows=1000, apart=4, miss=0.2)
    missed = ~data.mask[np.arange(1000), data.y]
    model = learner().fit(data.X, data.mask)
    assert model.miss_rate_ == pytest.approx(missed.mean(), abs=0.02)
    assert missed[model.suspect_rows_].mean() > 0.9
    assert len(model.suspect_rows_) > 0.85 * missed.sum()
    assert (
        np.diff((model.label_proba_ * data.mask).sum(axis=1)[model.suspect_rows_]) > -1e-6
    ).all()


@both
def test_unlabelled_and_weightless_rows_get_labels_but_change_nothing(learner):
    data = Blobs(rows=300)
    mask, weights = data.mask.copy(), np.where(np.arange(300) < 250, 3, 0)
    mask[200:250] = True
    model = learner().fit(data.X, mask, sample_weight=weights)
    alone = learner().fit(data.X[:200], mask[:200])
    assert_allclose(model.predict_proba(data.X_test), alone.predict_proba(data.X_test))
    assert_allclose(model.label_proba_[200:250], alone.predict_proba(data.X[200:250]), atol=1e-6)
    assert not model.label_proba_[250:][~mask[250:]].any()


@both
def test_heavier_rows_count_for_more(learner):
    data = Blobs(apart=1)
    plain = learner().fit(data.X, data.y)
    heavy = learner().fit(data.X, data.y, sample_weight=np.where(data.y == 0, 4, 1))
    assert heavy.class_prior_[0] == pytest.approx(0.5, abs=0.07)
    assert np.mean(heavy.predict(data.X_test) == 0) > 2 * np.mean(plain.predict(data.X_test) == 0)


@both
def test_balanced_weights_raise_balanced_accuracy(learner):
    prior = 0.7, 0.2, 0.04, 0.03, 0.03
    data = Blobs(rows=1000, prior=prior, apart=2, r=1)
    plain, balanced = (learner(class_weight=w).fit(data.X, data.mask) for w in (None, "balanced"))
    assert_allclose(balanced.class_prior_, prior, atol=0.04)
    low, high = (
        balanced_accuracy_score(data.y_test, model.predict(data.X_test))
        for model in (plain, balanced)
    )
    assert high > low + 0.05


@pytest.mark.parametrize(
    "learner", [CandidateClassifier, lambda: CandidateEM(ExtraTreeClassifier())]
)
@pytest.mark.parametrize(("noise", "given"), [(0, False), (0.01, False), (0.15, True)])
def test_near_copies_do_not_vouch_for_one_another(learner, noise, given):
    data = Blobs(rows=200, apart=1.5)
    source = np.arange(200).repeat(4)
    X = data.X[source] + noise * data.rng.normal(size=(800, 5))
    blocks = [f"take {number}" for number in source] if given else None
    model = learner().fit(X, data.mask[source], blocks=blocks)
    accuracy = model.score(data.X_test, data.y_test)
    assert model.predict_proba(data.X_test).max(axis=1).mean() < accuracy + 0.08
    assert np.mean(model.held_out_proba_.argmax(axis=1) == data.y[source]) < accuracy + 0.08


def test_wide_noise_is_not_mistaken_for_signal():
    data = Blobs(rows=200)
    model = CandidateClassifier().fit(data.rng.normal(size=(200, 500)), data.mask)
    assert np.mean(model.held_out_proba_.argmax(axis=1) == data.y) < 0.3
    assert model.predict_proba(data.rng.normal(size=(200, 500))).max(axis=1).mean() < 0.33


@both
def test_classes_that_always_come_together_are_named_and_share_alike(learner):
    data = Blobs(rows=200, p=0)
    sets = pd.DataFrame(data.mask, columns=list("abcde")).assign(unseen=False)
    sets["b"] = sets["d"] = sets["b"] | sets["d"]
    with pytest.warns(UserWarning, match="'b', 'd'"):
        model = learner().fit(data.X, sets)
    assert model.inseparable_classes_ == [["b", "d"]]
    for proba in (model.predict_proba(data.X_test), model.label_proba_, model.held_out_proba_):
        assert_array_equal(proba[:, 1], proba[:, 3])
        assert_allclose(proba[:, :5].sum(axis=1), 1)


@both
def test_no_class_need_ever_be_alone(learner):
    data = Blobs(p=1, r=1)
    assert data.shortfall(learner().fit(data.X, data.mask)) < 0.025


@pytest.mark.parametrize("learner", [CandidateClassifier, CandidateEM])
def test_twenty_rows(learner):
    data = Blobs(rows=20, prior=(1 / 3,) * 3, apart=6, p=0.5, r=1)
    assert data.shortfall(learner().fit(data.X, data.mask)) < 0.25


@both
def test_constant_features_give_the_class_shares(learner):
    labels = np.repeat([0, 1, 2], [120, 60, 20])
    proba = learner().fit(np.ones((200, 2)), labels).predict_proba(np.ones((1, 2)))
    assert_allclose(proba[0], [0.6, 0.3, 0.1], atol=0.03)


def test_sparse_features_give_what_dense_ones_do():
    data = Blobs(rows=200)
    X = np.where(data.X > 0.5, data.X, 0)
    dense = CandidateClassifier().fit(X, data.mask).predict_proba(X)
    model = CandidateClassifier().fit(sparse.csr_array(X), data.mask)
    assert_array_equal(model.predict_proba(sparse.coo_matrix(X)), dense)


def test_wide_sparse_text():
    data = Blobs(rows=500)
    topical = data.rng.integers(40, size=(500, 8)) + 40 * data.y[:, None]
    words = np.hstack([topical, data.rng.integers(20_000, size=(500, 20))])
    X = sparse.csr_array((np.ones(words.size), words.ravel(), 28 * np.arange(501)), (500, 20_000))
    assert CandidateClassifier().fit(X[:400], data.mask[:400]).score(X[400:], data.y[400:]) > 0.95


@pytest.mark.parametrize("cells", [10**9, 80_000], ids=["all rows", "some rows"])
def test_landmarks_are_accurate_on_any_number_of_threads(monkeypatch, cells):
    monkeypatch.setattr(kernel, "_CELLS", cells)
    data = Blobs(rows=1500)
    one, two = (CandidateClassifier(landmarks=80, n_jobs=n).fit(data.X, data.mask) for n in (1, 2))
    assert data.shortfall(one) < 0.02
    assert_array_equal(one.predict_proba(data.X_test), two.predict_proba(data.X_test))


@pytest.mark.parametrize(
    "learner", [CandidateClassifier, lambda **p: CandidateEM(ExtraTreeClassifier(), **p)]
)
def test_threads_and_the_progress_bar_change_nothing(learner, capsys):
    data = Blobs(rows=200)
    quiet = learner().fit(data.X, data.mask)
    assert not capsys.readouterr().err
    loud = learner(n_jobs=2, verbose=True).fit(data.X, data.mask)
    assert "Fitting" in capsys.readouterr().err
    assert_array_equal(quiet.label_proba_, loud.label_proba_)


def test_boosting_gains_from_the_ambiguous_rows():
    data = Blobs(rows=300, p=0.9)
    sure = data.mask.sum(axis=1) == 1
    naive = CandidateEM(rounds=1).fit(data.X[sure], data.y[sure])
    assert data.shortfall(CandidateEM().fit(data.X, data.mask)) < data.shortfall(naive) - 0.05


@both
@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"y": [0, 1, [], 1]}, "empty candidate set in rows 2"),
        ({"y": [0, 1, 0]}, "4 rows but y has 3"),
        ({"y": ["a"] * 4}, "only one class"),
        ({"X": [[0], [np.nan], [1], [2]]}, "NaN or infinity in rows 1"),
        ({"sample_weight": [1, 1]}, "sample_weight has the shape"),
        ({"sample_weight": [1, 1, 1, -1]}, "infinite in rows 3"),
        ({"sample_weight": [0, 0, 0, 0]}, "is zero"),
        ({"sample_weight": [1, 0, 1, 0]}, "same candidates"),
        ({"blocks": [1, 2]}, "blocks has the shape"),
        ({"blocks": list("aaaa")}, "in one block"),
    ],
)
def test_bad_input_names_the_cause(learner, change, message):
    with pytest.raises(InputError, match=message):
        learner().fit(**{"X": np.arange(4.0)[:, None], "y": [0, 1, 0, 1]} | change)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (CandidateClassifier(class_weight={"0": 2}), "class_weight names '0'"),
        (CandidateClassifier(n_jobs=0), "n_jobs"),
        (CandidateEM(KNeighborsClassifier()), "take sample_weight"),
        (CandidateEM(SVC()), "have predict_proba"),
    ],
)
def test_bad_parameters_name_the_cause(model, message):
    with pytest.raises(InputError, match=message):
        model.fit(np.arange(4.0)[:, None], [0, 1, 0, 1])
