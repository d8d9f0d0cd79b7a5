"""Minimising a smooth function of an array: preconditioned L-BFGS, and damped Newton.

A solver is a generator of ever better points; `converge` decides when to stop taking them.
"""

import warnings
from collections.abc import Callable, Iterator
from itertools import count, islice
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from coarselearn.common.arrays import Array

Loss = Callable[[Array], tuple[float, Array]]  # point → value, gradient
Inverse = Callable[[Array], Array]  # gradient → the step that a curvature matrix makes of it
Curvature = Callable[[Array], Inverse]  # point → the inverse of the curvature there
Path = Iterator[tuple[Array, float]]  # points and their values, from the start on

_MEMORY = 20
_REFRESH = 20
_SUFFICIENT_DECREASE = 1e-4
_BISECTION_WIDTH = 1e-5


def converge(
    path: Path, tol: float, max_iter: int, *, floor: float = 1, patience: int = 5
) -> tuple[Array, int]:
    """Follow a path until `patience` steps gain less than `tol` × max(|value|, `floor`).

    Returns the point and the number of steps.
    """
    values: list[float] = []
    for steps, (point, value) in enumerate(islice(path, max_iter + 1)):
        values.append(value)
        if steps >= patience and values[-1 - patience] - value <= tol * max(abs(value), floor):
            return point, steps
    if steps == max_iter:
        message = f"The solver had not converged after {max_iter} steps; raise max_iter."
        warnings.warn(message, ConvergenceWarning, stacklevel=2)
    return point, steps


def lbfgs(loss: Loss, curvature: Curvature, point: Array) -> Path:
    """L-BFGS whose first guess at the Hessian is `curvature`, taken afresh every few steps."""
    value, gradient = loss(point)
    memory = _Secants(point.size, point.dtype)
    for steps in count():
        yield point, value
        if steps % _REFRESH == 0 or steps == 3:
            inverse = curvature(point)
        step = -memory.solve(gradient, inverse)
        slope = float(np.vdot(gradient, step))
        while True:
            if not value + slope < value:  # what is left to gain is below rounding
                return
            new_value, new_gradient = loss(trial := point + step)
            if new_value <= value + _SUFFICIENT_DECREASE * slope:
                break
            # The lowest point of the parabola through what is known, but not too near the start.
            shrink = max(0.1, slope / (2 * (value + slope - new_value)))
            step, slope = shrink * step, shrink * slope
        change = new_gradient - gradient
        # Where the function is nearly straight or bends down, the secant would mislead.
        if np.vdot(step, change) > -0.02 * slope:
            memory.add(step, change, inverse)
        point, value, gradient = trial, new_value, new_gradient


def newton(loss: Loss, curvature: Curvature, point: Array) -> Path:
    """Newton's method, each step's length found by bisection on the derivative along it."""
    while True:
        value, gradient = loss(point)
        yield point, value
        step = -curvature(point)(gradient)
        low, high = 0.0, 1.0
        while high < 1 / _BISECTION_WIDTH and np.vdot(loss(point + high * step)[1], step) < 0:
            low, high = high, 2 * high
        while high - low >= _BISECTION_WIDTH:
            middle = (low + high) / 2
            # The derivative alone could settle in a higher valley of a function that is not convex.
            there, gradient = loss(point + middle * step)
            descending = there <= value and np.vdot(gradient, step) < 0
            low, high = (middle, high) if descending else (low, middle)
        point = point + low * step


class _Secants:
    """The latest steps S and gradient changes Y, in the compact form of Byrd and others (1994).

    With R the upper triangle of SYᵀ, the two loops of L-BFGS are products with R⁻¹, which in NumPy
    is several times faster. The rows are a ring: unused ones are zero, and order does not matter.
    """

    def __init__(self, size: int, dtype: np.dtype[Any]) -> None:
        self.S, self.Y = np.zeros((2, _MEMORY, size), dtype)
        self.R_inverse = np.zeros((_MEMORY, _MEMORY), dtype)
        self.R_diagonal = np.zeros(_MEMORY, dtype)
        self.scale = 1.0
        self.added = 0

    def add(self, step: Array, change: Array, inverse: Inverse) -> None:
        slot = self.added % _MEMORY
        self.added += 1
        self.S[slot], self.Y[slot] = step.ravel(), change.ravel()
        column = self.S @ self.Y[slot]
        self.R_diagonal[slot] = bend = column[slot]
        self.R_inverse[slot] = self.R_inverse[:, slot] = 0
        self.R_inverse[:, slot] = self.R_inverse @ column / -bend
        self.R_inverse[slot, slot] = 1 / bend
        self.scale = bend / np.vdot(change, inverse(change))

    def solve(self, gradient: Array, inverse: Inverse) -> Array:
        shape = gradient.shape
        first = self.R_inverse @ (self.S @ gradient.ravel())
        guess = self.scale * inverse(gradient - (first @ self.Y).reshape(shape))
        second = (self.R_diagonal * first - self.Y @ guess.ravel()) @ self.R_inverse
        return guess + (second @ self.S).reshape(shape)
