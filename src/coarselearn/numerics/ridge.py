"""Kernel ridge regression for several folds at once, all from one factorisation.

Each fold has a chain of fits that never sees the fold's targets, and a last chain sees all rows.
Targets and scores are (folds + 1, n, outputs). A chain scores the rows that it does see without
their own targets too, so that no row confirms its own guess.
"""

import numpy as np
from scipy import linalg, sparse

from coarselearn.common.arrays import Array
from coarselearn.numerics.chunks import Mapper, row_slices


def inverse(kernel: Array, ridge: Array) -> Array:
    """(kernel + diag(ridge))⁻¹. The kernel (n, n) is overwritten."""
    rounding = 4 * len(kernel) * np.finfo(kernel.dtype).eps * kernel.diagonal().max()
    kernel[np.diag_indices_from(kernel)] += np.maximum(ridge, rounding)
    factor = linalg.cholesky(kernel.T, lower=True, overwrite_a=True, check_finite=False)
    lower = linalg.get_lapack_funcs("potri", [factor])(factor, lower=True, overwrite_c=True)[0]
    for start in range(0, len(lower), 256):  # in strips, as a whole transpose misses the cache
        strip = slice(start, start + 256)
        lower[strip, start + 256 :] = lower[start + 256 :, strip].T
        lower[strip, strip] += np.tril(lower[strip, strip], -1).T
    return lower.T


class ExactRidge:
    """From a kernel (n, n), which is overwritten, and each row's ridge, block and fold.

    With A = (K + ridge)⁻¹, the residuals of some rows b under a fit to the others are
    A_bb⁻¹ (A Y)_b. Without the fold F, A becomes A − G Gᵀ, where G = A_·F A_FF^(−1/2).
    """

    def __init__(self, kernel: Array, ridge: Array, blocks: Array, folds: Array) -> None:
        self._inverse = A = inverse(kernel, ridge)
        self._folds = [np.flatnonzero(folds == fold) for fold in range(folds.max(initial=-1) + 1)]
        self._roots, self._downdates, self._block_inverses = [], [], []
        for rows in [*self._folds, np.empty(0, int)]:
            root, downdate = _downdate(A, rows)
            self._roots.append(root)
            self._downdates.append(downdate)
            seen = np.setdiff1d(np.arange(len(A)), rows, assume_unique=True)
            self._block_inverses.append(_block_inverses(A, downdate, seen, blocks))

    def coefficients(self, targets: Array) -> Array:
        """The kernel values' weights in the fit to all rows' targets (n, outputs)."""
        return self._inverse @ targets

    def scores(self, targets: Array) -> Array:
        """Each chain's scores of every row."""
        scores = targets.copy()
        for chain, rows in enumerate(self._folds):
            scores[chain, rows] = 0
        pulls = _apart(self._inverse @ _together(scores), len(scores))
        for chain, rows in enumerate([*self._folds, np.empty(0, int)]):
            half = self._roots[chain] @ pulls[chain, rows]
            pull = pulls[chain] - self._downdates[chain] @ half
            scores[chain] -= self._block_inverses[chain] @ pull
            scores[chain, rows] = -self._roots[chain].T @ half
        return scores


def _downdate(A: Array, rows: Array) -> tuple[Array, Array]:
    """The triangular R with Rᵀ R = A_FF⁻¹, and G = A_·F Rᵀ."""
    band = A[rows]
    if not len(rows):
        return band[:, rows], band.T
    factor = linalg.cholesky(band[:, rows], lower=True, check_finite=False)
    root = linalg.get_lapack_funcs("trtri", [A])(factor, lower=True)[0]
    multiply = linalg.get_blas_funcs("trmm", [A])
    return root, multiply(1, root, band.T, side=1, lower=True, trans_a=True, overwrite_b=True)


