"""The features of some rows, in the three forms that different models need."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from coarselearn.common.arrays import Array

MAX_DENSE_SPARSE = 500  # a sparse matrix with no more columns than this is treated as dense


class Features:
    """Rows as models see them. Each view is made when it is first used, and is then kept.

    >>> features = Features.of(np.array([[1.0, 2.0], [3.0, 4.0]]))[[1]]
    >>> len(features), features.dense, features.wide
    (1, array([[3., 4.]]), None)
    """

    def __init__(
        self,
        rows: int,
        categorical: Array,
        *,
        dense: Callable[[], Array],
        native: Callable[[], Array],
        wide: Callable[[], sparse.csr_array | None],
    ) -> None:
        self.categorical = categorical  # which columns of `native` hold codes
        self._rows, self._dense, self._native, self._wide = rows, dense, native, wide

    @classmethod
    def of(cls, X: Any) -> "Features":
        """The features of an array or sparse matrix of finite numbers."""
        if isinstance(X, Features):
            return X
        wide = None
        if sparse.issparse(X) and X.shape[1] > MAX_DENSE_SPARSE:
            wide, X = sparse.csr_array(X, dtype=np.float32), np.empty((X.shape[0], 0))
        values = np.asarray(X.toarray() if sparse.issparse(X) else X, dtype=np.float64)
        return cls(
            len(values),
            np.zeros(values.shape[1], bool),
            dense=lambda: values,
            native=lambda: values,
            wide=lambda: wide,
        )

    def __len__(self) -> int:
        return self._rows

    def __getitem__(self, rows: Any) -> "Features":
        """Some of the rows. Their views are cut from those of all rows, which are made once."""
        return Features(
            len(range(len(self))[rows] if isinstance(rows, slice) else np.arange(len(self))[rows]),
            self.categorical,
            dense=lambda: self.dense[rows],
            native=lambda: self.native[rows],
            wide=lambda: None if self.wide is None else self.wide[rows],
        )

    @cached_property
    def dense(self) -> Array:
        """Finite floats, (rows, d), with common categories as indicators. d may be 0."""
        return self._dense()

    @cached_property
    def native(self) -> Array:
        """Floats for trees, (rows, k), with NaN for empty cells and a code for each category."""
        return self._native()

    @cached_property
    def wide(self) -> sparse.csr_array | None:
        """N-grams and all levels of many-valued categories, in float32; None if there are none."""
        return self._wide()
