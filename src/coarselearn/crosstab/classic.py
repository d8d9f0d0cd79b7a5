"""The two classic estimates, to compare with. Both take counts x and y, (groups, names)."""

import numpy as np

from coarselearn.common.arrays import Array


def goodman(x: Array, y: Array) -> Array:
    """Goodman's regression (1953), as counts (subgroups, classes).

    Least squares of the groups' class shares on their subgroup shares. A slope below 0 is cut to
    0, and each subgroup's are scaled to sum to one.
    """
    people = x.sum(axis=1, keepdims=True)
    slopes = np.linalg.lstsq(x / people, y / people)[0].clip(1e-12)
    return x.sum(axis=0)[:, None] * slopes / slopes.sum(axis=1, keepdims=True)


def neighbourhood(x: Array, y: Array) -> Array:
    """The neighbourhood model (Freedman and others, 1991): a group's subgroups are all alike."""
    return x.T @ (y / y.sum(axis=1, keepdims=True))
