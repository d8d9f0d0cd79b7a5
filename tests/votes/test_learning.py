"""Votes through the real estimator."""

import numpy as np
import pandas as pd
import pytest

from coarselearn import CandidateClassifier, Votes, load, save
from coarselearn.votes.simulate import draw_votes


def blobs(rows, apart, seed=0):
    rng = np.random.default_rng(seed)
    labels = rng.integers(4, size=rows)
    return apart * np.eye(4)[labels] + rng.normal(size=(rows, 4)), labels, rng


@pytest.mark.parametrize("per_row", [1, 3])
def test_features_and_votes_together_beat_either_and_rate_the_annotators(per_row):
    X, labels, rng = blobs(900, 2.5)
    votes = draw_votes(labels, 4, annotators=6, per_row=per_row, rng=rng)
    model = CandidateClassifier().fit(X, votes)
    resolved = np.mean(model.label_proba_.argmax(axis=1) == labels)
    assert resolved > np.mean(X.argmax(axis=1) == labels)
    assert resolved > np.mean(votes.tally().argmax(axis=1) == labels) + 0.04
    true = pd.Series(votes.answer == labels[votes.row]).groupby(votes.annotators[votes.annotator])
    errors = abs(model.annotators_["accuracy"] - true.mean())
    assert np.average(errors[model.annotators_.index], weights=model.annotators_["votes"]) < 0.05


def test_nobody_is_rated_on_pure_noise():
    X, _, rng = blobs(400, 0)
    model = CandidateClassifier().fit(X, Votes(rng.integers(4, size=(400, 3))))
    assert model.annotators_["accuracy"].isna().all()


def test_a_repeated_answer_a_single_vote_and_a_row_with_none(tmp_path):
    X, labels, _ = blobs(200, 5)
    names = np.array([*"abcd"], object)[labels]
    answers = pd.DataFrame({"ann": names, "bo": names, "once": None}, dtype=object)
    answers.at[0, "ann"] = [names[0], names[0], "a" if names[0] != "a" else "b"]
    answers.at[1, "once"] = names[1]
    answers.loc[2] = None
    model = CandidateClassifier().fit(X, Votes(answers))
    assert model.classes_[model.label_proba_.argmax(axis=1)][:3].tolist() == names[:3].tolist()
    assert model.annotators_["votes"].to_dict() == {"ann": 199, "bo": 199, "once": 1}
    save(model, tmp_path / "a.model")
    pd.testing.assert_frame_equal(load(tmp_path / "a.model").annotators_, model.annotators_)


def test_the_range_of_the_miss_rate_holds_when_only_hard_rows_miss():
    X, labels, rng = blobs(900, 4)
    hard = np.arange(900) < 300
    X[hard] = rng.normal(size=(300, 4))
    sets = np.eye(4, dtype=bool)[np.where(hard, rng.integers(4, size=900), labels)]
    low, high = CandidateClassifier().fit(X, sets).miss_range_
    assert low <= np.mean(~sets[np.arange(900), labels]) <= high
