"""One table, saved in the ways that people save it."""

import gzip

import openpyxl
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from coarselearn.common.errors import InputError
from coarselearn.tables import delimited
from coarselearn.tables.limits import LIMITS
from coarselearn.tables.read import read_dataset
from coarselearn.tables.source import TableSource

CLEAN = """\
id,pitch,place,day,calm,y
001,3.25,wood,2024-03-01,true,Zaunkönig|robin
002,,reed bed,2024-03-14,false,robin
003,-1.5,wood,2024-04-02,true,
004,1200.5,reed bed,2024-05-21,false,Zaunkönig
"""
FEATURES = pd.DataFrame(
    {
        "pitch": [3.25, None, -1.5, 1200.5],
        "place": pd.Categorical(["wood", "reed bed"] * 2),
        "day": pd.to_datetime(["2024-03-01", "2024-03-14", "2024-04-02", "2024-05-21"]),
        "calm": [1.0, 0.0] * 2,
    }
)
CANDIDATES = pd.DataFrame({"Zaunkönig": [1, 0, 1, 1], "robin": [1, 1, 1, 0]}).astype(bool)
TYPED = FEATURES.assign(
    calm=[True, False] * 2,
    id=["001", "002", "003", "004"],
    y=["Zaunkönig|robin", "robin", None, "Zaunkönig"],
)
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")


def assert_clean(path, **options):
    data = read_dataset(TableSource(path=path, candidates="Y", id="id", **options))
    assert_frame_equal(data.features, FEATURES)
    assert_frame_equal(data.candidates, CANDIDATES)
    assert data.ids.tolist() == ["001", "002", "003", "004"]


