"""Finding rows that are near-copies of one another."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from coarselearn.common.arrays import Array
from coarselearn.numerics.neighbours import as_graph, nearest
from coarselearn.numerics.scaling import clipped_scaling

_MOST_COPIES = 32
_MOST_ROWS = 30_000  # the search takes quadratic time
_CLEAR_GAP = 0.33
_FAINT_GAP = 0.6
_MOSTLY = 0.8


def copy_blocks(X: Array, mask: Array) -> Array:
    """A block number for each row of X (n, d), shared only among near-copies.

    A row's copies are its neighbours up to the last place where the next is three times as far. A
    fainter gap will do if such neighbours mostly repeat each other's ambiguous sets too (`mask`,
    (n, c)). Rows that have no candidate in common are not copies, and nor is a crowd of equal rows:
    those are common values of discrete features, which new rows will have as well.

    >>> X = np.append(np.arange(30.0), [4.01, 4.02])[:, None]
    >>> blocks = copy_blocks(X, np.ones((32, 1), bool))
    >>> np.flatnonzero(blocks == blocks[4]).tolist()
    [4, 30, 31]
    """
    if len(X) > _MOST_ROWS:
        return np.arange(len(X))
    rows = clipped_scaling(X)(X)
    # A cluster that holds a tenth of the rows is more likely a class.
    distances, neighbours = nearest(rows, min(_MOST_COPIES, len(rows) // 10 + 1))
    # Among equal rows, distances are rounding noise, and so would their gaps be.
    distances += 1e-2 * np.sqrt(rows.var(axis=0).sum())

    is_copy = _before_gap(distances, _FAINT_GAP)
    row, place = np.nonzero(is_copy & (mask.sum(axis=1) > 1)[:, None])
    repeated = (mask[row] == mask[neighbours[row, place]]).all(axis=1)
    if repeated.sum() <= _MOSTLY * len(repeated):
        is_copy = _before_gap(distances, _CLEAR_GAP)
    links = as_graph(is_copy, neighbours)
    links.eliminate_zeros()
    blocks = connected_components(links, connection="strong")[1]

    member = sparse.csr_array((np.ones(len(X)), (blocks, np.arange(len(X)))))
    agree = (member @ mask).max(axis=1) == np.bincount(blocks)
    alone = len(X) + np.arange(len(X))
    return np.unique(np.where(agree[blocks], blocks, alone), return_inverse=True)[1]


def shuffled(blocks: Array, random: np.random.RandomState) -> Array:
    """The same blocks with their numbers in random order, so that remainders make random folds."""
    return random.permutation(blocks.max() + 1)[blocks]


def _before_gap(distances: Array, ratio: float) -> Array:
    """Which of each row's rising distances (n, k) come before a step of more than 1 / ratio."""
    gap_follows = np.pad(distances[:, :-1] < ratio * distances[:, 1:], ((0, 0), (0, 1)))
    return np.logical_or.accumulate(gap_follows[:, ::-1], axis=1)[:, ::-1]
