import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from coarselearn.common.errors import InputError
from coarselearn.features.written.cells import Cells
from coarselearn.features.written.values import Notation, ValueReader


def cells(points=False, **columns):
    return Cells("f.csv", pd.DataFrame(columns, dtype="str"), "." if points else ",")


def values(column, other=None, points=False, **options):
    block = cells(points, x=column, other=other)
    return ValueReader(Notation(**options)).read(block, {"x": None, "other": None})["x"]


@pytest.mark.parametrize(
    ("column", "context", "expected"),
    [
        (["1,234", "2,5"], {}, [1.234, 2.5]),
        (["1,234", "2.5"], {}, [1234, 2.5]),
        (["1,234", "1,234,567"], {}, [1234, 1234567]),
        (["1.234", "0.125"], {}, [1.234, 0.125]),
        (["1.234", "7"], {"points": True}, [1.234, 7]),
        (["1.234", "7"], {"other": ["0,5", "1"]}, [1234, 7]),
        (["1.234", "7"], {"other": ["0,5", "1"], "points": True}, [1234, 7]),
        (["1,234", "7"], {"other": ["0.5", "1"]}, [1234, 7]),
        (["1,234", "7"], {"decimal": ","}, [1.234, 7]),
        (["1\u00a0234,5", "−2e3"], {}, [1234.5, -2000]),
        (["12.5%", "$3", "4 €"], {}, [0.125, 3, 4]),
        (["1", "NaN", "#DIV/0!", " ", "n/a"], {}, [1, *[np.nan] * 4]),
        (["TRUE", None, "no"], {}, [1, np.nan, 0]),
    ],
)
def test_numbers(column, context, expected):
    assert_allclose(values(column, **context), expected)


@pytest.mark.parametrize(
    ("column", "context"),
    [
        (["2024-02-01", "2024/02/13"], {}),
        (["01/02/2024", "13/02/2024"], {}),
        (["2/1/24", "2/13/24"], {}),
        (["1 Feb 2024", "February 13, 2024"], {}),
        (["2024-02-01T01:00:00+01:00", "2024-02-13 00:00"], {}),
        (["01.02.2024", "2024-02-13"], {"dates": "day-first"}),
        (["02/01/2024", "2024-02-13"], {"other": ["03/31/2024", None]}),
    ],
)
def test_dates(column, context):
    assert values(column, **context).tolist() == list(pd.to_datetime(["2024-02-01", "2024-02-13"]))


@pytest.mark.parametrize("column", [["007", "12"], ["NA", "EU"], ["May", "June"], ["5 km", "9 km"]])
def test_text_stays_text(column):
    assert values(column).tolist() == column


@pytest.mark.parametrize(
    ("column", "context", "message"),
    [
        (["7", "1,234"], {"points": True}, "row 1, column 'x': '1,234'.*is 1234, or.*is 1.234"),
        (["7", "1.234"], {}, "--decimal"),
        (["7", "2.5"], {"decimal": ","}, "row 1, column 'x': '2.5' is not a number"),
        (["01/02/2024"], {}, "day-first if it is 01 February, or.*02 January"),
        (["13/02/2024", "02/13/2024"], {}, "is not a date"),
        (["2024-02-01", "2024-02-31"], {}, "'2024-02-31' is not a date"),
        (["1", "2", "about 3"], {}, "row 2, column 'x': 'about 3' is not a number.*--categories"),
        (["1", "-"], {}, "'-' is not a number"),
        (["1", "inf"], {}, "too large"),
        (["1", "-3.4028235e38"], {}, "too large.*--missing"),
        ([f"{n % 20}.5 kg" for n in range(60)], {}, "units"),
    ],
)
def test_what_is_unclear_is_refused(column, context, message):
    with pytest.raises(InputError, match=message):
        values(column, **context)


@pytest.mark.parametrize(
    ("cell", "points", "mark", "expected"),
    [("1.234", False, ",", 1234), ("1.234", False, ".", 1.234), ("1.234", True, ",", 1.234)],
)
def test_a_remembered_mark_holds_unless_the_file_is_of_another_locale(cell, points, mark, expected):
    reader = ValueReader(Notation(), Notation(decimal=mark))
    assert reader.read(cells(points, x=[cell]), {"x": "number"})["x"].item() == expected


def test_a_later_chunk_is_read_like_the_first():
    reader, kinds = ValueReader(Notation()), {"x": "number", "day": "date", "code": "category"}
    reader.read(cells(x=["2,5"], day=["31/01/2024"], code=["A1"]), kinds)
    later = reader.read(cells(x=["1,234"], day=["01/02/2024"], code=["7"]), kinds)
    assert later.iloc[0].tolist() == [1.234, pd.Timestamp("2024-02-01"), "7"]
    with pytest.raises(InputError, match="is not a date"):
        reader.read(cells(x=["1"], day=["01/31/2024"], code=["7"]), kinds)


@pytest.mark.parametrize(
    ("column", "context", "years"),
    [
        (["13/02/48", "14-Feb-05"], {}, [1948, 2005]),
        (["13/02/48", "13/02/05"], {"last_year": 2050}, [2048, 2005]),
        (["13/02/48", "13/02/05"], {"last_year": 2000}, [1948, 1905]),
    ],
)
def test_years_of_two_digits(column, context, years):
    assert values(column, **context).dt.year.tolist() == years


def test_a_year_that_may_lie_just_ahead_is_asked_about():
    with pytest.raises(InputError, match=r"row 1.*century.*--last-year"):
        values(["13/02/99", f"13/02/{(pd.Timestamp.now().year + 3) % 100:02}"])


def test_lists_of_numbers_are_vectors():
    assert np.stack(values(["[1, 2.5]", "[-3,4e1]"])).tolist() == [[1, 2.5], [-3, 40]]