def _block_inverses(A: Array, G: Array, rows: Array, blocks: Array) -> sparse.csr_array:
    """The inverses of the diagonal blocks of A − G Gᵀ among some rows, as one (n, n) matrix."""
    order = rows[np.argsort(blocks[rows], kind="stable")]
    sizes = np.bincount(blocks)[blocks[order]]
    single = order[sizes == 1]
    diagonal = A.diagonal() - np.einsum("ij,ij->i", G, G)
    parts = [(1 / diagonal[single], single, single)]
    for size in np.unique(sizes[sizes > 1]):
        members = order[sizes == size].reshape(-1, size)
        own = A[members[:, :, None], members[:, None]]
        own -= G[members] @ G[members].transpose(0, 2, 1)
        parts.append((np.linalg.inv(own), members.repeat(size, axis=1), np.tile(members, size)))
    values, *place = (np.concatenate(part, axis=None) for part in zip(*parts, strict=True))
    return sparse.csr_array((values, tuple(place)), shape=A.shape)


class LandmarkRidge:
    """The same for a function of m landmarks, in O(n m²) time.

    `kernel` (n, m) holds the rows' kernel values at the landmarks, and `penalty` (m, m) theirs.
    With many more rows than landmarks, one leverage for each unit of weight stands for every row's.
    """

    def __init__(
        self, kernel: Array, penalty: Array, ridge: Array, folds: Array, map_: Mapper = map
    ) -> None:
        self._kernel, self._map = kernel, map_
        self._chunks = row_slices(*kernel.shape)
        chains = np.arange(folds.max() + 2)
        self._weights = ((folds != chains[:, None]) / ridge)[..., None].astype(kernel.dtype)

        def gram(fold: int) -> Array:
            rows, total = np.flatnonzero(folds == fold), np.zeros(penalty.shape)
            for chunk in row_slices(len(rows), len(penalty)):
                # A Gram matrix squares the condition number, so this needs double precision.
                scaled = kernel[rows[chunk]] / np.sqrt(ridge[rows[chunk], None], dtype=float)
                total += scaled.T @ scaled
            return total

        grams = [*map_(gram, chains[:-1]), np.zeros(penalty.shape)]
        total = sum(grams)
        # Landmarks may coincide, and rounding can then leave their kernel short of definite.
        rounding = 4 * len(penalty) * np.finfo(penalty.dtype).eps * penalty.diagonal().max()
        penalty = penalty + (rounding + 1e-14 * np.trace(total)) * np.eye(len(penalty))
        self._factors = [linalg.cho_factor((total - own + penalty).T, lower=True) for own in grams]
        freedom = np.trace(linalg.cho_solve(self._factors[-1], total))
        leverage = freedom * self._weights / self._weights.sum(axis=1, keepdims=True).clip(1e-9)
        self._leverage = (leverage / (1 + leverage)).astype(kernel.dtype)

    def chain_coefficients(self, targets: Array) -> Array:
        """Each chain's weights (folds + 1, m, outputs) on the kernel values."""
        weighted = _together(self._weights * targets)
        parts = self._map(lambda rows: self._kernel[rows].T @ weighted[rows], self._chunks)
        moments = _apart(sum(part.astype(float) for part in parts), len(self._factors))  # type: ignore[arg-type]
        return np.array(
            [linalg.cho_solve(*pair) for pair in zip(self._factors, moments, strict=True)]
        )

    def coefficients(self, targets: Array) -> Array:
        """The kernel values' weights in the fit to all rows' targets (n, outputs)."""
        return self.chain_coefficients(targets[None])[-1]

    def scores(self, targets: Array) -> Array:
        """Each chain's scores of every row."""
        weights = _together(self.chain_coefficients(targets)).astype(self._kernel.dtype)
        parts = self._map(lambda rows: self._kernel[rows] @ weights, self._chunks)
        fitted = _apart(np.concatenate(list(parts)), len(targets))
        return (fitted - self._leverage * targets) / (1 - self._leverage)


def _together(tables: Array) -> Array:
    """(chains, n, outputs) as (n, chains · outputs), so that one product serves all chains."""
    return tables.transpose(1, 0, 2).reshape(tables.shape[1], -1)


def _apart(table: Array, chains: int) -> Array:
    return np.ascontiguousarray(table.reshape(len(table), chains, -1).transpose(1, 0, 2))
