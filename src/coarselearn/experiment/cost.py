"""Guessing a fit's time and memory from the size of the data and the method."""

import math
from typing import Any

from coarselearn.experiment.checks import Facts
from coarselearn.experiment.study import Data, Entrant
from coarselearn.methods import Method

_SHORT_JOB, _SHORT_BATCH = 2, 60  # seconds
_MOST_JOBS_IN_BATCH = 50
_PROCESSES = 560  # MB: a worker with its libraries, and the two Snakemakes of a Slurm job


def seconds(data: Data, entrant: Entrant) -> float:
    """A rough guess, good for sharing out work and for asking a scheduler with a wide margin."""
    facts, method, tune = data.facts, entrant.method, entrant.learner.tune
    size = (facts.rows / 1000) ** (2 if method.pairwise else 1)
    width = max(1, facts.width * facts.classes / 200) ** 0.5
    fits = 1 + 2 * math.prod(map(len, tune.values())) if tune else 1
    return 0.002 + facts.rows * facts.width / 5e6 + method.effort * size * width * fits


def megabytes(facts: Facts, method: Method, setting: dict[str, Any]) -> int:
    """Of the job's processes, nine copies of the data, and what the method holds besides."""
    memory, rows = method.memory, facts.rows
    groups = setting["groupings"] * rows / setting["size"] if "size" in setting else facts.units
    per_row = 9 * 8 * (facts.width + facts.classes) + memory.bytes_per_row
    pairs = memory.per_pair_of_rows * rows**2 + memory.per_pair_of_groups * groups**2
    return math.ceil(_PROCESSES + memory.megabytes + (per_row * rows + pairs) / 1e6)


def folds_per_job(data: Data, entrant: Entrant, folds: int) -> int:
    """Snakemake spends as long on a job as a small fit takes, so quick folds share one."""
    return folds if folds * seconds(data, entrant) < _SHORT_JOB else 1


def jobs_per_batch(job_seconds: float) -> int:
    """A cluster's node takes seconds to start Python, so quick jobs are submitted together."""
    return min(math.ceil(_SHORT_BATCH / job_seconds), _MOST_JOBS_IN_BATCH)


def minutes(job_seconds: float, jobs_in_batch: int = 1) -> int:
    """Ten times the guess, as nodes differ, and this job's part of the time to start."""
    return math.ceil(5 / jobs_in_batch + 10 * job_seconds / 60)
