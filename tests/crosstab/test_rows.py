import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.special import expit

from coarselearn import GroupShares, InputError, ProportionClassifier, infer_crosstab, load, save
from coarselearn.crosstab.row_keys import RowKeys

SHARES = ["share", "low", "high", "least", "most"]


def people(rows=2000, seed=0):
    """Groups of 20 that differ in their bands; the band and a number both bear on the class."""
    rng = np.random.default_rng(seed)
    groups = np.arange(rows) // 20
    old = rng.random(rows) < rng.beta(2, 2, rows // 20)[groups]
    X = pd.DataFrame({"band": np.where(old, "old", "young"), "income": rng.normal(size=rows)})
    labels = pd.Series(rng.random(rows) < expit(2 * X["income"] + 2 * old - 1)).astype(int)
    return X, groups, labels


@pytest.fixture(scope="module")
def fitted():
    X, groups, labels = people()
    model = ProportionClassifier().fit(X, GroupShares(groups, labels.groupby(groups).mean()))
    return model, X, groups, labels


def assert_holds(table, by, labels, tolerance):
    cells = table.overall[table.overall["class"] == 1].set_index("subgroup")
    truth = labels.groupby(by).mean()[cells.index]
    np.testing.assert_allclose(cells["share"], truth, atol=tolerance)
    assert truth.between(cells["least"] - 1e-9, cells["most"] + 1e-9).all()
    assert truth.between(cells["low"] - 1e-6, cells["high"] + 1e-6).all()


@pytest.mark.parametrize("feature", ["band", "nothing"])
def test_a_table_of_cells_gives_what_the_totals_give(feature):
    rng = np.random.default_rng(0)
    x = rng.multinomial(500, rng.dirichlet([2, 2, 2], 60))
    y = rng.multinomial(x, [[0.7, 0.2, 0.1], [0.1, 0.6, 0.3], [0.2, 0.1, 0.7]]).sum(axis=1)
    x, y = pd.DataFrame(x, columns=list("abc")), pd.DataFrame(y, columns=list("xyz"))
    cells = x.melt(var_name="band", ignore_index=False).assign(nothing=rng.normal(size=180))
    target = GroupShares.from_counts(cells.index, y)
    model = ProportionClassifier().fit(cells[[feature]], target, sample_weight=cells["value"])
    found, expected = model.crosstab(cells["band"]), infer_crosstab(x, y)
    close = {"atol": 1e-3 if feature == "band" else 0.03}
    pd.testing.assert_frame_equal(found.overall[SHARES], expected.overall[SHARES], **close)
    pd.testing.assert_frame_equal(found.by_group[["most"]], expected.by_group[["most"]])


def test_features_and_totals_both_count(fitted):
    model, X, groups, labels = fitted
    by = X["band"] + np.where(X["income"] > 0, " and rich", " and poor")
    table = model.crosstab(by)
    assert_holds(table, by, labels, 0.06)
    counts = table.by_group.groupby(["group", "class"])["count"].sum().unstack()
    np.testing.assert_allclose(counts[1], labels.groupby(groups).sum(), atol=1e-6)
    alone = infer_crosstab(pd.crosstab(groups, by), pd.crosstab(groups, labels))
    assert table.overall.eval("high - low").mean() < alone.overall.eval("high - low").mean()


def test_predict_share_knows_its_training_rows(fitted):
    model, X, groups, labels = fitted
    old = model.crosstab(X["band"]).overall.head(2)[SHARES[:3]]
    np.testing.assert_allclose(model.predict_share(X[X["band"] == "old"]), old, atol=1e-5)
    known = labels[groups < 3].mean()
    np.testing.assert_allclose(model.predict_share(X[groups < 3]).loc[1], known, atol=1e-6)
    _, low, high = model.predict_share(people(60, seed=1)[0]).loc[1]
    assert high - low > 0.1


def test_ranges_labels_and_rows_in_no_group():
    X, groups, labels = people(1000)
    counts = labels.groupby(groups).sum()[:40].astype(object)
    counts[counts < 8] = "<8"
    known = labels.where(np.arange(1000) % 10 == 0)
    y = GroupShares.from_counts(np.where(groups < 40, groups, None), counts, labels=known)
    by = X["band"].mask(X.index < 300)
    table = ProportionClassifier().fit(X, y).crosstab(by)
    assert_holds(table, by.fillna("(empty)"), labels, 0.08)
    assert table.by_group.loc[table.by_group["group"].isna(), "count"].sum() == pytest.approx(200)


def test_exact_labels_leave_nothing_open():
    X, _, labels = people(200)
    table = ProportionClassifier().fit(X, labels).crosstab(X["band"])
    assert_holds(table, X["band"], labels, 1e-6)
    assert table.overall.eval("high - low").max() < 0.01


def test_mistakes_and_saved_models(fitted, tmp_path):
    model, X, _, _ = fitted
    for by, message in (("band", "a subgroup for each"), (X["income"], "too large")):
        with pytest.raises(InputError, match=message):
            model.crosstab(by)
    assert len(pickle.loads(pickle.dumps(model)).crosstab(X["band"]).overall) == 4
    save(model, tmp_path / "model")
    with pytest.raises(InputError, match="saved model holds nothing"):
        load(tmp_path / "model").crosstab(X["band"])


def test_rows_are_recognised_only_when_that_is_certain():
    X = pd.DataFrame({"band": list("ab") * 30, "sex": list("ffmm") * 15, "vector": [[1.0]] * 60})
    keys, some = RowKeys.of(X), X.index < 25
    assert keys.find(X[X["band"] == "a"].iloc[::-1, ::-1]).tolist() == [True, False] * 30
    assert keys.find(X[some]).tolist() == some.tolist()
    for new in (X[:3], X[some].set_axis(range(100, 125)), pd.concat([X, X]), X.assign(sex="x")):
        assert keys.find(new) is None
    matrix = np.random.default_rng(0).random((9, 3))
    for form in (np.asarray, sparse.csr_array):
        assert np.flatnonzero(RowKeys.of(form(matrix)).find(form(matrix[2:4]))).tolist() == [2, 3]
