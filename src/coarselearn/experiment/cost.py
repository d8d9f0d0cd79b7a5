"""Guessing a fit's time and memory from the size of the data and the method."""

import math

from coarselearn.experiment.study import Data, Entrant

_SHORT_JOB, _SHORT_BATCH = 2, 60  # seconds
_MOST_JOBS_IN_BATCH = 50


def seconds(data: Data, entrant: Entrant) -> float:
    """A rough guess, good for sharing out work and for asking a scheduler with a wide margin."""
    facts, method, tune = data.facts, entrant.method, entrant.learner.tune
    size = (facts.rows / 1000) ** (2 if method.pairwise else 1)
    width = max(1, len(facts.columns) * facts.classes / 200) ** 0.5
    fits = 1 + 2 * math.prod(map(len, tune.values())) if tune else 1
    return 0.002 + _numbers(data) / 5e6 + method.effort * size * width * fits


def megabytes(data: Data, entrant: Entrant | None = None) -> int:
    """Of holding a data set and a few working copies of it, and of a method's own arrays."""
    pairs = data.facts.rows**2 * 8 * 4 / 1e6 if entrant and entrant.method.pairwise else 0
    return math.ceil(800 + _numbers(data) * 8 * 8 / 1e6 + pairs)


def folds_per_job(data: Data, entrant: Entrant, folds: int) -> int:
    """Snakemake spends as long on a job as a small fit takes, so quick folds share one."""
    return folds if folds * seconds(data, entrant) < _SHORT_JOB else 1


def jobs_per_batch(job_seconds: float) -> int:
    """A cluster's node takes seconds to start Python, so quick jobs are submitted together."""
    return min(math.ceil(_SHORT_BATCH / job_seconds), _MOST_JOBS_IN_BATCH)


def minutes(job_seconds: float, jobs_in_batch: int = 1) -> int:
    """Ten times the guess, as nodes differ, and this job's part of the time to start."""
    return math.ceil(5 / jobs_in_batch + 10 * job_seconds / 60)


def _numbers(data: Data) -> int:
    return data.facts.rows * (len(data.facts.columns) + data.facts.classes)
