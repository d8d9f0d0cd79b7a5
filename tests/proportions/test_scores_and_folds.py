"""Scores, the splitter and the simulators, and all of them inside scikit-learn's tools."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.metrics import r2_score
from sklearn.model_selection import GridSearchCV, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from coarselearn import GroupShares, InputError, WholeGroupKFold, neg_share_error, share_r2
from coarselearn.baselines import InvCal, SoftLogistic
from coarselearn.proportions.scores import share_error_of, share_r2_of
from coarselearn.proportions.simulate import draw_shares

X = np.random.default_rng(0).normal(size=(600, 3))
LABELS = (X[:, 0] > 0).astype(int)


def drawn(labels=LABELS, classes=("no", "yes"), size=10, **options):
    return draw_shares(X, labels, classes, size=size, rng=np.random.default_rng(1), **options)


def test_scores_match_their_definitions():
    y, positive = drawn(size=35), np.random.default_rng(0).random(600)
    proba = np.column_stack([1 - positive, positive])
    predicted = [positive[row > 0].mean() for row in y.member.toarray()]
    given = y.shares[:, 1]
    assert share_r2_of(proba, y) == pytest.approx(r2_score(given, predicted, sample_weight=y.sizes))
    assert share_error_of(proba, y) == pytest.approx(y.sizes @ np.abs(given - predicted) / 600)


def test_a_range_is_missed_only_outside_it():
    y = GroupShares([0, 0], {0: pd.Interval(0.2, 0.4)})
    assert share_error_of(np.array([[0.75, 0.25]] * 2), y) == 0
    assert share_error_of(np.array([[0.5, 0.5]] * 2), y) == pytest.approx(0.1)
    assert np.isnan(share_r2_of(np.array([[0.5, 0.5]] * 2), y))


def test_score_is_accuracy_on_labels_and_counts_predictions_on_shares():
    y = drawn(classes=[0, 1])
    model = InvCal().fit(X, y)
    predicted = model.predict(X)
    assert model.score(X, LABELS) == np.mean(predicted == LABELS)
    assert 1 + neg_share_error(model, X, LABELS) == pytest.approx(model.score(X, LABELS))
    assert model.score(X, y) == pytest.approx(1 - np.abs(y.averaging @ (predicted - LABELS)).mean())
    with pytest.raises(InputError, match="classes 'no', 'yes', but the model has 0, 1"):
        model.score(X, drawn())


def test_either_side_may_lack_a_class():
    model = DummyClassifier().fit(X[:2], ["a", "b"])
    assert neg_share_error(model, X[:2], ["b", "c"]) == -0.75


@pytest.mark.parametrize("groupings", [1, 2])
@pytest.mark.parametrize("scoring", [None, share_r2, neg_share_error])
def test_grid_search_in_a_pipeline_needs_no_label(groupings, scoring):
    search = GridSearchCV(
        make_pipeline(StandardScaler(), InvCal()),
        {"invcal__gamma": [100.0, 0.3]},
        scoring=scoring,
        cv=WholeGroupKFold(3),
        error_score="raise",
    )
    search = clone(search).fit(pd.DataFrame(X), drawn(groupings=groupings))
    assert search.best_params_ == {"invcal__gamma": 0.3}
    assert np.mean((search.predict(X) == "yes") == LABELS) > 0.85


def test_a_plain_split_ends_in_our_message():
    with pytest.raises(ValueError, match="WholeGroupKFold"):
        cross_validate(SoftLogistic(), X, drawn(), cv=5)
    with pytest.raises(ValueError, match="WholeGroupKFold"):
        GridSearchCV(SoftLogistic(), {"C": [1.0]}).fit(X, drawn(kind="features"))


def test_folds_keep_groups_whole_and_test_each_row_once():
    groups = np.random.default_rng(0).geometric(0.08, 600).astype(float)
    groups[:50] = np.nan
    y = GroupShares(groups, dict.fromkeys(groups[50:], 0.5))
    tests = [test for _, test in WholeGroupKFold().split(X, y)]
    assert sorted(np.concatenate(tests)) == list(range(600))
    assert not any(y[test].cut.any() for test in tests)
    assert np.ptp([len(test) for test in tests]) <= 2
    assert (WholeGroupKFold(random_state=1).folds(y) != WholeGroupKFold().folds(y)).any()
    with pytest.raises(InputError, match="number of groups, 3,"):
        WholeGroupKFold().folds(drawn(size=200))


def test_random_groups_follow_the_standard_protocol():
    groups = drawn(size=32).member.toarray().argmax(axis=0)
    np.testing.assert_array_equal(groups, np.random.default_rng(1).permutation(600) // 32)


@pytest.mark.parametrize("kind", ["random", "skewed", "features"])
def test_simulated_shares_are_true(kind):
    labels = np.digitize(X[:, 0], [-1, 0.3])
    y = drawn(labels, ["c", "a", "b"], size=50, kind=kind, groupings=2)
    np.testing.assert_allclose(y.shares, y.averaging @ np.eye(3)[labels][:, [1, 2, 0]])
    assert set(y.sizes) == {50}
    assert set(y.member.sum(axis=0)) == {2}


def test_each_kind_spreads_what_it_says():
    random, skewed, features = (drawn(size=30, kind=k) for k in ("random", "skewed", "features"))
    assert skewed.shares.std() > 2 * random.shares.std()
    assert (features.averaging @ X).std() > 2 * (random.averaging @ X).std()


def test_groups_from_a_column():
    column = np.where(X[:, 1] > 1, None, np.where(X[:, 2] > 0, "north", "south"))
    by_value = drawn(size=None, column=column)
    np.testing.assert_array_equal(by_value.member.toarray(), by_value.ids[:, None] == column)
    assert drawn(column=column).member.nnz == by_value.member.nnz
    in_order = drawn(column=X[:, 1]).averaging @ X[:, 1]
    np.testing.assert_allclose(in_order, np.sort(X[:, 1]).reshape(-1, 10).mean(axis=1))


def test_simulated_noise_has_the_stated_size():
    y = drawn(size=2, noise=1.5)
    errors = y.shares[:, 1] - y.averaging @ LABELS
    assert y.variance[0] == 0.75**2 == pytest.approx(errors.var(), rel=0.2)
