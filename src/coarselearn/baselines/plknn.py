"""PL-KNN: the nearest rows vote for all their candidates."""

from typing import Any

from coarselearn.common.parameters import Count
from coarselearn.learners.candidates import CandidateLearner
from coarselearn.predictors.neighbours import NeighbourVote
from coarselearn.predictors.records import on_dense


class PLKNN(CandidateLearner):
    """Each neighbour votes for every class in its set, with the weight 1 − distance / Σ distances.

    Parameters
    ----------
    n_neighbors : int
        How many rows vote.

    Attributes
    ----------
    classes_ : (classes,)
    rows_ : (rows, features), the training rows
    candidates_ : (rows, classes), their sets

    References
    ----------
    Hüllermeier and Beringer 2006.

    Examples
    --------
    >>> X, y = [[0.0], [1.0], [8.0], [9.0]], [{"a", "b"}, {"a", "c"}, {"b", "c"}, "b"]
    >>> PLKNN(n_neighbors=2).fit(X, y).predict([[0.4], [8.4]]).tolist()
    ['a', 'b']
    """

    def __init__(self, *, n_neighbors: Count = 10) -> None:
        self.n_neighbors = n_neighbors

    def fit(self, X: Any, y: Any) -> "PLKNN":
        """Keep the rows and their candidate sets."""
        X, self.candidates_ = self._fit_data(X, y)
        self.rows_ = X.copy()
        self.predictor_ = on_dense(NeighbourVote(self.rows_, self.candidates_, self.n_neighbors))
        return self
