"""Annotators' votes as evidence: the target, its likelihood, a simulator and scores."""

from coarselearn.votes.known import Known, read_known
from coarselearn.votes.likelihood import VoteModel
from coarselearn.votes.target import Votes

__all__ = ["Known", "VoteModel", "Votes", "read_known"]
