"""What the workflow needs of Snakemake, where no profile reaches: in a module, or on a node."""

import fcntl
import os
import sys
from pathlib import Path
from typing import Any

_USUAL_RATE = 100  # Snakemake's default limit, in jobs a second


def adapt(workflow: Any) -> None:
    """Call this once Snakemake's settings are made, and before it starts a job."""
    # Otherwise each `run:` starts Snakemake anew, and could not reach the warm workers.
    workflow.execution_settings.use_threads = True
    if workflow.remote_exec or not workflow.local_exec:
        # The jobs of one submission take turns on one core.
        workflow.register_resource("turns", 1)
        workflow.resource_scopes["turns"] = "local"
        return
    # To weigh thousands of waiting jobs whenever one ends would cost more than the fits.
    scheduling = workflow.scheduling_settings
    scheduling.subsample = scheduling.subsample or (workflow.resource_settings.cores or 1) + 4
    if getattr(scheduling.max_jobs_per_timespan, "max_jobs", None) == _USUAL_RATE:
        scheduling.max_jobs_per_timespan = None  # it starts a thread for each job


def lock(path: Path) -> None:
    """Unlike Snakemake's own lock, this one ends with the process, even after `kill -9`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        fcntl.flock(os.open(path, os.O_WRONLY | os.O_CREAT), fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        sys.exit("Error: another run is at work in this folder. Try again once it has ended.")
    except OSError as error:  # some clusters' file systems have no locks
        print(f"Warning: no lock ({error.strerror}), so start no second run here.", file=sys.stderr)
