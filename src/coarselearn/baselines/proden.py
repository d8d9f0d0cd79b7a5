"""PRODEN: a model trained on its own probabilities, renormalised over each row's candidates."""

from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field
from sklearn.utils import check_random_state, gen_batches

from coarselearn.baselines.shared.set_objective import soft_maximum
from coarselearn.candidates.target import even_shares
from coarselearn.common.parameters import Count, NonNegative, Positive, Seed
from coarselearn.learners.base import Probabilistic
from coarselearn.learners.candidates import CandidateLearner
from coarselearn.numerics.network import Adam, Momentum, backward, forward, new_network
from coarselearn.predictors.links import Rectify, Softmax
from coarselearn.predictors.records import Linear, Predictor, on_dense


class PRODEN(CandidateLearner, Probabilistic):
    """Progressive identification: each row's soft label starts even over its set, and after every
    step on that row becomes the model's own probabilities, renormalised over the set.

    The defaults are its authors' for tables: a linear model, trained with momentum.

    Parameters
    ----------
    depth, width : int
        The number of hidden layers, and of units in each. Depth 0 is a linear model.
    n_epochs, batch_size : int
        The number of passes over the rows, and of rows in a step.
    learning_rate, weight_decay : float
        The step size, and the ridge penalty beside the mean cross-entropy.
    optimiser : "momentum" or "adam"
        The authors' gradient descent with a momentum of 0.9, or Adam, which suits a network better.
    random_state : int, RandomState or None
        Seeds the first weights and the order of the rows.

    Attributes
    ----------
    classes_ : (classes,)
    network_ : list of arrays, each layer's weights (outputs, inputs) and biases (outputs, 1)

    References
    ----------
    Lv et al. 2020.

    Examples
    --------
    >>> X = [[-2.0], [-1.0], [1.0], [2.0]]
    >>> PRODEN().fit(X, ["a", {"a", "b"}, {"b", "c"}, "b"]).predict([[-2.0], [2.0]]).tolist()
    ['a', 'b']
    """

    def __init__(
        self,
        *,
        depth: Annotated[int, Field(ge=0)] = 0,
        width: Count = 300,
        n_epochs: Count = 500,
        batch_size: Count = 100,
        learning_rate: Positive = 0.01,
        weight_decay: NonNegative = 1e-3,
        optimiser: Literal["momentum", "adam"] = "momentum",
        random_state: Seed = 0,
    ) -> None:
        self.depth = depth
        self.width = width
        self.n_epochs = n_epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.weight_decay = weight_decay
        self.optimiser = optimiser
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> "PRODEN":
        """Learn from `y`: labels, collections of labels, or a rows × classes indicator."""
        X, mask = self._fit_data(X, y)
        X = X.astype(np.float32)
        rng = check_random_state(self.random_state)
        network = new_network([X.shape[1], *[self.width] * self.depth, mask.shape[1]], rng)
        descent = Adam if self.optimiser == "adam" else Momentum
        optimiser = descent(network, self.learning_rate, self.weight_decay)
        belief = even_shares(mask).astype(np.float32)
        batches = list(gen_batches(len(X), self.batch_size))
        for _ in range(self.n_epochs):
            order = rng.permutation(len(X))
            for rows in (order[batch] for batch in batches):
                activations = forward(network, X[rows].T)
                _, posterior = soft_maximum(np.where(mask[rows].T, activations[-1], -np.inf))
                _, proba = soft_maximum(activations[-1])
                slopes = (proba - belief[rows].T) / len(rows)
                optimiser.step(backward(network, activations, slopes))
                belief[rows] = posterior.T
        self.network_ = network
        steps: list[Predictor] = []
        for weights, biases in zip(network[::2], network[1::2], strict=True):
            steps += [Linear(weights.T, biases.ravel()), Rectify()]
        self.predictor_ = on_dense(*steps[:-1], Softmax())
        return self
