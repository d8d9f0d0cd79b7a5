import numpy as np
import pandas as pd
import pytest
from pydantic import ValidationError

from coarselearn.common.errors import InputError
from coarselearn.features.kinds import kinds_of
from coarselearn.tables.source import TableSource

RNG = np.random.default_rng(0)
ROWS = np.arange(100)
TABLE = pd.DataFrame(
    {
        "customerID": RNG.integers(9, size=100),
        "number": RNG.permutation(130)[:100],
        "note": [f"ref-{n}" for n in ROWS],
        "truth": np.where(ROWS % 7, None, "Wren"),
        "tape": ROWS // 10,
        "tape name": [f"tape {n // 10}" for n in ROWS],
        "year": 2024,
        "nothing": None,
        "acid": RNG.integers(10**6, size=100),
        "zone": ROWS % 3,
        "y": RNG.choice(["wren", "robin"], 100),
    }
).to_csv()


def test_only_real_features_are_used_and_the_rest_are_explained(read):
    table = read(TABLE, block="tape")
    assert list(table.dataset.features) == ["acid", "zone"]
    assert table.left_out == {
        "Unnamed: 0": "a row index, or has no name",
        "customerID": "named like an id",
        "number": "a numbering of the rows",
        "note": "codes that hardly repeat",
        "truth": "made of class names, like true labels",
        "tape": "the block",
        "tape name": "another name for 'tape'",
        "year": "the same in every row",
        "nothing": "empty",
        "y": "the candidates",
    }


def test_options_overrule_the_choice(read):
    options = {
        "keep": "number",
        "categories": "customerid",
        "ignore": ["tape", "Tape Name", "acid"],
    }
    features = read(TABLE, **options).dataset.features
    assert features.dtypes.to_dict() == {"customerID": "category", "number": float, "zone": float}


def test_phrases_are_text_and_so_is_a_named_column(read):
    table = read(TABLE.replace("ref-", "please see page "), text="tape name")
    kinds = kinds_of(table.dataset.features)
    assert [name for name in kinds if kinds[name] == "text"] == ["note", "tape name"]


def test_true_labels_cannot_be_made_a_feature(read):
    with pytest.raises(InputError, match="'truth' is the true labels"):
        read(TABLE, labels="truth", keep="truth")


def test_a_table_with_no_feature_says_why(read):
    with pytest.raises(InputError, match="no column to learn from: 'id' is named like an id"):
        read("id,y\n1,a\n2,b\n")


def test_rows_without_a_block_are_blocks_of_their_own(read):
    table = read("x,tape,y\n1.5,A,a\n2,,b\n3,a ,a\n4,,b\n5,007,a\n6,7,b\n", block="tape")
    assert pd.factorize(table.dataset.blocks)[0].tolist() == [0, 1, 0, 2, 3, 4]


def test_a_stated_missing_value_is_empty(read):
    features = read("x,y\n1.5,a\n-9999,b\n3,a\n", missing=-9999).dataset.features
    assert features["x"].isna().tolist() == [False, True, False]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "name the `candidates` column"),
        ({"candidate": "y"}, "Extra inputs"),
        ({"group": ["a", "b"], "shares": "s.csv"}, "needs one `shares` table"),
        ({"votes_table": "v.csv"}, "goes with `id`"),
        ({"candidates": "y", "noise": 2}, "goes with `shares`"),
        ({"candidates": "y", "encoding": "klingon"}, "not an encoding"),
        ({"path": "a.mat", "id": "x"}, "leave out `id`"),
    ],
)
def test_options_that_contradict_are_refused(options, message):
    with pytest.raises(ValidationError, match=message):
        TableSource(**{"path": "a.csv", **options})
