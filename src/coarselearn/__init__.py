"""Classifiers from candidate label sets or class shares per group.

The exports are lazy, so that importing the package does not import scikit-learn.
"""

from importlib import import_module
from typing import Any

EXPORTS = {
    "CandidateClassifier": "estimators.candidate_classifier",
    "CandidateEM": "estimators.candidate_em",
    "PLLOG": "papers.pllog",
    "PLLOGNB": "papers.pllog",
    "CandidateKFold": "candidates.split",
    "candidate_log_likelihood": "candidates.scores",
    "candidate_hit_rate": "candidates.scores",
    "Votes": "votes.target",
    "vote_agreement": "votes.scores",
    "ProportionClassifier": "estimators.proportion_classifier",
    "QGP": "papers.qgp",
    "RankedQGP": "papers.ranked_qgp",
    "GroupShares": "proportions.target",
    "infer_crosstab": "crosstab.infer",
    "WholeGroupKFold": "proportions.split",
    "share_r2": "proportions.scores",
    "neg_share_error": "proportions.scores",
    "Standardized": "estimators.standardized",
    "with_text": "features.kinds",
    "embed": "features.encoder",
    "explain": "insight.explanation",
    "drift": "features.drift",
    "rows_to_label": "insight.labelling",
    "InputError": "common.errors",
    "save": "predictors.storage",
    "load": "predictors.storage",
}
__all__ = list(EXPORTS)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    if name not in EXPORTS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{EXPORTS[name]}"), name)


def __dir__() -> list[str]:
    return __all__
