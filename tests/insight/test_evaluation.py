import numpy as np
import pandas as pd
import pytest

from coarselearn import GroupShares, Votes
from coarselearn.insight.evaluation import agreement, confusion, hit_rate, share_error
from coarselearn.proportions.scores import share_error_of


def test_rates_are_counted_on_the_rows_that_have_evidence():
    predicted = np.array(["a", "b", "c", "a"], object)
    sets = pd.DataFrame({"a": [True, True, False, True], "b": [False, False, True, True]})
    hits = hit_rate(predicted, sets, None)
    assert (hits.value, hits.blind, hits.count) == (1 / 3, 2 / 3, 3)
    votes = agreement(predicted, Votes([["a", "b"], ["b", None], [None, None], ["b", "b"]]), None)
    assert (votes.value, votes.blind, votes.count) == (2 / 5, 4 / 5, 5)
    counts = confusion(predicted, pd.Series(["a", "a", None, "d"]))
    assert counts.to_numpy().tolist() == [[1, 1, 0], [0, 0, 0], [1, 0, 0]]


def test_the_interval_of_the_share_error_covers_that_of_fresh_groups():
    rng = np.random.default_rng(0)

    def sample(groups):
        ids = np.repeat(np.arange(groups), rng.integers(5, 40, groups))
        chance = rng.random(len(ids))
        shares = pd.Series(rng.random(len(ids)) < chance).groupby(ids).mean()
        return np.column_stack([1 - chance, chance]), GroupShares(ids, shares)

    many = sample(5000)
    truth = share_error_of(*many)
    assert share_error(*many).value == pytest.approx(truth)
    scores = [share_error(*sample(25)) for _ in range(150)]
    assert 0.82 < np.mean([each.low < truth < each.high for each in scores]) < 0.97
