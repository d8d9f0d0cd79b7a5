"""From several models' class scores to one probability, fitted to the candidate sets."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import lsq_linear, minimize_scalar

from coarselearn.common.arrays import Array
from coarselearn.numerics.chunks import row_slices
from coarselearn.predictors.links import SoftLog, Softmax
from coarselearn.predictors.records import Chain, Mix, Predictor

_SOFTNESS = 0.03
_FLOOR = 0.003
_TYPICAL = 0.6  # the sum over the models of each kind of coefficient
_STIFFNESS = 5.0  # the precision of the coefficients' prior around that
_SHARPNESS = 0.3, 1.2
_HIGHEST_MISS_RATE = 0.9


@dataclass
class Link:
    """softmax(Σ coefficient · input + bias), with two inputs for each model."""

    coefficients: Array  # (2 models,)
    biases: Array  # (classes,)

    @classmethod
    def typical(cls, models: int, classes: int) -> "Link":
        return cls(np.full(2 * models, _TYPICAL / models), np.zeros(classes))

    def __call__(self, scores: Array) -> Array:
        """Probabilities (n, c) from the models' scores (models, n, c)."""
        models, rows, classes = scores.shape
        parts = (inputs_of(scores[:, part]) for part in row_slices(rows, 8 * models * classes))
        return np.concatenate([_softmax(self.logits(inputs)) for inputs in parts])

    def predictor(self, members: list[Predictor]) -> Predictor:
        """The record of the link on the members' rough probabilities."""
        slopes, powers = self.coefficients.reshape(2, -1).tolist()
        logits: list[Predictor] = [
            Chain([member, SoftLog(4 * slope, power, _SOFTNESS, _FLOOR)])
            for member, slope, power in zip(members, slopes, powers, strict=True)
        ]
        return Chain([Mix(logits, np.ones(len(logits)), self.biases), Softmax(widest=30.0)])

    def logits(self, inputs: Array) -> Array:
        weighted = np.tensordot(self.coefficients.astype(inputs.dtype), inputs, 1)
        return weighted + self.biases.astype(inputs.dtype)


def inputs_of(scores: Array) -> Array:
    """The link's inputs (2 models, n, c), from rough probabilities (models, n, c).

    A score counts both as it is, which suits smooth boundaries, and by its logarithm, which suits
    local votes. Regression scores can be negative, so the logarithm has a soft floor.
    """
    positive = (scores + np.sqrt(scores**2 + _SOFTNESS**2)) / 2
    return np.concatenate([4 * scores, np.log(positive + _FLOOR)])


def improve(
    link: Link,
    miss_rates: Array,
    inputs: Array,
    hit: Array,
    miss: Array,
    kinds: Array,
    weights: Array,
    steps: int,
) -> tuple[Link, Array]:
    """Raise the likelihood of the sets by some Gauss-Newton steps on the link and the miss rates.

    `hit` and `miss` (n, c) are P(set | class) if the set holds the true class, and if it does not.
    `kinds` (n,) says which of `miss_rates` applies to a row. Coefficients stay non-negative: a
    held-out score leans away from its own row's label, and a negative one would learn from that.
    """
    count = len(inputs)
    of_kind = kinds == np.arange(len(miss_rates))[:, None]
    centre = np.append(Link.typical(count // 2, 0).coefficients, np.zeros(len(miss_rates)))
    stiffness = np.append(np.full(count, _STIFFNESS), np.full(len(miss_rates), 10.0))
    # A slope of the order of the gradient's noise holds a miss rate at exactly 0 on clean sets.
    slope = np.append(np.zeros(count), np.sqrt(of_kind @ weights))
    highest = np.append(np.full(count, np.inf), np.full(len(miss_rates), _HIGHEST_MISS_RATE))

    def evaluate(point: Array) -> tuple[float, Array, Array]:
        proba = _softmax(Link(point[:count], link.biases).logits(inputs))
        joint = proba * (hit + point[count:][kinds, None].astype(hit.dtype) * (miss - hit))
        penalty = stiffness @ (point - centre) ** 2 / 2 + slope @ point
        return weights @ np.log(_row_sums(joint), dtype=float) - penalty, proba, joint

    point = np.append(link.coefficients, miss_rates)
    value, proba, joint = evaluate(point)
    for _ in range(steps):
        total = _row_sums(joint)
        by_link = np.einsum("fnc,nc->fn", inputs, joint / total[:, None] - proba)
        by_rate = of_kind * np.minimum(_row_sums(proba * (miss - hit)) / total, len(total))
        by_row = np.vstack([by_link, by_rate], dtype=float)
        gradient = by_row @ weights - stiffness * (point - centre) - slope
        root = np.linalg.cholesky((by_row * weights) @ by_row.T + np.diag(stiffness))
        bounds = -point, highest - point
        step = lsq_linear(root.T, np.linalg.solve(root, gradient), bounds, method="bvls").x
        for length in 3.0 ** -np.arange(6):
            trial = np.clip(point + length * step, 0, highest)
            new_value, proba, joint = evaluate(trial)
            if new_value > value:
                point = trial
                break
        if new_value < value + 0.1:
            break
        value = new_value
    return Link(point[:count], link.biases), point[count:]


def calibrated(link: Link, inputs: Array, posterior: Array, weights: Array) -> Link:
    """The link with the temperature and biases that best predict the rows' posteriors (n, c)."""
    logits = link.logits(inputs)

    def proba(sharpness: float, biases: Array) -> Array:
        return _softmax(float(sharpness) * logits + biases.astype(logits.dtype))

    def cross_entropy(sharpness: float, biases: Array) -> float:
        return -float(weights @ _row_sums(posterior * np.log(proba(sharpness, biases))))

    sharpness, biases = 1.0, np.zeros(logits.shape[1])
    for _ in range(2):
        for _ in range(3):  # each step moves the classes' totals towards the posteriors'
            biases += np.log((weights @ posterior + 1) / (weights @ proba(sharpness, biases) + 1))
        sharpness = minimize_scalar(
            cross_entropy, bounds=_SHARPNESS, args=(biases,), options={"xatol": 0.01}
        ).x
    return Link(sharpness * link.coefficients, biases)


def _softmax(logits: Array) -> Array:
    # The floor keeps single precision from ruling a class out.
    odds = np.exp(np.maximum(logits - logits.max(axis=1, keepdims=True), -30))
    return odds / _row_sums(odds)[:, None]


def _row_sums(table: Array) -> Array:
    """Several times faster than `sum` on short rows."""
    return table @ np.ones(table.shape[1], table.dtype)
