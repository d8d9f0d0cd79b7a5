"""Dividing a data set's rows into folds."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from coarselearn.candidates.split import CandidateKFold
from coarselearn.common.arrays import Array
from coarselearn.common.files import written_whole
from coarselearn.experiment.evidence import Evidence
from coarselearn.proportions.membership import indicator
from coarselearn.proportions.split import WholeGroupKFold
from coarselearn.proportions.target import GroupShares


def split(count: int, seed: int, given: str, truth: str, folds: str) -> None:
    evidence, labels = Evidence.read(given), np.load(truth)
    # A true label is a set of one, so one splitter stratifies on either.
    y: Any = evidence.shares
    if y is None:
        y = labels if labels.min() >= 0 else evidence.target(np.arange(len(labels)))
    with written_whole(folds) as scratch:
        np.save(scratch, fold_numbers(y, evidence.blocks, count, seed))


def fold_numbers(y: Any, blocks: Array | None, count: int, seed: int) -> Array:
    """The fold in which each row is tested. Groups and blocks are never cut."""
    if isinstance(y, GroupShares):
        if blocks is None:
            return WholeGroupKFold(count, random_state=seed).folds(y)
        is_grouped = y.member[y.grouping == 0].sum(axis=0) > 0
        y, blocks = is_grouped, joined_blocks(y, blocks)
    numbers = np.empty(len(y), np.intp)
    splitter = CandidateKFold(count, random_state=seed)
    for fold, (_, test) in enumerate(splitter.split(numbers, y, blocks)):
        numbers[test] = fold
    return numbers


def joined_blocks(shares: GroupShares, blocks: Array) -> Array:
    """Each row's block, once blocks that have rows of the same group are made one."""
    ties = sparse.vstack([shares.member[shares.grouping == 0], indicator(blocks, blocks.max() + 1)])
    graph = sparse.block_array([[None, ties.T], [ties, None]])
    return connected_components(graph, directed=False)[1][: len(blocks)]
