"""`coarselearn predict`: a saved model's classes for new rows, a block at a time."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from tqdm import tqdm

from coarselearn.common.errors import InputError, some_of
from coarselearn.common.spelling import counted, find_columns, folded
from coarselearn.features.encoding import Kind
from coarselearn.predictors.storage import load
from coarselearn.tables.cells import Cells
from coarselearn.tables.formats import read_blocks, refuse_footer
from coarselearn.tables.output import require_free, require_table_suffix, write_table
from coarselearn.tables.source import FileOptions
from coarselearn.tables.values import ValueReader

_SLICE_CELLS = 5_000_000  # of encoded features and probabilities, which may far outgrow the text


def predict(
    model_path: Path, table: Path, output: Path, id_column: str | None, options: FileOptions
) -> None:
    """Write a prediction for each row of `table`."""
    require_free([output], [model_path, table])
    require_table_suffix(output)
    model = load(model_path)
    unseen: Counter[str] = Counter()
    counts: Counter[Any] = Counter()

    def blocks() -> Iterator[pd.DataFrame]:
        with tqdm(desc="Predicting", unit=" rows", delay=2, disable=None, leave=False) as bar:
            for ids, features in _read(model, table, id_column, options):
                unseen.update(_unseen_categories(model, features))
                result = predictions(model, features)
                counts.update(result["prediction"].value_counts().to_dict())
                bar.update(len(result))
                yield beside(ids, result)

    write_table(blocks(), output)
    for name, rows in (+unseen).items():
        print(f"Column {name!r} has a new or rare category in {counted(rows, 'row')}.")
    tally = some_of((f"{label} {rows:,}" for label, rows in counts.most_common()), 12)
    print(f"Wrote {counted(counts.total(), 'prediction')} to {output}: {tally}.")


def predictions(model: Any, features: pd.DataFrame) -> pd.DataFrame:
    """The column `prediction`, then `p_<class>` if the model gives probabilities."""
    X = features if model.encoding_ else features.to_numpy()
    if not hasattr(model, "predict_proba"):
        return pd.DataFrame({"prediction": model.predict(X)})
    proba = model.predict_proba(X)
    return with_probabilities(model.classes_[proba.argmax(axis=1)], proba, model.classes_)


def with_probabilities(labels: NDArray[Any], proba: NDArray[Any], classes: Any) -> pd.DataFrame:
    """Rows of a label and its probabilities, to six decimals."""
    table = pd.DataFrame(proba.astype(float).round(6), columns=[f"p_{name}" for name in classes])
    table.insert(0, "prediction", labels)
    return table


def beside(given: pd.DataFrame, result: pd.DataFrame) -> pd.DataFrame:
    """Columns of the input, then the result. One that has a result's name gets a prefix."""
    while clashing := given.columns.intersection(result.columns).tolist():
        prefix = "input_"
        while any(prefix + name in given.columns for name in clashing):
            prefix += "input_"
        given = given.rename(columns={name: prefix + name for name in clashing})
    return pd.concat([given.reset_index(drop=True), result], axis=1)


def _read(
    model: Any, table: Path, id_column: str | None, options: FileOptions
) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    """Slices of the id column (or of no column) and of the features, read as the fit read them."""
    known = model.encoding_.kinds if model.encoding_ else {}
    reader = ValueReader(options)
    for cells in read_blocks(table, options, [*known, *filter(None, [id_column])]):
        refuse_footer(cells)
        carried = [cells.find(id_column)] if id_column else []
        kinds = known or _numbers_by_position(cells, carried, model.n_features_in_)
        names = cells.frame.columns[find_columns(list(kinds), cells.frame.columns, str(table))]
        features = reader.read(cells, dict(zip(names, kinds.values(), strict=True)))
        features.columns = list(kinds)
        ids = pd.DataFrame({name: cells.text(name) for name in carried}, features.index)
        width = model.encoding_.encode(features.head(1)).shape[1] if known else len(kinds)
        step = max(1, _SLICE_CELLS // (width + len(model.classes_)))
        for start in range(0, len(features), step):
            yield ids.iloc[start : start + step], features.iloc[start : start + step]


def _numbers_by_position(cells: Cells, carried: list[str], count: int) -> dict[str, Kind]:
    names = cells.frame.columns.drop(carried)
    if len(names) != count:
        raise InputError(
            f"The model was fitted on an array of {count} unnamed columns, and {cells.path} has "
            f"{len(names)}. Give just those, in their order, or fit on a DataFrame."
        )
    return dict.fromkeys(names, "number")


def _unseen_categories(model: Any, features: pd.DataFrame) -> dict[str, int]:
    unseen = {}
    for column in model.encoding_.categories if model.encoding_ else []:
        counts = features[column.name].value_counts()
        unseen[column.name] = int(np.sum(counts[~counts.index.map(folded).isin(column.levels)]))
    return unseen
