import io
import json
import pickle
import runpy
import sys
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from pandas.testing import assert_frame_equal
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from coarselearn import PLLOG, CandidateEM, InputError, Standardized, load, save
from coarselearn.baselines import PRODEN
from coarselearn.cli.work.predict import predict, predictions
from coarselearn.predictors.storage import FORMAT
from coarselearn.tables.source import FileOptions

KEPT = Path(__file__).parents[1] / "saved_models"
WRITER = runpy.run_path(str(KEPT / "write.py"))
X, Y = np.arange(12.0).reshape(6, 2), list("aaabbb")


@pytest.fixture
def saved(tmp_path):
    save(PLLOG().fit(X, Y), path := tmp_path / "a.model")
    return path


def rewrite(path, change):
    """Let `change` edit the document and the members of a model file."""
    with ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    document = json.loads(members["model.json"])
    change(document, members)
    with ZipFile(path, "w") as archive:
        for name, content in (members | {"model.json": json.dumps(document)}).items():
            archive.writestr(name, content)


@pytest.mark.parametrize("name", WRITER["STORABLE"])
def test_every_method_predicts_the_same_after_loading(name, tmp_path):
    model, rows = WRITER["fitted"](name), WRITER["made_up"](30, 3, seed=2)[0]
    save(model, tmp_path / "a.model")
    loaded = load(tmp_path / "a.model")
    assert repr(loaded) == repr(model)
    assert vars(loaded).keys() == vars(model).keys()
    assert_frame_equal(predictions(loaded, rows), predictions(model, rows), check_exact=True)
    assert_array_equal(predictions(loaded, rows)["prediction"], model.predict(rows))


def test_every_method_has_a_kept_model():
    kept = {path.stem for path in KEPT.glob(f"format-{FORMAT}/*.model")}
    assert kept == set(WRITER["STORABLE"]), "run tests/saved_models/write.py"


@pytest.mark.parametrize(
    "path", sorted(KEPT.glob("*/*.model")), ids=lambda path: f"{path.parent.name}/{path.stem}"
)
def test_kept_models_still_give_their_predictions(path, tmp_path):
    predict(path, path.with_name("rows.csv"), tmp_path / "out.csv", None, FileOptions())
    found, expected = pd.read_csv(tmp_path / "out.csv"), pd.read_csv(path.with_suffix(".csv"))
    assert_frame_equal(found, expected, atol=1e-4, check_dtype=False)


def test_a_random_state_and_the_type_of_the_classes_are_kept(tmp_path):
    model = PRODEN(random_state=np.random.RandomState(1)).fit(X, [0, 0, 0, 7, 7, 7])
    save(model, tmp_path / "a.model")
    loaded = load(tmp_path / "a.model")
    assert loaded.random_state.rand() == model.random_state.rand()
    assert loaded.predict(X).dtype == model.predict(X).dtype


class Tweaked(PLLOG):
    pass


@pytest.mark.parametrize(
    ("model", "name"),
    [
        (make_pipeline(PLLOG()), "Pipeline"),
        (Standardized(LogisticRegression()), "LogisticRegression"),
        (Tweaked(), "Tweaked"),
        (CandidateEM(LogisticRegression()), "LogisticRegression"),
    ],
)
def test_a_foreign_class_is_refused_by_name_and_the_old_file_stays(model, name, saved):
    before = saved.read_bytes()
    with pytest.raises(InputError, match=f"Cannot save a .*{name}"):
        save(model.fit(X, Y), saved)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


def test_an_unfitted_model_is_refused(tmp_path):
    with pytest.raises(InputError, match="not fitted"):
        save(PLLOG(), tmp_path / "a.model")


@pytest.mark.parametrize(
    "name",
    ["this.Zen", "coarselearn.candidates.target.InputError", "coarselearn.predictors.storage.save"],
)
def test_a_file_can_name_only_our_own_classes(saved, name):
    rewrite(saved, lambda document, _: document.update(model={"estimator": [name, {}, {}]}))
    with pytest.raises(InputError, match=f"names the class {name}"):
        load(saved)
    assert "this" not in sys.modules


def test_pickles_are_not_opened(saved):
    np.save(pickled := io.BytesIO(), np.array([{}, {}]), allow_pickle=True)
    rewrite(saved, lambda _, members: members.update({"0.npy": pickled.getvalue()}))
    with pytest.raises(InputError, match="damaged"):
        load(saved)
    saved.write_bytes(pickle.dumps(PLLOG().fit(X, Y)))
    with pytest.raises(InputError, match="not a coarselearn model"):
        load(saved)


def test_a_newer_format_asks_for_an_upgrade(saved):
    rewrite(saved, lambda document, _: document.update(format=FORMAT + 1, written_by="9.1"))
    with pytest.raises(InputError, match=r"newer format.*Upgrade to coarselearn 9\.1"):
        load(saved)


def test_damage_is_refused_or_harmless(saved):
    intact, expected = saved.read_bytes(), load(saved).predict_proba(X)
    for at in range(0, len(intact), 7):
        saved.write_bytes(intact[:at])
        with pytest.raises(InputError, match="truncated"):
            load(saved)
        saved.write_bytes(intact[:at] + bytes([intact[at] ^ 0x55]) + intact[at + 1 :])
        try:
            assert_array_equal(load(saved).predict_proba(X), expected)
        except InputError as error:
            assert "damaged" in str(error)
