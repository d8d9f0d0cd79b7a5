import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from coarselearn import infer_crosstab
from coarselearn.cli import app

DATA = Path(__file__).parents[2] / "data"
AGES, VOTES = (pd.read_csv(DATA / f"ward-{name}.csv", index_col=0) for name in ("ages", "votes"))
ADULTS = AGES.sum(axis=1)
BOTH = "ages.csv votes.csv --group ward"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    AGES.to_csv("ages.csv")
    VOTES.to_csv("votes.csv")


def run(line, code=0):
    result = CliRunner().invoke(app, ["crosstab", *shlex.split(line)], catch_exceptions=False)
    assert result.exit_code == code, result.output
    return " ".join(result.output.split())


def assert_gives(line, expected, atol=1e-6):
    run(f"{line} -o out.csv")
    found, expected = (
        each.set_index(["subgroup", "class"]).drop(columns="count")
        for each in (pd.read_csv("out.csv"), expected.overall)
    )
    pd.testing.assert_frame_equal(found, expected, check_like=True, atol=atol)


def test_two_files_give_the_table_the_groups_and_the_page():
    printed = run(f"{BOTH} --by-group groups.csv --report page.html")
    assert "They are the class 'other'" in printed
    assert "60 and over" in Path("page.html").read_text()
    counts = pd.read_csv("groups.csv").groupby(["group", "class"])["count"].sum().unstack()
    np.testing.assert_allclose(counts[VOTES.columns], VOTES, atol=1e-5)
    assert_gives(BOTH, infer_crosstab(AGES, VOTES))


def test_files_as_people_save_them():
    expected = infer_crosstab(AGES, VOTES)
    ages = AGES.assign(Total=ADULTS)
    ages.loc["Total"] = ages.sum()
    ages.to_csv("ages.csv", sep=";")
    long = VOTES.rename(str.lower).iloc[::-1].melt(ignore_index=False, var_name="party")
    long.rename(columns={"value": "votes"}).to_csv("votes.csv")
    assert_gives(BOTH, expected)

    AGES.to_csv("ages.csv")
    percents = 100 * VOTES.assign(other=ADULTS - VOTES.sum(axis=1)).div(ADULTS, axis=0)
    percents.round(1).to_csv("votes.csv")
    assert_gives(BOTH, expected, atol=0.005)


def test_one_file_and_a_total():
    AGES.join(VOTES).assign(adults=ADULTS).to_csv("all.csv")
    line = "all.csv --group ward --total adults --subgroup-columns 'under 35'"
    expected = infer_crosstab(AGES["under 35"], VOTES["Orchard"], total=ADULTS)
    assert_gives(f"{line} --class-columns Orchard", expected)
    assert "--class-columns" in run(line, 1)

    AGES.assign(adults=ADULTS).to_csv("ages.csv")
    assert_gives(f"{BOTH} --total adults", infer_crosstab(AGES, VOTES))


def test_withheld_counts_and_empty_groups():
    ages, votes = AGES.copy(), VOTES.astype(object).mask(VOTES < 60, "<60")
    ages.iloc[3] = votes.iloc[3] = 0
    ages.to_csv("ages.csv")
    votes.to_csv("votes.csv")
    assert_gives(BOTH, infer_crosstab(ages, votes))
    assert "'W04' have no people" in run(BOTH)


def test_a_formula_stays_text():
    VOTES.rename(columns={"Meadow": "=1+1"}).to_csv("votes.csv")
    run(f"{BOTH} -o out.csv --by-group groups.csv")
    assert all("'=1+1" in set(pd.read_csv(name)["class"]) for name in ("out.csv", "groups.csv"))


@pytest.mark.parametrize(
    ("votes", "more", "message"),
    [
        (VOTES.iloc[1:], "", "'W01' are only in the subgroup counts"),
        (VOTES, "-o votes.csv", "is an input"),
        (VOTES, "--level 90", "between 0 and 1"),
        (VOTES, "--total nothing", "'nothing' is none of"),
        (VOTES, "--class-where 2020", "--class-where: write"),
        (VOTES.assign(Meadow=-1 * VOTES["Meadow"]), "", "negative amount. Correct it."),
    ],
)
def test_mistakes(votes, more, message):
    votes.to_csv("votes.csv")
    assert message in run(f"{BOTH} {more}", 1)
