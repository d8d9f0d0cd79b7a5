"""Saving and loading fitted models as data: a zip archive of one JSON document and NumPy arrays.

Nothing is pickled. A file can name only this package's own estimators and dataclasses, and loading
does no more than fill in their attributes. docs/saved-models.md describes the format.
"""

import json
import os
import zlib
from dataclasses import fields, is_dataclass
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator

from coarselearn.common.errors import InputError
from coarselearn.common.files import written_whole

FORMAT = 1
_DOCUMENT = "model.json"
_PACKAGE = Path(__file__).parents[1]
# Format 1 names classes by the modules that held them then.
_MOVED = {
    "coarselearn.base": "coarselearn.learners.base",
    "coarselearn.audit": "coarselearn.learners.audit",
    "coarselearn.candidates.base": "coarselearn.learners.candidates",
    "coarselearn.proportions.base": "coarselearn.learners.shares",
    "coarselearn.standardized": "coarselearn.estimators.standardized",
    "coarselearn.reference": "coarselearn.baselines.majority",
    "coarselearn.encoding": "coarselearn.features.encoding",
    "coarselearn.candidates.classifier": "coarselearn.estimators.candidate_classifier",
    "coarselearn.candidates.em": "coarselearn.estimators.candidate_em",
    "coarselearn.candidates.resolver": "coarselearn.estimators.resolver",
    "coarselearn.proportions.classifier": "coarselearn.estimators.proportion_classifier",
    "coarselearn.candidates.likelihood": "coarselearn.baselines.shared.set_objective",
    "coarselearn.candidates.linear": "coarselearn.baselines.shared.linear",
    "coarselearn.candidates.pllog": "coarselearn.papers.pllog",
    "coarselearn.candidates.clpl": "coarselearn.baselines.clpl",
    "coarselearn.candidates.ipal": "coarselearn.baselines.ipal",
    "coarselearn.candidates.marginal": "coarselearn.baselines.marginal",
    "coarselearn.candidates.plaggd": "coarselearn.baselines.plaggd",
    "coarselearn.candidates.plknn": "coarselearn.baselines.plknn",
    "coarselearn.candidates.plsvm": "coarselearn.baselines.plsvm",
    "coarselearn.candidates.proden": "coarselearn.baselines.proden",
    "coarselearn.candidates.copies": "coarselearn.engine.sets.copies",
    "coarselearn.candidates.link": "coarselearn.engine.sets.link",
    "coarselearn.candidates.posterior": "coarselearn.engine.sets.posterior",
    "coarselearn.candidates.regression": "coarselearn.engine.sets.regression",
    "coarselearn.candidates.tuning": "coarselearn.engine.sets.tuning",
    "coarselearn.proportions.aggregate_output": "coarselearn.baselines.aggregate_output",
    "coarselearn.proportions.alter_svm": "coarselearn.baselines.alter_svm",
    "coarselearn.proportions.invcal": "coarselearn.baselines.invcal",
    "coarselearn.proportions.kernel_probit": "coarselearn.baselines.kernel_probit",
    "coarselearn.proportions.mean_map": "coarselearn.baselines.mean_map",
    "coarselearn.proportions.soft_logistic": "coarselearn.baselines.soft_logistic",
    "coarselearn.proportions.expansion": "coarselearn.baselines.shared.expansion",
    "coarselearn.proportions.kernel_learner": "coarselearn.baselines.shared.kernel_learner",
    "coarselearn.proportions.logistic": "coarselearn.baselines.shared.logistic",
    "coarselearn.proportions.members": "coarselearn.baselines.shared.members",
    "coarselearn.proportions.probit_chain": "coarselearn.baselines.shared.probit_chain",
    "coarselearn.proportions.fuzzy": "coarselearn.papers.fuzzy",
    "coarselearn.proportions.group_vote": "coarselearn.papers.group_vote",
    "coarselearn.proportions.qgp": "coarselearn.papers.qgp",
    "coarselearn.proportions.ranked_qgp": "coarselearn.papers.ranked_qgp",
    "coarselearn.proportions.basis": "coarselearn.engine.shares.basis",
    "coarselearn.proportions.blend": "coarselearn.engine.shares.blend",
    "coarselearn.proportions.evidence": "coarselearn.engine.shares.evidence",
    "coarselearn.proportions.probit": "coarselearn.engine.shares.probit",
    "coarselearn.proportions.selection": "coarselearn.engine.shares.selection",
    "coarselearn.proportions.self_training": "coarselearn.engine.shares.self_training",
    "coarselearn.proportions.shapes": "coarselearn.engine.shares.shapes",
    "coarselearn.proportions.trust": "coarselearn.engine.shares.trust",
}
_MODULES = {
    ".".join(path.relative_to(_PACKAGE.parent).with_suffix("").parts)
    for pattern in (
        *("baselines/**/*.py", "papers/*.py", "engine/**/*.py", "numerics/*.py"),
        *("estimators/*.py", "features/*.py", "learners/*.py"),
    )
    for path in _PACKAGE.glob(pattern)
}
# What zipfile, json and NumPy raise on a file that is cut short or altered.
_DAMAGE = (
    *(BadZipFile, zlib.error, EOFError, OSError, RuntimeError, MemoryError),
    *(LookupError, ValueError, TypeError, AttributeError),
)


