"""What a model has learnt, found with no true label."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils.validation import check_is_fitted

from coarselearn.candidates.target import require_same_rows
from coarselearn.common.arrays import Array
from coarselearn.common.errors import InputError
from coarselearn.features.encoder import embed, encoder_of
from coarselearn.features.encoding import Encoding
from coarselearn.features.kinds import Kind, with_text
from coarselearn.insight.effects import column_effect
from coarselearn.insight.importance import column_importance
from coarselearn.insight.words import class_words

_EFFECT_ROWS, _WORD_ROWS = 300, 20_000


@dataclass
class Explanation:
    """The result of `explain`.

    Attributes
    ----------
    importance : DataFrame
        A row for each column, the most important first. `importance` is the loss in held-out log
        likelihood per row when the column is shuffled; `low` and `high` are its 90% interval.
    effects : dict of DataFrames (values, classes)
        For the top columns of numbers, dates or categories: each class's mean probability if
        every row had that value.
    words : dict of Series
        For each column of text, and each class, the words that go with it.
    """

    importance: pd.DataFrame
    effects: dict[str, pd.DataFrame]
    words: dict[str, pd.Series]


def explain(
    model: Any, X: Any, y: Any, *, blocks: Any = None, top: int = 6, random_state: int = 0
) -> Explanation:
    """Find which columns matter to a fitted model, how the `top` ones act, and each class's words.

    `X`, `y` and `blocks` are what the model was fitted on. Rows that a model has seen would flatter
    every column, so importance comes from up to four copies of it, each fitted without some rows.
    """
    check_is_fitted(model, "classes_")
    if not hasattr(model, "predict_proba"):
        raise InputError(f"{type(model).__name__} gives no probabilities, so it has no likelihood.")
    if sparse.issparse(X):
        raise InputError("explain needs X as a DataFrame or a dense array.")
    encoding = getattr(model, "encoding_", None)
    table = _as_fitted(pd.DataFrame(X), encoding)
    require_same_rows(len(table), y)
    kinds: dict[str, Kind] = encoding.kinds if encoding else dict.fromkeys(table.columns, "number")

    def predict(rows: pd.DataFrame) -> Array:
        return model.predict_proba(rows if isinstance(X, pd.DataFrame) else rows.to_numpy())

    blocks = None if blocks is None else np.asarray(blocks)
    importance = column_importance(model, table, list(kinds), y, blocks, random_state)
    sample = table.sample(min(len(table), _WORD_ROWS), random_state=random_state)
    drawn = [name for name in importance.index if kinds[name] not in ("text", "vector")][:top]
    effects = {
        name: column_effect(
            predict, sample[:_EFFECT_ROWS], table[name], kinds[name], model.classes_
        )
        for name in drawn
    }
    texts = [name for name in importance.index if kinds[name] == "text"]
    proba = predict(sample) if texts else np.empty(0)
    words = {name: class_words(sample[name], proba, model.classes_) for name in texts}
    return Explanation(importance, effects, words)


def _as_fitted(table: pd.DataFrame, encoding: Encoding | None) -> pd.DataFrame:
    """The model's columns, in a form that gives a fit on any of their rows the same kinds."""
    if encoding is None:
        return table.rename(columns=str).reset_index(drop=True)
    table = encoding.select(table).reset_index(drop=True)
    table = table.astype({column.name: "category" for column in encoding.categories})
    table = with_text(table, [column.name for column in encoding.texts])
    if encoding.encoder and not encoder_of(table):
        return embed(table, encoding.encoder.source)
    return table
