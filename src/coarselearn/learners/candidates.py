"""What every learner from candidate sets has in common."""

from typing import Any

import numpy as np
from sklearn.utils.validation import column_or_1d

from coarselearn.candidates.scores import candidate_hit_rate
from coarselearn.candidates.target import Mask, read_candidates, require_same_rows
from coarselearn.common.arrays import Array
from coarselearn.common.errors import InputError
from coarselearn.learners.base import WeakClassifier


class CandidateLearner(WeakClassifier):
    """`fit` starts with `_fit_data`."""

    def _fit_data(self, X: Any, y: Any) -> tuple[Any, Mask]:
        """Check the training data, set `classes_`, and return the features and the mask."""
        X = self._fit_features(X)
        if isinstance(y, np.ndarray) and y.shape[1:] == (1,):
            y = column_or_1d(y, warn=True)
        mask, classes = read_candidates(y)
        require_same_rows(X.shape[0], mask)
        require_two_classes(mask, classes)
        self.classes_ = classes
        return X, mask

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the share of predictions inside their sets: on plain labels, the accuracy."""
        return candidate_hit_rate(self, X, y, sample_weight)


def require_two_classes(mask: Mask, classes: Array) -> None:
    """Refuse candidate sets that leave nothing to learn."""
    if (named := classes[mask.any(axis=0)]).size < 2:
        cause = f"only one class, {named[0]}" if named.size else "no class: every label is NaN"
        raise InputError(f"y names {cause}. A classifier needs at least two.")
    if mask.all():
        raise InputError(
            "Every row has every class as a candidate, so there is nothing to learn from. "
            "If y is meant as an indicator, pass it as an array."
        )
