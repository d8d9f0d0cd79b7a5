"""How often each annotator is right, as far as it can be told without true labels."""

import numpy as np
import pandas as pd

from coarselearn.common.arrays import Array
from coarselearn.votes.target import Votes, sums_by


def accuracy_table(
    votes: Votes, posterior: Array, proba: Array, prior_votes: float = 0.0
) -> pd.DataFrame:
    """Each annotator's number of votes and expected share of right ones, the busiest first.

    `posterior` and `proba` (n, c) are the rows' class probabilities with and without their votes.
    Each annotator also gets `prior_votes` votes of the mean accuracy.

    If nothing bears the answers out, neither other answers nor `proba`, then one sound annotator
    cannot be told from none, and the accuracies are NaN.
    """
    right = sums_by(votes.annotator, votes.share * posterior[votes.row, votes.answer])
    count = sums_by(votes.annotator, votes.share)
    active = np.flatnonzero(count)
    right, count = right[active], count[active]
    accuracy = (right + prior_votes * right.sum() / count.sum()) / (count + prior_votes)
    table = pd.DataFrame(
        {
            "votes": count.round().astype(int),
            "accuracy": accuracy if _borne_out(votes, proba) else np.nan,
        },
        index=votes.annotators[active].rename("annotator"),
    )
    return table.sort_values("votes", ascending=False, kind="stable")


def _borne_out(votes: Votes, proba: Array) -> bool:
    """Whether answers follow the other evidence on their rows, by two standard errors."""
    said = votes.answer[:, None] == np.arange(len(votes.classes))
    turn = pd.factorize(votes.row * len(votes.annotators) + votes.annotator)[0]
    own = sums_by(turn, votes.share[:, None] * said)[turn]
    others = (proba + votes.tally())[votes.row] - own
    usual = sums_by(votes.annotator, others)[votes.annotator, votes.answer]
    usual /= np.bincount(votes.annotator)[votes.annotator]
    support = sums_by(votes.row, votes.share * (others[said] - usual))
    return bool(support.sum() > 2 * np.linalg.norm(support) + 1e-6)
