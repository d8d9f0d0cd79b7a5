"""What the two estimators that learn from single rows' labels, sets and votes have in common."""

import warnings
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import column_or_1d

from coarselearn.candidates.likelihood import miss_range
from coarselearn.candidates.target import Mask, require_same_rows
from coarselearn.common.arrays import Array
from coarselearn.common.errors import InputError, some_of
from coarselearn.engine.fit import Fit, fit_engine
from coarselearn.engine.sources import Sources
from coarselearn.engine.task import Member
from coarselearn.estimators.base import EngineClassifier, read_blocks
from coarselearn.learners.candidates import CandidateLearner, require_two_classes
from coarselearn.numerics.simplex import normalised
from coarselearn.predictors.records import Chain, Linear, evaluate
from coarselearn.votes import Known, read_known


class LabelResolver(CandidateLearner, EngineClassifier):
    """A subclass names its members. The engine sees only the rows and classes worth modelling."""

    def _members(self) -> dict[str, Member]:
        raise NotImplementedError

    def _take(self, fit: Fit) -> None:
        """Keep what the members returned."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None, blocks: Any = None) -> Self:
        """Learn from features `X` and labels, candidate sets or `Votes`.

        `sample_weight` holds relative weights. `blocks` holds an id for each row, shared by rows
        that must not vouch for one another, such as those of one recording. Without it, near-copies
        are found from the features.
        """
        features = self._fit_views(X)
        column = isinstance(y, np.ndarray) and y.shape[1:] == (1,)
        known = read_known(column_or_1d(y, warn=True) if column else y)
        require_same_rows(len(features), known.mask)
        support = _support(known)
        require_two_classes(support, known.classes)
        self.classes_, weights = known.classes, _read_weights(sample_weight, len(known))
        self._weights_for(support.mean(axis=0), len(known))  # refuses a wrong class before the work
        used = _informative(support, known, weights > 0)
        shares, self.inseparable_classes_ = _merged(support[used], known[used])
        modelled = known[used].with_classes(self.classes_[shares.argmax(axis=1)])
        sources = Sources(modelled, None, weights[used] / weights[used].mean())
        blocks = None if blocks is None else read_blocks(blocks, used)
        seen = features if used.all() else features[used]
        fit = fit_engine(seen, sources, blocks, self._members(), self)
        self._take(fit)

        plain = Chain([fit.predictor, Linear(shares)])
        held_out, posterior = np.empty(known.shape), np.empty(known.shape)
        held_out[used] = fit.held_out @ shares
        posterior[used] = sources.evidence.posterior(fit.held_out) @ shares
        if not used.all():
            held_out[~used] = evaluate(plain, features[~used], self.n_jobs)
            # A row of weight 0 may name only classes that the model never saw.
            posterior[~used] = (held_out[~used] + 1e-300) * support[~used]
        self.label_proba_ = normalised(posterior)
        self._keep(fit, sources, plain, held_out, weights)

        missed = self.label_proba_.sum(axis=1, where=~known.mask)
        with_set = weights * used * ~known.mask.all(axis=1)
        self.miss_rate_ = float(with_set @ missed / (with_set.sum() or 1))
        self.miss_range_ = miss_range(held_out, known.mask, with_set, self.miss_rate_)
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


def _support(known: Known) -> Mask:
    """The classes that each row's set names, or else its votes; all of them if it has neither."""
    if known.votes is None:
        return known.mask
    voted = known.votes.tally() > 0
    by_votes = np.asarray(known.mask.all(axis=1) & voted.any(axis=1))
    return np.where(by_votes[:, None], voted, known.mask | voted)


def _informative(support: Mask, known: Known, counted: Mask) -> Mask:
    """Drop unlabelled rows, which only pull towards common classes, unless a class needs them."""
    named = support[counted].any(axis=0)
    labelled = counted & ~support[:, named].all(axis=1)
    if known.votes is not None:
        labelled |= counted & known.informed
    return labelled if np.array_equal(support[labelled].any(axis=0), named) else counted


def _merged(support: Mask, known: Known) -> tuple[Array, list[list[Any]]]:
    """Model as one the classes that are in just the same sets, and drop those that are in none.

    Returns each class's share of each modelled class (modelled, classes), and the merged names.
    """
    alike: dict[tuple[bytes, int], list[int]] = {}
    voted = np.isin(np.arange(support.shape[1]), [] if known.votes is None else known.votes.answer)
    for column in np.flatnonzero(support.any(axis=0)).tolist():
        key = support[:, column].tobytes(), column if voted[column] else -1
        alike.setdefault(key, []).append(column)
    if len(alike) < 2:
        candidates = some_of(known.classes[support[0]])
        raise InputError(
            f"Every row that counts has the same candidates ({candidates}), "
            "which is as good as one class. A classifier needs at least two."
        )
    shares = np.zeros((len(alike), len(known.classes)))
    for row, columns in zip(shares, alike.values(), strict=True):
        row[columns] = 1 / len(columns)
    merged = [known.classes[columns].tolist() for columns in alike.values() if len(columns) > 1]
    if merged:
        warnings.warn(
            f"The classes {some_of(merged)} are always candidates together, so nothing can tell "
            "them apart. They get equal probabilities, and predict gives the first.",
            stacklevel=3,
        )
    return shares, merged
