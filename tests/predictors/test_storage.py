import io
import json
import pickle
import runpy
import sys
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from coarselearn import PLLOG, CandidateEM, InputError, Standardized, load, save
from coarselearn.baselines import PRODEN
from coarselearn.predictors.catalogue import PER_ROW
from coarselearn.predictors.storage import FORMAT, read_model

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
    assert vars(loaded).keys() - {"_withheld"} == {
        name for name in vars(model) if name not in PER_ROW and not name.startswith("_")
    }
    for copy in (loaded, read_model(tmp_path / "a.model")):
        assert_array_equal(copy.predict(rows), model.predict(rows))
        assert hasattr(copy, "predict_proba") == hasattr(model, "predict_proba")
        if hasattr(model, "predict_proba"):
            assert_allclose(copy.predict_proba(rows), model.predict_proba(rows), atol=1e-12)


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


@pytest.mark.parametrize("name", ["this.Zen", "coarselearn.storage.save", "InputError"])
@pytest.mark.parametrize("kind", ["record", "estimator"])
@pytest.mark.parametrize("version", [1, 2])
def test_a_file_can_name_only_our_own_classes(saved, name, kind, version):
    estimator = [name, {}, {}] if version == 1 else {"name": name}
    node = {kind: [name, {}] if kind == "record" else estimator}
    rewrite(saved, lambda document, _: document.update(format=version, model=node))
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
