"""Turning a DataFrame into features, each column by its kind."""

import os
import warnings
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd

from coarselearn.common.arrays import Array
from coarselearn.common.errors import InputError, some_of
from coarselearn.common.spelling import find_columns
from coarselearn.features.columns import (
    MAX_LEVELS,
    Categories,
    Dates,
    Numbers,
    Vectors,
    as_floats,
    as_vectors,
    count_levels,
)
from coarselearn.features.encoder import Encoder, embedded_name, encoder_of
from coarselearn.features.kinds import Kind, kinds_of
from coarselearn.features.profile import Profile
from coarselearn.features.text import Texts
from coarselearn.features.views import Factors, Features, side_by_side
from coarselearn.features.written.remembered import notation_of, read_as_remembered

MAX_INDICATORS = 1000  # of all categories together, in the dense view
_PROFILE_ROWS = 2000


@dataclass
class Encoding:
    """How each column of a table becomes features.

    >>> table = pd.DataFrame({"age": [30, None, 50, 40], "home": ["city", "farm", "city ", "farm"]})
    >>> Encoding.learn(table).encode(pd.DataFrame({"home": ["boat", "farm"], "age": [20, None]}))
    array([[20. ,  0. ,  0.5],
           [40. ,  1. ,  1. ]])
    """

    numbers: Numbers
    dates: list[Dates]
    categories: list[Categories]
    texts: list[Texts] = field(default_factory=list)
    vectors: list[Vectors] = field(default_factory=list)
    encoder: Encoder | None = None  # embeds every column of text
    profile: Profile | None = None
    notation: dict[str, Any] | None = None  # a `Notation`: how the training file was written

    @classmethod
    def learn(cls, table: pd.DataFrame) -> Self:
        kinds = kinds_of(table)
        table = table.set_axis(list(kinds), axis=1)
        embedded = [name for name in kinds if embedded_name(name) in kinds]
        encoder = encoder_of(table) if embedded else None
        for name in embedded if encoder else []:
            del kinds[embedded_name(name)]

        def named(kind: Kind) -> list[str]:
            return [name for name in kinds if kinds[name] == kind]

        counts = {name: count_levels(table[name]) for name in named("category")}
        room = _room_for_levels([(each > 1).sum() for each in counts.values()])
        numbers = as_floats(
            table if len(named("number")) == table.shape[1] else table[named("number")]
        )
        encoding = cls(
            Numbers.learn(named("number"), numbers),
            [Dates.learn(name, table[name]) for name in named("date")],
            [Categories.learn(name, counts[name], room) for name in counts],
            [Texts.learn(name, table[name]) for name in named("text")],
            [Vectors.learn(name, table[name]) for name in named("vector")],
            encoder,
        )
        sample: Any = slice(None)
        if len(table) > _PROFILE_ROWS:
            sample = np.random.default_rng(0).choice(len(table), _PROFILE_ROWS, replace=False)
        has_unit = np.array([kind == "number" for kind in encoding.kinds.values()], bool)
        encoding.profile = Profile.learn(encoding._gauges(numbers, table, sample), has_unit)
        encoding.notation = notation_of(table)
        return encoding

    @property
    def kinds(self) -> dict[str, Kind]:
        """The columns that a table needs, and what each must hold."""
        return {
            **dict.fromkeys(self.numbers.names, "number"),
            **{column.name: "date" for column in self.dates},
            **{column.name: "category" for column in self.categories},
            **{column.name: "text" for column in self.texts},
            **{column.name: "vector" for column in self.vectors},
        }

    def features(self, table: pd.DataFrame) -> Features:
        """The table's rows as models see them. Columns are found by name; others are left alone."""
        table = self.select(table)
        ordered = len(self.numbers.names) + sum(1 + len(each.periods) for each in self.dates)
        widths = ordered, len(self.categories), sum(len(each.mean) for each in self.vectors)
        return Features(
            len(table),
            np.repeat([False, True, False], widths),
            dense=lambda: _joined(self._parts("dense", table) + self._embeddings(table)),
            native=lambda: _joined(self._parts("native", table)),
            sources=lambda: self._sources(table),
            factors=lambda: self._factors(table),
        )

    def encode(self, table: pd.DataFrame) -> Array:
        """The dense view alone, (rows, features), for the methods that can use no other."""
        dense = self.features(table).dense
        if not dense.shape[1]:
            mend = " Text needs the default method, or an encoder." if self.texts else ""
            raise InputError(f"X has no column of numbers, dates or repeated categories.{mend}")
        if self.texts and not self.encoder:
            names = some_of(repr(column.name) for column in self.texts)
            warnings.warn(f"This method cannot use text, and leaves out {names}.", stacklevel=2)
        return dense

    def select(self, table: pd.DataFrame) -> pd.DataFrame:
        """The columns that are needed, under the names that they had in training."""
        names = list(self.kinds)
        if self.encoder and (used := encoder_of(table)):
            self.encoder.require_same(used)
            names += [name for c in self.texts if (name := embedded_name(c.name)) in table.columns]
        positions = find_columns(names, table.columns, "X")
        if positions != list(range(table.shape[1])):
            table = table.iloc[:, positions]
        table = table.set_axis(names, axis=1)
        if self.notation is None or notation_of(table) == self.notation:
            return table
        levels = {column.name: column.levels + column.rare for column in self.categories}
        return read_as_remembered(table, self.notation, self.kinds, levels)

    def gauges(self, table: pd.DataFrame) -> Array:
        """One number for each cell, (rows, columns), by which `Profile` compares tables."""
        table = self.select(table)
        return self._gauges(self._numbers(table), table, slice(None))

    def use_encoder(self, name_or_folder: str | os.PathLike[str]) -> None:
        """Take the encoder from another place, such as a folder that has moved."""
        if self.encoder is None:
            raise InputError("The model was fitted without an encoder. Leave out --encoder.")
        found = Encoder.find(name_or_folder)
        self.encoder.require_same(found)
        self.encoder = found

    def _numbers(self, table: pd.DataFrame) -> Array:
        return as_floats(table.iloc[:, : len(self.numbers.names)])

    def _gauges(self, numbers: Array, table: pd.DataFrame, rows: Any) -> Array:
        others: list[Any] = [*self.dates, *self.categories, *self.texts, *self.vectors]
        gauges = [column.gauge(table[column.name].iloc[rows])[:, None] for column in others]
        return _joined([numbers[rows], *gauges])

    def _parts(self, view: str, table: pd.DataFrame) -> list[Array]:
        parts = getattr(self.numbers, view)(self._numbers(table))
        others: list[Dates | Categories | Vectors] = [*self.dates, *self.categories, *self.vectors]
        for column in others:
            parts += getattr(column, view)(table[column.name])
        return parts

    def _embeddings(self, table: pd.DataFrame) -> list[Array]:
        if self.encoder is None:
            return []
        return [
            as_vectors(table[embedded_name(column.name)])
            if len(table) and embedded_name(column.name) in table.columns
            else self.encoder.embed(table[column.name])
            for column in self.texts
        ]

    def _sources(self, table: pd.DataFrame) -> Array:
        parts = self._parts("dense", table[:1]) + self._embeddings(table[:1])
        wholes = len(self.categories) + len(self.vectors) + len(self.texts) * bool(self.encoder)
        widths = [part.shape[1] for part in parts]
        runs = [1] * sum(widths[: len(widths) - wholes]) + widths[len(widths) - wholes :]
        return np.repeat(np.arange(len(runs)), np.array(runs, int))

    def _factors(self, table: pd.DataFrame) -> Factors | None:
        columns: list[Categories | Texts] = [*(c for c in self.categories if c.rare), *self.texts]
        parts = [column.factors(table[column.name]) for column in columns]
        return side_by_side(parts) if sum(right.shape[1] for _, right in parts) else None


def _joined(parts: list[Array]) -> Array:
    shape = len(parts[0]), sum(part.shape[1] for part in parts)
    return np.concatenate(parts, axis=1, out=np.empty(shape))


def _room_for_levels(repeated: list[int]) -> int:
    """The most levels that each column may have in the dense view."""
    rooms = range(MAX_LEVELS, 1, -1)
    return next((r for r in rooms if np.minimum(repeated, r).sum() <= MAX_INDICATORS), 1)
