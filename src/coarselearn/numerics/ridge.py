"""Kernel ridge regression that also scores each training row without it, or without its block."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import linalg, sparse

from coarselearn.common.arrays import Array
from coarselearn.numerics.chunks import Mapper, row_slices

_FOLDS = 10


class ExactRidge:
    """From a kernel (n, n), which is overwritten, and each row's ridge (n,) and block number (n,).

    With A = (K + ridge)⁻¹, a block's residuals under a fit to the other rows are A_bb⁻¹ (A Y)_b,
    so one factorisation serves all blocks and any targets Y.
    """

    def __init__(self, kernel: Array, ridge: Array, blocks: Array) -> None:
        rounding = 4 * len(kernel) * np.finfo(kernel.dtype).eps * kernel.diagonal().max()
        kernel[np.diag_indices_from(kernel)] += np.maximum(ridge, rounding)
        factor = linalg.cholesky(kernel.T, lower=True, overwrite_a=True, check_finite=False)
        invert = linalg.get_lapack_funcs("trtri", [factor])
        self._root = invert(factor, lower=True, overwrite_c=True)[0]  # A = rootᵀ root
        self._block_inverses = _block_inverses(self._root, blocks)

    def coefficients(self, targets: Array) -> Array:
        """A Y (n, outputs): a new row's scores are its kernel values times these."""
        multiply = linalg.get_blas_funcs("trmm", [self._root])
        half = multiply(1, self._root, targets, lower=True)
        return multiply(1, self._root, half, lower=True, trans_a=True)

    def held_out(self, targets: Array) -> Array:
        """Each row's scores (n, outputs) from the rows of the other blocks."""
        return targets - self._block_inverses @ self.coefficients(targets)


def _block_inverses(root: Array, blocks: Array) -> sparse.csr_array:
    """The inverses of the diagonal blocks of rootᵀ root, as one (n, n) matrix."""
    sizes = np.bincount(blocks)[blocks]
    order = np.argsort(blocks, kind="stable")
    parts = []
    for size in np.unique(sizes):
        of_size = order[sizes[order] == size].reshape(-1, size)
        for some in row_slices(len(of_size), size * len(root)):
            members = of_size[some]
            columns = root.T[members]
            inverses = np.linalg.inv(columns @ columns.transpose(0, 2, 1))
            parts.append((inverses, members.repeat(size, axis=1), np.tile(members, size)))
    values, *place = (np.concatenate(part, axis=None) for part in zip(*parts, strict=True))
    return sparse.csr_array((values, tuple(place)), shape=root.shape)


class LandmarkRidge:
    """The same for a function of m landmarks' kernel values, in O(n m²) time and O(m²) memory.

    `kernel_of(rows)` gives those rows' values (rows, m), and `landmarks` are m row numbers. Blocks
    are dealt into ten folds, and each fold is scored by a fit to the other nine. The kernel is
    streamed through `map_`, and kept for later passes only if `keep`.
    """

    def __init__(
        self,
        kernel_of: Callable[[Array], Array],
        landmarks: Array,
        ridge: Array,
        blocks: Array,
        *,
        keep: bool,
        map_: Mapper = map,
    ) -> None:
        folds = [np.flatnonzero(blocks % _FOLDS == fold) for fold in range(_FOLDS)]
        self._parts = [
            (fold, rows[part])
            for fold, rows in enumerate(folds)
            for part in row_slices(len(rows), 2 * len(landmarks))
        ]
        self._kernel_of, self._weights, self._map = kernel_of, 1 / ridge[:, None], map_
        self._kept = list(map_(kernel_of, [rows for _, rows in self._parts])) if keep else None

        def gram(kernel: Array, rows: Array) -> Array:
            # A Gram matrix squares the condition number, so this step needs double precision.
            scaled = kernel * np.sqrt(self._weights[rows], dtype=np.float64)
            return scaled.T @ scaled

        grams, penalty = self._sum_by_fold(gram), kernel_of(landmarks)
        total = grams.sum(axis=0)
        # Landmarks may coincide, and rounding can then leave their kernel short of definite.
        rounding = 4 * len(penalty) * np.finfo(penalty.dtype).eps * penalty.diagonal().max()
        total += penalty + (rounding + 1e-14 * total.trace()) * np.eye(len(penalty))
        self._factor = _factor(total)
        self._fold_factors = [_factor(total - own) for own in grams]

    def coefficients(self, targets: Array) -> Array:
        """(m, outputs): a new row's scores are its kernel values times these."""
        return linalg.cho_solve(self._factor, self._moments(targets).sum(axis=0))

    def held_out(self, targets: Array) -> Array:
        """Each row's scores (n, outputs) from the rows of the other folds."""
        moments = self._moments(targets)
        others = zip(self._fold_factors, moments.sum(axis=0) - moments, strict=True)
        coefficients = [linalg.cho_solve(*pair, check_finite=False) for pair in others]

        def score(part: int) -> Array:
            kernel = self._kernel(part)
            return kernel @ coefficients[self._parts[part][0]].astype(kernel.dtype)

        scores = np.empty_like(targets)
        parts = self._map(score, range(len(self._parts)))
        for (_, rows), part in zip(self._parts, parts, strict=True):
            scores[rows] = part
        return scores

    def _moments(self, targets: Array) -> Array:
        return self._sum_by_fold(
            lambda kernel, rows: (
                kernel.T @ (self._weights[rows] * targets[rows]).astype(kernel.dtype)
            )
        )

    def _sum_by_fold(self, term: Callable[[Array, Array], Array]) -> Array:
        def fold_sum(fold: int) -> Any:
            parts = [(i, rows) for i, (own, rows) in enumerate(self._parts) if own == fold]
            return sum((term(self._kernel(i), rows) for i, rows in parts), np.zeros(1))

        return np.array(np.broadcast_arrays(*self._map(fold_sum, range(_FOLDS))))

    def _kernel(self, part: int) -> Array:
        return self._kept[part] if self._kept else self._kernel_of(self._parts[part][1])


def _factor(matrix: Array) -> tuple[Array, bool]:
    """A Cholesky factor for `cho_solve`, laid out so that LAPACK need not copy it each time."""
    return np.asfortranarray(linalg.cholesky(matrix, lower=True)), True
