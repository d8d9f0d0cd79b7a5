"""Finding rows that are near-copies of one another."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from coarselearn.common.arrays import Array
from coarselearn.features.views import Features
from coarselearn.numerics.neighbours import as_graph, nearest
from coarselearn.numerics.scaling import clipped_scaling

_MOST_COPIES = 32
_SEARCHED = 5000  # rows, since a search among all takes quadratic time
_MOST_ROWS = 30_000
_DISCRETE = 32  # the most values of a column that is no measurement
_CLEAR_GAP = 0.33
_FAINT_GAP = 0.6
_MOSTLY = 0.8


def copy_blocks(features: Features, mask: Array) -> Array:
    """A block number for each row, shared only among near-copies.

    A row's copies are its neighbours up to the last place where the next is three times as far. A
    fainter gap will do if such neighbours mostly repeat each other's ambiguous sets too (`mask`,
    (n, c)). Rows with no candidate in common are not copies. Nor are rows that merely have the same
    discrete values, as new rows will have them too: it takes two measurements that agree.

    >>> X = np.append(np.arange(40.0), [4.01, 4.02])[:, None] * [1, 2]
    >>> blocks = copy_blocks(Features.of(X), np.ones((42, 1), bool))
    >>> np.flatnonzero(blocks == blocks[4]).tolist()
    [4, 40, 41]
    """
    alone = np.arange(len(features))
    if len(alone) > _MOST_ROWS:
        return alone
    ordered = np.sort(features.dense, axis=0)
    X = features.dense[:, (ordered[1:] != ordered[:-1]).sum(axis=0) >= _DISCRETE]
    if X.shape[1] < 2:
        return alone
    rows = clipped_scaling(X)(X, np.float32)
    if len(rows) > _SEARCHED:
        gaps = _distances(rows, rows[:: len(rows) // 500])[0][:, 1:]
        if _before_gap(gaps, _FAINT_GAP)[:, 0].mean() < 1 / 3:
            return alone
    distances, neighbours = _distances(rows, None)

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
    # Where one category has a value for each block, the blocks are just its values, such as shops.
    levels = np.nan_to_num(features.native[:, features.categorical]).max(initial=-1) + 1
    if blocks.max() < levels:
        return alone
    return np.unique(np.where(agree[blocks], blocks, len(X) + alone), return_inverse=True)[1]


def _distances(rows: Array, queries: Array | None) -> tuple[Array, Array]:
    # A cluster that holds a tenth of the rows is more likely a class.
    distances, neighbours = nearest(rows, min(_MOST_COPIES, len(rows) // 10 + 1), queries)
    # Among equal rows, distances are rounding noise, and so would their gaps be.
    return distances + 1e-2 * np.sqrt(rows.var(axis=0).sum()), neighbours


def _before_gap(distances: Array, ratio: float) -> Array:
    """Which of each row's rising distances (n, k) come before a step of more than 1 / ratio."""
    gap_follows = np.pad(distances[:, :-1] < ratio * distances[:, 1:], ((0, 0), (0, 1)))
    return np.logical_or.accumulate(gap_follows[:, ::-1], axis=1)[:, ::-1]
