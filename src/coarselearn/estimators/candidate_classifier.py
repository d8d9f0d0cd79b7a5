"""CandidateClassifier: the learner to try first on candidate sets."""

from typing import Any, ClassVar

import numpy as np
from scipy import sparse
from sklearn.utils import Tags, check_random_state
from sklearn.utils.extmath import randomized_svd

from coarselearn.candidates.target import Mask
from coarselearn.common.arrays import Array
from coarselearn.common.parameters import Count, Seed
from coarselearn.engine.sets.copies import copy_blocks, shuffled
from coarselearn.engine.sets.posterior import Resolution, resolve
from coarselearn.engine.sets.regression import Regression, Training
from coarselearn.engine.sets.tuning import best_for_landmarks, tuned_views
from coarselearn.estimators.resolver import LabelResolver
from coarselearn.numerics.chunks import Jobs, workers
from coarselearn.numerics.class_weights import ClassWeight
from coarselearn.numerics.landmarks import sample_rows
from coarselearn.numerics.progress import progress_bar
from coarselearn.predictors.records import Chain, Columns, Linear, Pick, Predictor

_EXACT_ROWS = 6000
_MOST_LANDMARKS = 1500
_FEWEST_LANDMARKS = 700, 800  # the square root of the rows, within these limits
_KEPT_CELLS = 150_000_000  # kernel values kept in memory; more are computed afresh in each pass
_ROUNDS = 12
_STREAMED_ROUNDS = 3
_SPARSE_COLUMNS = 500  # wider sparse features are reduced to their leading singular directions
_DIRECTIONS = 256


class CandidateClassifier(LabelResolver):
    """Kernel regression on held-out label posteriors, with a model of how the sets arise.

    It scales the features, and chooses their weights, its mix of kernels and its regularisation
    from the candidate sets alone.

    Parameters
    ----------
    class_weight : "balanced", dict or None
        Multiplies the classes' probabilities. "balanced" aims at balanced accuracy.
    landmarks : int or None
        The number of rows that each kernel is built on. None uses all of up to 6,000 rows, and
        then 700 to 1,500, as time and memory allow.
    n_jobs : int or None
        Threads; -1 is every core. The result does not depend on it.
    verbose : bool or None
        Whether to show a progress bar. None shows one in a terminal, on long fits.
    random_state : int, RandomState or None
        Draws the landmarks, and the rows that tuning uses.

    Attributes
    ----------
    label_proba_ : (rows, classes)
        Each training row's class, given its features and its set.
    held_out_proba_ : (rows, classes)
        What `predict_proba` would give each training row, had it and its block been left out.
    class_prior_ : (classes,)
        The estimated share of each class.
    miss_rate_ : float
        The estimated share of labelled rows whose set lacks the true class.
    suspect_rows_ : (suspects,)
        The rows whose set more likely misses than not, the likeliest first.
    inseparable_classes_ : list of lists
        Classes that are always candidates together. They get equal probabilities.

    Examples
    --------
    >>> X = [[0.0], [0.2], [0.4], [0.6], [5.0], [5.2], [5.4], [5.6], [9.0], [9.2]]
    >>> y = ["cow", "cow", "cow", {"cow", "sky"}, "sky", "sky", "sky", {"cow", "sky"}, "sea", "sea"]
    >>> model = CandidateClassifier().fit(X, y)
    >>> model.classes_[model.label_proba_[[3, 7]].argmax(axis=1)].tolist()
    ['cow', 'sky']
    """

    _exempt_checks: ClassVar[dict[str, str]] = dict.fromkeys(
        [f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse")],
        "A weighted row is held out whole, but its repeats are separate rows.",
    )

    def __init__(
        self,
        *,
        class_weight: ClassWeight = None,
        landmarks: Count | None = None,
        n_jobs: Jobs = None,
        verbose: bool | None = None,
        random_state: Seed = 0,
    ) -> None:
        self.class_weight = class_weight
        self.landmarks = landmarks
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _learn(
        self, X: Any, mask: Mask, weights: Array, blocks: Array | None
    ) -> tuple[Resolution, Predictor]:
        random, rows = check_random_state(self.random_state), len(mask)
        centres = sample_rows(rows, self.landmarks or _default_landmarks(rows), random)
        cells = 0 if len(centres) == rows else rows * len(centres)
        # Where landmarks are scarce, one view with all of them beats three with a third each.
        one_view, keep = 3 * cells > _KEPT_CELLS, cells <= _KEPT_CELLS
        rounds = _ROUNDS if keep else _STREAMED_ROUNDS
        steps = 1 + (1 if one_view else 3) * (rounds + 1)

        with (
            progress_bar(steps, "Fitting", verbose=self.verbose) as bar,
            workers(self.n_jobs) as map_,
        ):
            directions = _leading_directions(X, random)
            reduction = Columns(np.arange(X.shape[1])) if directions is None else Linear(directions)
            X = np.ascontiguousarray(reduction(X))
            blocks = copy_blocks(X, mask) if blocks is None else blocks
            data = Training(X, mask, weights, shuffled(blocks, random))
            settings = tuned_views(data, random)
            if one_view:
                settings = [best_for_landmarks(settings, data, random, map_)]
            bar.update()

            models = []
            for view, ridge in settings:
                models.append(Regression(view, ridge, data, centres, keep=keep, map_=map_))
                bar.update()

            def held_out_scores(labels: Array) -> Array:
                scores = np.array([model.held_out(labels) for model in models])
                bar.update(len(models))
                return scores

            found = resolve(held_out_scores, mask, weights, rounds, random)
            members = [model.fitted(found.posterior) for model in models]
        return found, Chain([Pick("given"), reduction, found.link.predictor(members)])


def _default_landmarks(rows: int) -> int:
    if rows <= _EXACT_ROWS:
        return rows
    fewest = np.clip(np.sqrt(rows), *_FEWEST_LANDMARKS)
    return int(np.clip(_KEPT_CELLS // (3 * rows), fewest, _MOST_LANDMARKS))


def _leading_directions(X: Any, random: np.random.RandomState) -> Array | None:
    if not sparse.issparse(X) or X.shape[1] <= _SPARSE_COLUMNS:
        return None
    count = min(_DIRECTIONS, X.shape[0] // 4 + 1)
    return randomized_svd(X, count, random_state=random)[2].T.astype(np.float32)
