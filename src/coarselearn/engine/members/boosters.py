"""From LightGBM's boosters to a `Trees` record, through its documented text format."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from coarselearn.common.arrays import Array
from coarselearn.predictors.trees import Trees

# The bits of a split's `decision_type`.
_CATEGORICAL, _DEFAULT_LEFT, _SEEN_EMPTY = 1, 2, 8


def trees_of(boosters: Sequence[Any], rounds: int | None = None) -> Trees:
    """The mean of the boosters' raw scores after so many rounds, or after their best or last."""
    outputs = boosters[0].num_model_per_iteration()
    texts = [booster.model_to_string(rounds).partition("end of trees")[0] for booster in boosters]
    trees = [
        dict(line.split("=") for line in tree.splitlines()[1:] if line)
        for text in texts
        for tree in text.split("\nTree=")[1:]
    ]

    def joined(key: str, dtype: type) -> Array:
        return np.array(" ".join(tree.get(key, "") for tree in trees).split(), dtype)

    leaves = joined("num_leaves", np.int32)
    first_leaf, first_split = leaves.cumsum() - leaves, (leaves - 1).cumsum() - (leaves - 1)
    tree_of = np.repeat(np.arange(len(trees)), leaves - 1)[:, None]
    children = np.column_stack([joined(f"{side}_child", np.int32) for side in ("left", "right")])
    children += np.where(children < 0, -first_leaf[tree_of], first_split[tree_of])

    kinds, thresholds = joined("decision_type", np.int32), joined("threshold", float)
    categorical = kinds & _CATEGORICAL > 0
    # Where training had no empty cell, one is read as zero.
    empty_left = np.where(kinds & _SEEN_EMPTY, kinds & _DEFAULT_LEFT > 0, thresholds >= 0)
    word_counts = np.zeros(len(kinds) + 1, np.int32)
    steps = np.diff(joined("cat_boundaries", np.int32))  # each tree's start again from zero
    word_counts[1:][categorical] = steps[steps > 0]
    return Trees(
        outputs,
        roots=np.where(leaves > 1, first_split, ~first_leaf).astype(np.int32),
        output_of=np.arange(len(trees), dtype=np.int32) % outputs,
        columns=joined("split_feature", np.int32),
        thresholds=thresholds,
        empty_goes_left=empty_left & ~categorical,
        children=children,
        word_starts=word_counts.cumsum(dtype=np.int32),
        words=joined("cat_threshold", np.uint32),
        leaves=joined("leaf_value", float) / len(boosters),
    )
