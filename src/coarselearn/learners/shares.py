"""What the learners from group shares have in common."""

from typing import Any

from sklearn.utils import Tags, get_tags

from coarselearn.common.arrays import Array
from coarselearn.common.errors import InputError
from coarselearn.learners.base import WeakClassifier
from coarselearn.proportions.membership import quoted
from coarselearn.proportions.scores import neg_share_error
from coarselearn.proportions.target import GroupShares, read_shares, require_plain_shares


class ShareLearner(WeakClassifier):
    """Base of the learners from shares. A subclass adds `fit`."""

    _needs_plain_shares = True  # with no weights, candidate sets or votes beside them

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy on plain labels; on `GroupShares`, one minus the share error."""
        if not isinstance(y, GroupShares):
            return super().score(X, y, sample_weight)
        return 1 + neg_share_error(self, X, y, sample_weight)

    def _fit_data(self, X: Any, y: Any) -> tuple[Array, GroupShares]:
        """Check both, set `classes_`, and return (rows, features) and whole groups."""
        X = self._fit_features(X)
        return X, self._read_target(y, X.shape[0])

    def _read_target(self, y: Any, rows: int, weights: Any = None) -> GroupShares:
        target = read_shares(y, rows, weights)
        if self._needs_plain_shares:
            require_plain_shares(target, type(self).__name__)
        if len(target.classes) < 2:
            raise InputError(f"y has only one class, {quoted(target.classes)}; it needs two.")
        if len(target.classes) > 2 and not get_tags(self).classifier_tags.multi_class:
            raise InputError(
                f"Only binary classification is supported by {type(self).__name__}, and y has "
                f"{len(target.classes)} classes. ProportionClassifier takes any number."
            )
        self.classes_ = target.classes
        return target

    def _refuse_above(self, limit: int, count: int, what: str) -> None:
        """Stop before a method runs out of memory or time."""
        if count > limit:
            raise InputError(
                f"{type(self).__name__} takes at most {limit:,} {what}, not {count:,}. "
                "Use ProportionClassifier, or fit on fewer groups."
            )


class TwoClassLearner(ShareLearner):
    """Base of the two-class methods. A subclass adds `fit`."""

    def decision_function(self, X: Any) -> Array:
        """A score for each row, positive for the second class."""
        first, second = self._scores(X).T
        return (second - first) / 2

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags
