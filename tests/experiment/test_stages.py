"""What the stages compute, run without Snakemake."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from studies import config_of, groups, make_here, sets

from coarselearn.common.errors import InputError
from coarselearn.experiment.cache import write
from coarselearn.experiment.config import read_config
from coarselearn.experiment.plan import Planner
from coarselearn.experiment.worker import make
from coarselearn.methods import METHODS

pytestmark = pytest.mark.usefixtures("in_scratch")


def methods_for(supervision):
    return [name for name, each in METHODS.items() if each.supervision in (supervision, "either")]


def test_scrambling_the_true_labels_changes_no_weak_learners_prediction():
    tuned = {"pllog": {"tune": {"rho": [0.1, 10]}}}, {"invcal": {"tune": {"C": [1, 10]}}}
    config = config_of(
        sets([*methods_for("candidates"), tuned[0], "supervised"]),
        groups([*methods_for("shares"), tuned[1]], ["ionosphere"]),
    )
    plan = make_here(config)
    before = {fit: fit.read()["predicted"] for fit in plan.fits}
    for fit in plan.fits:
        Path(fit.path).unlink()
    for artefact in {cell.truth for cell in plan.cells}:
        truth = artefact.read()
        np.random.default_rng(0).shuffle(truth.numbers)
        write(Path(artefact.path), truth)
    make_here(config)
    changed = {
        cell.trial.entrant.name
        for cell in plan.cells
        for fit in cell.fits[0]
        if not np.array_equal(before[fit], fit.read()["predicted"])
    }
    assert changed == {"supervised"}
    assert all(cell.rows.read().labels is None for cell in plan.cells)


def test_all_methods_see_the_same_folds_and_weak_labels_and_repeats_differ():
    plan = make_here(config_of(sets(["pllog", "plknn"]), groups(["qgp", "invcal"]), repeats=2))
    for one, other in (plan.cells[:2], plan.cells[2:]):
        for fits, twins in zip(one.fits, other.fits, strict=True):
            assert [fit.needs for fit in fits] == [fit.needs for fit in twins]
        for name in set(one.fits[0][0].needs) - {"rows"}:
            first, second = (np.asarray(repeat[0].needs[name].read()) for repeat in one.fits)
            assert not np.array_equal(first, second)


def test_the_tables_agree_with_scikit_learn():
    # Ecoli has classes of two rows, so pooling the folds is not the same as averaging them.
    config = config_of(sets(["pllog"], ["ecoli"]), groups(["qgp"], ["pima"]), folds=5, repeats=3)
    plan = make_here(config)
    summary, per_fit = (pd.read_csv(f"results/t/{name}.csv") for name in ("summary", "metrics"))
    assert len(per_fit) == 30 and per_fit["group_size"].tolist()[-1] == 16

    def by_repeat(cell, function, name):
        labels = cell.truth.read().numbers
        for repeat in cell.fits:
            rows, values = (
                np.hstack([fit.read()[key] for fit in repeat]) for key in ("rows", name)
            )
            assert sorted(rows) == list(range(len(labels)))
            yield function(labels[rows], values)

    for row, column, function, name in [
        (0, "accuracy", metrics.accuracy_score, "predicted"),
        (0, "balanced_accuracy", metrics.balanced_accuracy_score, "predicted"),
        (1, "auc", metrics.roc_auc_score, "ranking"),
        (1, "average_precision", metrics.average_precision_score, "ranking"),
    ]:
        expected = list(by_repeat(plan.cells[row], function, name))
        assert summary.at[row, column] == pytest.approx(np.mean(expected), abs=1e-5)
        assert summary.at[row, f"{column}_std"] == pytest.approx(np.std(expected, ddof=1), abs=1e-5)


def test_folds_cut_neither_given_groups_nor_blocks():
    songs = {"path": "data/songs.csv", "candidates": "species", "block": "recording"}
    task = {"datasets": ["contraception", "songs"], "methods": "majority"}
    districts, recordings = make_here(config_of(task, folds=5, datasets={"songs": songs})).cells
    shares, blocks = districts.rows.read().shares, recordings.rows.read().blocks
    for fit in districts.fits[0]:
        assert not shares[fit.read()["rows"]].cut.any()
    tested = [set(blocks.iloc[fit.read()["rows"]]) for fit in recordings.fits[0]]
    assert sum(map(len, tested)) == blocks.nunique()


@pytest.mark.parametrize(
    "task",
    [
        sets(["pllog"]) | {"candidates": {"p": 1, "r": 1, "kind": ["class", "row"], "miss": 0.1}},
        groups(["soft_logistic"], kind=["skewed", "features"], groupings=2, noise=0.5),
        groups(["soft_logistic"], column="x0"),
    ],
)
def test_every_simulator_is_reachable_from_the_config(task):
    make_here(config_of(task))
    assert (pd.read_csv("results/t/summary.csv")["accuracy"] > 0.7).all()


def test_a_file_edited_during_a_run_is_not_stored_under_its_old_key():
    songs = {"songs": {"path": "data/songs.csv", "candidates": "species"}}
    config = config_of({"datasets": "songs", "methods": "majority"}, datasets=songs)
    (cell,) = Planner(read_config(config)).plan("t").cells
    with Path("data/songs.csv").open("a") as file:
        file.write("\n")
    with pytest.raises(InputError, match="is not as it was when the run was planned"):
        make(cell.rows)
    assert not cell.rows.exists()


def test_a_damaged_artefact_is_removed_and_made_again():
    config = config_of(sets(["majority"]))
    fit = Path(make_here(config).fits[0].path)
    fit.write_bytes(fit.read_bytes()[:50])
    with pytest.raises(InputError, match="was damaged and has been removed"):
        make_here(config)
    assert make_here(config).recorded()["missing_fits"] == 0
