"""Telling whether some rows are among those that a model was fitted on."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from coarselearn.common.arrays import Array

_TELLING_ROWS = 20  # fewer could match the training rows and their index by chance


@dataclass(frozen=True)
class RowKeys:
    """A hash of each row's cells, and for a DataFrame another of its cells and its index."""

    content: Array
    indexed: Array | None
    columns: list[Any]

    @classmethod
    def of(cls, X: Any) -> Self:
        if sparse.issparse(X):
            X = X @ np.random.default_rng(0).random((X.shape[1], 1))
        table = X if isinstance(X, pd.DataFrame) else pd.DataFrame(np.asarray(X, float), copy=False)
        content = np.zeros(len(table), np.uint64)
        for _, cells in table.items():
            if cells.dtype == object:
                cells = cells.map(_hashable)
            content = pd.util.hash_array(content) ^ _hashes(cells)
        indexed = pd.util.hash_array(content) ^ _hashes(table.index) if table is X else None
        return cls(content, indexed, list(table.columns))

    def find(self, X: Any) -> Array | None:
        """A mask of the rows that X consists of, or None if that is not certain."""
        if isinstance(X, pd.DataFrame) and set(self.columns) <= set(X.columns):
            X = X[self.columns]
        keys = self.of(X)
        if len(keys.content) > 1 and (mask := _exactly(self.content, keys.content)) is not None:
            return mask
        if self.indexed is None or keys.indexed is None or len(keys.indexed) < _TELLING_ROWS:
            return None
        return _exactly(self.indexed, keys.indexed)


def _exactly(known: Array, given: Array) -> Array | None:
    """The known rows with these keys, provided that each is given once and no other is."""
    mask = pd.Index(known).isin(given)
    return mask if np.array_equal(np.sort(known[mask]), np.sort(given)) else None


def _hashes(values: pd.Series | pd.Index) -> Array:
    return pd.util.hash_pandas_object(values, index=False).to_numpy()


def _hashable(cell: Any) -> str:
    return cell.tobytes().hex() if isinstance(cell, np.ndarray) else str(cell)
