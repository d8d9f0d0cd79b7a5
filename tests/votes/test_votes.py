import tracemalloc

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine
from sklearn.model_selection import cross_val_score
from sklearn.preprocessing import scale

from coarselearn import PLLOG, CandidateKFold, InputError, Votes, vote_agreement
from coarselearn.candidates.target import read_candidates
from coarselearn.votes import VoteModel, read_known
from coarselearn.votes.simulate import draw_votes

WIDE = pd.DataFrame(
    {
        "ann": ["cat", "dog", None, ["cat", "dog", "dog", "dog"]],
        "bo": ["cat", "cat", "", "eel"],
        "cy": [None, None, np.nan, None],
    },
    index=[7, 5, 3, 1],
)
TALLY = [[2, 0, 0], [1, 1, 0], [0, 0, 0], [0.25, 0.75, 1]]


def lines(votes):
    names, answers = votes.annotators[votes.annotator], votes.classes[votes.answer]
    return sorted(zip(votes.row, names, answers, votes.share, strict=True))


def test_wide_and_long_tables_are_the_same_votes():
    long = WIDE.stack().explode().reset_index().sample(frac=1, random_state=0)
    votes = Votes.from_long(*(long[name] for name in long), ids=WIDE.index)
    assert lines(votes) == lines(Votes(WIDE))
    assert votes.tally().tolist() == TALLY


def test_saying_the_same_again_is_no_further_vote():
    votes = Votes.from_long([0] * 4, ["ann", "ann", "ann", "bo"], [*"aaab"], ids=[0])
    assert votes.tally().tolist() == [[1, 1]]


def test_whole_numbers_stay_whole_beside_empty_cells():
    votes = Votes(pd.DataFrame({"ann": [2, None, 1], "bo": [1, 1, 2]}))
    assert votes.classes.tolist() == [1, 2] and votes.classes.dtype.kind == "i"


@pytest.mark.parametrize("rows", [[3, 0, 3], slice(1, 3), np.array([1, 0, 0, 1], bool), [2]])
def test_slicing_is_slicing_the_table(rows):
    labels = pd.Series([None, "dog", {"cat", "eel"}, None])
    part, expected = Votes(WIDE, labels)[rows], Votes(WIDE.iloc[rows], labels.iloc[rows])
    assert lines(part) == lines(expected)
    assert read_known(part).mask.tolist() == read_known(expected).mask.tolist()


def test_learners_of_sets_get_the_top_voted_classes_that_the_labels_allow():
    mask, classes = read_candidates(Votes(WIDE, labels=["fox", None, None, {"cat", "dog"}]))
    assert ["".join(name[0] for name in classes[row]) for row in mask] == ["f", "cd", "cdef", "d"]


def test_a_row_won_by_a_class_that_the_model_lacks_has_no_candidate():
    mask, _ = read_candidates(Votes(WIDE), np.array(["cat", "dog"]))
    assert mask.astype(int).tolist() == [[1, 0], [1, 1], [1, 1], [0, 0]]


def test_known_follows_other_classes_and_rows():
    known = read_known(Votes(WIDE, ["cat", None, None, None]), np.array(["ant", "cat", "dog"]))
    assert known.informed.tolist() == [True, True, False, True]
    assert known[[3, 0]].votes.tally().tolist() == [[0, 0.25, 0.75], [0, 2, 0]]
    assert read_known(known, np.array(["cat", "yak"])).mask[:2].tolist() == [[1, 0], [1, 1]]
    assert read_known(Votes(WIDE, [None] * 4)).mask.all()
    assert read_known(["a", "b"]).votes is None


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Votes("votes.csv"), "rows × annotators"),
        (lambda: Votes([["a", 1]]), "mix numbers and text"),
        (lambda: Votes([["a", "b"]], labels=[1]), "mix numbers and text"),
        (lambda: Votes([[0.5, 1]]), "continuous"),
        (lambda: Votes(WIDE, labels=["cat"]), "each of the 4 rows"),
        (lambda: Votes.from_long(["x"], ["ann"], ["a"], ids=["y"]), "votes for 'x'"),
        (lambda: Votes.from_long(["x"], ["ann"], ["a"], ids=["x", "x"]), r"same id \(x\)"),
        (lambda: Votes.from_long(["x"], [None], ["a"], ids=["x"]), "no annotator"),
        (lambda: Votes.from_long(["x"], ["ann"], ["a", "b"], ids=["x"]), "equally long"),
    ],
)
def test_bad_votes_get_a_message(make, message):
    with pytest.raises(InputError, match=message):
        make()


def test_memory_follows_the_votes_not_rows_times_annotators():
    rng, count = np.random.default_rng(0), 20_000
    tracemalloc.start()
    ids = np.arange(count)
    votes = Votes.from_long(ids, rng.permutation(count), ids % 20, ids=ids)
    VoteModel(votes).update(np.full(votes.shape, 1 / 20))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 18 * count * 20 * 8


@pytest.mark.parametrize("cv", [3, CandidateKFold(3)])
def test_cross_validation_takes_votes(cv):
    X, labels = load_wine(return_X_y=True)
    rng = np.random.default_rng(0)
    order = rng.permutation(len(X))
    votes = draw_votes(labels[order], 3, accuracy=0.8, rng=rng)
    right = np.mean(votes.answer == labels[order][votes.row])
    scores = cross_val_score(PLLOG(), scale(X[order]), votes, cv=cv, scoring=vote_agreement)
    assert right - 0.12 < scores.mean() < right + 0.02
