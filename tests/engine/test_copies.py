import numpy as np
import pandas as pd
import pytest

from coarselearn.candidates.simulate import draw_candidates
from coarselearn.engine.copies import copy_blocks
from coarselearn.features.encoding import Encoding
from coarselearn.features.views import Features


@pytest.mark.parametrize("noise", [0, 0.01, 0.1])
def test_copies_and_only_copies_share_a_block(noise):
    rng = np.random.default_rng(0)
    source = rng.permutation(np.arange(200).repeat(rng.integers(1, 6, 200)))
    X = rng.normal(size=(200, 12))[source] + noise * rng.normal(size=(len(source), 12))
    mask = draw_candidates(None, np.arange(200) % 5, 5, p=0.5, r=1, rng=rng)[source]
    blocks = copy_blocks(Features.of(X), mask)
    assert ((blocks[:, None] == blocks) == (source[:, None] == source)).all()


def test_equal_rows_that_disagree_or_crowd_are_not_copies():
    cells = np.append(np.arange(50).repeat(4), np.full(100, 50))
    labels = np.append(np.arange(200) % 2, np.zeros(100, int))
    blocks = copy_blocks(
        Features.of(np.random.default_rng(0).normal(size=(51, 5))[cells]),
        np.eye(2, dtype=bool)[labels],
    )
    assert len(set(blocks)) == 300


def test_a_category_with_measurements_of_its_own_makes_no_copies():
    shop, rng = np.arange(60).repeat(5), np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(60, 2))[shop], columns=["north", "east"])
    table["shop"] = pd.Categorical(shop)
    features = Encoding.learn(table).features(table)
    assert len(set(copy_blocks(features, np.eye(3, dtype=bool)[shop % 3]))) == 300
