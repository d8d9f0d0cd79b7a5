import pandas as pd
import pytest

from coarselearn.common.errors import InputError


def table(**columns):
    frame = pd.DataFrame(columns)
    return frame.assign(x=frame.index / 2).to_csv(index=False)


def sets(read, column, **options):
    candidates = read(table(y=column), **options).dataset.candidates
    return [set(candidates.columns[row]) for row in candidates.to_numpy()]


@pytest.mark.parametrize(
    "cell",
    [
        *("wren|robin", "wren; robin", "wren, robin", "wren or robin", "wren/robin"),
        *(" WREN |Robin|", "['wren', 'robin']", "wren\nrobin", "wren|robin|wren"),
    ],
)
def test_ways_to_write_a_set(read, cell):
    found = sets(read, ["wren", "wren", "robin", "robin", "tit", None, cell])
    assert found[-2:] == [{"wren", "robin", "tit"}, {"wren", "robin"}]


def test_signs_inside_a_class_name(read):
    assert sets(read, ["HIV/AIDS|flu", "flu"])[0] == {"HIV/AIDS", "flu"}
    column = ["Smith, J|Doe, K", "Doe, K"]
    assert sets(read, column, separator="|") == [{"Smith, J", "Doe, K"}, {"Doe, K"}]
    assert sets(read, column) == [{"Smith, J", "Doe, K"}, {"Doe, K"}]


def test_na_is_a_class_only_when_that_is_clear(read):
    assert sets(read, ["NA|EU", "NA"])[1] == {"NA"}
    column = ["EU", "AS", "NA"]
    with pytest.raises(InputError, match=r"row 4, column 'y': 'NA' may be a class.*--missing"):
        sets(read, column)
    assert sets(read, column, missing="NA")[2] == {"EU", "AS"}
    assert sets(read, column, missing="")[2] == {"NA"}


def test_labels_are_spelt_like_the_classes(read):
    text = table(y=["Wren|1", "Wren", "1", "1"], t=["wren ", "NA", "1.0", None])
    assert read(text, labels="t").dataset.labels.fillna("").tolist() == ["Wren", "", "1", ""]


def test_a_table_with_only_labels(read):
    data = read(table(t=["a", "A", "a", "b", None]), candidates=None, labels="t").dataset
    assert data.labels.fillna("").tolist() == ["a", "a", "a", "b", ""]
    assert list(data.features) == ["x"]


@pytest.mark.parametrize(
    ("columns", "labels", "message"),
    [
        ({"y": ["a", "A"]}, None, "only the class 'a'"),
        ({"y": ["a", "b"], "t": ["a", "c"]}, "t", "row 3, column 't': 'c' is none of the classes"),
        ({"y": ["a", "b"]}, "y", "cannot be the labels too"),
    ],
)
def test_bad_classes_are_named(read, columns, labels, message):
    with pytest.raises(InputError, match=message):
        read(table(**columns), labels=labels)
