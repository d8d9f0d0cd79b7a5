"""The field's .mat layout: `data`, `partial_target` and, optionally, `target`."""

import zlib
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from scipy.io import loadmat
from scipy.io.matlab import MatReadError

from coarselearn.common.errors import InputError, some_of
from coarselearn.tables.dataset import Dataset
from coarselearn.tables.limits import require_few_classes, require_within_limit

# What the field's files call each variable, with or without train_ in front.
_NAMES = {
    "data": ("data", "features", "x"),
    "partial_target": ("partial_target", "p_target", "partial_labels", "p_labels"),
    "target": ("target",),
}


def read_mat(path: Path) -> Dataset:
    """Read rows × features and the classes × rows indicators. Classes are numbered from 0."""
    variables = _load(path)
    features = _features(path, variables)
    candidates = _indicator(path, variables, "partial_target", len(features))
    candidates[~candidates.any(axis=1)] = True  # like an empty cell
    labels = None
    if "target" in variables:
        truth = _indicator(path, variables, "target", len(features))
        if truth.shape != candidates.shape or truth.sum(axis=1).max() > 1:
            raise InputError(f"{path}: `target` must mark one of the classes for each row.")
        labels = pd.Series(truth.argmax(axis=1))
        if not truth.any(axis=1).all():
            labels = labels.astype("Int64").where(truth.any(axis=1))
    return Dataset(features, labels, pd.DataFrame(candidates))


def read_mat_features(path: Path) -> pd.DataFrame:
    """Read `data` alone, as the columns x0, x1 and so on."""
    return _features(path, _load(path))


def _load(path: Path) -> dict[str, Any]:
    require_within_limit(path, "bytes", path.stat().st_size)
    with path.open("rb") as file:
        try:
            variables = loadmat(file)
        except NotImplementedError:
            raise InputError(f"{path} is in MATLAB's format 7.3. Save it with -v7.") from None
        except (MatReadError, OSError, ValueError, TypeError, IndexError, zlib.error) as error:
            raise InputError(f"{path} is damaged, or not a .mat file ({error}).") from None
    for role, names in _NAMES.items():
        found = [
            key for name in names for key in variables if key.lower() in (name, f"train_{name}")
        ]
        if found and role not in variables:
            variables[role] = variables[found[0]]
    return variables


def _matrix(path: Path, variables: dict[str, Any], name: str) -> NDArray[Any]:
    if name not in variables:
        found = some_of(repr(other) for other in variables if not other.startswith("__"))
        raise InputError(f"{path} has no variable {name!r}. It has {found or 'none'}.")
    matrix = variables[name]
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf" or 0 in matrix.shape:
        raise InputError(f"{path}: `{name}` must be a matrix of numbers.")
    require_within_limit(path, "cells (rows × columns)", matrix.shape[0] * matrix.shape[1])
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def _features(path: Path, variables: dict[str, Any]) -> pd.DataFrame:
    data = _matrix(path, variables, "data")
    require_within_limit(path, "rows", data.shape[0])
    require_within_limit(path, "columns", data.shape[1], "`data` must be rows × features.")
    return pd.DataFrame(data.astype(float)).add_prefix("x")


def _indicator(path: Path, variables: dict[str, Any], name: str, rows: int) -> NDArray[np.bool_]:
    """As (rows, classes), whichever way round it was saved. Some files write −1 for no."""
    matrix = _matrix(path, variables, name)
    if rows not in matrix.shape or not np.isin(matrix, (-1, 0, 1)).all():
        raise InputError(
            f"{path}: `{name}` must hold 0 and 1, for each class and each of the {rows:,} rows of "
            f"`data`. It is {matrix.shape[0]:,} × {matrix.shape[1]:,}, up to {matrix.max():g}."
        )
    matrix = matrix.T if matrix.shape[1] == rows else matrix
    require_few_classes(path, *matrix.shape)
    return matrix > 0