VARIANTS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": SEMICOLONS,
    "thousands points": SEMICOLONS.replace("1200", "1.200"),
    "thousands commas": CLEAN.replace("1200.5", '"1,200.5"'),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "Windows": SEMICOLONS.replace("\n", "\r\n").encode("cp1252"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "title": "Songs, 2024\n\n" + CLEAN,
    "padded title": "Songs,,,,,\n,,,,,\n" + CLEAN,
    "title over two lines": '"Songs\nof 2024"\n' + CLEAN,
    "Excel's hint": "sep=;\n" + SEMICOLONS,
    "empty rows": CLEAN.replace("\n003", "\n\n  \n,,,,,\n003") + " , ,,,,\n\n",
    "spaces": CLEAN.replace(",", " , "),
    "last column empty": CLEAN.replace("\n", ",\n"),
    "totals": CLEAN + "Total,1202.25,,,,\n",
    "padded note": CLEAN + "Source: my notebook,,,,,\n",
    "notes": CLEAN + "\n---\nSource: my notebook, page 3\n",
    "NA": CLEAN.replace("002,,", "002,NA,"),
    "yes and no": CLEAN.replace("true", "Yes").replace("false", "NO"),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_text_variants_read_like_the_clean_table(file, name):
    assert_clean(file(VARIANTS[name]))


def test_excel_with_a_title_and_another_sheet(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "rows.xlsx") as book:
        pd.DataFrame({"Read me": ["Made up"]}).to_excel(book, sheet_name="Notes")
        TYPED.to_excel(book, sheet_name="Songs", startrow=3, startcol=1, index=False)
        book.sheets["Songs"]["A1"] = "Songs of 2024"
    assert_clean(path)


def test_sheets_that_fit_equally_need_a_name(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "rows.xlsx") as book:
        TYPED.assign(pitch=[1, 2, "high", 4]).to_excel(book, sheet_name="2023", startrow=2)
        TYPED.to_excel(book, sheet_name="2024")
    assert_clean(path, sheet=2024)
    with pytest.raises(InputError, match=r"'2023', '2024'.*--sheet"):
        assert_clean(path)
    with pytest.raises(InputError, match="row 6, column 'pitch': 'high'"):
        assert_clean(path, sheet="2023")


def test_a_merged_cell_holds_for_all_of_its_rows(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "rows.xlsx") as book:
        pd.DataFrame({"x": [0.5, 1, 2, 3], "y": [*"aaab"]}).to_excel(book, index=False, startcol=2)
        book.sheets["Sheet1"].merge_cells("D2:D4")
    candidates = read_dataset(TableSource(path=path, candidates="y")).candidates
    assert candidates["b"].tolist() == [False, False, False, True]


def test_parquet_with_lists_categories_and_an_index(tmp_path):
    table = TYPED.assign(y=TYPED["y"].str.split("|"), place=TYPED["place"].astype("category"))
    table.set_axis([5, 9, 2, 70]).to_parquet(tmp_path / "rows.parquet")
    assert_clean(tmp_path / "rows.parquet")


def test_a_partitioned_parquet_folder(tmp_path):
    TYPED.to_parquet(tmp_path / "rows", partition_cols=["id"])
    assert_clean(tmp_path / "rows")


def test_a_far_cell_costs_no_memory(tmp_path):
    TYPED.to_excel(path := tmp_path / "rows.xlsx", index=False)
    book = openpyxl.load_workbook(path)
    book.active["XFD1000000"] = "oops"  # room for all the cells up to here would take 500 GB
    book.active["C900"] = "a remark"
    book.save(path)
    assert_clean(path)


def test_a_formula_with_no_result(tmp_path):
    TYPED.assign(pitch=[1, 2, "=1+1", 4]).to_excel(path := tmp_path / "rows.xlsx", index=False)
    with pytest.raises(InputError, match=r"row 4, column 'pitch'.*formula"):
        assert_clean(path)


@pytest.mark.parametrize("at", [0, 1, 2])
def test_stray_quotes_swallow_no_rows(read, at):
    rows = [[f"{n}.5", "ab"[n % 2]] for n in range(20)]
    for n, row in enumerate(rows):
        row.insert(at, '"' if n in (5, 9) else "ok")
    header = ["x", "y"]
    header.insert(at, "note")
    text = "\n".join(map("\t".join, [header, *rows]))
    with pytest.raises(InputError, match=r"row 7.*--quotes literal"):
        read(text)
    assert len(read(text, quotes="literal").cells) == 20


def test_a_line_break_in_a_cell_is_no_stray_quote(read):
    table = read('x,y,note\n1.5,a,ok\n2.5,b,"two\nlines, with, commas"\n3.5,a,ok\n')
    assert table.cells["note"].tolist() == ["ok", "two\nlines, with, commas", "ok"]


def test_an_accent_far_down_a_file(read):
    text = "x,place,y\n" + "1.5,wood,a\n2.5,moor,b\n" * 60_000 + "3.5,Gärten und Wälder,b\n" * 2
    assert read(text.encode("cp1252")).cells["place"].iloc[-1] == "Gärten und Wälder"


def test_row_numbers_count_every_row_across_chunks(read, monkeypatch):
    monkeypatch.setattr(delimited, "CHUNK_BYTES", 256)
    rows = [f"{n}.5,1,{'ab'[n % 2]}" for n in range(200)]
    rows[3], rows[90], rows[150] = "", "  ", "oops,1,a"
    with pytest.raises(InputError, match="row 154, column 'x': 'oops'"):
        read("Title\n\nx,z,y\n" + "\n".join(rows))


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("", "a.csv", "is empty"),
        ("\ufeff", "a.csv", "is empty"),
        ("\n\n", "a.csv", "is empty|no rows"),
        ("id,pitch,y\n", "a.csv", "no rows below"),
        ("id,pitch,y", "a.csv", "no rows below"),
        (CLEAN.replace("002,", "002,,"), "a.csv", "row 3 has 7 cells, but the header has 6"),
        (CLEAN.replace(",robin", ',"robin'), "a.csv", "row 3, column 'y'.*quote"),
        (CLEAN + "005,2.5,wo", "a.csv", "row 6 has 3 cells"),
        (CLEAN.replace("place", "pitch"), "a.csv", "two columns named 'pitch'"),
        (CLEAN.replace(",y", ",kind"), "a.csv", "no column 'Y'.*'pitch'"),
        (gzip.compress(CLEAN.encode(), mtime=0), "a.csv.gz", "not a text file"),
        (CLEAN, "a.xlsx", "damaged, or not the kind of file"),
        (CLEAN, "a.parquet", "damaged, or not the kind of file"),
    ],
)
def test_a_bad_file_gets_a_message(file, content, name, message):
    with pytest.raises(InputError, match=message):
        assert_clean(file(content, name))


def test_a_wrong_encoding_gets_a_message(file):
    with pytest.raises(InputError, match="--encoding"):
        assert_clean(file(CLEAN.encode("cp1252")), encoding="utf-8")


@pytest.mark.parametrize("what", LIMITS)
def test_input_past_a_limit_is_refused(file, monkeypatch, what):
    monkeypatch.setitem(LIMITS, what, 1)
    with pytest.raises(InputError, match=f"limit of 1 {what.split()[0]}"):
        assert_clean(file(CLEAN))
