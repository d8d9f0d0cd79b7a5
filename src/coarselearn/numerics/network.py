"""A fully connected network with ReLU units, and two optimisers to train it.

A network is a list of arrays: each layer's weights (outputs, inputs), then its biases (outputs, 1).
Activations are laid out (units, rows).
"""

from itertools import pairwise

import numpy as np

from coarselearn.common.arrays import Array


def new_network(widths: list[int], rng: np.random.RandomState) -> list[Array]:
    """Single-precision layers between the given widths, uniform within ±1/√inputs."""
    return [
        (rng.uniform(-1, 1, (outputs, columns)) / np.sqrt(inputs)).astype(np.float32)
        for inputs, outputs in pairwise(widths)
        for columns in (inputs, 1)
    ]


def forward(network: list[Array], inputs: Array) -> list[Array]:
    """The inputs, each hidden layer's activations, and the outputs."""
    activations = [inputs]
    for layer in range(0, len(network), 2):
        units = network[layer] @ activations[-1]
        units += network[layer + 1]
        activations.append(np.maximum(units, 0, out=units) if layer + 2 < len(network) else units)
    return activations


def backward(network: list[Array], activations: list[Array], slopes: Array) -> list[Array]:
    """The gradient for each array of the network, from the loss's `slopes` in the outputs."""
    gradients: list[Array] = []
    for layer in reversed(range(len(network) // 2)):
        gradients[:0] = slopes @ activations[layer].T, slopes.sum(axis=1, keepdims=True)
        if layer:
            slopes = network[2 * layer].T @ slopes
            slopes *= activations[layer] > 0
    return gradients


class Momentum:
    """Gradient descent with a momentum of 0.9; `decay` is a ridge penalty."""

    def __init__(self, network: list[Array], learning_rate: float, decay: float) -> None:
        self.network = network
        self.learning_rate = learning_rate
        self.decay = decay
        self.velocities = [np.zeros_like(array) for array in network]

    def step(self, gradients: list[Array]) -> None:
        """Update the network in place."""
        for array, gradient, velocity in zip(self.network, gradients, self.velocities, strict=True):
            velocity *= 0.9
            velocity += gradient + self.decay * array
            array -= self.learning_rate * velocity


class Adam:
    """Kingma and Ba's optimiser with its usual constants; `decay` is a ridge penalty."""

    def __init__(self, network: list[Array], learning_rate: float, decay: float) -> None:
        self.network = network
        self.learning_rate = learning_rate
        self.decay = decay
        self.means = [np.zeros_like(array) for array in network]
        self.squares = [np.zeros_like(array) for array in network]
        self.steps = 0

    def step(self, gradients: list[Array]) -> None:
        """Update the network in place."""
        self.steps += 1
        rate = self.learning_rate * (1 - 0.999**self.steps) ** 0.5 / (1 - 0.9**self.steps)
        for array, gradient, mean, square in zip(
            self.network, gradients, self.means, self.squares, strict=True
        ):
            gradient = gradient + self.decay * array
            mean += 0.1 * (gradient - mean)
            square += 0.001 * (gradient**2 - square)
            array -= rate * mean / (np.sqrt(square) + 1e-8)
