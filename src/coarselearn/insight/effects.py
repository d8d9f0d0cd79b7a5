"""How a column acts: the mean prediction if every row had the same value in it."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from coarselearn.common.arrays import Array
from coarselearn.features.kinds import Kind

_POINTS, _LEVELS = 15, 10


def column_effect(
    predict: Callable[[pd.DataFrame], Array],
    sample: pd.DataFrame,
    column: pd.Series,
    kind: Kind,
    classes: Array,
) -> pd.DataFrame:
    """Mean probabilities (values, classes) of the `sample`, over the common values of `column`."""
    if kind == "category":
        values = column.value_counts().loc[lambda counts: counts > 0].index[:_LEVELS]
    else:
        ordered = column.dropna().sort_values()
        places = np.linspace(0.02, 0.98, _POINTS if len(ordered) else 0) * len(ordered)
        values = pd.Index(ordered.iloc[places.astype(int)].unique())
    copies = sample.iloc[np.tile(np.arange(len(sample)), len(values))].copy()
    copies[column.name] = values.repeat(len(sample))
    proba = predict(copies).reshape(len(values), len(sample), len(classes))
    return pd.DataFrame(proba.mean(axis=1), values.rename(column.name), classes)
