"""The loops of predicting. They stand apart because Numba is slow to import."""

from coarselearn.common.arrays import Array
from coarselearn.common.jit import njit


@njit(nogil=True, fastmath=True)
def add_gaps(rows: Array, columns: Array, out: Array) -> None:
    """Add to out (n, m) the city-block distances between rows (n, d) and columns (d, m)."""
    # The inner loop runs along the m points and so vectorises, which SciPy's cdist does not.
    for i in range(rows.shape[0]):
        for k in range(rows.shape[1]):
            value = rows[i, k]
            for j in range(columns.shape[1]):
                out[i, j] += abs(value - columns[k, j])


@njit(nogil=True)
def add_leaves(
    rows: Array,
    roots: Array,
    output_of: Array,
    columns: Array,
    thresholds: Array,
    empty_goes_left: Array,
    children: Array,
    word_starts: Array,
    words: Array,
    leaves: Array,
    out: Array,
) -> None:
    """Add to out (n, outputs) the leaves that rows (n, d) reach. `Trees` describes the arrays."""
    for first in range(0, len(rows), 256):  # a tree and these rows stay in the cache together
        for tree in range(len(roots)):
            for i in range(first, min(first + 256, len(rows))):
                node = roots[tree]
                while node >= 0:
                    value, start = rows[i, columns[node]], word_starts[node]
                    if value != value:
                        left = empty_goes_left[node]
                    elif word_starts[node + 1] == start:
                        left = value <= thresholds[node]
                    elif 0 <= value < 32 * (word_starts[node + 1] - start):
                        left = (words[start + (int(value) >> 5)] >> (int(value) & 31)) & 1 == 1
                    else:
                        left = False
                    node = children[node, 0 if left else 1]
                out[i, output_of[tree]] += leaves[~node]
