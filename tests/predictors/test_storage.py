import datetime as dt
import io
import json
import pickle
import runpy
import sys
from decimal import Decimal
from pathlib import Path
from uuid import UUID
from zipfile import ZIP_BZIP2, ZIP_DEFLATED, ZipFile

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from coarselearn import (
    PLLOG,
    CandidateClassifier,
    CandidateEM,
    GroupShares,
    InputError,
    ProportionClassifier,
    Standardized,
    load,
    save,
)
from coarselearn.baselines import PLKNN, PRODEN
from coarselearn.predictors.catalogue import PER_ROW
from coarselearn.predictors.storage import FORMAT, is_model, read_model

KEPT = Path(__file__).parents[1] / "saved_models"
WRITER = runpy.run_path(str(KEPT / "write.py"))
X, Y = np.arange(12.0).reshape(6, 2), list("aaabbb")


@pytest.fixture
def saved(tmp_path):
    save(PLLOG().fit(X, Y), path := tmp_path / "a.model")
    return path


def rewrite(path, change):
    """Let `change` edit the document and the entries of a model file."""
    with ZipFile(path) as archive:
        entries = {name: archive.read(name) for name in archive.namelist()}
    document = json.loads(entries["model.json"])
    change(document, entries)
    with ZipFile(path, "w") as archive:
        for name, content in (entries | {"model.json": json.dumps(document)}).items():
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
    rewrite(saved, lambda _, entries: entries.update({"0.npy": pickled.getvalue()}))
    with pytest.raises(InputError, match="damaged"):
        load(saved)
    saved.write_bytes(pickle.dumps(PLLOG().fit(X, Y)))
    with pytest.raises(InputError, match="not a coarselearn model"):
        load(saved)


def test_a_newer_format_asks_for_an_upgrade(saved):
    rewrite(saved, lambda document, _: document.update(format=FORMAT + 1, written_by="9.1"))
    with pytest.raises(InputError, match=r"newer format.*Upgrade to coarselearn 9\.1"):
        load(saved)


DAYS = pd.date_range("2024-03-01", periods=4, freq="MS")


@pytest.mark.parametrize(
    "ids",
    [
        DAYS,
        DAYS.tz_localize("Europe/London"),
        DAYS.date,
        DAYS.to_period("M"),
        DAYS - DAYS[0],
        pd.interval_range(0, 2, 4),
        pd.interval_range(DAYS[0], periods=4, closed="left"),
        pd.cut([1, 3, 5, 7], [0, 2, 4, 6, 8]),
        [dt.time(hour) for hour in range(4)],
        [Decimal(number) / 10 for number in range(4)],
        [UUID(int=number) for number in range(4)],
    ],
    ids=lambda ids: type(ids[0]).__name__,
)
def test_group_ids_of_any_type_are_kept(ids, tmp_path):
    y = GroupShares(pd.Series(ids).repeat(3), dict(zip(ids, [0, 1 / 3, 2 / 3, 1], strict=True)))
    model = ProportionClassifier().fit(np.arange(12.0)[:, None], y)
    save(model, tmp_path / "a.model")
    loaded = load(tmp_path / "a.model").trust_.ids
    assert list(map(repr, loaded)) == list(map(repr, model.trust_.ids))
    assert set(pd.Series(loaded)) == set(ids)


def test_a_table_and_the_commands_notes_are_kept(saved):
    model = load(saved)
    model.reading_ = {"missing": ["NA"], "decimal": ","}
    model.annotators_ = pd.DataFrame(
        {"votes": [3, 1], "accuracy": [0.5, np.nan]}, pd.Index(["bo", "cy"], name="annotator")
    )
    save(model, saved)
    assert read_model(saved).reading_ == model.reading_
    assert_frame_equal(load(saved).annotators_, model.annotators_)


@pytest.mark.parametrize("wrap", [Standardized, lambda model: model])
def test_beliefs_about_training_rows_are_left_out(wrap, tmp_path):
    rows = np.random.default_rng(0).normal(size=(137, 2))
    model = wrap(CandidateClassifier(landmarks=20)).fit(rows, rows[:, 0] > 0)
    for _ in range(2):
        save(model, path := tmp_path / "a.model")
        model = load(path)
        assert not hasattr(model, "label_proba_")
        with pytest.raises(InputError, match=r"no label_proba_.*--resolved"):
            _ = model.label_proba_
    assert not [array.shape for array in np.load(path).values() if 137 in np.shape(array)]
    assert model.fit(X, Y).label_proba_.argmax(axis=1).tolist() == [0, 0, 0, 1, 1, 1]


@pytest.mark.parametrize(("name", "level"), [("0.npy", 9), ("model.json", 1)])
def test_an_archive_that_expands_enormously_is_not_opened(name, level, tmp_path, monkeypatch):
    with ZipFile(path := tmp_path / "a.model", "w", ZIP_DEFLATED, compresslevel=level) as archive:
        for entry, content in ({"model.json": "{}"} | {name: bytes(2**25)}).items():
            archive.writestr(entry, content)
    monkeypatch.delattr(ZipFile, "open")
    with pytest.raises(InputError, match=r"would expand from .* to 33,554,43. bytes"):
        load(path)


def test_a_model_of_little_but_zeros_is_no_bomb(tmp_path):
    rows = np.zeros((2, 2**21))
    rows[1, 0] = 1
    save(PLKNN(n_neighbors=1).fit(rows, ["a", "b"]), tmp_path / "a.model")
    assert_array_equal(load(tmp_path / "a.model").rows_, rows)


def test_only_compression_with_a_bound_is_opened(saved):
    with ZipFile(saved, "a", ZIP_BZIP2) as archive:
        archive.writestr("more.npy", "")
    with pytest.raises(InputError, match="not a coarselearn model"):
        load(saved)


def test_an_array_that_claims_to_be_huge_is_damage(saved):
    header = {"descr": "<f8", "fortran_order": False, "shape": (10**15,)}
    np.lib.format.write_array_header_1_0(huge := io.BytesIO(), header)
    rewrite(saved, lambda _, entries: entries.update({"0.npy": huge.getvalue()}))
    with pytest.raises(InputError, match="damaged"):
        load(saved)


def test_running_out_of_memory_is_not_called_damage(saved, monkeypatch):
    monkeypatch.setattr(np.lib.format, "read_array", lambda *_, **__: bytearray(2**62))
    with pytest.raises(MemoryError, match=r"not enough memory to open .*a\.model"):
        load(saved)


def test_a_model_is_told_from_other_files(saved):
    np.savez(other := saved.with_suffix(".npz"), X)
    assert [is_model(path) for path in (saved, other, __file__, "none")] == [1, 0, 0, 0]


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
