"""CandidateClassifier: the learner to try first on labels, candidate sets and votes."""

from functools import partial
from typing import ClassVar

from coarselearn.common.parameters import Count, Seed
from coarselearn.engine.fit import MEMBERS
from coarselearn.engine.members.kernel import kernel_member
from coarselearn.engine.task import Member
from coarselearn.estimators.resolver import LabelResolver
from coarselearn.numerics.chunks import Jobs
from coarselearn.numerics.class_weights import ClassWeight


class CandidateClassifier(LabelResolver):
    """A mix of kernels, boosted trees and a linear model, learnt from labels, sets or votes.

    It prepares the features, and chooses its members' weights and its regularisation by how well
    they explain the evidence of held-out rows.

    Parameters
    ----------
    class_weight : "balanced", dict or None
        Multiplies the classes' probabilities. "balanced" aims at balanced accuracy.
    landmarks : int or None
        The number of rows that each kernel is built on. None uses all of up to 5,000 rows, and
        then 700 to 1,100.
    n_jobs : int or None
        Threads; -1 is every core. The result does not depend on it.
    verbose : bool or None
        Whether to show a progress bar. None shows one in a terminal, on long fits.
    random_state : int, RandomState or None
        Draws the folds, the landmarks, and the rows that tuning uses.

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
    miss_range_ : (float, float)
        The least and the most that this share can be, as far as the data show.
    suspect_rows_ : (suspects,)
        The rows whose set more likely misses than not, the likeliest first.
    inseparable_classes_ : list of lists
        Classes that are always candidates together. They get equal probabilities.
    annotators_ : DataFrame
        After a fit on `Votes`: each annotator's votes and estimated accuracy.
    members_ : dict
        The part that each member plays in the mix. They sum to one.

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

    def _members(self) -> dict[str, Member]:
        return MEMBERS | {"kernel": partial(kernel_member, landmarks=self.landmarks)}
