"""Choosing the classifier's views of the features, and a ridge for each, from the sets alone."""

import numpy as np

from coarselearn.candidates.target import even_shares
from coarselearn.common.arrays import Array
from coarselearn.engine.sets.posterior import Resolution, resolve
from coarselearn.engine.sets.regression import Regression, Training
from coarselearn.numerics.chunks import Mapper
from coarselearn.numerics.landmarks import sample_rows
from coarselearn.numerics.relevance import gradient_relevance, marginal_relevance
from coarselearn.numerics.ridge import ExactRidge
from coarselearn.numerics.scaling import clipped_scaling, rank_scaling
from coarselearn.numerics.views import View, decorrelating_axes

Setting = tuple[View, float]  # a view and its ridge

_SCALING_ROWS = 20_000
_PILOT_ROWS = 700, 2000  # a quarter of the rows, within these limits
_PILOT_ROUNDS = 4
_PILOT_RIDGE = 0.1
_GRADIENT_ROWS = 300
_DECORRELATED_COLUMNS = 256
_RIDGES = 0.02, 0.1, 0.5, 2.5
_TRIAL_ROWS = 12_000
_TRIAL_LANDMARKS = 400


def tuned_views(data: Training, random: np.random.RandomState) -> list[Setting]:
    """Three views that err in different ways, each with its ridge."""
    many = data.sample(_SCALING_ROWS, random)
    few = data.sample(int(np.clip(len(data.X) // 4, *_PILOT_ROWS)), random)
    ranks, clipped = rank_scaling(many.X), clipped_scaling(many.X)

    relevance = np.sqrt(marginal_relevance(ranks(many.X), even_shares(many.mask)))
    first_view = View(ranks, np.sqrt(relevance), "euclidean").stretched(few.X, 1)
    pilot, steepness = _pilot(first_view, few, random)
    relevance *= steepness

    leading = np.argsort(-relevance, kind="stable")[:_DECORRELATED_COLUMNS]
    views = [
        # Local, along the columns, and blind to their units, much as trees are.
        View(ranks, relevance, "cityblock").stretched(few.X, 2),
        # Smooth, for boundaries that are close to linear or quadratic.
        View(clipped, np.sqrt(relevance), "squared").stretched(few.X, 0.7),
        # For classes that differ in small contrasts between correlated columns.
        View(clipped, decorrelating_axes(clipped(many.X), leading), "euclidean").stretched(
            few.X, 1
        ),
    ]
    # Bags' neighbours share their sets and so their errors, which posteriors would pass off as
    # signal. The more the sets look like bags, the less the ridge is tuned on posteriors.
    distrust = pilot.bag_share**2
    labels = distrust * even_shares(few.mask) + (1 - distrust) * pilot.posterior
    return [(view, _best_ridge(view, few, labels)) for view in views]


def best_for_landmarks(
    settings: list[Setting], data: Training, random: np.random.RandomState, map_: Mapper
) -> Setting:
    """The setting whose view loses least by being seen through few landmarks."""
    trial = data.sample(_TRIAL_ROWS, random)
    centres = sample_rows(len(trial.X), _TRIAL_LANDMARKS, random)
    labels = even_shares(trial.mask).astype(np.float32)

    def error(setting: Setting) -> float:
        scores = Regression(*setting, trial, centres, map_=map_).held_out(labels)
        return _squared_error(scores, labels, trial.weights)

    return min(settings, key=error)


def _pilot(view: View, data: Training, random: np.random.RandomState) -> tuple[Resolution, Array]:
    """A quick fit, and how much it leans on each column, which may matter only with others."""
    model = Regression(view, _PILOT_RIDGE, data, np.arange(len(data.X)))
    found = resolve(
        lambda labels: model.held_out(labels)[None], data.mask, data.weights, _PILOT_ROUNDS, random
    )
    fit = model.coefficients(found.posterior)
    first, second = (model.coefficients(random.permutation(found.posterior)) for _ in range(2))
    some = sample_rows(len(data.X), _GRADIENT_ROWS, random)
    distances = view.distances(model.centres[some], model.centres)
    slopes, by_chance = np.exp(-distances) / distances, (first, second)
    return found, gradient_relevance(model.centres, some, slopes, fit, by_chance)


def _best_ridge(view: View, data: Training, labels: Array) -> float:
    points = view.embed(data.X)
    kernel, targets = view.kernel(points, points), (labels - labels.mean()).astype(np.float32)

    def error(ridge: float) -> float:
        scores = ExactRidge(kernel.copy(), data.ridges(ridge), data.blocks).held_out(targets)
        return _squared_error(scores, targets, data.weights)

    return min(_RIDGES, key=error)


def _squared_error(scores: Array, targets: Array, weights: Array) -> float:
    return weights @ ((scores - targets) ** 2).sum(axis=1)
