import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from coarselearn.candidates.target import read_candidates
from coarselearn.common.errors import InputError
from coarselearn.learners.candidates import CandidateLearner

MASK = np.array([[1, 0, 0], [1, 1, 0], [0, 0, 1], [1, 1, 1]], bool)


@pytest.mark.parametrize(
    "y",
    [
        MASK,
        MASK.astype(float),
        MASK.astype(int).tolist(),
        list(MASK),
        sparse.coo_matrix(MASK),
        pd.DataFrame(MASK)[[2, 0, 1]],
        pd.DataFrame(MASK).astype("boolean"),
        [0, {0, 1}, (2,), None],
        [[0], np.array([1, 0]), frozenset([2]), np.nan],
        pd.Series([[0, 0], [0, 1], [2], pd.NA], index=[7, 7, 3, 1]),
        pd.DataFrame({"sets": [[0], [0, 1], [2], [0, 1, 2]]}),
    ],
)
def test_every_form_gives_the_same_mask(y):
    mask, classes = read_candidates(y)
    np.testing.assert_array_equal(mask, MASK, strict=True)
    np.testing.assert_array_equal(classes, np.arange(3), strict=True)


@pytest.mark.parametrize(
    "y",
    [
        ["b", np.nan, "a"],
        pd.Series(["b", None, "a"], dtype="category"),
        pd.Categorical(["b", None, "a"], categories=["c", "b", "a"]),
        np.array([1.0, np.nan, 0.0]),
        pd.Series([1, None, 0], dtype="Int64"),
        [True, None, False],
    ],
)
def test_a_missing_label_is_a_full_set(y):
    assert read_candidates(y)[0].tolist() == [[False, True], [True, True], [True, False]]


def test_label_lists_of_equal_length_are_not_an_indicator():
    mask, classes = read_candidates([[0, 1], [1, 2], [0, 2]])
    assert classes.tolist() == [0, 1, 2]
    assert mask.astype(int).tolist() == [[1, 1, 0], [0, 1, 1], [1, 0, 1]]
    assert read_candidates([[0, 1], [1, 0]])[0].all()


def test_a_slice_of_an_indicator_keeps_all_classes():
    assert read_candidates(pd.DataFrame(MASK, columns=[*"abc"])[:2])[1].tolist() == [*"abc"]


def test_held_out_rows_are_laid_on_the_models_classes():
    mask, _ = read_candidates(["c", {"a", "new"}, "new", None], np.array([*"abc"]))
    assert mask.astype(int).tolist() == [[0, 0, 1], [1, 0, 0], [0, 0, 0], [1, 1, 1]]
    with pytest.raises(InputError, match="columns name the classes"):
        read_candidates(MASK, np.array([*"abc"]))


@pytest.mark.parametrize(
    ("y", "message"),
    [
        ([{0}, set(), [1], []], "empty candidate set in rows 1, 3"),
        (MASK & [False, True, True], "empty candidate set in rows 0 "),
        ([0, 1, 0], "4 rows but y has 3"),
        (["a", "a", None, "a"], "only one class, a"),
        (np.array([[0, 1]] * 4), "only one class, 1"),
        ([None] * 4, "no class"),
        ([[0, 1]] * 4, "nothing to learn"),
        (np.array([[0, 1], [1, 2], [0, 1], [np.nan, 1]]), "rows 1, 3 .* other than 0 and 1"),
        ([0.5, 1, 2, 3], "continuous"),
        ([1, "1", 2, 2], "mix numbers and text"),
        ([[[0], 1], [1], [0], [1]], "collection inside"),
        (pd.DataFrame(MASK, columns=[*"aab"]), "more than one column for the classes a"),
        ("abab", "not this str"),
        (None, "y is None"),
    ],
)
def test_bad_targets_name_the_rows_or_the_cause(y, message):
    with pytest.raises(InputError, match=message):
        CandidateLearner()._fit_data(np.zeros((4, 1)), y)


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (["a", "b", "a|b"], r"y.str.split\('\|'\)"),
        ([{"a", "c"}, "b", "b; a"], r"y.str.split\(';'\)"),
        (["a", "b", ""], "empty text"),
        ([["a"], ["a", "b"], [" "]], "empty text"),
    ],
)
def test_text_that_was_left_unread_gets_a_message(y, message):
    with pytest.raises(InputError, match=message):
        read_candidates(y)


@pytest.mark.parametrize(
    "y", [["a", "b", "a|z"], ["a", "b", {"a|b"}], pd.Series(["a", "b", "a|b"], dtype="category")]
)
def test_a_class_may_still_have_a_bar_in_its_name(y):
    assert len(read_candidates(y)[1]) == 3
