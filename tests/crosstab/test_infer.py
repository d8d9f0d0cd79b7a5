import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.special import softmax

from coarselearn import InputError, infer_crosstab
from coarselearn.crosstab.classic import goodman, neighbourhood
from coarselearn.crosstab.intervals import log_odds, shifted
from coarselearn.crosstab.scores import misplaced

CHANCES = np.array([[0.7, 0.2, 0.1], [0.1, 0.6, 0.3], [0.2, 0.1, 0.7]])
seeded = settings(max_examples=40, derandomize=True, deadline=None, database=None)


def simulated(seed=0, groups=80, chances=CHANCES, leaning=0.0):
    rng = np.random.default_rng(seed)
    x = rng.multinomial(rng.integers(100, 900, groups), rng.dirichlet([2] * len(chances), groups))
    logits = np.log(chances) + leaning * rng.normal(size=(groups, 1, chances.shape[1]))
    return rng.multinomial(x, softmax(logits, axis=2))


def margins(tables):
    ids = [f"g{number}" for number in range(len(tables))]
    return (
        pd.DataFrame(tables.sum(axis=2), ids, list("abcd")[: tables.shape[1]]),
        pd.DataFrame(tables.sum(axis=1), ids, list("wxyz")[: tables.shape[2]]),
    )


def sums(table, key):
    return table.by_group.groupby(["group", key])["count"].sum().unstack()


def assert_ordered(table):
    for frame in (table.overall, table.by_group):
        ends = frame[["least", "low", "share", "high", "most"]].dropna(how="all").to_numpy()
        assert (np.diff(ends, prepend=0, append=1) >= 0).all()


def test_a_known_table_is_found_and_meets_both_margins():
    truth = simulated()
    x, y = margins(truth)
    table = infer_crosstab(x, y.iloc[::-1])
    assert " ".join(table.by_group) == "group subgroup class count share low high least most"
    assert list(table.overall) == list(table.by_group)[1:]
    np.testing.assert_allclose(table.overall["share"], CHANCES.ravel(), atol=0.03)
    np.testing.assert_allclose(sums(table, "subgroup"), x, atol=1e-6)
    np.testing.assert_allclose(sums(table, "class"), y, atol=1e-6)
    assert table.notes == []
    assert_ordered(table)


def test_margins_are_met_when_nearly_nobody_switches():
    rng = np.random.default_rng(0)
    x, y = margins(rng.poisson(1e7 * rng.gamma(0.3, size=(40, 3, 3)) * np.eye(3) + 1))
    table = infer_crosstab(x, y)
    np.testing.assert_allclose(sums(table, "subgroup"), x, atol=0.01)
    np.testing.assert_allclose(sums(table, "class"), y, atol=0.01)


def test_swapping_the_tables_transposes_the_result():
    x, y = margins(simulated(leaning=0.2))
    forward, backward = (infer_crosstab(*pair).overall["count"] for pair in ((x, y), (y, x)))
    np.testing.assert_allclose(forward, backward.to_numpy().reshape(3, 3).T.ravel(), rtol=1e-4)


@pytest.mark.parametrize("chances", [CHANCES, np.full((3, 3), 1 / 3)], ids=["signal", "noise"])
def test_intervals_hold_the_truth(chances):
    overall, by_group = [], []
    for seed in range(15):
        truth = simulated(seed, 50, chances, leaning=0.3)
        table = infer_crosstab(*margins(truth))
        for held, frame, counts in (
            (overall, table.overall, truth.sum(axis=0)),
            (by_group, table.by_group, truth),
        ):
            shares = (counts / np.maximum(counts.sum(axis=-1, keepdims=True), 1)).ravel()
            held.append(((frame["low"] <= shares) & (shares <= frame["high"])).mean())
    assert min(np.mean(overall), np.mean(by_group)) > 0.85


def every_table(x, y):
    rows = [
        [row for row in itertools.product(range(n + 1), repeat=len(y)) if sum(row) == n] for n in x
    ]
    tables = np.array(list(itertools.product(*rows)))
    return tables[(tables.sum(axis=1) == y).all(axis=1)]


@seeded
@given(arrays(int, (3, 2, 3), elements=st.integers(0, 2)).filter(lambda t: t.any(axis=2).all()))
def test_bounds_are_those_of_brute_force(truth):
    x, y = margins(truth)
    table = infer_crosstab(x, y)
    if any("sum of the others" in note for note in table.notes):
        return
    possible = [every_table(*pair) for pair in zip(x.to_numpy(), y.to_numpy(), strict=True)]
    for name, end in (("least", np.min), ("most", np.max)):
        counts = np.array([end(tables, axis=0) for tables in possible])
        shares = counts / x.to_numpy()[:, :, None]
        np.testing.assert_allclose(table.by_group[name], shares.ravel(), atol=1e-12)
        shares = counts.sum(axis=0) / x.sum().to_numpy()[:, None]
        np.testing.assert_allclose(table.overall[name], shares.ravel(), atol=1e-12)
    np.testing.assert_allclose(sums(table, "class"), y, atol=1e-6)
    assert_ordered(table)


@pytest.mark.parametrize("voters_only", [False, True])
def test_bounds_hold_whatever_was_withheld(voters_only):
    truth = simulated(groups=60) // 8
    x, y = (frame.astype(object).mask(frame < 5, "<5") for frame in margins(truth))
    y.iloc[0, 0] = x.iloc[1, 1] = y.iloc[2] = None
    table = infer_crosstab(x, y.drop(columns="y") if voters_only else y)
    assert table.overall["class"].unique().tolist() == ["w", "x", "other" if voters_only else "y"]
    assert any("withheld" in note for note in table.notes)
    for frame, counts in ((table.overall, truth.sum(axis=0)), (table.by_group, truth)):
        with np.errstate(invalid="ignore"):
            shares = (counts / counts.sum(axis=-1, keepdims=True)).ravel()
        assert not ((shares < frame["least"] - 1e-9) | (shares > frame["most"] + 1e-9)).any()
    assert_ordered(table)


