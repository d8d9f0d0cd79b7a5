"""Reading candidate sets, in any of the forms that users have, into one boolean mask."""

import re
from collections.abc import Sized
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from coarselearn.common.errors import InputError, some_of

Mask = NDArray[np.bool_]


def read_candidates(y: Any, classes: NDArray[Any] | None = None) -> tuple[Mask, NDArray[Any]]:
    """Return the candidate sets as a (rows, classes) mask, and the classes of its columns.

    `y` has a label or a collection of labels for each row, where a missing value is an unlabelled
    row and gets every class. Or it is a 0/1 indicator: a DataFrame whose columns name the classes,
    or a dense or sparse array, whose classes are 0, 1, 2 and so on. Every column of an indicator
    is a class, even if no row has it. The classes come back sorted. Richer evidence, such as
    `Votes`, says through its `as_sets` how it is to be read.

    To score held-out rows, pass a model's `classes`: the mask then has those columns, and a row
    whose candidates the model has never seen has none.

    >>> mask, classes = read_candidates(["cow", {"cow", "grass"}, ["sky"], None])
    >>> classes.tolist(), mask.astype(int).tolist()
    (['cow', 'grass', 'sky'], [[1, 0, 0], [1, 1, 0], [0, 0, 1], [1, 1, 1]])
    """
    if hasattr(y, "as_sets"):
        return y.as_sets(classes)
    y = as_table_or_column(y)
    mask, found, unlabelled = _read_indicator(y) if y.ndim == 2 else _read_column(y)
    if (empty := np.flatnonzero(~(mask.any(axis=1) | unlabelled))).size:
        raise InputError(
            f"y has an empty candidate set in rows {some_of(empty)} (counted from 0). "
            "Give each at least one class, or all classes if nothing is known."
        )
    if classes is None:
        classes = sorted_classes(found)
    column = found.get_indexer(classes)
    if y.ndim == 2 and (column < 0).all():
        raise InputError(
            f"The columns of y are {some_of(found)}, but the model's classes are "
            f"{some_of(classes)}. Pass a DataFrame whose columns name the classes."
        )
    # Index -1, a class that y does not name, picks the added column.
    mask = np.pad(mask, ((0, 0), (0, 1))).take(column, axis=1)
    mask[unlabelled] = True
    return mask, classes


def require_same_rows(n_rows: int, y: Sized) -> None:
    """Refuse candidate sets that are not one for each row of X."""
    if n_rows != len(y):
        raise InputError(
            f"X has {n_rows:,} rows but y has {len(y):,}. Give y an entry for each row; "
            "an indicator is rows × classes."
        )


def even_shares(mask: Mask) -> NDArray[np.float64]:
    """Spread each row's one label evenly over its candidates: (rows, classes)."""
    return mask / mask.sum(axis=1, keepdims=True)


def as_table_or_column(y: Any) -> pd.DataFrame | pd.Series:
    """Any form of `y` as an indicator table, or as a column of labels and collections."""
    if y is None:
        raise InputError("This learner requires y to be passed, but the target y is None.")
    if isinstance(y, list | tuple | range):
        return pd.DataFrame(np.array(y)) if _is_nested_indicator(y) else pd.Series(y)
    if sparse.issparse(y):
        y = y.toarray()
    if not isinstance(y, pd.DataFrame | pd.Series):
        if not hasattr(y, "__array__") or np.asarray(y).ndim not in (1, 2):
            raise InputError(
                "y must be labels, collections of labels, or a rows × classes indicator, "
                f"not this {type(y).__name__}."
            )
        y = pd.DataFrame(np.asarray(y), copy=False) if np.asarray(y).ndim == 2 else np.asarray(y)
    if y.ndim == 1:
        return pd.Series(y)
    return y.iloc[:, 0] if y.shape[1] == 1 else y


def _is_nested_indicator(rows: Any) -> bool:
    """Equal rows of 0s and 1s are an indicator only if, read as sets, they would repeat a label."""
    if not all(isinstance(row, list | tuple | np.ndarray) for row in rows):
        return False
    if len({len(row) for row in rows}) != 1:
        return False
    table = np.array(rows)
    if table.ndim != 2 or not ((table == 0) | (table == 1)).all():
        return False
    return table.shape[1] > 2 or (table.shape[1] == 2 and (table[:, 0] == table[:, 1]).any())


def _read_indicator(table: pd.DataFrame) -> tuple[Mask, pd.Index, Mask]:
    if table.columns.has_duplicates:
        repeated = table.columns[table.columns.duplicated()]
        raise InputError(f"y has more than one column for the classes {some_of(repeated)}.")
    # The comparisons give NA for NA, which is neither 0 nor 1.
    ones, zeros = (table.eq(value).to_numpy(bool, na_value=False) for value in (1, 0))
    if (wrong := np.flatnonzero(~(ones | zeros).all(axis=1))).size:
        raise InputError(
            f"A two-dimensional y is a rows × classes indicator, but rows {some_of(wrong)} "
            "(counted from 0) hold something other than 0 and 1. To give each row's labels, "
            "pass a list of lists."
        )
    return ones, table.columns, np.zeros(len(table), bool)


def _read_column(cells: pd.Series) -> tuple[Mask, pd.Index, Mask]:
    labels = cells.reset_index(drop=True).explode()
    codes, found = number_labels(labels)
    _refuse_unread_text(cells, found)
    mask = np.zeros((len(cells), len(found)), bool)
    mask[labels.index[codes >= 0], codes[codes >= 0]] = True
    return mask, found, cells.isna().to_numpy()


def _refuse_unread_text(cells: pd.Series, found: pd.Index) -> None:
    """Refuse text that is likelier a file's way to write a set, or no label, than a class."""
    names = {label.strip() for label in found if isinstance(label, str)}
    if "" in names:
        raise InputError(
            "y has empty text as a label. Use None for a row with no label, as in "
            "y.replace('', None), or give that class a name."
        )
    for label in found if names and cells.dtype != "category" else ():
        if not (sign := re.search("[|;,]", str(label))):
            continue
        parts = {part.strip() for part in label.split(sign[0])}
        if parts <= names and cells.isin([label]).any():
            raise InputError(
                f"y has the label {label!r} beside the labels {some_of(map(repr, sorted(parts)))}. "
                f"If it is a candidate set, split it, as in y.str.split({sign[0]!r}). "
                "If it is one class, pass y.astype('category')."
            )


def number_labels(labels: pd.Series) -> tuple[NDArray[np.intp], pd.Index]:
    """Each label's position among the distinct labels, or −1 if it is missing, and those labels."""
    try:
        codes, found = pd.factorize(labels)
    except TypeError:
        raise InputError("y has a collection inside a candidate set; flatten it.") from None
    found = pd.Index(found.tolist())
    if found.dtype.kind == "f" and not (np.isfinite(found) & (found == np.round(found))).all():
        raise InputError(
            f"Unknown label type: y holds continuous or infinite values ({some_of(found)}). "
            "Classes are whole numbers or text."
        )
    return codes, found


def sorted_classes(found: pd.Index) -> NDArray[Any]:
    """The distinct labels in the order of a model's `classes_`."""
    try:
        return np.array(sorted(found))
    except TypeError:
        raise InputError(
            f"The classes mix numbers and text ({some_of(map(repr, found))}). Use one kind."
        ) from None
