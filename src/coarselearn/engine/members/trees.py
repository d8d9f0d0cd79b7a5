"""The trees member: gradient boosting on what the mix so far leaves unexplained.

Each fold boosts without its own rows, and the model is the folds' mean. Where trees are dear, a
trial of a few rounds comes first, and they stop there if the other members have left them nothing.
"""

from typing import Any

import lightgbm
import numpy as np

from coarselearn.common.arrays import Array
from coarselearn.engine.evidence import Evidence
from coarselearn.engine.members.boosters import trees_of
from coarselearn.engine.mix import Mix, Terms, first_blocks
from coarselearn.engine.task import Task
from coarselearn.numerics.simplex import softmax
from coarselearn.predictors.records import Chain, Linear, Pick, Predictor

_FEWEST_LABELS = 50
_DEAR = 300  # columns × trees a round, above which they cost more than the kernel
_RATES = 0.2, 0.6
_WORK = 6e9  # rows × what a round costs for each, beyond which rounds are fewer and bolder
_WATCHED_ROWS = 100_000
_SCALES = 1, 0.7
_ROUNDS = 500
_LEAST_PROMISE = 2.0  # two standard errors
_PATIENCE = 4
_LEAST_GAIN = 1e-3  # in so many rounds, for each label's worth of evidence
_HEAD_START = 0.5  # from the whole of the mix, trees would spend their time undoing its errors
_OPTIONS: dict[str, Any] = {
    "lambda_l2": 0.3,
    "max_delta_step": 2,
    "cat_smooth": 20,
    "feature_fraction": 0.8,
}


def trees_member(task: Task, mix: Mix) -> None:
    """Offer the trees, if they lower the held-out loss."""
    X, evidence = task.features.native, mix.evidence
    labels = float(np.minimum(evidence.weights * evidence.worth, 1).sum())
    folds = mix.folds(4 if len(X) <= 100_000 else 2)
    if not X.shape[1] or labels < _FEWEST_LABELS or not folds.any():
        return
    # Two classes need one tree a round, which moves their logits apart.
    spread = np.array(np.eye(mix.classes) if mix.classes > 2 else [[-0.5, 0.5]], np.float32)
    dearness = X.shape[1] * len(spread)
    most_rounds = int(np.clip(_WORK / len(X) / (dearness + 20 * len(spread) + 100), 8, _ROUNDS))
    rate = float(np.clip(25 / most_rounds, *_RATES))
    options = {
        "objective": "none",
        "num_class": len(spread),
        "learning_rate": rate,
        "num_leaves": int(np.clip(labels**0.5 / 3, 4, 24) * rate / _RATES[0]),
        "min_data_in_leaf": int(len(X) / labels) + 3,
        "max_bin": int(np.clip(len(X) / 20, 24, 255)),
        "bin_construct_sample_cnt": 50_000,
        "feature_pre_filter": False,
        "seed": task.random.randint(2**31 - 1),
        **{"num_threads": 1, "force_col_wise": True, "metric": "None", "verbose": -1},
    } | _OPTIONS
    if not (np.fmax.reduce(X) > np.fmin.reduce(X)).any():
        return
    categories = np.flatnonzero(task.features.categorical).tolist()
    data = lightgbm.Dataset(X, np.zeros(len(X)), categorical_feature=categories, params=options)
    logits, checkable = mix.logits(), mix.checkable
    watched = np.zeros(len(X), bool)
    watched[first_blocks(mix.blocks, _WATCHED_ROWS, at_least=200)] = True
    least = _LEAST_GAIN * float(checkable.weights @ (checkable.worth * watched))

    # The vaguer the evidence, the less of the way a round goes.
    pace = (evidence.weights @ evidence.stiffness(rate)) / (evidence.weights @ evidence.worth)
    patience = int(_PATIENCE * np.clip(pace / 2, 1, 8))

    def boost(start: Array, rounds: int) -> tuple[list[Any], Array]:
        chains = [
            _Chain(
                data.construct(),
                options,
                folds == fold,
                watched,
                start,
                spread,
                evidence,
                checkable,
            )
            for fold in range(folds.max() + 1)
        ]
        losses = [sum(chain.loss() for chain in chains)]
        while len(losses) <= rounds:
            losses.append(sum(task.map_(_Chain.step, chains)))
            task.tick()
            if min(losses[-patience:]) > min(losses[:-patience] or [np.inf]) - least:
                break
        held_out = np.empty_like(start)
        for chain in chains:
            held_out[chain.held] = chain.scores
        return [chain.booster for chain in chains], held_out

    if dearness > _DEAR and most_rounds > 4 * patience:
        trial = boost(logits, patience - 1)[1]
        if mix.promise(trial) < max(least * len(X) / watched.sum(), _LEAST_PROMISE):
            return
    boosters, held_out = boost(_HEAD_START * logits, most_rounds)

    def record(coefficients: Array) -> Predictor:
        trees = trees_of(boosters)
        return Chain([Pick("native"), trees, Linear(float(coefficients[0]) * spread)])

    mix.shrink(_HEAD_START)
    mix.offer(Terms("trees", held_out[None], np.ones(1), record))


class _Chain:
    """A booster that never sees the evidence of the `held` rows."""

    def __init__(
        self,
        data: lightgbm.Dataset,
        options: dict[str, Any],
        held: Array,
        watched: Array,
        start: Array,
        spread: Array,
        evidence: Evidence,
        checkable: Evidence,
    ) -> None:
        seen, self.held = np.flatnonzero(~held), np.flatnonzero(held)
        self.booster = lightgbm.Booster(options, data.subset(seen.tolist()))
        self.booster.add_valid(data.subset(self.held.tolist()), "held")
        self.scores = np.zeros_like(start[held])
        self._spread, self._start, self._seen = spread, start[seen], evidence[seen]
        self._watched, rows = np.flatnonzero(watched[held]), np.flatnonzero(watched & held)
        self._held_start, self._held = start[rows], checkable[rows]
        self._stiffness = (
            self._seen.weights * self._seen.stiffness(options["learning_rate"])
        ).astype(np.float32)

    def step(self) -> float:
        """Add a round of trees, and return the held-out loss."""
        self.booster.reset_parameter({"verbose": -1})  # LightGBM keeps this for each thread
        self.booster.update(fobj=self._slopes)
        self.booster.eval_valid(self._keep_scores)
        return self.loss()

    def loss(self) -> float:
        """At the better of two scales, since the mix can temper trees that are too sure."""
        scores = self.scores[self._watched]
        return min(self._held.loss(softmax(self._held_start + s * scores))[0] for s in _SCALES)

    def _logits(self, raw: Array) -> Array:
        return raw.reshape(len(raw), -1).astype(np.float32) @ self._spread

    def _slopes(self, raw: Array, _: Any) -> tuple[Array, Array]:
        proba = softmax(self._start + self._logits(raw))
        curvature = self._stiffness[:, None] * proba * (1 - proba) + 1e-6
        gradient = self._seen.gradient(proba)
        outputs = slice(None) if len(self._spread) > 1 else 1
        return np.asfortranarray(gradient[:, outputs]), np.asfortranarray(curvature[:, outputs])

    def _keep_scores(self, raw: Array, _: Any) -> tuple[str, float, bool]:
        self.scores = self._logits(raw)
        return "", 0.0, False
