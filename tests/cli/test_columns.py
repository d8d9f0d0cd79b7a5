"""Text, encoders and vectors, from a file to predictions."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from coarselearn.cli import app

DATA = Path(__file__).parents[2] / "data"


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(line):
    result = CliRunner().invoke(app, line.split(), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_an_encoder_knows_words_that_training_never_saw():
    pd.read_csv(DATA / "messages.csv")[["message", "queues"]][:150].to_csv("a.csv", index=False)
    said = run(
        "fit a.csv --candidates queues --encoder all-MiniLM-L6-v2 -o a.model --report a.html"
    )
    assert "Text: message\n" in said
    assert "parcel" in Path("a.html").read_text(encoding="utf-8")
    Path("b.csv").write_text("id,message\n1,username and login credentials\n2,package shipment\n")
    run("predict a.model b.csv -o out.csv")
    assert pd.read_csv("out.csv")["prediction"].tolist() == ["account", "delivery"]


def test_a_parquet_column_of_lists_is_a_feature():
    vectors = np.random.default_rng(0).normal(size=(200, 4))
    labels = np.where(vectors[:, 2] > 0, "up", "down")
    pd.DataFrame({"place": list(vectors), "way": labels}).to_parquet("a.parquet")
    assert "Vectors: place" in run("fit a.parquet --candidates way -o a.model")
    pd.DataFrame({"place": [[0, 0, 2.0, 0], [0, 0, -2.0, 0]]}).to_parquet("b.parquet")
    run("predict a.model b.parquet -o out.csv")
    assert pd.read_csv("out.csv")["prediction"].tolist() == ["up", "down"]
