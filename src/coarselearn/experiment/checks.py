"""The config checks that import a class or read a file. Both are slow, so both are cached."""

from collections.abc import Callable
from dataclasses import dataclass
from inspect import Parameter, isclass, signature
from typing import Any

from coarselearn.common.errors import InputError
from coarselearn.experiment.cache import CACHE, read, write
from coarselearn.experiment.config import combinations, unknown
from coarselearn.experiment.fingerprint import code_digest, digest
from coarselearn.experiment.learner import Learner
from coarselearn.tables.source import TableSource

CHECKS = CACHE / "_checks"


@dataclass(frozen=True)
class Abilities:
    """What a class says of itself."""

    supervision: str
    many_classes: bool


@dataclass(frozen=True)
class Facts:
    """What planning needs to know of a data set."""

    rows: int
    columns: list[str]
    classes: int
    labelled: int
    brings: str | None
    units: int  # of rows, blocks or groups: what the folds are made of
    description: tuple[str, ...] = ()  # how a user's table was read


def cached(check: Callable[..., Any], key: str, *arguments: Any) -> Any:
    """A check's earlier answer, if it has passed before with the same code and key."""
    path = CHECKS / f"{digest(check.__name__, key, code_digest(__name__))}.pkl"
    if not path.exists():
        write(path, check(*arguments))
    return read(path)


def check_learner(learner: Learner) -> Abilities:
    """Check the parameters' names against the signature, and their values against annotations."""
    from sklearn.base import BaseEstimator
    from sklearn.utils import get_tags

    from coarselearn.common.parameters import check_parameters
    from coarselearn.learners.base import WeakClassifier
    from coarselearn.learners.candidates import CandidateLearner
    from coarselearn.learners.shares import ShareLearner

    cls = _imported(learner)
    accepted = signature(cls).parameters
    if all(each.kind != Parameter.VAR_KEYWORD for each in accepted.values()):
        for name in [*learner.parameters, *learner.tune]:
            if name not in accepted:
                raise unknown("", "parameter", name, accepted)
    if learner.tune and not hasattr(cls, "set_params"):
        raise InputError("to be tuned, the class must derive from sklearn.base.BaseEstimator")
    for trial in combinations(learner.tune):
        try:
            estimator = learner.build(**trial)
        except (TypeError, ValueError) as error:
            raise InputError(str(error)) from None
        if isinstance(estimator, WeakClassifier):
            check_parameters(estimator)
    families = {"candidates": CandidateLearner, "shares": ShareLearner}
    kinds = [kind for kind, family in families.items() if isinstance(estimator, family)]
    tags = get_tags(estimator).classifier_tags if isinstance(estimator, BaseEstimator) else None
    return Abilities(kinds[0] if len(kinds) == 1 else "either", not tags or tags.multi_class)


def _imported(learner: Learner) -> Any:
    path = learner.path
    try:
        cls = learner.load()
    except Exception as error:  # the user's module may raise anything
        raise InputError(f"cannot import {path}: {type(error).__name__}: {error}") from None
    if not (isclass(cls) and hasattr(cls, "fit") and hasattr(cls, "predict")):
        raise InputError(f"{path} must be a class with the methods fit and predict")
    return cls


def check_table(source: TableSource) -> Facts:
    """Read a user's table, so that what is wrong with it shows before any job starts."""
    from coarselearn.experiment.prepare import truth_of
    from coarselearn.tables.description import describe
    from coarselearn.tables.read import read_table

    table = read_table(source)
    data, truth = table.dataset, truth_of(table.dataset)
    rows = len(data.features)
    brings, units = None, rows if data.blocks is None else data.blocks.nunique()
    if data.shares is not None:
        brings, units = "shares", int((data.shares.grouping == 0).sum())
    elif data.candidates is not None:
        brings = "candidates"
    labelled = int(truth.usable.sum())
    columns = list(data.features.columns)
    description = tuple(describe(source.path, table))
    return Facts(rows, columns, len(truth.classes), labelled, brings, units, description)
