"""What every learner has in common: checked parameters, features, and predicting by a record."""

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
from coarselearn.features.views import Features
from coarselearn.predictors.records import Predictor, evaluate


class NotSaved(InputError, AttributeError):
    """An attribute that the model had before it was saved. `hasattr` says False."""


class WeakClassifier(ClassifierMixin, BaseEstimator):
    """Base of all learners. `fit` starts with `_fit_features`, and ends by setting `predictor_`.

    That is a record from `Features` to (rows, classes), largest for the class to predict.

    `X` is an array of finite numbers, or a DataFrame of numbers, booleans, dates, categories and
    empty cells. After a fit on a DataFrame, `encoding_` holds how its columns become features.
    `n_features_in_` counts the columns of `X`, which may be fewer than those features.
    """

    classes_: NDArray[Any]
    encoding_: Encoding | None
    predictor_: Predictor

    def __getattr__(self, name: str) -> Any:
        if name in vars(self).get("_withheld", ()):
            raise NotSaved(
                f"A saved model has no {name}, which would tell its reader about each training "
                "row. Read it before saving, or write it with `coarselearn fit --resolved FILE`."
            )
        return object.__getattribute__(self, name)  # which raises the error that led here

    def predict(self, X: Any) -> NDArray[Any]:
        """Return each row's best class."""
        best = self._scores(X).argmax(axis=1)
        return self.classes_[best]

    def _scores(self, X: Any) -> NDArray[Any]:
        features = self._views(X)
        return evaluate(self.predictor_, features, getattr(self, "n_jobs", None))

    def _fit_views(self, X: Any) -> Features:
        """Check the parameters, learn the layout of `X`, and return all its views."""
        return self._as_views(self._learn_layout(X))

    def _fit_features(self, X: Any) -> Any:
        """The same for a learner that takes one matrix (rows, features)."""
        return self._as_matrix(self._learn_layout(X))

    def _views(self, X: Any) -> Features:
        """Return all views of new rows, in the layout that `fit` saw."""
        return self._as_views(self._in_layout(X))

    def _features(self, X: Any) -> Any:
        """The same as one matrix."""
        return self._as_matrix(self._in_layout(X))

    def _as_views(self, X: Any) -> Features:
        return self.encoding_.features(X) if self.encoding_ else Features.of(X)

    def _as_matrix(self, X: Any) -> Any:
        return self.encoding_.encode(X) if self.encoding_ else X

    def _learn_layout(self, X: Any) -> Any:
        check_parameters(self)
        if not isinstance(X, pd.DataFrame):
            self.encoding_ = None
            return self._checked_array(X, reset=True)
        if not len(X):
            raise InputError("X has no rows.")
        self.encoding_ = Encoding.learn(X)
        self.feature_names_in_ = np.array([str(name) for name in X.columns], dtype=object)
        self.n_features_in_ = X.shape[1]
        return X

    def _in_layout(self, X: Any) -> Any:
        check_is_fitted(self, "classes_")
        if self.encoding_ is None:
            return self._checked_array(X, reset=False)
        if isinstance(X, pd.DataFrame):
            return X
        if set(self.encoding_.kinds.values()) != {"number"}:
            raise InputError(
                "The model was fitted on a DataFrame with dates or categories, text or lists. "
                f"Pass a DataFrame with the columns {some_of(self.feature_names_in_)}."
            )
        array = self._checked_array(X, reset=False)
        array = array.toarray() if sparse.issparse(array) else array
        return pd.DataFrame(array, columns=self.feature_names_in_, copy=False)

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


class Probabilistic(WeakClassifier):
    """A learner whose predictor gives probabilities."""

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Return each class's probability, as (rows, classes)."""
        return self._scores(X)


def _refuse_non_finite(matrix: Any) -> None:
    if np.isfinite(matrix.data if sparse.issparse(matrix) else matrix).all():
        return
    with np.errstate(invalid="ignore"):
        rows = np.flatnonzero(~np.isfinite(matrix @ np.zeros(matrix.shape[1])))
    raise InputError(
        f"X has NaN or infinity in rows {some_of(rows)} (counted from 0). "
        "Fill those cells, or fit on a DataFrame, in which empty cells are allowed."
    )
