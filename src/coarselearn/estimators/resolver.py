"""What the two learners that resolve their training labels share, around the EM loop."""

import warnings
from typing import Any, Self

import numpy as np
import pandas as pd

from coarselearn.candidates.target import Mask
from coarselearn.common.arrays import Array
from coarselearn.common.errors import InputError, some_of
from coarselearn.engine.sets.posterior import Resolution
from coarselearn.features.views import Features
from coarselearn.learners.base import Probabilistic
from coarselearn.learners.candidates import CandidateLearner
from coarselearn.numerics.class_weights import ClassWeight, class_weights
from coarselearn.predictors.links import Tilt
from coarselearn.predictors.records import Chain, Linear, Predictor, evaluate


class LabelResolver(CandidateLearner, Probabilistic):
    """A subclass gives `_learn`, and sees only rows and classes worth modelling."""

    class_weight: ClassWeight

    def _learn(
        self, X: Any, mask: Mask, weights: Array, blocks: Array | None
    ) -> tuple[Resolution, Predictor]:
        """Run the EM loop. Also return the predictor of the modelled classes' probabilities."""
        raise NotImplementedError

    def fit(self, X: Any, y: Any, sample_weight: Any = None, blocks: Any = None) -> Self:
        """Learn from features `X` and candidate sets `y`.

        `sample_weight` holds relative weights. `blocks` holds an id for each row, shared by rows
        that must not vouch for one another, such as those of one recording. Without it, near-copies
        are found from the features.
        """
        X, mask = self._fit_data(X, y)
        weights = _read_weights(sample_weight, len(mask))
        used = _informative(mask, weights > 0)
        class_shares, self.inseparable_classes_ = _merged(mask[used], self.classes_)
        # An unknown class is refused now, rather than after the work.
        class_weights(self.class_weight, self.classes_, mask.mean(axis=0), len(mask))
        found, modelled = self._learn(
            X if used.all() else X[used],
            mask[used][:, class_shares.argmax(axis=1)],
            weights[used] / weights[used].mean(),
            None if blocks is None else _read_blocks(blocks, used),
        )
        plain = Chain([modelled, Linear(class_shares)])

        held_out, posterior = np.empty(mask.shape), np.empty(mask.shape)
        held_out[used] = found.held_out @ class_shares
        posterior[used] = found.posterior @ class_shares
        if not used.all():
            held_out[~used] = evaluate(plain, Features.of(X[~used]))
            # A row of weight 0 may name only classes that the model never saw.
            posterior[~used] = (held_out[~used] + 1e-300) * mask[~used]
        self.label_proba_ = _normalised(posterior)
        self.class_prior_ = np.average(self.label_proba_, axis=0, weights=weights)
        self.class_weight_ = class_weights(
            self.class_weight, self.classes_, self.class_prior_, used.sum()
        )
        self.predictor_ = Chain([plain, Tilt(self.class_weight_)])
        self.held_out_proba_ = _normalised(held_out * self.class_weight_)

        missed = self.label_proba_.sum(axis=1, where=~mask)
        self.miss_rate_ = float(np.average(missed[used], weights=weights[used]))
        self.suspect_rows_ = np.argsort(-missed, kind="stable")[: np.count_nonzero(missed > 0.5)]
        return self


def _read_weights(sample_weight: Any, rows: int) -> Array:
    weights = np.ones(rows) if sample_weight is None else np.asarray(sample_weight, float)
    if weights.shape != (rows,):
        raise InputError(f"X has {rows:,} rows but sample_weight has the shape {weights.shape}.")
    if (wrong := np.flatnonzero(~np.isfinite(weights) | (weights < 0))).size:
        raise InputError(
            f"sample_weight is negative, NaN or infinite in rows {some_of(wrong)} (counted from 0)."
        )
    if not weights.any():
        raise InputError("Every sample_weight is zero, so there is nothing to learn from.")
    return weights


def _read_blocks(blocks: Any, used: Mask) -> Array:
    """Number the used rows' blocks from 0. A row with no id is a block of its own."""
    if np.shape(blocks) != used.shape:
        raise InputError(f"X has {len(used):,} rows but blocks has the shape {np.shape(blocks)}.")
    numbers, ids = pd.factorize(pd.Series(blocks)[used])
    numbers = np.where(numbers < 0, len(ids) + np.cumsum(numbers < 0) - 1, numbers)
    if not numbers.any():
        raise InputError(
            "All labelled rows are in one block, so none can be checked against another. "
            "Give finer blocks, or none."
        )
    return numbers


def _informative(mask: Mask, counted: Mask) -> Mask:
    """Drop unlabelled rows, which only pull towards common classes, unless a class needs them."""
    named = mask[counted].any(axis=0)
    labelled = counted & ~mask[:, named].all(axis=1)
    return labelled if np.array_equal(mask[labelled].any(axis=0), named) else counted


def _merged(mask: Mask, classes: Array) -> tuple[Array, list[list[Any]]]:
    """Model as one the classes that are in just the same sets, and drop those that are in none.

    Returns each class's share of each modelled class (modelled, classes), and the merged names.
    """
    alike: dict[bytes, list[int]] = {}
    for column in np.flatnonzero(mask.any(axis=0)).tolist():
        alike.setdefault(mask[:, column].tobytes(), []).append(column)
    if len(alike) < 2:
        raise InputError(
            f"Every row that counts has the same candidates ({some_of(classes[mask[0]])}), "
            "which is as good as one class. A classifier needs at least two."
        )
    shares = np.zeros((len(alike), len(classes)))
    for row, columns in zip(shares, alike.values(), strict=True):
        row[columns] = 1 / len(columns)
    merged = [classes[columns].tolist() for columns in alike.values() if len(columns) > 1]
    if merged:
        warnings.warn(
            f"The classes {some_of(merged)} are always candidates together, so nothing can tell "
            "them apart. They get equal probabilities, and predict gives the first.",
            stacklevel=3,
        )
    return shares, merged


def _normalised(table: Array) -> Array:
    return table / table.sum(axis=1, keepdims=True)
