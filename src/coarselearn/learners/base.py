"""What every learner has in common: checked parameters, and features as a matrix of floats."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import get_tags
from sklearn.utils.validation import check_is_fitted, validate_data

from coarselearn.common.errors import InputError, some_of
from coarselearn.common.parameters import check_parameters
from coarselearn.features.encoding import Encoding


class WeakClassifier(ClassifierMixin, BaseEstimator):
    """Base of all learners: `fit` starts with `_fit_features`, prediction with `_features`.

    `X` is an array of finite numbers, or a DataFrame of numbers, booleans, dates, categories and
    empty cells. After a fit on a DataFrame, `encoding_` holds how its columns become features.
    `n_features_in_` counts the columns of `X`, which may be fewer than those features.
    """

    classes_: NDArray[Any]
    encoding_: Encoding | None

    def _fit_features(self, X: Any) -> Any:
        """Check the parameters, learn the layout of `X`, and return it as (rows, features)."""
        check_parameters(self)
        if not isinstance(X, pd.DataFrame):
            self.encoding_ = None
            return self._checked_array(X, reset=True)
        if not len(X):
            raise InputError("X has no rows.")
        self.encoding_ = Encoding.learn(X)
        self.feature_names_in_ = np.array([str(name) for name in X.columns], dtype=object)
        self.n_features_in_ = X.shape[1]
        return self.encoding_.encode(X)

    def _features(self, X: Any) -> Any:
        """Return new rows in the layout that `fit` saw."""
        check_is_fitted(self, "classes_")
        if self.encoding_ is None:
            return self._checked_array(X, reset=False)
        if not isinstance(X, pd.DataFrame):
            if self.encoding_.dates or self.encoding_.categories:
                raise InputError(
                    "The model was fitted on a DataFrame with dates or categories. Pass a "
                    f"DataFrame with the columns {some_of(self.feature_names_in_)}."
                )
            array = self._checked_array(X, reset=False)
            array = array.toarray() if sparse.issparse(array) else array
            X = pd.DataFrame(array, columns=self.feature_names_in_, copy=False)
        return self.encoding_.encode(X)

    def _checked_array(self, X: Any, *, reset: bool) -> Any:
        matrix = validate_data(
            self,
            X,
            reset=reset,
            accept_sparse="csr" if get_tags(self).input_tags.sparse else False,
            dtype=np.float64,
            order="C",  # as an encoded DataFrame is, so that both are rounded alike
            ensure_all_finite=False,
        )
        _refuse_non_finite(matrix)
        return matrix


def _refuse_non_finite(matrix: Any) -> None:
    if np.isfinite(matrix.data if sparse.issparse(matrix) else matrix).all():
        return
    with np.errstate(invalid="ignore"):
        rows = np.flatnonzero(~np.isfinite(matrix @ np.zeros(matrix.shape[1])))
    raise InputError(
        f"X has NaN or infinity in rows {some_of(rows)} (counted from 0). "
        "Fill those cells, or fit on a DataFrame, in which empty cells are allowed."
    )
