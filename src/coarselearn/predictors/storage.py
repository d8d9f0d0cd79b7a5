"""Saving and loading fitted models as data. docs/saved-models.md describes the format."""

import json
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields
from importlib import import_module
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

import coarselearn
from coarselearn.common.errors import InputError
from coarselearn.common.files import written_whole
from coarselearn.predictors import format1
from coarselearn.predictors.archive import Reader, Writer
from coarselearn.predictors.catalogue import ESTIMATORS, PER_ROW, RECORDS, TAGS
from coarselearn.predictors.saved import SavedModel

FORMAT = 2
_DOCUMENT = "model.json"
# The quickest compression, which `save` uses, packs nothing but zeros 229 to 1.
_MOST_EXPANSION, _MOST_TEXT_EXPANSION = 240, 50
_HARMLESS_BYTES = 2**24
# What zipfile, json and NumPy raise on a file that is cut short or altered.
_DAMAGE = (
    *(BadZipFile, zlib.error, EOFError, OSError, RuntimeError),
    *(LookupError, ValueError, TypeError, AttributeError, ArithmeticError),
)


class TooLarge(InputError, MemoryError):
    """A sound model that does not fit in memory."""


def save(model: Any, path: str | os.PathLike[str]) -> None:
    """Write one of this package's fitted estimators to `path`, whole or not at all.

    What the fit believes about single training rows, such as `label_proba_`, is left out.
    """
    if not _is_our_estimator(model):
        raise _foreign(model)
    if not hasattr(model, "classes_"):
        raise InputError(f"This {type(model).__name__} is not fitted. Call fit before save.")
    with (
        written_whole(path) as scratch,
        ZipFile(scratch, "w", ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        node = Writer(archive, _write)(model)
        document = {"format": FORMAT, "written_by": coarselearn.__version__, "model": node}
        with archive.open(_DOCUMENT, "w") as file:
            file.write(json.dumps(document).encode())


def load(path: str | os.PathLike[str]) -> Any:
    """Read a model that `save` or `coarselearn fit` wrote, in this release or an earlier one."""
    saved = read_model(path)
    with _reading(path):
        return _as_estimator(saved)


def read_model(path: str | os.PathLike[str]) -> SavedModel:
    """Read a model just to predict with it, which is quicker as it needs no scikit-learn."""
    with Path(path).open("rb") as file, _reading(path):
        archive = ZipFile(file)
        _refuse_bomb(archive, os.fstat(file.fileno()).st_size)
        with archive.open(_DOCUMENT) as text:
            document = json.loads(text.read(archive.getinfo(_DOCUMENT).file_size))
        if document["format"] > FORMAT:
            raise InputError(
                f"has the newer format {document['format']}, and this release reads up to "
                f"{FORMAT}. Upgrade to coarselearn {document['written_by']} or later."
            )
        model = Reader(archive, {1: format1.read, FORMAT: _read}[document["format"]])(
            document["model"]
        )
        if not isinstance(model, SavedModel) or not callable(model.predictor_):
            raise TypeError("no fitted estimator")
        return model


def is_model(path: str | os.PathLike[str]) -> bool:
    """Whether a file looks like a saved model."""
    try:
        with ZipFile(path) as archive:
            return _DOCUMENT in archive.namelist()
    except _DAMAGE:
        return False


@contextmanager
def _reading(path: str | os.PathLike[str]) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{path} {error}") from None
    except MemoryError:
        raise TooLarge(
            f"There is not enough memory to open {path}. Close other programs, or use a machine "
            "with more."
        ) from None
    except _DAMAGE as error:
        raise InputError(
            f"{path} is truncated, damaged or not a coarselearn model. "
            "Copy it again, or fit the model again."
        ) from error


def _refuse_bomb(archive: ZipFile, size: int) -> None:
    entries, document = archive.infolist(), archive.getinfo(_DOCUMENT)
    if any(entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for entry in entries):
        raise ValueError("zipfile sets no bound on what the other methods unpack")
    expanded = sum(entry.file_size for entry in entries)
    for length, most in (expanded, _MOST_EXPANSION), (document.file_size, _MOST_TEXT_EXPANSION):
        if length > max(most * size, _HARMLESS_BYTES):
            raise InputError(
                f"would expand from {size:,} to {expanded:,} bytes, so it is damaged or not a "
                "coarselearn model. It was not opened. Copy it again, or fit the model again."
            )


def _is_our_estimator(value: object) -> bool:
    return ESTIMATORS.get(type(value).__name__) == type(value).__module__


def _foreign(value: object) -> InputError:
    cls = type(value)
    return InputError(
        f"Cannot save a {cls.__module__}.{cls.__qualname__}: only coarselearn's own estimators can "
        "be stored without pickle. To keep the scaling with a model, use coarselearn.Standardized."
    )


def _write(value: Any, writer: Writer) -> Any:
    if type(value) in TAGS:
        content = {field.name: getattr(value, field.name) for field in fields(value)}
        return {"record": [TAGS[type(value)], writer.by_name(content)]}
    if not _is_our_estimator(value):
        raise _foreign(value)
    fitted = {name: item for name, item in vars(value).items() if _is_saved(name)}
    withheld = {name for name in PER_ROW if hasattr(value, name)}
    return {
        "estimator": {
            "name": type(value).__name__,
            "parameters": writer.by_name(value.get_params(deep=False)),
            "fitted": writer.by_name(fitted),
            "probabilities": hasattr(value, "predict_proba"),
            "withheld": sorted(withheld.union(vars(value).get("_withheld", []))),
        }
    }


def _is_saved(attribute: str) -> bool:
    return attribute.endswith("_") and not attribute.startswith("_") and attribute not in PER_ROW


def _read(node: Any, reader: Reader) -> Any:
    match node:
        case {"record": [tag, content]} if tag in RECORDS:
            return RECORDS[tag](**reader.by_name(content))
        case {"estimator": {"name": name}} if name in ESTIMATORS:
            content = node["estimator"]
            parameters, fitted = (reader.by_name(content[key]) for key in ("parameters", "fitted"))
            return SavedModel(
                name, parameters, fitted, content["probabilities"], content["withheld"]
            )
        case {"record": [name, _]} | {"estimator": {"name": name}}:
            raise InputError(f"names the class {name}, which is not one of coarselearn's own.")
    raise ValueError("unknown kind of value")


def _as_estimator(value: Any) -> Any:
    if not isinstance(value, SavedModel):
        return value
    cls = getattr(import_module(ESTIMATORS[value.name]), value.name)
    estimator = cls(**{name: _as_estimator(item) for name, item in value.parameters.items()})
    vars(estimator).update({name: _as_estimator(item) for name, item in value.fitted.items()})
    if value.withheld:
        estimator._withheld = list(value.withheld)
    return estimator
