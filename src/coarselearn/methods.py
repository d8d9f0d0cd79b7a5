"""Every method, declared once. The config checks, the command, the exports and the docs read this.

Nothing heavy is imported here: planning a run and `--help` must not wait for scikit-learn.
"""

from dataclasses import dataclass
from importlib import import_module
from typing import Any, Literal

Supervision = Literal["candidates", "shares", "either", "labels"]


@dataclass(frozen=True)
class Method:
    """A learner's import path, and what it learns from."""

    path: str
    supervision: Supervision
    scales_itself: bool = False
    storable: bool = True  # not if its fitted state holds a foreign estimator
    # For batching and for cluster requests: rough seconds on 1,000 rows × 20 features × 10 classes,
    # and whether time and memory grow with the pairs of rows.
    effort: float = 1.0
    pairwise: bool = False

    @property
    def module(self) -> str:
        return self.path.rpartition(".")[0]

    @property
    def class_name(self) -> str:
        return self.path.rpartition(".")[2]

    def load(self) -> Any:
        """Import the class."""
        return getattr(import_module(self.module), self.class_name)


def _candidates(path: str, effort: float, **traits: bool) -> Method:
    return Method(f"coarselearn.{path}", "candidates", effort=effort, **traits)


def _shares(path: str, effort: float, **traits: bool) -> Method:
    return Method(f"coarselearn.{path}", "shares", effort=effort, **traits)


METHODS = {
    "candidate_classifier": _candidates(
        "estimators.candidate_classifier.CandidateClassifier", 0.3, scales_itself=True
    ),
    "candidate_em": _candidates("estimators.candidate_em.CandidateEM", 2, storable=False),
    "pllog": _candidates("papers.pllog.PLLOG", 0.012),
    "pllog_nb": _candidates("papers.pllog.PLLOGNB", 0.012),
    "marginal_logistic": _candidates("baselines.marginal.MarginalLogistic", 0.01),
    "plknn": _candidates("baselines.plknn.PLKNN", 0.005),
    "plsvm": _candidates("baselines.plsvm.PLSVM", 0.06),
    "clpl": _candidates("baselines.clpl.CLPL", 0.01),
    "ipal": _candidates("baselines.ipal.IPAL", 0.02, pairwise=True),
    "plaggd": _candidates("baselines.plaggd.PLAGGD", 0.2, pairwise=True),
    "proden": _candidates("baselines.proden.PRODEN", 0.4),
    "set_boosting": _candidates("baselines.boosting.SetBoosting", 0.3, scales_itself=True),
    "majority_vote": _candidates("baselines.aggregation.MajorityVote", 0.01),
    "dawid_skene": _candidates("baselines.aggregation.DawidSkene", 0.03),
    "proportion_classifier": _shares(
        "estimators.proportion_classifier.ProportionClassifier", 0.3, scales_itself=True
    ),
    "qgp": _shares("papers.qgp.QGP", 0.02),
    "ranked_qgp": _shares("papers.ranked_qgp.RankedQGP", 0.1),
    "kernel_probit": _shares("baselines.kernel_probit.KernelProbit", 0.5, pairwise=True),
    "aggregate_output": _shares("baselines.aggregate_output.AggregateOutput", 0.01),
    "mean_map": _shares("baselines.mean_map.MeanMap", 0.07),
    "lmm": _shares("baselines.mean_map.LMM", 0.07),
    "amm": _shares("baselines.mean_map.AMM", 0.2),
    "invcal": _shares("baselines.invcal.InvCal", 0.01),
    "alter_svm": _shares("baselines.alter_svm.AlterSVM", 0.8, pairwise=True),
    "soft_logistic": _shares("baselines.soft_logistic.SoftLogistic", 0.003),
    "share_boosting": _shares("baselines.boosting.ShareBoosting", 0.05, scales_itself=True),
    "majority": Method("coarselearn.baselines.majority.Majority", "either", effort=0.003),
    "supervised": Method(
        "coarselearn.estimators.candidate_classifier.CandidateClassifier",
        "labels",
        scales_itself=True,
        effort=0.3,
    ),
}

DEFAULT_METHOD = {"candidates": "candidate_classifier", "shares": "proportion_classifier"}
