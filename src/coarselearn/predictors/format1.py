"""Reading format 1, which stored the fitters' innards, as today's records.

The numbers here are the constants that release 0.1.0 kept in its code. They must never change.
"""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np

from coarselearn.common.arrays import Array
from coarselearn.common.errors import InputError
from coarselearn.numerics.views import View
from coarselearn.predictors.archive import Reader
from coarselearn.predictors.catalogue import RECORDS
from coarselearn.predictors.kernels import Expansion, KernelValues, MachineVote, view_expansion
from coarselearn.predictors.links import NormalCdf, Rectify, SoftLog, Softmax, Tilt, TwoSided
from coarselearn.predictors.neighbours import NeighbourRebuild, NeighbourVote
from coarselearn.predictors.records import (
    Chain,
    Columns,
    Constant,
    Linear,
    Mix,
    Pick,
    Predictor,
    Stack,
    Standardize,
    on_dense,
)
from coarselearn.predictors.saved import SavedModel
from coarselearn.predictors.shapes import Bends, Isolation, Memberships, Remoteness
from coarselearn.predictors.shares import ShareInterval


def read(node: Any, reader: Reader) -> Any:
    """Today's form of a stored dataclass or estimator."""
    match node:
        case {"record": [path, content]}:
            return _known(path, _RECORDS)(**reader.by_name(content))
        case {"estimator": [path, parameters, fitted]}:
            predictor_of, probabilities = _known(path, _ESTIMATORS)
            name = path.rpartition(".")[2]
            model = SavedModel(name, reader.by_name(parameters), reader.by_name(fitted))
            model.parameters |= _NEW_PARAMETERS.get(name, {})
            if model.fitted:  # `Standardized` also holds the estimator that it clones
                model.fitted["predictor_"] = predictor_of(model)
                inner = model.fitted.get("estimator_")
                model.probabilities = inner.probabilities if inner else probabilities
            return model
    raise ValueError("unknown kind of value")


def _known(path: str, table: dict[str, Any]) -> Any:
    if (name := path.removeprefix("coarselearn.")) == path or name not in table:
        raise InputError(f"names the class {path}, which is not one of coarselearn's own.")
    return table[name]


def _expansion(kernel: Any, rows: Array, coef: Array, intercept: Any) -> Expansion:
    metric: Any = {"gaussian": "squared", "linear": "dot"}[kernel.name]
    return Expansion(KernelValues(metric, rows, kernel.gamma or 1 / rows.shape[1]), coef, intercept)


def _components(
    shape: str, columns: Array, anchors: list[Array], mean: Array, projection: Array, **_: Any
) -> SimpleNamespace:
    """One shape's part of a basis, and whether it reads the ranks."""
    width = len(columns)
    shapes: dict[str, Callable[..., Predictor]] = {
        "linear": lambda: Chain([]),
        "additive": lambda: Bends(0.6),
        "gaussian": lambda landmarks: KernelValues("squared", landmarks, 1 / width),
        "laplacian": lambda landmarks: KernelValues("cityblock", landmarks, 1 / width),
        "clusters": lambda *clusterings: Memberships(list(clusterings)),
        "remoteness": Remoteness,
        "isolation": lambda others: Isolation(others, 4, 0.04 * width),
    }
    steps = [shapes[shape](*anchors), Standardize(mean, 1.0), Linear(projection)]
    return SimpleNamespace(
        columns=columns, steps=steps, on_ranks=shape in ("additive", "laplacian")
    )


def _basis(clipped: Any, ranked: Any, blocks: list[Any], order: Array) -> Chain:
    width = len(clipped.knots)
    parts: list[Predictor] = [
        Chain([Columns(each.columns + width * each.on_ranks), *each.steps]) for each in blocks
    ]
    if not parts:  # every column was constant
        return Chain([Columns(order)])
    return Chain([Stack([clipped, ranked]), Stack(parts), Columns(order)])


def _candidate_classifier(model: Any) -> Predictor:
    slopes, powers = model.link_["coefficients"].reshape(2, -1).tolist()
    logits: list[Predictor] = [
        Chain([expansion, SoftLog(4 * slope, power, softness=0.03, floor=0.003)])
        for expansion, slope, power in zip(model.expansions_, slopes, powers, strict=True)
    ]
    reduction: Predictor = Linear(model.directions_)
    if model.directions_ is None:
        reduction = Columns(np.arange(len(model.expansions_[0].steps[0].knots)))
    mix = Mix(logits, np.ones(len(logits)), model.link_["biases"])
    to_classes = Softmax(widest=30.0), Linear(model.class_shares_), Tilt(model.class_weight_)
    return Chain([Pick("given"), reduction, mix, *to_classes])


def _proportion_classifier(model: Any) -> Predictor:
    blend, probit = model.model_, model.model_.probit
    features = on_dense(Stack([Constant(np.ones(1)), model.basis_]))
    leading = Columns(np.arange(len(probit.mean)))
    sides = [TwoSided()] if probit.mean.shape[1] == 1 else []
    by_probit = Chain([leading, Linear(probit.mean), *sides, NormalCdf(floor=1e-9), Tilt()])
    self_trained = Chain([Linear(blend.coef), Softmax()])
    mix = Mix([by_probit, self_trained], np.array([1 - blend.weight, blend.weight]))
    model.fitted["model_"] = mix
    model.fitted["share_interval_"] = ShareInterval(
        Chain([features, mix]),
        Chain([features, leading]),
        probit.mean,
        probit.covariance,
        probit.doubt,
        model.correlation_,
    )
    return Chain([features, mix, Tilt(model.class_weight_)])


