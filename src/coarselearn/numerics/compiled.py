"""The distance that must be a loop. It stands apart because Numba is slow to import."""

from numba import njit

from coarselearn.common.arrays import Array


@njit(cache=True, nogil=True, fastmath=True)
def add_gaps(rows: Array, columns: Array, out: Array) -> None:
    """Add to out (n, m) the city-block distances between rows (n, d) and columns (d, m)."""
    # The inner loop runs along the m points and so vectorises, which SciPy's cdist does not.
    for i in range(rows.shape[0]):
        for k in range(rows.shape[1]):
            value = rows[i, k]
            for j in range(columns.shape[1]):
                out[i, j] += abs(value - columns[k, j])
