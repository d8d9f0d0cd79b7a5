"""The config checks that import a class or read a file. Both are slow, so answers are noted."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from inspect import Parameter, isclass, signature
from pathlib import Path
from typing import Any

from coarselearn.common.errors import InputError
from coarselearn.common.files import written_whole
from coarselearn.experiment.config import combinations, unknown
from coarselearn.experiment.fingerprint import code_digest, digest
from coarselearn.experiment.learner import Learner
from coarselearn.tables.source import TableSource

NOTES = Path(".snakemake/coarselearn")  # nothing is lost if it is deleted
WIDTHS = {"number": 1, "date": 8, "category": 20, "text": 300, "vector": 400}


@dataclass(frozen=True)
class Abilities:
    """What a class says of itself."""

    supervision: str
    many_classes: bool
    takes_weights: bool


@dataclass(frozen=True)
class Facts:
    """What planning needs to know of a data set."""

    rows: int
    columns: list[str]
    classes: int
    labelled: int
    brings: str | None
    units: int  # of rows, blocks or groups: what the folds are made of
    width: int  # about how many numbers a row becomes
    description: list[str] = field(default_factory=list)  # how a user's table was read
    is_weighted: bool = False
    is_mixed: bool = False  # whether sets or votes lie beside its shares
    encoder: str | None = None  # its checksum


def noted(check: Callable[..., Any], key: str, *arguments: Any) -> dict[str, Any]:
    """The fields of a check's answer: an earlier one, if it has passed with this code and key."""
    path = NOTES / f"{digest(check.__name__, key, code_digest(__name__))}.json"
    if not path.exists():
        answer = json.dumps(asdict(check(*arguments)))
        with written_whole(path) as scratch:
            scratch.write_text(answer)
    return dict(json.loads(path.read_text()))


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
    return Abilities(
        kinds[0] if len(kinds) == 1 else "either",
        not tags or tags.multi_class,
        "sample_weight" in signature(cls.fit).parameters,
    )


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
    import numpy as np

    from coarselearn.experiment.folds import joined_blocks
    from coarselearn.experiment.prepare import parted
    from coarselearn.features.encoder import checksum_of
    from coarselearn.features.kinds import kinds_of
    from coarselearn.tables.description import describe
    from coarselearn.tables.read import read_table

    table = read_table(source)
    features, (evidence, labels) = table.dataset.features, parted(table.dataset)
    shares, blocks = evidence.shares, evidence.blocks
    if shares is not None:
        brings, units = "shares", int((shares.grouping == 0).sum())
        if blocks is not None:
            grouped = shares.member[shares.grouping == 0].indices
            units = len(set(joined_blocks(shares, blocks)[grouped]))
    else:
        given = (kind for kind in ("votes", "candidates") if getattr(evidence, kind) is not None)
        brings, units = next(given, ""), len(features if blocks is None else set(blocks))
    known = None if shares is None else evidence.target(np.arange(len(features))).known
    kinds, embedding = list(kinds_of(features).values()), WIDTHS["vector"] if source.encoder else 0
    return Facts(
        len(features),
        list(features.columns),
        len(evidence.classes),
        int(((labels >= 0) & (labels < len(evidence.classes))).sum()),
        brings or None,
        units,
        sum(WIDTHS[kind] for kind in kinds) + kinds.count("text") * embedding,
        list(describe(source.path, table)),
        is_weighted=evidence.weights is not None,
        is_mixed=known is not None,
        encoder=checksum_of(source.encoder) if source.encoder else None,
    )