def _standardized(model: Any) -> Predictor:
    return on_dense(Standardize(model.mean_, model.scale_), model.estimator_.predictor_)


def _linear(model: Any) -> Predictor:
    return on_dense(Linear(model.coef_.T, model.intercept_))


def _logistic(model: Any) -> Predictor:
    return Chain([_linear(model), Softmax()])


def _plknn(model: Any) -> Predictor:
    return on_dense(NeighbourVote(model.rows_, model.candidates_, model.parameters["n_neighbors"]))


def _ipal(model: Any) -> Predictor:
    k = model.parameters["n_neighbors"]
    return on_dense(NeighbourRebuild(model.rows_, model.labels_, len(model.classes_), k))


def _plaggd(model: Any) -> Predictor:
    kernel = KernelValues("squared", model.rows_, model.gamma_)
    return on_dense(Expansion(kernel, model.dual_coef_, model.intercept_))


def _proden(model: Any) -> Predictor:
    steps: list[Predictor] = []
    for weights, biases in zip(model.network_[::2], model.network_[1::2], strict=True):
        steps += [Linear(weights.T, biases.ravel()), Rectify()]
    return on_dense(*steps[:-1], Softmax())


def _group_vote(model: Any) -> Predictor:
    machines = model.scales_, model.support_, model.dual_coef_, model.n_support_, model.intercept_
    return on_dense(MachineVote(*machines, model.fixed_votes_, model.n_groups_), TwoSided())


def _kernel_probit(model: Any) -> Predictor:
    by_class = np.eye(2).repeat(model.expansion_.coefficients.shape[1], axis=0)
    return on_dense(model.expansion_, TwoSided(), NormalCdf(), Linear(by_class), Tilt())


def _machine(model: Any) -> Predictor:
    return on_dense(model.expansion_, TwoSided())


def _mean_map(model: Any) -> Predictor:
    return on_dense(model.expansion_, Softmax())


_RECORDS: dict[str, Callable[..., Any]] = {
    "encoding.Encoding": RECORDS["encoding"],
    "encoding.Numbers": RECORDS["numbers"],
    "encoding.Dates": RECORDS["dates"],
    "encoding.Categories": RECORDS["categories"],
    "numerics.scaling.Scaling": RECORDS["scaling"],
    "numerics.views.View": lambda **fields: View(**fields, smoothing=1e-3),
    "numerics.views.Expansion": view_expansion,
    "candidates.link.Link": dict,
    "proportions.expansion.Kernel": SimpleNamespace,
    "proportions.expansion.Expansion": _expansion,
    "proportions.basis.Block": _components,
    "proportions.basis.Basis": _basis,
    "proportions.probit.Probit": SimpleNamespace,
    "proportions.blend.Blend": SimpleNamespace,
    "proportions.trust.Trust": RECORDS["trust"],
}
# The values of later parameters that stand for what release 0.1.0 did.
_NEW_PARAMETERS: dict[str, dict[str, Any]] = {
    "IPAL": {"unit_rows": False},
    "PRODEN": {"optimiser": "adam"},
}
# How to make each one's predictor, and whether that gives probabilities.
_ESTIMATORS: dict[str, tuple[Callable[[Any], Predictor], bool]] = {
    "standardized.Standardized": (_standardized, False),
    "reference.Majority": (lambda model: on_dense(Constant(model.class_prior_)), True),
    "candidates.classifier.CandidateClassifier": (_candidate_classifier, True),
    "candidates.pllog.PLLOG": (_logistic, True),
    "candidates.pllog.PLLOGNB": (_logistic, True),
    "candidates.marginal.MarginalLogistic": (_logistic, True),
    "candidates.plknn.PLKNN": (_plknn, False),
    "candidates.plsvm.PLSVM": (_linear, False),
    "candidates.clpl.CLPL": (_linear, False),
    "candidates.ipal.IPAL": (_ipal, False),
    "candidates.plaggd.PLAGGD": (_plaggd, False),
    "candidates.proden.PRODEN": (_proden, True),
    "proportions.classifier.ProportionClassifier": (_proportion_classifier, True),
    "proportions.qgp.QGP": (_group_vote, False),
    "proportions.ranked_qgp.RankedQGP": (_group_vote, False),
    "proportions.kernel_probit.KernelProbit": (_kernel_probit, True),
    "proportions.aggregate_output.AggregateOutput": (_machine, False),
    "proportions.invcal.InvCal": (_machine, False),
    "proportions.alter_svm.AlterSVM": (_machine, False),
    "proportions.mean_map.MeanMap": (_mean_map, True),
    "proportions.mean_map.LMM": (_mean_map, True),
    "proportions.mean_map.AMM": (_mean_map, True),
    "proportions.soft_logistic.SoftLogistic": (_logistic, True),
}
