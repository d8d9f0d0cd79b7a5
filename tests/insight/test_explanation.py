import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from coarselearn import (
    PLLOG,
    CandidateClassifier,
    GroupShares,
    InputError,
    ProportionClassifier,
    Standardized,
    explain,
)
from coarselearn.insight.words import class_words
from coarselearn.votes.simulate import draw_votes

ROWS = 1200


@pytest.fixture(scope="module")
def problem():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "noise": rng.normal(size=ROWS),
            "strong": rng.normal(size=ROWS),
            "shop": rng.choice(["a", "b", "c"], ROWS),
            "junk": rng.choice(list("uvwxyz"), ROWS),
        }
    )
    chance = expit(3 * X["strong"] + 3 * (X["shop"] == "b") - 1)
    return X, (rng.random(ROWS) < chance).astype(int).to_numpy(), chance.to_numpy()


@pytest.mark.parametrize("kind", ["labels", "votes", "shares"])
def test_columns_are_ranked_and_noise_scores_about_zero(problem, kind):
    X, labels, _ = problem
    groups = np.arange(ROWS) // 4
    model, y = {
        "labels": (Standardized(PLLOG()), labels),
        "votes": (CandidateClassifier(), draw_votes(labels, 2, rng=np.random.default_rng(0))),
        "shares": (
            ProportionClassifier(),
            GroupShares(groups, pd.Series(labels).groupby(groups).mean()),
        ),
    }[kind]
    importance = explain(model.fit(X, y), X, y, top=0).importance
    assert importance.index[:2].tolist() == ["strong", "shop"]
    assert (importance["low"][:2] > 0).all()
    assert importance["importance"][2:].abs().max() < 0.03 * importance["importance"].max()


def test_importance_and_effects_are_those_of_the_true_model(problem):
    X, labels, chance = problem
    found = explain(Standardized(PLLOG()).fit(X, labels), X, labels)
    rest = 3 * (X["shop"] == "b").to_numpy() - 1
    shuffled = expit(3 * X["strong"].to_numpy()[:, None] + rest)
    truth = (
        np.log(np.abs(1 - labels - chance)).mean() - np.log(np.abs(1 - labels - shuffled)).mean()
    )
    assert found.importance.loc["strong", "importance"] == pytest.approx(truth, rel=0.15)
    effect = found.effects["strong"][1]
    expected = expit(3 * effect.index.to_numpy()[:, None] + rest).mean(axis=1)
    np.testing.assert_allclose(effect, expected, atol=0.05)
    assert found.effects["shop"][1].idxmax() == "b"


def test_a_model_that_memorises_noise_is_not_credited():
    rng = np.random.default_rng(0)
    X, labels = rng.normal(size=(120, 30)), rng.integers(2, size=120)
    importance = explain(PLLOG().fit(X, labels), X, labels).importance
    assert (importance["low"] > 0).mean() <= 0.15


def test_each_class_gets_its_own_words():
    texts = ["my card is lost", "my refund is late", "我的卡丢了", "我的退款"] * 10
    words = class_words(pd.Series(texts), np.tile(np.eye(4), (10, 1)), np.array(list("abcd")))
    assert [set(words[label][:2]) for label in "abd"] == [
        {"card", "lost"},
        {"refund", "late"},
        {"的退", "退款"},
    ]


def test_the_evidence_must_have_the_rows_of_the_table(problem):
    X, labels, _ = problem
    with pytest.raises(InputError, match="rows"):
        explain(PLLOG().fit(X, labels), X, labels[:10])
