import numpy as np
import pandas as pd
import pytest

from coarselearn.features.drift import Drift
from coarselearn.features.encoding import Encoding


def table(rows, seed):
    rng = np.random.default_rng(seed)
    words = "my card is lost late new broken why when how refund fee".split()  # noqa: SIM905
    return pd.DataFrame(
        {
            "kilos": rng.normal(75, 12, rows),
            "spent": rng.lognormal(3, 1, rows) * (rng.random(rows) < 0.3),
            "member": rng.random(rows) < 0.3,
            "day": pd.Timestamp("2020") + pd.to_timedelta(rng.integers(900, size=rows), "D"),
            "shop": pd.Categorical(rng.choice(list("abcde"), rows)),
            "message": [" ".join(rng.choice(words, 6)) for _ in range(rows)],
            "place": list(rng.normal(size=(rows, 3))),
        }
    )


ENCODING = Encoding.learn(table(1000, seed=0))


def lines(*chunks):
    drift = Drift(ENCODING)
    for chunk in chunks:
        drift.see(chunk)
    return drift.lines()


@pytest.mark.parametrize("rows", [1, 3, 10, 300])
def test_rows_like_the_training_rows_raise_no_alarm(rows):
    assert not [line for seed in range(1, 11) for line in lines(table(rows, seed))]


def test_the_following_weeks_and_one_kind_of_customer_raise_no_alarm():
    assert not lines(table(200, 1).assign(day=pd.Timestamp("2022-08-01"), member=True, shop="a"))


@pytest.mark.parametrize(
    ("name", "change", "words"),
    [
        ("kilos", lambda column: column * 2.2, "are above"),
        ("spent", lambda column: column / 100, "are below"),
        ("kilos", lambda column: column * np.nan, "empty in 100% of the rows, against 0%"),
        ("day", lambda column: column - pd.Timedelta(days=9000), "100% are before 2017"),
        ("shop", lambda column: column.str.upper(), "new to the model in 100%"),
        ("message", lambda column: "wo ist meine karte", "mostly words that are new"),
        ("message", lambda column: "", "empty in 100%"),
        ("place", lambda column: column * 10, "have a length above"),
    ],
)
def test_a_changed_column_is_named_and_no_other(name, change, words):
    new = table(200, 1)
    new[name] = change(new[name])
    (line,) = lines(new)
    assert f"Column {name!r}" in line
    assert words in line
    assert lines(new[:70], new[70:]) == [line]
