import numpy as np
import pandas as pd
import pytest

from coarselearn import GroupShares, InputError, WholeGroupKFold
from coarselearn.proportions.scores import share_error_of, share_r2_of
from coarselearn.proportions.target import read_shares, require_plain_shares
from coarselearn.votes import Votes

GROUPS = np.array(list("aabbcc"))
WEIGHTS = np.array([7, 3, 1, 19, 0, 5])
COUNTS = pd.DataFrame({"x": [4, "<5", 5], "y": [6, "15-20", 0]}, index=list("abc"))
SHARES = {"a": 0.5, "b": 0.25, "c": 1.0}


@pytest.mark.parametrize("options", [{}, {"noise": 1}, {"rounding": 2}, {"sample_size": 20}])
def test_a_weight_is_so_many_rows(options):
    counts = COUNTS["x"] if "sample_size" in options else COUNTS
    repeated = GroupShares.from_counts(GROUPS.repeat(WEIGHTS), counts, **options)
    proba = np.random.default_rng(0).dirichlet([1, 1], 6)
    for y in (
        GroupShares.from_counts(GROUPS, counts, weights=WEIGHTS, **options),
        GroupShares.from_counts(GROUPS, counts, **options).weighted(WEIGHTS),
    ):
        for name in ("shares", "low", "high", "variance", "people", "overall"):
            np.testing.assert_allclose(getattr(y, name), getattr(repeated, name))
        for score in (share_error_of, share_r2_of):
            expected = score(proba.repeat(WEIGHTS, axis=0), repeated)
            assert score(proba, y) == pytest.approx(expected)


def test_counts_of_people_can_be_split_but_not_used_without_weights():
    y = GroupShares.from_counts(GROUPS, COUNTS)
    train, _ = next(WholeGroupKFold(3).split(None, y))
    part, whole = read_shares(y[train], weights=WEIGHTS[train]), y.weighted(WEIGHTS)[train]
    np.testing.assert_allclose(part.shares, whole.shares)
    assert part.weights.tolist() == whole.weights.tolist() == WEIGHTS[train].tolist()
    with pytest.raises(InputError, match="give `weights`"):
        share_error_of(np.full((6, 2), 0.5), y)


def test_folds_hold_equally_many_people():
    y = GroupShares(GROUPS, SHARES, weights=[1, 1, 50, 50, 1, 1])
    folds = WholeGroupKFold(2).folds(y)
    assert folds[0] == folds[4] != folds[2]


def test_a_group_of_nobody_is_dropped_unless_it_has_counts():
    weights = [7, 3, 1, 19, 0, 0]
    assert GroupShares(GROUPS, SHARES, weights=weights).ids.tolist() == ["a", "b"]
    with pytest.raises(InputError, match="'c' have counts"):
        GroupShares.from_counts(GROUPS, COUNTS, weights=weights)


@pytest.mark.parametrize(
    ("weights", "message"),
    [([1, 2], "each of the 6 rows"), ([1, -1, None, "x", 1, 1], "rows 1, 2, 3 "), (0, "zero")],
)
def test_bad_weights(weights, message):
    with pytest.raises(InputError, match=message):
        GroupShares(GROUPS, SHARES, weights=weights)


def test_exact_labels_are_groups_and_the_rest_is_known():
    shares = pd.DataFrame(np.eye(3), list("abc"), list("xyz"))
    sets = ["x", {"x", "y"}, None, None, None, None]
    y = GroupShares(GROUPS, shares, labels=Votes([[None]] * 5 + [["z"]], labels=sets))
    assert (y.ids.tolist(), y.shares[3].tolist()) == (["a", "b", "c", 0], [1, 0, 0])
    assert y.known.informed.tolist() == [False, True, False, False, False, True]
    assert y[[5, 1]].known.mask.tolist() == [[True] * 3, [True, True, False]]
    assert y[[5, 1]].known.votes.tally().tolist() == [[0, 0, 1], [0, 0, 0]]
    relabelled = y.with_labels([None] * 5 + ["z"])
    assert (relabelled.ids.tolist(), relabelled.known) == (["a", "b", "c", 5], None)
    with pytest.raises(InputError, match="QGP cannot use candidate sets or votes"):
        require_plain_shares(y, "QGP")
    with pytest.raises(InputError, match="QGP cannot use weights"):
        require_plain_shares(relabelled.weighted(WEIGHTS), "QGP")


@pytest.mark.parametrize("label", [True, 1, 1.0, None])
def test_a_lone_label_names_its_class(label):
    y = GroupShares(GROUPS, SHARES, labels=[label] + [None] * 5)
    assert y.shares[3:].tolist() == ([] if label is None else [[0, 1]])
