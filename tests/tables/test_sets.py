"""Candidate sets, votes and taxonomies, as people and programs write them."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from coarselearn.common.errors import InputError
from coarselearn.tables.read import read_dataset
from coarselearn.tables.source import TableSource

NAMES = [
    *("wren", "great tit", "Black or African American", "Smith, J", "HIV/AIDS", "7", "Zaunkönig"),
    *("O'Neil", "drove; alone", "(0, 5]", "n° 3 (old)"),
]
WRITERS = {
    **{sign: sign.join for sign in ("|", " | ", ";", ", ", " or ", "/", "\n")},
    "Python": str,
    "NumPy": lambda names: str(np.array(names)),
    "NumPy's repr": lambda names: repr(np.array(names)),
    "NumPy's scalars": lambda names: str(list(np.array(names))),
    "set": lambda names: str(dict.fromkeys(names).keys()).replace("dict_keys([", "{")[:-2] + "}",
    "R": lambda names: f"c({json.dumps(names)[1:-1]})" if names[1:] else names[0],
    "JSON": json.dumps,
    "Label Studio": lambda names: json.dumps({"choices": names}) if names[1:] else names[0],
}


def read_sets(folder, cells, **options):
    table = pd.DataFrame({"x": np.arange(len(cells)) / 2, "y": cells})
    table.to_csv(folder / "rows.csv", index=False)
    source = TableSource(path=folder / "rows.csv", candidates="y", **options)
    mask = read_dataset(source).candidates
    return [set(mask.columns[row]) for row in mask.to_numpy()]


@settings(max_examples=100, phases=[Phase.generate], deadline=None, derandomize=True, database=None)
@given(
    names=st.lists(st.sampled_from(NAMES), min_size=3, max_size=6, unique=True),
    writer=st.sampled_from(list(WRITERS)),
    seed=st.integers(0, 1000),
)
def test_any_valid_column_gives_its_sets(tmp_path_factory, names, writer, seed):
    rng = np.random.default_rng(seed)
    sets = [[name] for name in names] * 3
    sets += [rng.choice(names, rng.integers(2, 4), replace=False).tolist() for _ in range(30)]
    found = read_sets(tmp_path_factory.mktemp("sets"), [WRITERS[writer](each) for each in sets])
    assert found == [set(each) for each in sets]


@pytest.mark.parametrize(
    ("cells", "last"),
    [
        (["White", "Hispanic or Latino", "Not Hispanic or Latino"], {"Not Hispanic or Latino"}),
        (["cancer, lung", "cancer, skin", "rash, skin"], {"rash, skin"}),
        (["a, b", "a, c", "b, c"], {"b", "c"}),
        (["a;b", "a;c"], {"a", "c"}),
        (["a", "b", "c", "a, b or c"], {"a", "b", "c"}),
        (["a", "b", "a or b", "a or rare"], {"a", "rare"}),
        (
            ["Greater Scaup", "Lesser Scaup", "Greater/Lesser Scaup"],
            {"Greater Scaup", "Lesser Scaup"},
        ),
        (["Type A", "Type B", "Type A/B"], {"Type A", "Type B"}),
        (["[0, 5]", "(5, 10]", "[0, 5]"], {"[0, 5]"}),
        (["[1]", "[2 3]"], {"2", "3"}),
        (["{a}", "{b,c}"], {"b", "c"}),
        (["a", "b", "[]"], {"a", "b"}),
        (["AA", "aa", "AA|Aa", "Aa|aa"], {"Aa", "aa"}),
    ],
)
def test_what_the_cells_prove(tmp_path, cells, last):
    assert read_sets(tmp_path, cells)[-1] == last


@pytest.mark.parametrize(
    ("cells", "asked", "answer", "last"),
    [
        (["White", "Asian", "Asian or Pacific"], "--separator '|'", {"separator": "|"}, 1),
        (["White", "Asian", "Asian or Pacific"], "--separator ' or '", {"separator": " or "}, 2),
        (["b", "aa", "AA", "Aa"] * 9, "--case keep", {"case": "keep"}, 1),
        (["b", "aa", "AA", "Aa"] * 9, "--case fold", {"case": "fold"}, 1),
    ],
)
def test_what_they_do_not_prove_is_asked(tmp_path, cells, asked, answer, last):
    with pytest.raises(InputError) as refusal:
        read_sets(tmp_path, cells)
    assert asked in str(refusal.value)
    sets = read_sets(tmp_path, cells, **answer)
    assert len(sets[-1]) == last
    assert (sets[-1] == sets[-2]) == (answer == {"case": "fold"})


def test_a_missing_code_that_is_a_class(read):
    text = "x,y\n-1,-1\n2.5,1\n3.5,2\n"
    data = read(text + "4.5,-1|1\n", missing=-1).dataset
    assert data.candidates.sum(axis=1).tolist() == [1, 1, 1, 2]
    with pytest.raises(InputError, match="--missing x=-1 if it is a class"):
        read(text, missing=-1)
    data = read(text, missing="x=-1").dataset
    assert (list(data.candidates), data.features["x"].count()) == (["-1", "1", "2"], 2)


def test_parquet_lists_and_bytes_are_whole_names(tmp_path):
    for cells in ([[b"a, b"], [b"a", b"b"]], [["a, b"], ["a", "b"]], [b"['a, b']", b"a|b"]):
        pd.DataFrame({"x": [0.5, 1], "y": cells}).to_parquet(path := tmp_path / "rows.parquet")
        mask = read_dataset(TableSource(path=path, candidates="y")).candidates
        assert mask.to_dict("list") == {"a": [0, 1], "a, b": [1, 0], "b": [0, 1]}


def test_a_taxonomy(tmp_path, file):
    names = file("class,name\nherring,gull\nivory,gull\ngull,seabird\ntern,seabird\n", "n.csv")
    found = read_sets(
        tmp_path, ["wren", "Gull", "seabird", "not gull", "gull or wren"], taxonomy=names
    )
    gulls = {"herring", "ivory"}
    assert found == [{"wren"}, gulls, gulls | {"tern"}, {"tern", "wren"}, gulls | {"wren"}]
    assert read_sets(tmp_path, ["spam", "not spam"]) == [{"spam"}, {"not spam"}]
    with pytest.raises(InputError, match=r"row 3, column 'y'.*names no class"):
        read_sets(tmp_path, ["wren", "not heron"], taxonomy=names)
    with pytest.raises(InputError, match=r"n\.csv.*cycle"):
        read_sets(tmp_path, ["a", "b"], taxonomy=file("name,class\na,b\nb,a\n", "n.csv"))


ROWS = "song,x,ann,bo,y,ward\ns1,0.5,Cat,cat,,N\ns2,1.5,dog,,cat|dog,N\n"
ROWS += "s3,2.5,,,fox,S\ns4,4,dog,cat,,S\n"
ANSWERS = [("s1", "ann", "cat"), ("s1", "bo", "cat"), ("s2", "ann", "dog")]
ANSWERS += [("s4", "ann", "dog"), ("s4", "bo", "cat"), ("s9", "bo", "cat")]
TALLY = [[2, 0], [0, 1], [0, 0], [1, 1]]


def test_votes_in_columns(read):
    data = read(ROWS, candidates=None, votes=["ann", "bo"], ignore="y", id="song").dataset
    assert (data.votes.classes.tolist(), data.votes.tally().tolist()) == (["cat", "dog"], TALLY)
    assert list(data.features) == ["x", "ward"]


@pytest.mark.parametrize("header", [["song", "annotator", "answer"], ["item", "p", "q"]])
@pytest.mark.parametrize("step", [1, -1])
def test_votes_in_a_long_table(read, file, header, step):
    table = file(pd.DataFrame(ANSWERS, columns=header).iloc[:, ::step].to_csv(index=False), "v.csv")
    votes = read(ROWS, candidates=None, votes_table=table, id="song").dataset.votes
    assert (list(votes.annotators), votes.tally().tolist()) == (["ann", "bo"], TALLY)


def test_a_long_table_with_more_columns_is_asked_about(read, file):
    table = pd.DataFrame(ANSWERS, columns=["song", "p", "q"]).assign(seconds=range(6))
    options = {"votes_table": file(table.to_csv(index=False), "v.csv"), "id": "song"}
    with pytest.raises(InputError, match=r"--annotator \w+ --answer \w+ if"):
        read(ROWS, **options)
    assert read(ROWS, annotator="p", answer="q", **options).dataset.votes.tally().sum() == 5


def test_any_mix_has_the_classes_of_the_shares(read, file):
    shares = file("ward,CAT,DOG,FOX\nN,1,1,0\nS,1,0,1\n", "s.csv")
    data = read(ROWS, votes=["ann", "bo"], group="ward", shares=shares, id="song").dataset
    y = data.evidence([2, 3])
    assert y.classes.tolist() == list(data.candidates) == ["CAT", "DOG", "FOX"]
    assert y.known.votes.tally().tolist() == [[0, 0, 0], [1, 1, 0]]
    with pytest.raises(InputError, match=r"row 4, column 'y'.*'elk', which is none of the classes"):
        read(ROWS.replace("fox", "elk"), group="ward", shares=shares)


@pytest.mark.parametrize(("truth", "is_left_out"), [([1, 2, 3], 1), ([7, 5, 6], 1), ([1, 1, 2], 0)])
def test_true_labels_as_numbers_are_no_feature(read, truth, is_left_out):
    rng = np.random.default_rng(0)
    label, other = rng.integers(3, size=(2, 90))
    table = pd.DataFrame({"rooms": other + 1, "t": np.array(truth)[label], "p_1": rng.random(90)})
    table["y"] = [f"{a + 1}|{b}" for a, b in zip(label, rng.integers(1, 4, 90), strict=True)]
    assert list(read(table.to_csv()).dataset.features) == ["rooms", "t"][: 2 - is_left_out]
