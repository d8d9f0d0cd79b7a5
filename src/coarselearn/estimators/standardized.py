"""Any classifier, on features that were encoded and standardised on its training rows."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import MetaEstimatorMixin, clone
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import has_fit_parameter

from coarselearn.learners.base import WeakClassifier
from coarselearn.predictors.records import Standardize, on_dense


def _inner_has(method: str) -> Callable[["Standardized"], bool]:
    return lambda self: hasattr(getattr(self, "estimator_", self.estimator), method)


class Standardized(MetaEstimatorMixin, WeakClassifier):
    """Give a classifier features of mean 0 and variance 1. Unlike a Pipeline, it can be saved.

    Parameters
    ----------
    estimator : classifier
        Cloned at each fit. It gets `y` and the fit parameters as they were given.

    Attributes
    ----------
    estimator_ : classifier
        The fitted clone.
    mean_, scale_ : ndarray of shape (features,)
        Of the encoded training rows. A constant feature has the scale 1.

    Examples
    --------
    >>> import pandas as pd
    >>> from sklearn.linear_model import LogisticRegression
    >>> X = pd.DataFrame({"grams": [9, 10, None, 18], "nest": ["dome", "dome", "cup", "cup"]})
    >>> model = Standardized(LogisticRegression()).fit(X, ["wren", "wren", "robin", "robin"])
    >>> model.predict(pd.DataFrame({"nest": ["cup"], "grams": [17]})).tolist()
    ['robin']
    """

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def fit(self, X: Any, y: Any, **fit_params: Any) -> Self:
        """Learn the encoding and the scales from `X`, and fit a clone of the estimator."""
        features = self._fit_features(X)
        self.mean_ = features.mean(axis=0)
        # The standard deviation of a constant is rounding noise, not always zero.
        self.scale_ = np.where(np.ptp(features, axis=0) > 0, features.std(axis=0), 1.0)
        self.estimator_ = clone(self.estimator, safe=False)
        self.estimator_.fit(self._standardized(features), y, **fit_params)
        self.classes_ = getattr(self.estimator_, "classes_", np.empty(0))
        if hasattr(self.estimator_, "predictor_"):
            scaling = Standardize(self.mean_, self.scale_)
            self.predictor_ = on_dense(scaling, self.estimator_.predictor_)
        return self

    @property
    def label_proba_(self) -> NDArray[np.float64]:
        """The estimator's belief about each training row, if it keeps one."""
        return self.estimator_.label_proba_

    @property
    def annotators_(self) -> Any:
        """The estimator's table of annotators, if it learnt from votes."""
        return self.estimator_.annotators_

    def predict(self, X: Any) -> NDArray[Any]:
        """The estimator's class for each row."""
        return self._delegate("predict", X)

    @available_if(_inner_has("predict_proba"))
    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """The estimator's probabilities, as (rows, classes)."""
        return self._delegate("predict_proba", X)

    @available_if(_inner_has("decision_function"))
    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """The estimator's scores."""
        return self._delegate("decision_function", X)

    def score(self, X: Any, y: Any, *args: Any, **kwargs: Any) -> float:
        """The estimator's own score."""
        return self._delegate("score", X, y, *args, **kwargs)

    def _delegate(self, method: str, X: Any, *args: Any, **kwargs: Any) -> Any:
        features = self._standardized(self._features(X))
        return getattr(self.estimator_, method)(features, *args, **kwargs)

    def _standardized(self, features: NDArray[np.float64]) -> NDArray[np.float64]:
        return Standardize(self.mean_, self.scale_)(features)


def block_parameters(model: Any, blocks: Any) -> dict[str, Any]:
    """The fit parameters that hand blocks to a model, wrapped or not, if it takes them."""
    learner = model.estimator if isinstance(model, Standardized) else model
    return {"blocks": blocks} if blocks is not None and has_fit_parameter(learner, "blocks") else {}
