"""What runs inside a job."""

import multiprocessing
import sys
import traceback
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from coarselearn.common.errors import InputError, plain_errors
from coarselearn.common.process import collect_garbage_seldom
from coarselearn.experiment.cache import Artefact, read, recent, write
from coarselearn.experiment.fingerprint import code_digest, file_digest
from coarselearn.experiment.jobs import Job


def main(step: str) -> None:
    """Call a function of this package with what the planner stored, and the other arguments."""
    collect_garbage_seldom()
    stored, *arguments = sys.argv[1:]
    with plain_errors():
        resolve_name(f"coarselearn.{step}")(read(Path(stored)), *arguments)


def make(artefact: Artefact) -> None:
    """Compute an artefact and store it, unless it is there."""
    if artefact.exists():
        return
    values = {name: recent(need) for name, need in artefact.needs.items()}
    value = resolve_name(artefact.function)(**artefact.arguments, **values)
    # Whatever changed since planning would be stored under the old key, and be trusted for ever.
    changed = [name for name, key in artefact.code.items() if code_digest(name) != key]
    changed += [str(path) for path, key in artefact.files.items() if file_digest(path) != key]
    if changed:
        raise InputError(
            f"{', '.join(changed)} is not as it was when the run was planned. Run again; on a "
            "cluster, give the nodes the environment of the submitting host."
        )
    write(Path(artefact.path), value)


def download(job: Job) -> None:
    from coarselearn.datasets.download import DOWNLOADS, fetch

    assert job.download is not None
    print(f"{fetch(job.download, DOWNLOADS, job.mirror)} has the right checksum.")
    _write_manifest(job)


def make_all(job: Job) -> None:
    for artefact in job.artefacts:
        make(artefact)
        print(f"done {artefact.path}")
    _write_manifest(job)


def train(job: Job) -> None:
    """Make a batch of fits. One that raises an error is logged, and the job goes on.

    The fits run in a child process, so that one which kills it costs only itself. The job then
    fails once the others are done, and a cluster retries it with more memory.
    """
    context = multiprocessing.get_context("fork")  # safe, as nothing numerical is imported yet
    position: Any = context.RawValue("l", 0)
    died = 0
    while position.value < len(job.artefacts):
        child = context.Process(target=_train_from, args=(job.artefacts, position))
        child.start()
        child.join()
        if position.value < len(job.artefacts):
            fit = job.artefacts[position.value]
            print(
                f"FAILED {describe(fit)}: the process ended with code {child.exitcode}", flush=True
            )
            position.value += 1
            died += 1
    if died:
        sys.exit(f"Error: {died} of {len(job.artefacts)} fits ended their process.")
    _write_manifest(job)


def _write_manifest(job: Job) -> None:
    made = (f"{artefact.path}\n" for artefact in job.artefacts if artefact.exists())
    Path(job.manifest).write_text("".join(made))


def _train_from(fits: list[Artefact], position: Any) -> None:
    for fit in fits[position.value :]:
        try:
            make(fit)
            print(f"done {describe(fit)}", flush=True)
        except MemoryError:
            raise
        except Exception as error:
            print(f"FAILED {describe(fit)}: {error}", flush=True)
            if not isinstance(error, InputError | OSError):
                traceback.print_exc()
        position.value += 1


def describe(fit: Artefact) -> str:
    dataset, _, setting, method, name = Path(fit.path).parts[-5:]
    fold = name.rpartition("-")[0].replace(",", " ")
    return f"dataset={dataset} setting={setting} method={method} {fold}"
