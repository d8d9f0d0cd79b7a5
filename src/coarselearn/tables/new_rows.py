"""Reading the features of new rows as a fitted model needs them."""

from dataclasses import replace
from typing import Any

import pandas as pd

from coarselearn.common.errors import InputError
from coarselearn.common.spelling import find_columns
from coarselearn.features.kinds import Kind
from coarselearn.features.written.cells import Cells
from coarselearn.features.written.values import Notation, ValueReader
from coarselearn.tables.source import FileOptions


def value_reader(options: FileOptions, remembered: Notation | None = None) -> ValueReader:
    """A reader that follows the options, and else what a model remembers."""
    stated = Notation(
        list(options.missing), options.decimal, options.dates, options.last_year, {}, options.case
    )
    return ValueReader(stated, remembered)


class NewRows:
    """Reads the chunks of one file for one model."""

    def __init__(self, model: Any, options: FileOptions) -> None:
        encoding = model.encoding_
        remembered = Notation(**(encoding and encoding.notation) or {})
        self._kinds: dict[str, Kind] = encoding.kinds if encoding else {}
        self._count = model.n_features_in_
        self._missing = [*options.missing, *remembered.missing]
        self._reader = value_reader(options, remembered)

    @property
    def columns(self) -> list[str]:
        """The names that the header should have."""
        return list(self._kinds)

    def features(self, cells: Cells, others: list[str]) -> pd.DataFrame:
        """The model's columns under its own names; if it has none, all but the `others`."""
        cells = replace(cells, missing=self._missing)
        if not self._kinds:
            return self._by_position(cells, cells.frame.columns.drop(others))
        found = find_columns(self.columns, cells.frame.columns, str(cells.path))
        kinds = dict(zip(cells.frame.columns[found], self._kinds.values(), strict=True))
        return self._reader.read(cells, kinds).set_axis(self.columns, axis=1)

    def _by_position(self, cells: Cells, names: pd.Index) -> pd.DataFrame:
        if len(names) != self._count:
            raise InputError(
                f"The model was fitted on an array of {self._count} unnamed columns, and "
                f"{cells.path} has {len(names)}. Give just those, in their order, or fit on a "
                "DataFrame."
            )
        features = self._reader.read(cells, dict.fromkeys(names, "number"))
        for name in features.columns[features.isna().any()]:
            mend = "Fill it in: a model that was fitted on an array takes no empty cell."
            cells.refuse(name, features[name].isna(), f"is not a number. {mend}")
        return features
