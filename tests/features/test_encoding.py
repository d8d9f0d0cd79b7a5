import datetime

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from coarselearn.common.errors import InputError
from coarselearn.estimators.standardized import Standardized
from coarselearn.features.encoding import MAX_LEVELS, Encoding


def encoded(train, new=None):
    train = pd.DataFrame(train)
    return Encoding.learn(train).encode(train if new is None else pd.DataFrame(new))


@pytest.fixture
def numeric():
    X = np.random.default_rng(0).normal(size=(60, 4)) * [1, 10, 100, 0] + 0.1
    return X, X[:, 0] + X[:, 1] / 10 > 0


def test_a_numeric_frame_gives_exactly_the_result_of_its_array(numeric):
    X, y = numeric
    frame = pd.DataFrame(X, columns=list("abcd"))
    expected = Standardized(LogisticRegression()).fit(X, y).predict_proba(X)
    model = Standardized(LogisticRegression()).fit(frame, y)
    assert_array_equal(model.predict_proba(frame), expected)
    reordered = frame[list("dbca")].rename(columns={"a": " A"}).assign(extra="x")
    assert_array_equal(model.predict_proba(reordered), expected)
    with pytest.warns(UserWarning, match="feature names"):
        assert_array_equal(model.predict_proba(X), expected)


def test_standardized_matches_a_pipeline_and_offers_what_its_estimator_does(numeric):
    X, y = numeric
    weights = np.arange(60)
    model = Standardized(LinearSVC()).fit(X, y, sample_weight=weights)
    peer = make_pipeline(StandardScaler(), LinearSVC()).fit(X, y, linearsvc__sample_weight=weights)
    assert_allclose(model.decision_function(X), peer.decision_function(X), atol=1e-8)
    assert model.score(X, y) == peer.score(X, y)
    assert not hasattr(model, "predict_proba")
    assert not hasattr(model, "label_proba_")


def test_nan_in_an_array_is_refused(numeric):
    X, y = numeric
    X[3, 1] = np.nan
    with pytest.raises(InputError, match="rows 3 "):
        Standardized(LogisticRegression()).fit(X, y)


@pytest.mark.parametrize("dtype", ["float64", "Int64", "object", "int64[pyarrow]"])
def test_empty_numbers_get_the_median_and_a_flag(dtype):
    column = pd.Series([1, None, 2, 9], dtype=dtype)
    assert_array_equal(encoded({"a": column}), [[1, 0], [2, 1], [2, 0], [9, 0]])
    assert_array_equal(encoded({"a": [1, 2, 9]}, {"a": [None]}), [[2]])


@pytest.mark.parametrize("dtype", ["boolean", "object"])
def test_booleans_are_numbers(dtype):
    column = pd.Series([True, True, False, None], dtype=dtype)
    assert_array_equal(encoded({"a": column}), [[1, 0], [1, 0], [0, 0], [1, 1]])


def test_an_unseen_category_is_the_average_one_and_empty_is_a_level():
    train = {"a": ["x", "X ", "x", "x", "y", "y", None, None]}
    expected = [[0, 1, 0], [1, 0, 0], [0.25, 0.5, 0.25]]
    assert_array_equal(encoded(train, {"a": ["x", None, "z"]}), expected)


def test_numbered_categories_match_across_types():
    train = {"a": pd.Categorical([1, 1, 2, 2, 3, 3])}
    assert_array_equal(encoded(train, {"a": [2.0, 3.0]}), [[0, 1, 0], [0, 0, 1]])


def test_only_the_common_levels_get_a_column():
    assert encoded({"a": [f"v{n // 2}" for n in range(400)]}).shape == (400, MAX_LEVELS)
    with pytest.warns(UserWarning, match="never repeats"):
        assert encoded({"a": ["x", "y"], "b": [1, 2]}).shape == (2, 1)


def test_dates_keep_their_order_and_their_season():
    days = ["1970-01-02", "1970-07-03", "1974-01-02"]
    features = encoded({"a": pd.to_datetime(days)})
    assert_array_equal(features[:, 0], [1, 183, 1462])
    assert_allclose(features[0, 1:], features[2, 1:], atol=0.01)
    assert_allclose(features[0, 1:], -features[1, 1:], atol=0.02)
    assert_array_equal(encoded({"a": [datetime.date.fromisoformat(d) for d in days]}), features)
    assert np.isfinite(encoded({"a": pd.to_datetime(days)}, {"a": [None]})).all()


@pytest.mark.parametrize(
    ("train", "new", "message"),
    [
        ({"weight": [1, 2]}, {"wieght": [1]}, "no column 'weight'. Did you mean 'wieght'"),
        ({"a": [1, 2]}, {"a": ["heavy"]}, "held numbers .* 'heavy'"),
        ({"a": [1, "n/a"]}, None, "Column 'a' holds mixed"),
        ({"a": [1, np.inf]}, None, "infinity in row 1"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), None, "two columns named 'a'"),
    ],
)
def test_bad_columns_are_named(train, new, message):
    with pytest.raises(InputError, match=message):
        encoded(train, new)
