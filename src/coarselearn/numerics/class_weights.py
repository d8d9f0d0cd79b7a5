"""The factors by which `class_weight` tilts a classifier's probabilities."""

from typing import Any, Literal

import numpy as np

from coarselearn.common.arrays import Array
from coarselearn.common.errors import InputError, some_of
from coarselearn.common.parameters import Positive

ClassWeight = Literal["balanced"] | dict[Any, Positive] | None


def class_weights(class_weight: ClassWeight, classes: Array, shares: Array, rows: int) -> Array:
    """A factor for each of the classes, which have these shares among `rows` rows.

    >>> class_weights({"b": 3}, np.array(["a", "b"]), np.array([0.5, 0.5]), 10)
    array([1., 3.])
    """
    if class_weight == "balanced":
        # One added row keeps a class that is all but absent from being predicted everywhere.
        return 1 / (len(classes) * (shares + 1 / rows))
    chosen, names = class_weight or {}, classes.tolist()
    if unknown := [name for name in chosen if name not in names]:
        raise InputError(
            f"class_weight names {some_of(map(repr, unknown))}, but the classes are "
            f"{some_of(map(repr, names))}."
        )
    return np.array([chosen.get(name, 1.0) for name in names], float)
