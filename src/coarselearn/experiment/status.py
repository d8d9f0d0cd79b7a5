"""What a run tells the terminal: the fits to do, their progress, and how it ended."""

import csv
import logging
import sys
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from statistics import mean
from typing import Any

from coarselearn.common.errors import some_of
from coarselearn.experiment.plan import GIVEN, ExperimentPlan, contests_among

Plans = Mapping[str, ExperimentPlan]

_SECONDS_BETWEEN_COUNTS = 5


class JobError(Exception):
    """A job's failure, told in its log and on the terminal."""

    def __init__(self, message: str, log: Any) -> None:
        super().__init__(message)
        if log:
            with Path(log[0]).open("a") as file:
                print(message, file=file)
        say(f"{message}\n  see {log[0]}" if log else f"Error: {message}")


class Terse(logging.Filter):
    """Drops Snakemake's lines for each of thousands of jobs, and its traceback of a `JobError`."""

    def __init__(self, *, is_quiet: bool) -> None:
        self.is_quiet, self.counted = is_quiet, time.monotonic()

    def filter(self, record: logging.LogRecord) -> bool:
        event, text = str(getattr(record, "event", "")), str(record.msg)
        if event == "progress" and self.is_quiet:
            if time.monotonic() < self.counted + _SECONDS_BETWEEN_COUNTS:
                return False
            self.counted = time.monotonic()
        is_routine = event in ("job_started", "job_finished") or text.startswith("Select jobs")
        return not (is_routine and self.is_quiet) and "JobError in file" not in text


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def log_of(path: str) -> str:
    return path.replace("results/_work/", "results/_runs/", 1) + ".log"


def failure(wildcards: Any, fold: str, error: str) -> str:
    data, setting, method = (
        wildcards[name].partition("~")[0] for name in ("data", "setting", "method")
    )
    where = f"dataset={data} setting={setting} method={method} repeat={wildcards.repeat}"
    return f"FAILED {where} fold={fold}: {error}"


def failures(logs: Iterable[Path], since: float = 0) -> list[str]:
    """The failed fits that some logs name."""
    return [
        f"{line}\n  see {log}"
        for log in logs
        if log.exists() and log.stat().st_mtime >= since
        for line in log.read_text(errors="replace").splitlines()
        if line.startswith("FAILED ")
    ]


def _missing(plans: Plans) -> str:
    files = {file for plan in plans.values() for file in plan.files}
    missing = sum(len(file.folds) for file in files if not file.exists)
    return f"{missing:,} of {sum(len(file.folds) for file in files):,} fits"


def announce(plans: Plans, *, is_forced: bool) -> None:
    cells = [cell for plan in plans.values() for cell in plan.cells]
    given = {cell.path(GIVEN): cell.trial.data.facts.description for cell in cells}
    for path, description in given.items():
        for line in () if Path(path).exists() else description:
            say(line)
    if plans:
        forced = ", besides any that are forced" if is_forced else ""
        say(f"{', '.join(plans)}: {_missing(plans)} to do{forced}.")


def conclude(plans: Plans, failed: list[str], *, complete: bool) -> None:
    """Print each experiment's summary, and end with an error if a job failed."""
    for name, plan in plans.items():
        if plan.recorded() and (plan.folder / "summary.csv").exists():
            say("\n".join(_summary(plan)))
        elif not complete:
            say(f"\nThe tables of {name} were not brought up to date.")
    if failed:
        say("\n" + "\n".join(failed[:3]))
    if not complete:
        sys.exit(
            f"\nThe run failed, and {_missing(plans)} are missing. Finished work is kept, and the "
            "same command goes on from here. The logs are in results/_runs."
        )


def _summary(plan: ExperimentPlan) -> Iterator[str]:
    """Each method's mean score in each contest, and where the rest is."""
    folder = plan.folder
    with (folder / "summary.csv").open(encoding="utf-8", newline="") as file:
        rows = dict(zip(plan.cells, csv.DictReader(file), strict=True))
    for cells in contests_among(plan.cells):
        metric, scores = cells[0].trial.deciding_metric, defaultdict(list)
        for cell in cells:
            scores[cell.trial.entrant.label].append(rows[cell][metric])
        datasets = some_of(dict.fromkeys(cell.trial.data.name for cell in cells))
        yield f"\n{plan.name}, from {cells[0].trial.supervision}: mean {metric} on {datasets}"
        for method, values in scores.items():
            figure = f"{mean(map(float, values)):6.1%}" if all(values) else "incomplete"
            yield f"  {method:{max(map(len, scores))}}  {figure}"
    yield ""
    yield from (f"Model:  {model}" for model in plan.models if model.exists())
    if (folder / "report.html").exists():
        yield f"Report: {folder / 'report.html'}"
