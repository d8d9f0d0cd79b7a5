"""An estimator as a model file holds it, which can predict without scikit-learn."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from coarselearn.common.arrays import Array
from coarselearn.features.views import Features
from coarselearn.predictors.records import evaluate


@dataclass
class SavedModel:
    """It has the estimator's fitted attributes, `predict`, and `predict_proba` if that had it.

    `X` is a DataFrame if the model has an `encoding_`, and otherwise a matrix of finite numbers.
    """

    name: str
    parameters: dict[str, Any]
    fitted: dict[str, Any]
    probabilities: bool = False  # whether the predictor's scores are probabilities
    withheld: list[str] = field(default_factory=list)  # the attributes that were not saved

    def __getattr__(self, name: str) -> Any:
        if name in vars(self).get("fitted", {}):
            return self.fitted[name]
        raise AttributeError(f"This saved {vars(self).get('name')} has no {name}.")

    def predict(self, X: Any) -> Array:
        """Each row's best class."""
        return self.classes_[self._scores(X).argmax(axis=1)]

    @property
    def predict_proba(self) -> Callable[[Any], Array]:
        """Gives each class's probability, as (rows, classes)."""
        if not self.probabilities:
            raise AttributeError
        return self._scores

    def _scores(self, X: Any) -> Array:
        named = self.encoding_ and isinstance(X, pd.DataFrame)
        return evaluate(
            self.predictor_, self.encoding_.features(X) if named else Features.of(X), -1
        )
