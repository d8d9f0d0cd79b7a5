"""What the support vector baselines have in common."""

from coarselearn.baselines.shared.expansion import (
    MAX_CHUNKED_ROWS,
    MAX_SQUARE,
    Kernel,
    KernelName,
    group_kernel,
    merge_equal_rows,
    pruned,
)
from coarselearn.common.arrays import Array
from coarselearn.learners.shares import TwoClassLearner
from coarselearn.numerics.svm import fit_svr
from coarselearn.predictors.kernels import Expansion
from coarselearn.predictors.links import TwoSided
from coarselearn.predictors.records import on_dense
from coarselearn.proportions.target import GroupShares


class KernelLearner(TwoClassLearner):
    """Base of the two-class methods whose model is one kernel expansion."""

    kernel: KernelName
    gamma: float | None
    expansion_: Expansion

    def _keep(self, rows: Array, coef: Array, intercept: float) -> None:
        self.expansion_ = pruned(Kernel(self.kernel, self.gamma), rows, coef, intercept)
        self.predictor_ = on_dense(self.expansion_, TwoSided())

    def _regress_on_means(
        self, X: Array, target: GroupShares, values: Array, tubes: Array, bounds: Array
    ) -> None:
        """Fit a function whose mean over each group lies in a tube around the group's value."""
        self._refuse_above(MAX_SQUARE, len(values), "groups")
        self._refuse_above(MAX_CHUNKED_ROWS, len(X), "rows")
        kernel = Kernel(self.kernel, self.gamma)
        rows, averaging = merge_equal_rows(X, target.averaging)
        coef, intercept, _ = fit_svr(group_kernel(kernel, rows, averaging), values, tubes, bounds)
        self._keep(rows, coef @ averaging, intercept)

    def _rows_and_kernel(self, X: Array, target: GroupShares) -> tuple[Array, Array]:
        """The rows of one group after another, and their kernel matrix."""
        self._refuse_above(MAX_SQUARE, target.member.nnz, "rows in groups")
        rows = X[target.member.indices]
        return rows, Kernel(self.kernel, self.gamma)(rows, rows)
