"""One call of Snakemake. The rules ask this what a wildcard means, and have it run their work."""

import os
import sys
import time
from collections.abc import Iterable, Mapping
from contextlib import chdir
from dataclasses import replace
from pathlib import Path
from typing import Any

from snakemake.io import ancient
from snakemake.logging import logger

from coarselearn.common.errors import InputError, plain_errors
from coarselearn.common.process import collect_garbage_seldom
from coarselearn.datasets.catalog import BUILTIN
from coarselearn.experiment import cleaning, cost, settings, status
from coarselearn.experiment.checks import NOTES
from coarselearn.experiment.config import read_config
from coarselearn.experiment.fingerprint import digest, source_times
from coarselearn.experiment.plan import (
    DRAWN,
    EMBEDDED,
    FEATURES,
    FIT,
    TRUE_LABELS,
    TRUTH,
    ExperimentPlan,
    Paths,
)
from coarselearn.experiment.worker import Call, attempt


class Run:
    """A cluster's node reads the Snakefile again, and so comes to the same names."""

    def __init__(self, workflow: Any, config: Mapping[str, Any]) -> None:
        collect_garbage_seldom()
        self.workflow, self.started, self._has_begun = workflow, time.time(), False
        # As a module with a `prefix`, the whole pipeline lives in that folder.
        self.folder = Path(workflow.modifier.modify_path("results")).absolute().parent
        self.folder.mkdir(parents=True, exist_ok=True)
        with plain_errors(), chdir(self.folder):
            self.config = read_config(config)
            self.paths = Paths(self.config)
            names = self.config.running("tasks")
            self.plans = {name: self.paths.plan(name) for name in names}

    def __getitem__(self, name: str) -> Any:
        """The data set, number of folds, setting or method that a folder's name stands for."""
        if name not in self.paths.meanings:
            raise InputError(
                f"{name} is not in the experiments under `run`, with today's data and code. On a "
                "cluster, give the nodes the submitting host's environment, and edit nothing."
            )
        return self.paths.meanings[name]

    def seed(self, wildcards: Any, *purpose: Any) -> int:
        return int(digest(self.config.seed, self[wildcards.data].name, *purpose)[:7], 16)

    def draw(self, wildcards: Any) -> dict[str, Any]:
        """A simulator's arguments: groups are drawn for each fold, and the others once."""
        trial, repeat = self[wildcards.setting], int(wildcards.repeat)
        folds = range(self[wildcards.split])
        seeds = [self.seed(wildcards, trial.setting, repeat, fold) for fold in folds]
        seed = {"seeds": seeds} if trial.supervision == "shares" else {"seed": seeds[0]}
        return {"setting": trial.setting, **seed}

    def plan(self, wildcards: Any) -> ExperimentPlan:
        if (name := wildcards.experiment) not in self.plans:
            sys.exit(f"Error: {name} is not among those to run; add --config run={name}")
        return self.plans[name]

    def begin(self, wildcards: Any = None) -> list[str]:
        """An input function of no files: here Snakemake's settings are made but not yet used."""
        workflow, has_begun, self._has_begun = self.workflow, self._has_begun, True
        if has_begun or workflow.execution_settings is None:
            return []
        settings.adapt(workflow)
        if workflow.is_main_process:
            if not workflow.dryrun:
                settings.lock(self.folder / NOTES / "lock")
            is_quiet = "rules" in map(str, workflow.output_settings.quiet or ())
            logger.addFilter(status.Terse(is_quiet=is_quiet))
            forcing = workflow.dag_settings
            with chdir(self.folder):
                status.announce(self.plans, is_forced=bool(forcing.forceall or forcing.forcerun))
        return []

    def own_files(self, wildcards: Any) -> list[str]:
        self.begin()
        return list(self[wildcards.data].files)

    def downloads(self, wildcards: Any) -> list[str]:
        known = BUILTIN.get(self[wildcards.data].source)
        return [f"data/downloads/{each.file}" for each in known.downloads] if known else []

    def features(self, wildcards: Any) -> str:
        self.begin()
        return EMBEDDED if self[wildcards.data].encoder else FEATURES

    def weak_labels(self, wildcards: Any) -> dict[str, str]:
        """What a fit learns from, where that is not what the data set brings."""
        if self[wildcards.method].method.supervision == "labels":
            return {"truth": TRUTH}
        if wildcards.setting == "given":
            return {}
        kind = self[wildcards.setting].supervision
        return {"groups" if kind == "shares" else "drawn": DRAWN[kind]}

    def if_outdated(self, experiment: str, *, is_current: bool) -> Any:
        """An input that is new unless the experiment's tables are current.

        File times cannot tell that a config went back to an earlier value, or a fit is missing.
        """
        note = self.folder / NOTES / f"{experiment}.outdated"
        if not (is_current and note.exists()):
            note.parent.mkdir(parents=True, exist_ok=True)
            note.write_text(str(time.time()))  # new bytes too, as Snakemake compares checksums
        name = note.relative_to(self.folder).as_posix()
        return ancient(name) if is_current else name

    def changed_config(self, wildcards: Any) -> Any:
        self.begin()
        wanted = self.plan(wildcards)
        with chdir(self.folder):
            is_whole = wanted.recorded().get("missing_fits") == 0
        is_current = is_whole and all(file.exists for file in wanted.files)
        return self.if_outdated(wanted.name, is_current=is_current)

    def job_seconds(self, wildcards: Any) -> float:
        return len(_folds(wildcards)) * cost.seconds(self[wildcards.data], self[wildcards.method])

    def megabytes(self, wildcards: Any) -> int:
        is_drawn = wildcards.setting not in ("given", TRUE_LABELS)
        setting = self[wildcards.setting].setting if is_drawn else {}
        return cost.megabytes(self[wildcards.data].facts, self[wildcards.method].method, setting)

    def jobs_in_batch(self, wildcards: Any) -> int:
        if self.config.batch_size:
            return self.config.batch_size // len(_folds(wildcards)) or 1
        return cost.jobs_per_batch(self.job_seconds(wildcards))

    def batch(self, wildcards: Any) -> str | None:
        """The group in which a job goes to a cluster. A job that has failed goes alone."""
        name = f"{self[wildcards.data].name}.{self[wildcards.method].name}".replace(":", ".")
        if self.workflow.local_exec or self.jobs_in_batch(wildcards) == 1:
            return None
        # Snakemake discards all the work of a group in which one job fails.
        if status.failures([self.folder / status.log_of(FIT.format(**wildcards))]):
            return None
        groups = self.workflow.group_settings
        groups.group_components = {name: self.jobs_in_batch(wildcards), **groups.group_components}
        return name

    def work(self, function: str, input: Any, output: Any, log: Any, **arguments: Any) -> None:
        """Call `module:function` of this package with a job's named files and other arguments."""
        if error := self._attempt(function, {**input, **output}, log, arguments):
            raise status.JobError(error, log)

    def train(self, wildcards: Any, input: Any, output: Any, log: Any) -> None:
        """If a job of several folds fails, each is tried alone, so that the sound ones are kept."""
        learner, repeat = self[wildcards.method].learner, int(wildcards.repeat)

        def fit(folds: Iterable[int], path: str) -> str | None:
            seeds = {fold: self.seed(wildcards, "train", repeat, fold) for fold in folds}
            files = {**input, "predictions": path}
            arguments = {"learner": learner, "seeds": seeds}
            if error := self._attempt("experiment.train:train", files, log, arguments):
                Path(path).unlink(missing_ok=True)
            return error

        folds = _folds(wildcards)
        if folds[-1] >= self[wildcards.split]:
            raise status.JobError(f"The folds are numbered 0 to {self[wildcards.split] - 1}.", log)
        if not (error := fit(folds, output.predictions)):
            return
        errors = {}
        for fold in folds if len(folds) > 1 else ():
            alone = self.folder / FIT.format(**{**wildcards, "fold": fold})
            if not alone.exists() and (own := fit([fold], str(alone))):
                errors[str(fold)] = own
        lines = [
            status.failure(wildcards, fold, each)
            for fold, each in (errors or {wildcards.fold: error}).items()
        ]
        raise status.JobError("\n".join(lines), log)

    def _attempt(
        self, function: str, files: dict[str, str], log: Any, arguments: dict[str, Any]
    ) -> str | None:
        function = f"coarselearn.{function}"
        sources = source_times(function.partition(":")[0])
        if "learner" in arguments:
            sources = sources | source_times(arguments["learner"].module)
        if data := arguments.pop("data", None):
            sources, arguments["source"] = sources | data.files, data.source
        paths = {name: str(Path(path).absolute()) for name, path in files.items()}
        log = str(Path(log[0]).absolute()) if log else None
        return attempt(Call(function, arguments | paths, str(self.folder), log, sources))

    def finish(self, *, complete: bool) -> None:
        """Sum up. Snakemake makes no tables if a fit has failed, so write what can be said."""
        failed = []
        for wanted in self.plans.values():
            logs = [Path(status.log_of(file.path)) for file in wanted.files if not complete]
            lines = status.failures(logs, since=self.started)
            for cell in wanted.cells:
                cell.find_files()
            if lines:
                self._write_incomplete(wanted)
            failed += lines
        status.conclude(self.plans, failed, complete=complete)

    def _write_incomplete(self, wanted: ExperimentPlan) -> None:
        cells = [
            replace(cell, files=[file for file in cell.files if file.exists])
            for cell in wanted.cells
        ]
        wanted.best = {}
        finished = {"plan": replace(wanted, cells=cells)}
        steps = "experiment.tabulate:write_tables", "experiment.predictions:write_predictions"
        for function in (*steps, "report.comparison:write_report"):
            if error := self._attempt(function, {}, [os.devnull], finished):
                status.say(f"Error: {error}")
                return

    def clean(self) -> None:
        with chdir(self.folder):
            cleaning.clean(self.paths)


def _folds(wildcards: Any) -> range:
    first, _, last = wildcards.fold.partition("-")
    return range(int(first), int(last or first) + 1)
