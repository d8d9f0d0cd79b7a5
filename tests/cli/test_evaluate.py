import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import confusion_matrix
from typer.testing import CliRunner

from coarselearn import PLLOG, GroupShares, Standardized, load, neg_share_error, save
from coarselearn.baselines import PLSVM
from coarselearn.cli import app


@pytest.fixture(autouse=True)
def rows(tmp_path, monkeypatch):
    """A model of the classes 1, 2 and 10 in a.model, and new rows with its predictions."""
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    label = rng.choice([1, 2, 10], 600)
    X = pd.DataFrame(
        {"size": 50 + 3 * np.log(label) + rng.normal(size=600), "other": rng.random(600)}
    )
    model = Standardized(PLLOG()).fit(X[:300], label[:300])
    save(model, "a.model")
    new = X[300:].assign(label=label[300:], ward=np.arange(300) // 10, said=model.predict(X[300:]))

    return new


def evaluate(table, options, model="a.model", code=0):
    table.to_csv("new.csv", index=False)
    result = CliRunner().invoke(
        app, f"evaluate {model} new.csv {options}".split(), catch_exceptions=False
    )
    assert result.exit_code == code, result.output
    return result.output


def test_labels_give_the_accuracy_and_the_confusion_matrix(rows):
    said = evaluate(rows, "--labels label --report a.html")
    assert f"300 labelled rows: {(rows.label == rows.said).mean():.1%} (90% interval" in said
    printed = {line.split()[0]: line.split()[1:] for line in said.splitlines()[-4:-1]}
    order = list(map(int, printed))
    expected = confusion_matrix(rows.label, rows.said, labels=order).astype(str).tolist()
    assert list(printed.values()) == expected
    assert "The confusion matrix" in Path("a.html").read_text(encoding="utf-8")


def test_each_kind_of_evidence_is_scored_in_one_run(rows):
    rows = rows.assign(sets=rows.label.astype(str) + "|2", ann=rows.label, bo=1)
    counts = pd.crosstab(rows.ward, rows.label)
    counts.to_csv("wards.csv")
    said = evaluate(
        rows,
        "--candidates sets --votes ann --votes bo --group ward --shares wards.csv --report a.html",
    )
    hits = ((rows.said == rows.label) | (rows.said == 2)).mean()
    agreement = ((rows.said == rows.label).mean() + (rows.said == 1).mean()) / 2
    error = -neg_share_error(load("a.model"), rows, GroupShares.from_counts(rows.ward, counts))
    assert f"Of 300 rows with candidates, {hits:.1%}" in said
    assert f"Of 600 votes, {agreement:.1%}" in said
    assert f"30 groups are missed by {100 * error:.1f} points" in said


@pytest.mark.parametrize("option", ["--labels", "--candidates"])
def test_a_table_may_show_one_class_alone_or_a_new_one(rows, option):
    ones = rows[rows.label == 1]
    assert f"{(ones.said == 1).mean():.1%}" in evaluate(ones, f"{option} label")
    changed = rows.assign(label=rows.label.astype(str).replace("10", "<b>new"))
    said = evaluate(changed, f"{option} label --report a.html")
    assert "never predicts these classes: <b>new" in said
    assert f"{((rows.said == rows.label) & (rows.label != 10)).mean():.1%}" in said
    assert "<b>new" not in Path("a.html").read_text(encoding="utf-8")


def test_a_column_in_other_units_is_named(rows):
    said = evaluate(rows.assign(size=rows["size"] * 2.54), "--labels label")
    assert re.findall(r"Column '(\w+)' is far", said) == ["size"]


def test_a_model_of_arrays_with_no_probabilities_is_scored(rows):
    X = rows[["size", "other"]].to_numpy()
    model = Standardized(PLSVM()).fit(X, rows.label)
    save(model, "b.model")
    said = evaluate(rows[["size", "other", "label"]], "--labels label", "b.model")
    assert f"{np.mean(model.predict(X) == rows.label):.1%}" in said


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "Say what to score against"),
        ("--labels label --report a.model", "a.model"),
        ("--labels colour", "but the model has 1, 2, 10"),
        ("--labels label --encoder any", "without an encoder"),
    ],
)
def test_what_cannot_be_scored_is_refused(rows, options, message):
    assert message in evaluate(rows.assign(colour=["red", "blue"] * 150), options, code=1)
