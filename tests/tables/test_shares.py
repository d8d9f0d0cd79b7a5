import pandas as pd
import pytest
from numpy.testing import assert_allclose

from coarselearn import GroupShares
from coarselearn.common.errors import InputError

IDS = ["007"] * 10 + ["7"] * 20 + ["NA"] * 10
ROWS = pd.DataFrame({"ward": IDS, "band": ["old", "Young", "Old ", "young"] * 10})
ROWS["x"] = ROWS.index / 2
SHARES = [[0.2, 0.8], [0.45, 0.55], [1, 0]]
COUNTS = "ward,bus,car\n007,2,8\n7,9,11\nNA,10,0\n"


@pytest.fixture
def shares(read, file):
    def read_shares(text, rows=ROWS, **options):
        options = {"candidates": None, "group": "ward", "shares": file(text, "s.csv"), **options}
        return read(rows.to_csv(index=False), **options).dataset

    return read_shares


@pytest.mark.parametrize(
    "text",
    [
        COUNTS,
        "car,Ward ,bus\n0,na,10\n11, 7,9\n8,007,2\n",
        "ward,bus,car\n007,.2,.8\n7,0.45,0.55\nNA,1,0\n",
        "ward;bus;car\n007;0,2;0,8\n7;0,45;0,55\nNA;1;0\n",
        "ward,bus,car\n007,20,80\n7,45,55\nNA,100,0\n",
        "ward,bus,car\n007,20%,80%\n7,45 %,55 %\nNA,100%,0%\n",
        "ward,bus,car\n007,2,8\n7,9,11\nNA,10,\n",
        "ward,bus,car\n007,<5,8\n7,9,*\nNA,10,-\n",
        "ward,bus,car,Total\n007,2,8,10\n7,9,11,20\nNA,10,0,10\nTotal,21,19,40\n",
        "ward,bus,car,all\n007,20,80,100\n7,45,55,100\nNA,100,0,100\n",
        "ward,adults,bus,car\n007,500,100,400\n7,200,90,110\nNA,70,70,0\n9,5,1,4\n",
        "Travel, 2024\n\nname,code,bus,car\nEast,007,2,8\nWest,7,9,11\nHill,NA,10,0\n",
        ",bus,car\n007,2,8\n7,9,11\nNA,10,0\n",
        ",ward,bus,car\n0,007,2,8\n1,7,9,11\n2,NA,10,0\n",
        "ward,mode,n\n007,bus,2\n007,car,8\n7,Car,11\n7,bus,9\nNA,bus,10\nNA,car,0\n",
        "ward,m,n\n007,bus,2\n,car,8\n7,bus,9\n,car,11\nNA,bus,10\n",
        "ward,name,mode,part\n007,E,bus,.2\n007,E,car,.8\n7,W,car,.55\n7,W,bus,.45\nNA,H,bus,1\n",
    ],
)
def test_layouts_and_units_give_the_same_shares(shares, text):
    data = shares(text)
    assert data.shares.classes.tolist() == ["bus", "car"]
    assert [name.upper() for name in data.shares.ids] == ["007", "7", "NA"]
    assert data.shares.sizes.tolist() == [10, 20, 10]
    assert_allclose([data.shares.low, data.shares.high], [SHARES, SHARES], atol=1e-12)
    assert "ward" not in data.features


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("ward,car\n007,0.8\n7,0.55\nNA,0\n", {}),
        ("ward,car\n007,80%\n7,55%\nNA,0%\n", {}),
        ("ward,car_pct\n007,80\n7,55\nNA,0\n", {}),
        ("ward,car,flag\n007,0.8,*\n7,0.55,\nNA,0,\n", {}),
        ("ward,car count\n007,8\n7,11\nNA,0\n", {}),
        ("ward,car\n007,80\n7,55\nNA,0\n", {"unit": "percent"}),
        ("ward,car\n007,8\n7,11\nNA,0\n", {"unit": "count"}),
        ("ward,car,population\n007,800,1000\n7,110,200\nNA,0,50\n", {}),
        ("ward,area,car\n007,3.5,0.8\n7,9,0.55\nNA,2,0\n", {"share_columns": "car"}),
        ("ward,y,n\n007,0,2\n007,1,8\n7,0,9\n7,1,11\nNA,0,10\n", {}),
    ],
)
def test_a_positive_class(shares, text, options):
    assert_allclose(shares(text, **options).shares.shares, SHARES, atol=1e-12)


def test_labels_for_a_positive_class(shares):
    rows = ROWS.assign(truth=["yes", "0", "Car", "FALSE", "1.0"] + [None] * 35)
    labels = shares("ward,car\n007,0.8\n7,0.55\nNA,0\n", rows, labels="truth").labels
    assert labels.dropna().tolist() == [1, 0, 1, 0, 1]


def test_suppressed_and_noisy_counts_agree_with_from_counts(shares):
    counts = pd.DataFrame(
        {"a": ["<5", "9", "10"], "b": ["<5", "1-4", "0"], "c": ["6", ">5", "-1"]},
        ["007", "7", "NA"],
    )
    found = shares(counts.to_csv(), noise=1, rounding=1, unit="count").shares
    expected = GroupShares.from_counts(IDS, counts, noise=1, rounding=1)
    for name in ("low", "high", "shares", "variance"):
        assert_allclose(getattr(found, name), getattr(expected, name), atol=1e-12)


def test_two_groupings_in_different_units(shares, file):
    files = [file(COUNTS, "a.csv"), file("band,Car,Bus\nOLD,0.5,0.5\nyoung,0.45,0.55\n", "b.csv")]
    target = shares("", group=["ward", "band"], shares=files).shares
    assert target.sizes.tolist() == [10, 20, 10, 20, 20]
    assert_allclose(target.shares, [*SHARES, [0.5, 0.5], [0.55, 0.45]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("ward,car\n007,8\n7,11\nNA,0\n", "11 in column 'car'.*--unit count.*--unit percent"),
        ("ward,car_pct\n007,0.8\n7,0.55\nNA,0\n", "0.8 in column 'car_pct'.*--unit"),
        ("ward,car\n007,80\n7,45\nNA,0\n", "--unit"),
        (COUNTS.replace("7,9,11\n", ""), "no shares for the groups '7' of column 'ward'"),
        (COUNTS.replace("007", "07"), "groups '007'.*It has '07', which no row has"),
        (COUNTS + "NA,5,5\n", "row 4.*'NA' is a group that has two rows"),
        (COUNTS.replace("9,11", "9,many"), "row 3, column 'car': 'many' is not a number"),
        (COUNTS.replace("9,11", "9,15"), "group '7'.*add up to 24.*rows \\(20"),
        (COUNTS.replace("9,11", "-1,21"), "groups '7' have a negative amount"),
        (COUNTS.replace("9,11", "9,12-10"), "row 3, column 'car'.*or a plain range"),
        ("ward,m,n\n007,a,2\n007,a,8\n7,a,9\n7,b,11\nNA,a,10\n", "listed twice"),
        ("ward,name\n007,East\n7,West\nNA,Hill\n", "no column of shares"),
    ],
)
def test_a_bad_table_gets_a_message(shares, text, message):
    with pytest.raises(InputError, match=message):
        shares(text)