def save(model: Any, path: str | os.PathLike[str]) -> None:
    """Write one of this package's fitted estimators to `path`, whole or not at all."""
    if not isinstance(model, BaseEstimator) or not _is_ours(type(model)):
        raise _foreign(model)
    if not hasattr(model, "classes_"):
        raise InputError(f"This {type(model).__name__} is not fitted. Call fit before save.")
    with (
        written_whole(path) as scratch,
        ZipFile(scratch, "w", ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        document = {
            "format": FORMAT,
            "written_by": version("coarselearn"),
            "model": _write(model, archive),
        }
        with archive.open(_DOCUMENT, "w") as file:
            file.write(json.dumps(document).encode())


def load(path: str | os.PathLike[str]) -> Any:
    """Read a model that `save` or `coarselearn fit` wrote, in this release or an earlier one."""
    with Path(path).open("rb") as file:
        try:
            archive = ZipFile(file)
            document = json.loads(archive.read(_DOCUMENT))
            if document["format"] > FORMAT:
                raise InputError(
                    f"has the newer format {document['format']}, and this release reads up to "
                    f"{FORMAT}. Upgrade to coarselearn {document['written_by']} or later."
                )
            model = _read(document["model"], archive)
            if not isinstance(model, BaseEstimator):
                raise TypeError("no estimator")
        except InputError as error:
            raise InputError(f"{path} {error}") from None
        except _DAMAGE as error:
            raise InputError(
                f"{path} is truncated, damaged or not a coarselearn model. "
                "Copy it again, or fit the model again."
            ) from error
    return model


def _is_ours(cls: type) -> bool:
    return cls.__module__ in _MODULES and (issubclass(cls, BaseEstimator) or is_dataclass(cls))


def _name(cls: type) -> str:
    return f"{cls.__module__}.{cls.__qualname__}"


def _foreign(value: object) -> InputError:
    return InputError(
        f"Cannot save a {_name(type(value))}: only coarselearn's own estimators can be stored "
        "without pickle. To keep the scaling with a model, use coarselearn.Standardized."
    )


def _write(value: Any, archive: ZipFile) -> Any:
    """A value as JSON: a scalar or a list as itself, and all else as {kind: content}."""

    def each(items: Any) -> list[Any]:
        return [_write(item, archive) for item in items]

    def by_name(items: dict[str, Any]) -> dict[str, Any]:
        return dict(zip(items, each(items.values()), strict=True))

    match value:
        case np.ndarray() if value.dtype == object:
            return {"objects": [each(value.ravel()), value.shape]}
        case np.ndarray() | np.generic():
            name = f"{len(archive.filelist)}.npy"
            with archive.open(name, "w", force_zip64=True) as file:
                np.lib.format.write_array(file, np.asarray(value), allow_pickle=False)
            return {"array" if isinstance(value, np.ndarray) else "scalar": name}
        case None | bool() | int() | float() | str():
            return value
        case list():
            return each(value)
        case tuple() if type(value) is tuple:
            return {"tuple": each(value)}
        case dict():
            return {"dict": [each(value), each(value.values())]}
        case sparse.csr_array():
            return {"csr": [*each([value.data, value.indices, value.indptr]), value.shape]}
        case np.random.RandomState():
            return {"random_state": each(value.get_state())}
        case BaseEstimator() if _is_ours(type(value)):
            parameters = value.get_params(deep=False)
            fitted = {name: item for name, item in vars(value).items() if name not in parameters}
            return {"estimator": [_name(type(value)), by_name(parameters), by_name(fitted)]}
        case _ if _is_ours(type(value)):
            content = {field.name: getattr(value, field.name) for field in fields(value)}
            return {"record": [_name(type(value)), by_name(content)]}
    raise _foreign(value)


def _read(node: Any, archive: ZipFile) -> Any:
    def by_name(items: dict[str, Any]) -> dict[str, Any]:
        return {name: _read(item, archive) for name, item in items.items()}

    match node:
        case None | bool() | int() | float() | str():
            return node
        case list():
            return [_read(item, archive) for item in node]
        case {"array": name}:
            with archive.open(name) as file:
                array = np.lib.format.read_array(file, allow_pickle=False)
                file.read()  # the checksum is compared at the end of a member
            return array
        case {"scalar": name}:
            return _read({"array": name}, archive)[()]
        case {"objects": [items, shape]}:
            return np.fromiter(_read(items, archive), object, len(items)).reshape(shape)
        case {"tuple": items}:
            return tuple(_read(items, archive))
        case {"dict": [keys, values]}:
            return dict(zip(_read(keys, archive), _read(values, archive), strict=True))
        case {"csr": [*arrays, shape]}:
            matrix = sparse.csr_array(tuple(_read(arrays, archive)), tuple(shape))
            matrix.check_format(full_check=True)
            return matrix
        case {"random_state": state}:
            generator = np.random.RandomState()
            generator.set_state(tuple(_read(state, archive)))
            return generator
        case {"estimator": [name, parameters, fitted]}:
            estimator = _own_class(name)(**by_name(parameters))
            vars(estimator).update(by_name(fitted))
            return estimator
        case {"record": [name, content]}:
            return _own_class(name)(**by_name(content))
    raise ValueError("unknown kind of value")


def _own_class(name: str) -> type:
    module, _, attribute = name.rpartition(".")
    module = _MOVED.get(module, module)
    found = vars(import_module(module)).get(attribute) if module in _MODULES else None
    if not isinstance(found, type) or not _is_ours(found):
        raise InputError(f"names the class {name}, which is not one of coarselearn's own.")
    return found
