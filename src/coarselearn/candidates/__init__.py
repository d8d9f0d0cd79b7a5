"""Candidate sets as evidence: the target, its likelihood, a simulator, scores and folds."""
