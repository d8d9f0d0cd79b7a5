"""What a run tells the terminal: the fits to do, their progress, and how it ended."""

import csv
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from statistics import mean

from coarselearn.common.errors import some_of
from coarselearn.experiment.cache import Artefact
from coarselearn.experiment.plan import ExperimentPlan, contests_among

Plans = Mapping[str, ExperimentPlan]

_SECONDS_BETWEEN_COUNTS = 5


def _say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def _fits(plans: Plans) -> set[Artefact]:
    return {fit for plan in plans.values() for fit in plan.fits}


def announce(plans: Plans, missing: Collection[str]) -> None:
    unread = (cell for plan in plans.values() for cell in plan.cells if cell.rows.path in missing)
    for description in dict.fromkeys(cell.trial.data.facts.description for cell in unread):
        for line in description:
            _say(line)
    fits = _fits(plans)
    to_do = sum(fit.path in missing for fit in fits)
    _say(f"{', '.join(plans)}: {to_do:,} of {len(fits):,} fits to do.")


def watch(plans: Plans) -> None:
    """Count the finished fits in the background. Their files show them, wherever they ran."""

    def count(waiting: set[Artefact], total: int) -> None:
        while waiting:
            time.sleep(_SECONDS_BETWEEN_COUNTS)
            if finished := {fit for fit in waiting if fit.exists()}:
                waiting -= finished
                _say(f"Fits done: {total - len(waiting):,} of {total:,}")

    fits = _fits(plans)
    waiting = {fit for fit in fits if not fit.exists()}
    threading.Thread(target=count, args=(waiting, len(fits)), daemon=True).start()


def conclude(plans: Plans, folder: Path, *, complete: bool) -> None:
    """Print each experiment's summary, and end with an error if a fit failed."""
    for name, plan in plans.items():
        if plan.recorded():
            _say("\n".join(_summary(plan)))
        elif not complete:
            _say(f"\nThe tables of {name} were not brought up to date.")
    failures = [
        f"{line.strip()}\n  see {log}"
        for log in sorted(folder.glob("train/*.log"))
        for line in log.read_text(errors="replace").splitlines()
        if line.startswith("FAILED ")
    ]
    if failures:
        _say("\n" + "\n".join(failures[:3]))
    if failures or not complete:
        fits = _fits(plans)
        missing = sum(not fit.exists() for fit in fits)
        sys.exit(
            f"\nThe run failed, and {missing:,} of {len(fits):,} fits are missing. Finished work "
            f"is kept, and the same command goes on from here. Logs: {folder}"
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
