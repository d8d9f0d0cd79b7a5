"""The default learner from group shares."""

from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils import check_random_state

from coarselearn.common.arrays import Array
from coarselearn.common.parameters import Seed
from coarselearn.engine.shares.basis import Basis, basis_slices
from coarselearn.engine.shares.blend import Blend
from coarselearn.engine.shares.probit import ProbitProblem
from coarselearn.engine.shares.selection import select
from coarselearn.learners.audit import Audit, audit, check_level
from coarselearn.learners.base import Probabilistic
from coarselearn.learners.shares import ShareLearner
from coarselearn.numerics.chunks import Jobs, Mapper, workers
from coarselearn.numerics.class_weights import ClassWeight, class_weights
from coarselearn.numerics.landmarks import sample_rows
from coarselearn.numerics.progress import progress_bar
from coarselearn.predictors.links import Tilt
from coarselearn.predictors.records import Chain, Columns, Constant, Stack, evaluate, on_dense
from coarselearn.predictors.shares import ShareInterval
from coarselearn.proportions.matching import match_counts
from coarselearn.proportions.tallies import Tallies

_TUNING_GROUPS = 2000
_MATCHING_STEPS = 300


class ProportionClassifier(ShareLearner, Probabilistic):
    """Learns from group shares, scales and tunes itself, and says how far to trust it.

    It weighs a dozen kernels by the evidence in the shares, fits a Bayesian probit model of the
    counts with their mixture, and blends in self-training as far as the counts settle the labels.
    It takes two or many classes; groups of any size, which may overlap; noisy shares and ranges;
    and exactly labelled rows, and rows in no group.

    Parameters
    ----------
    class_weight : "balanced", dict or None
        Tilts `predict` and `predict_proba`; "balanced" makes rare classes count as much as common
        ones. It changes neither the fit nor `predict_share`.
    n_jobs : int or None
        Threads; −1 is all cores. The result does not depend on it.
    verbose : bool or None
        Whether to show progress; by default, only for a long fit in a terminal.
    random_state : int, RandomState or None
        Draws the landmarks, the groups used for tuning, and the shuffles behind `trust_`.

    Attributes
    ----------
    trust_ : Trust
        How well held-out groups' shares are predicted, with a verdict. Print it.
    label_proba_ : array (rows, classes)
        The belief about each training row, given its groups' shares too. It meets exact shares.
    correlation_ : float
        Of two outcomes in one group, beyond what the features explain.
    class_weight_ : array (classes,)

    Examples
    --------
    >>> from coarselearn import GroupShares
    >>> X = np.random.default_rng(0).normal(size=(600, 2))
    >>> groups = np.arange(600) // 15
    >>> shares = pd.Series(X[:, 0] > 0).groupby(groups).mean()
    >>> model = ProportionClassifier().fit(X, GroupShares(groups, shares))
    >>> model.predict([[-1, 0], [1, 0]]), model.trust_.verdict
    (array([0, 1]), 'signal')
    """

    def __init__(
        self,
        *,
        class_weight: ClassWeight = None,
        n_jobs: Jobs = None,
        verbose: bool | None = None,
        random_state: Seed = 0,
    ) -> None:
        self.class_weight = class_weight
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from `GroupShares` or plain labels."""
        X, target = self._fit_data(X, y)
        random = check_random_state(self.random_state)
        some = target.select(sample_rows(len(target.ids), _TUNING_GROUPS, random))
        tallies, tuning = Tallies.of(target), Tallies.of(some)
        rows = tallies.rows
        weights_for = partial(class_weights, self.class_weight, self.classes_, rows=len(X))
        weights_for(target.overall)  # refuses unknown classes before the work starts
        with workers(self.n_jobs) as map_, progress_bar(5, "Fitting", verbose=self.verbose) as bar:
            chosen = select(X, some, random, map_)
            self.trust_ = chosen.trust
            bar.update()

            features = _expand_all(chosen.basis, X, rows, map_)
            bar.update()

            among = slice(None) if len(tuning.rows) == len(rows) else rows.searchsorted(tuning.rows)
            trial = ProbitProblem(features[among], chosen.prior, tuning, map_)
            self.correlation_, scale = trial.tune(chosen.correlation)
            del trial  # it may hold a copy of most of the features
            problem = ProbitProblem(features, chosen.prior, tallies, map_)
            probit, _ = problem.fit(self.correlation_, scale)
            bar.update()

            blend = Blend.learn(probit, features, chosen.broad_prior, tallies, self.correlation_)
            bar.update()

            expand = on_dense(Stack([Constant(np.ones(1)), chosen.basis.predictor()]))
            plain = Chain([expand, blend.predictor()])
            self.label_proba_ = np.empty((len(X), len(self.classes_)))
            proba = blend.proba(features)
            self.label_proba_[rows] = match_counts(proba, tallies, _MATCHING_STEPS)
            if (ungrouped := target.member.sum(axis=0) == 0).any():
                self.label_proba_[ungrouped] = evaluate(plain, X[ungrouped], self.n_jobs)
            bar.update()
        self.class_weight_ = weights_for(self.label_proba_.mean(axis=0))
        self.predictor_ = Chain([plain, Tilt(self.class_weight_)])
        leading = Chain([expand, Columns(np.arange(len(probit.mean)))])
        self.share_interval_ = ShareInterval(
            plain, leading, probit.mean, probit.covariance, probit.doubt, self.correlation_
        )
        return self

    def predict_share(self, X: Any, level: float = 0.9) -> pd.DataFrame:
        """Each class's share among these rows, with an interval: columns share, low and high.

        The interval covers the chance in the rows' outcomes and the doubt about the model. If the
        training groups differed for hidden reasons, it takes the rows to be one more such group.
        """
        check_level(level)
        features = self._views(X)
        return pd.DataFrame(self.share_interval_(features, level, self.n_jobs), self.classes_)

    def audit(self, X: Any, labels: Any, level: float = 0.9) -> Audit:
        """Accuracy, with an interval, on rows whose true labels took no part in the fit."""
        return audit(self.predict(X), labels, level)


def _expand_all(basis: Basis, X: Array, rows: Array, map_: Mapper) -> Array:
    """The fit's one large array, filled in place and in single precision to keep it small."""
    features = np.ones((len(rows), basis.width + 1), np.float32)

    def fill(part: slice) -> None:
        features[part, 1:] = basis(X[rows[part]])

    list(map_(fill, basis_slices(len(rows), X.shape[1])))
    return features
