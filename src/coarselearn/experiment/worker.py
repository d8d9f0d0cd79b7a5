"""Warm workers. Importing scikit-learn takes as long as dozens of fits, so jobs share processes."""

import atexit
import os
import subprocess
import sys
import traceback
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple

from coarselearn.common.errors import InputError, some_of
from coarselearn.common.process import collect_garbage_seldom

# One thread for each fit keeps results the same on a machine of any size.
_ONE_THREAD = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL", "NUMBA")}
_idle: list[tuple[subprocess.Popen[bytes], Connection]] = []


class Call(NamedTuple):
    function: str  # as module:name
    arguments: dict[str, Any]
    folder: str
    log: str | None  # takes what the function prints; None leaves that on the terminal
    sources: dict[str, int]  # the files behind the result, and their times when they were digested


def attempt(call: Call) -> str | None:
    """Have a worker make a call, and say what went wrong. One that dies takes no other along."""
    try:
        process, pipe = _idle.pop()
    except IndexError:
        pipe, theirs = Pipe()
        command = [sys.executable, "-P", "-m", __name__, str(theirs.fileno())]
        with theirs:
            process = subprocess.Popen(
                command, pass_fds=[theirs.fileno()], env=os.environ | _ONE_THREAD
            )
        pipe.send(sys.path)
    try:
        pipe.send(call)
        error: str | None = pipe.recv()
    except (EOFError, ConnectionError):
        return f"the process ended with code {process.wait()}"
    _idle.append((process, pipe))
    return error


@atexit.register
def _dismiss() -> None:
    for _, pipe in _idle:
        pipe.close()
    for process, _ in _idle:
        process.wait()


def _serve(pipe: Connection) -> None:
    """Answer calls until the pipe closes, as it also does when Snakemake is killed."""
    collect_garbage_seldom()
    sys.path[:] = pipe.recv()
    terminal = os.dup(2)
    while True:
        call = pipe.recv()
        os.chdir(call.folder)
        with Path(call.log).open("a") if call.log else os.fdopen(os.dup(terminal)) as log:
            for stream in (1, 2):
                os.dup2(log.fileno(), stream)
        error = _answer(call)
        sys.stdout.flush()
        pipe.send(error)


def _answer(call: Call) -> str | None:
    try:
        resolve_name(call.function)(**call.arguments)
        # What changed meanwhile would be kept under the old digest, and be trusted for ever.
        times = call.sources.items()
        if edited := [path for path, time in times if Path(path).stat().st_mtime_ns != time]:
            return f"{some_of(edited)} was edited during the run. Run again."
    except (InputError, OSError) as error:
        return str(error)
    except Exception as error:  # a user's method may raise anything
        traceback.print_exc()
        return f"{type(error).__name__}: {error}"
    return None


if __name__ == "__main__":
    try:
        _serve(Connection(int(sys.argv[1])))
    except (EOFError, ConnectionError, KeyboardInterrupt):
        os._exit(0)  # nothing is left to write, and unloading the libraries takes a while
