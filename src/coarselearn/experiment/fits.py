"""The file that a `train` job leaves: a line for each test row of its folds."""

import json
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from coarselearn.common.arrays import Array
from coarselearn.common.errors import InputError
from coarselearn.common.files import written_whole

_ATTRS = b"PANDAS_ATTRS"  # pandas shows this as the table's `attrs`


@dataclass
class Predictions:
    """Of the test rows of one fit, or of several put together. Classes are numbers."""

    rows: Array
    fold: Array
    predicted: Array
    proba: Array | None
    ranking: Array | None  # with two classes, a score that is higher for the second
    fits: list[dict[str, Any]]  # each one's `fold`, `fit_seconds`, `tuned` and `annotators`

    @classmethod
    def pooled(cls, parts: list[Self]) -> Self:
        def joined(name: str) -> Any:
            arrays = [getattr(part, name) for part in parts]
            return None if any(array is None for array in arrays) else np.concatenate(arrays)

        arrays = map(joined, ("rows", "fold", "predicted", "proba", "ranking"))
        return cls(*arrays, [fit for part in parts for fit in part.fits])  # type: ignore[call-arg]

    def of_fold(self, fold: int) -> "Predictions":
        arrays = self.rows, self.fold, self.predicted, self.proba, self.ranking
        chosen: Any = (None if array is None else array[self.fold == fold] for array in arrays)
        return Predictions(*chosen, [fit for fit in self.fits if fit["fold"] == fold])  # type: ignore[call-arg]

    def proba_or_votes(self, n_classes: int) -> Array:
        return np.eye(n_classes)[self.predicted] if self.proba is None else self.proba

    @property
    def annotators(self) -> pd.DataFrame | None:
        """Each annotator's `votes` and `accuracy` over a whole repeat, if the method rates them."""
        tables = [pd.DataFrame(fit["annotators"]) for fit in self.fits if fit["annotators"]]
        if not tables:
            return None
        folds = pd.concat(tables).groupby("annotator", sort=False)
        # Every row is among the training rows of all folds but one.
        votes = (folds["votes"].sum() / max(len(tables) - 1, 1)).round().astype(int)
        return folds.mean().assign(votes=votes)

    def write(self, path: str) -> None:
        columns = {"row": self.rows, "fold": self.fold, "predicted": self.predicted}
        if self.proba is not None:
            columns |= {f"p_{number}": column for number, column in enumerate(self.proba.T)}
        if self.ranking is not None:
            columns["ranking"] = self.ranking
        table = pa.table(columns, metadata={_ATTRS: json.dumps({"fits": self.fits})})
        with written_whole(path) as scratch:
            pq.write_table(table, scratch, use_dictionary=False, write_statistics=False)

    @classmethod
    def read(cls, path: str) -> Self:
        try:
            table = pq.ParquetFile(path).read(use_threads=False)
        except pa.ArrowInvalid:
            raise InputError(f"{path} is damaged. Delete it and run again.") from None
        columns = dict(zip(table.column_names, map(np.asarray, table.columns), strict=True))
        proba = [column for name, column in columns.items() if name.startswith("p_")]
        return cls(
            columns["row"],
            columns["fold"],
            columns["predicted"],
            np.column_stack(proba) if proba else None,
            columns.get("ranking"),
            json.loads(table.schema.metadata[_ATTRS])["fits"],
        )
