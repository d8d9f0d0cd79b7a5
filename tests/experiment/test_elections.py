from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import rdata

from coarselearn import InputError
from coarselearn.datasets.crosstabs import read_election
from coarselearn.experiment.config import read_config
from coarselearn.experiment.elections import score_election
from coarselearn.report.elections import write_comparison

CHANCES = [[0.9, 0.1], [0.2, 0.8], [0.5, 0.5], [0.5, 0.5]]


def config(elections):
    return {"run": "e", "experiments": {"e": {"kind": "elections", "elections": elections}}}


def district(name, rng):
    """In the layout of the published files, with two parties under 3% and an empty station."""
    x = rng.multinomial([0, *[500] * 39], rng.dirichlet([5, 5, 0.1, 0.1], 40))
    tables = rng.multinomial(x, CHANCES)

    def labelled(counts, labels):
        return pd.DataFrame(np.pad(counts, ((0, 0), (labels, 0)), constant_values=999))

    return {
        "District": name,
        "Votes_to_parties": labelled(x, 2),
        "Votes_to_candidates": labelled(tables.sum(axis=1), 2),
        "District_cross_votes": labelled(tables.sum(axis=0), 1),
    }


def test_an_election_is_read_scored_and_reported(in_scratch, monkeypatch):
    rng = np.random.default_rng(0)
    made_up = pd.DataFrame([district(name, rng) for name in ("North", "South")])
    monkeypatch.setattr(rdata, "read_rda", lambda *_, **__: {"election": made_up})
    north, _ = read_election(Path("any"))
    assert north.x.shape == (39, 3)
    np.testing.assert_allclose(north.truth.sum(axis=1), north.x.sum(axis=0))

    score_election("NZ_2002", "any", "scores.csv")
    write_comparison(["scores.csv"], "metrics.csv", "summary.csv", "page.html", "made.json")
    errors = pd.read_csv("summary.csv", index_col="method")["error"]
    assert errors["infer_crosstab"] < 5 < 20 < errors["neighbourhood"]
    assert f"puts {errors['infer_crosstab']:.1f}% of voters" in Path("page.html").read_text()
    assert len(pd.read_csv("metrics.csv")) == 6


def test_an_unknown_election():
    with pytest.raises(InputError, match="unknown election 'NZ_1999'"):
        read_config(config("NZ_1999"))


@pytest.mark.slow
def test_the_rules_download_and_score_each_election(study):
    study.configure(config(["NZ_2002", "SCO_2007"]))
    planned = study.call("-n", "--forceall", "--summary")
    assert "data/downloads/elections/ei_SCO_2007.RData" in planned
    assert "results/e/scores/NZ_2002~" in planned
    assert "results/e/report.html" in planned