def test_a_lone_withheld_count_is_what_the_total_leaves():
    x, y = margins(simulated())
    withheld = y.astype(float)
    withheld.iloc[3, 1] = np.nan
    pd.testing.assert_frame_equal(infer_crosstab(x, withheld).overall, infer_crosstab(x, y).overall)


def test_a_rest_becomes_other():
    x, y = margins(simulated())
    whole, table = infer_crosstab(x, y), infer_crosstab(x, y[["w", "x"]])
    np.testing.assert_allclose(table.overall["count"], whole.overall["count"])
    assert f"by {y['y'].sum():,} people" in table.notes[0]
    both = infer_crosstab(x[["a", "b"]], y[["w", "x"]], total=x.sum(axis=1))
    np.testing.assert_allclose(both.overall["count"], whole.overall["count"])

    y.iloc[:5, 0] += 10
    y.iloc[5:9, 0] -= 10
    table = infer_crosstab(x, y.rename(columns={"y": "Other"}))
    assert sums(table, "subgroup")["other"].sum() == pytest.approx(50)
    assert sums(table, "class")["other (rest)"].sum() == pytest.approx(40)


def test_shares_samples_and_total_columns_give_the_same_table():
    x, y = margins(simulated())
    shares, people = y.div(y.sum(axis=1), axis=0), x.sum(axis=1)
    for table, note in (
        (infer_crosstab(x, shares), "read as shares"),
        (infer_crosstab(x, 100 * shares), "read as percents"),
        (infer_crosstab(x.div(people, axis=0), shares, total=people), "read as shares"),
        (infer_crosstab(x, 3 * y, scale=True), "scaled"),
        (infer_crosstab(x.assign(everyone=people), y), "'everyone' is the sum"),
    ):
        assert note in table.notes[0]
        expected = infer_crosstab(x, y).overall["count"]
        np.testing.assert_allclose(table.overall["count"], expected, rtol=1e-6)


def test_empty_groups_and_rare_subgroups():
    truth = simulated(chances=np.vstack([CHANCES, CHANCES[0]]))
    truth[0], truth[4:, 2], truth[:, 3] = 0, 0, 0
    table = infer_crosstab(*margins(truth))
    assert "'g0' have no people" in table.notes[0]
    assert "Nobody is in d" in str(table)
    shares = table.overall.set_index("subgroup")["share"]
    np.testing.assert_allclose(shares[["a", "b"]], CHANCES[:2].ravel(), atol=0.04)
    assert shares["c"].notna().all()
    assert shares["d"].isna().all()
    assert_ordered(table)


def test_a_single_group_has_only_its_bounds():
    table = infer_crosstab(*margins(simulated(groups=1)))
    np.testing.assert_allclose(
        table.overall[["low", "high"]], table.overall[["least", "most"]], atol=1e-3
    )
    assert "single group" in table.notes[0]
    assert "say little about a" in table.notes[1]


def test_a_subgroup_in_few_of_many_groups_is_not_missed():
    truth = simulated(groups=9000)
    truth[np.arange(9000) % 300 != 1, 2] = 0
    shares = infer_crosstab(*margins(truth)).overall["share"]
    np.testing.assert_allclose(shares, CHANCES.ravel(), atol=0.05)


X, Y = margins(simulated(groups=4))


@pytest.mark.parametrize(
    ("x", "y", "options", "message"),
    [
        (X.to_numpy(), Y, {}, "never by position"),
        (X, Y.iloc[1:], {}, "'g0' are only in the subgroup counts"),
        (pd.concat([X, X]), Y, {}, "'g0'.* more than once"),
        (X, Y.assign(w=-1), {}, "hold -1 in column 'w'"),
        (X.reset_index(), Y.reset_index(), {}, "ids belong in the index"),
        (X["a"], Y["w"], {}, "Give each group's total"),
        (X / 1000, Y / 1000, {}, "are shares"),
        (X * 0, Y * 0, {}, "No group has"),
        (X.iloc[:0], Y, {}, "no groups"),
        (X, Y, {"total": X["a"]}, "more than their totals"),
        (X, Y, {"level": 90}, "between 0 and 1"),
        (pd.DataFrame(np.ones((4, 61)), X.index), Y, {}, "too large"),
    ],
)
def test_mistakes(x, y, options, message):
    with pytest.raises(InputError, match=message):
        infer_crosstab(x, y, **options)


def test_a_shift_moves_the_log_odds_by_as_much():
    table = np.array([[30.0, 5], [12, 53]])
    moved = shifted(table, np.array([[1.3, -1.3], [-1.3, 1.3]]))
    np.testing.assert_allclose(moved.sum(axis=0), table.sum(axis=0))
    assert log_odds(moved)[0, 0] == pytest.approx(np.log(30 * 53 / 5 / 12) + 1.3)


def test_each_classic_method_is_exact_where_its_assumption_holds():
    x = simulated().sum(axis=2)
    constant = x[:, :, None] * CHANCES
    alike = x[:, :, None] * (x / x.sum(axis=1, keepdims=True))[:, None]
    for method, right, wrong in ((goodman, constant, alike), (neighbourhood, alike, constant)):
        assert misplaced(method(x, right.sum(axis=1)), right.sum(axis=0)) < 1e-6
        assert misplaced(method(x, wrong.sum(axis=1)), wrong.sum(axis=0)) > 10
