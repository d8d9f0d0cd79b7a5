"""`coarselearn fit`: read a table, fit a model, say how good it is, and save it."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from coarselearn.candidates.scores import within_sets
from coarselearn.cli.work.predict import beside, with_probabilities
from coarselearn.cli.work.quality import describe_quality, fit_rows
from coarselearn.common.errors import InputError
from coarselearn.estimators.standardized import Standardized
from coarselearn.methods import DEFAULT_METHOD, METHODS
from coarselearn.predictors.storage import save
from coarselearn.tables.cells import Cells
from coarselearn.tables.dataset import Dataset
from coarselearn.tables.description import describe
from coarselearn.tables.output import require_free, require_table_suffix, write_table
from coarselearn.tables.read import ReadTable, read_table
from coarselearn.tables.source import TableSource


def fit(
    source: TableSource,
    output: Path,
    method: str | None,
    *,
    balanced: bool,
    seed: int,
    resolved: Path | None,
    report: Path | None,
) -> None:
    """Fit and save a model, and write the resolved rows and the report if they are asked for."""
    if source.supervision == "labels":
        raise InputError(
            "--labels is only audited against. To learn from that column, give it as --candidates."
        )
    require_free(filter(None, [output, resolved, report]), source.files)
    name = method or DEFAULT_METHOD[source.supervision]
    model = _build(name, source.supervision, balanced, seed)
    if resolved:
        require_table_suffix(resolved)
        if not hasattr(model, "predict_proba"):
            raise InputError(f"{name} gives no probabilities, which --resolved needs.")

    table = read_table(source)
    read = describe(source.path, table)
    print(*read, f"Fitting {name}.", sep="\n", flush=True)
    data = table.dataset
    fit_rows(model, data)
    save(model, output)
    quality = describe_quality(model, data, seed)
    print(*quality, f"Saved the model to {output}.", sep="\n")

    if resolved:
        _write_resolved(model, table, resolved)
        print(f"Wrote the rows with their resolved labels to {resolved}.")
    if report:
        from coarselearn.report.single import write_model_report

        belief = _belief(model, data) if hasattr(model, "predict_proba") else None
        write_model_report(
            report, model, data, source.path.stem, read=read, quality=quality, belief=belief
        )
        print(f"Wrote the report to {report}.")


def _build(name: str, supervision: str, balanced: bool, seed: int) -> Any:
    suitable = [key for key, each in METHODS.items() if each.supervision in (supervision, "either")]
    if name not in suitable:
        raise InputError(
            f"No method {name!r} learns from {supervision}. Choose one of {', '.join(suitable)}."
        )
    if not METHODS[name].storable:
        raise InputError(
            f"{name} cannot be saved without pickle. Use it from Python or the pipeline."
        )
    model = METHODS[name].load()()
    accepted = model.get_params()
    if balanced and "class_weight" not in accepted:
        raise InputError(f"{name} cannot weigh classes. Leave out --balanced or --method.")
    wishes = {"random_state": seed, "n_jobs": -1, "class_weight": "balanced" if balanced else None}
    model.set_params(**{key: value for key, value in wishes.items() if key in accepted})
    return model if METHODS[name].scales_itself else Standardized(model)


def _write_resolved(model: Any, table: ReadTable, path: Path) -> None:
    proba = _belief(model, table.dataset)
    result = with_probabilities(model.classes_[proba.argmax(axis=1)], proba, model.classes_)
    given = table.cells
    if path.suffix.lower() != ".parquet":  # lists and other typed cells have no place in a CSV file
        cells = Cells(path, given)
        given = given.assign(
            **{name: cells.text(name) for name in given.select_dtypes(object, "str")}
        )
    write_table([beside(given, result)], path)


def _belief(model: Any, data: Dataset) -> NDArray[np.float64]:
    """Each training row's class probabilities, given its candidates too."""
    if hasattr(model, "label_proba_"):
        return model.label_proba_
    proba = model.predict_proba(data.features)
    if data.candidates is None:
        return proba
    return within_sets(proba, data.candidates[model.classes_].to_numpy())
