"""One call of Snakemake: which jobs there are, and what each needs. The rules ask this."""

import sys
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from uuid import uuid4

from coarselearn.common.errors import plain_errors
from coarselearn.experiment.cache import RESULTS, RUNS, read, write
from coarselearn.experiment.config import read_config
from coarselearn.experiment.cost import Cost, data_cost, fit_cost, megabytes
from coarselearn.experiment.fingerprint import code_digest, digest, file_digest
from coarselearn.experiment.jobs import Job, share_out, with_needs
from coarselearn.experiment.plan import ExperimentPlan, Planner
from coarselearn.experiment.status import announce, conclude, watch

MOST_SLOTS = 1000  # `--jobs unlimited` should not mean a process for every fit


class Run:
    """Jobs are named after the run, so nothing that an earlier run left can pass for finished.

    A cluster node reads the Snakefile again. It plans nothing, and finds its job in a file.
    """

    def __init__(self) -> None:
        self.folder = RUNS / f"{time.strftime('%Y%m%d-%H%M%S')}-{uuid4().hex[:4]}"
        self.plans: dict[str, ExperimentPlan] = {}
        self.jobs: dict[str, Job] = {}
        self._maker: dict[str, str] = {}

    def plan(self, raw_config: Mapping[str, Any], slots: int | None) -> None:
        """Check the config, and share out whatever the cache lacks."""
        with plain_errors():
            config = read_config(raw_config)
            planner = Planner(config)
            self.plans = {name: planner.plan(name) for name in config.run}
        wanted = (each for plan in self.plans.values() for each in plan.artefacts)
        missing = with_needs(wanted, only_missing=True)
        jobs = share_out(planner, missing, min(slots or 1, MOST_SLOTS), self.folder)
        self.jobs = {job.manifest: job for job in jobs}
        self._maker = {each.path: job.manifest for job in jobs for each in job.artefacts}
        announce(self.plans, self._maker.keys())

    def start(self) -> None:
        """Store what the jobs will read. A dry run does not get here."""
        self.folder.mkdir(parents=True)
        for manifest, job in self.jobs.items():
            write(Path(manifest).with_suffix(".job"), job)
        for name, plan in self.plans.items():
            write(self.plan_file(name), plan)
        watch(self.plans)

    def finish(self, *, complete: bool) -> None:
        if self.folder.exists():  # the rule `clean` removes it, and has nothing to conclude
            conclude(self.plans, self.folder, complete=complete)

    def targets(self) -> list[str]:
        plans = self.plans.values()
        return [str(path) for plan in plans for path in (plan.folder / "report.html", *plan.models)]

    def job(self, wildcards: Any) -> Job:
        manifest = RUNS / wildcards.run / wildcards.stage / f"{wildcards.job}.done"
        return self.jobs.get(manifest.as_posix()) or read(manifest.with_suffix(".job"))

    def plan_file(self, experiment: str) -> Path:
        return RUNS / f"{experiment}.plan"

    def before_tables(self, experiment: str) -> list[str]:
        """The jobs that make an experiment's missing fits, and a trigger if its tables are old."""
        plan = self._planned(experiment)
        makers = {self._maker[each.path] for each in plan.artefacts if each.path in self._maker}
        current = not makers and plan.recorded().get("missing_fits") == 0
        return sorted(makers) + self._trigger(f"{experiment}.tables", current)

    def before_report(self, experiment: str) -> list[str]:
        record = RESULTS / experiment / ".report-key"
        current = record.exists() and record.read_text().strip() == self.report_key()
        return self._trigger(f"{experiment}.report", current)

    def report_key(self) -> str:
        assets = sorted(Path(__file__).parents[1].glob("report/assets/*"))
        return digest(code_digest("coarselearn.report.comparison"), [*map(file_digest, assets)])

    def refit_cost(self, wildcards: Any) -> Cost:
        plan = self.plans.get(wildcards.experiment) or read(self.plan_file(wildcards.experiment))
        cells = (cell for cell in plan.cells if cell.trial.data.name == wildcards.dataset)
        costs = [fit_cost(cell.trial) for cell in cells if cell.refit]
        return Cost(max(each.seconds for each in costs), max(each.megabytes for each in costs))

    def tables_megabytes(self, experiment: str) -> int:
        return max(
            megabytes(data_cost(cell.trial.data), 1) for cell in self._planned(experiment).cells
        )

    def _planned(self, experiment: str) -> ExperimentPlan:
        if experiment not in self.plans:
            sys.exit(
                f"Error: {experiment} is not among those to run; add --config run={experiment}"
            )
        return self.plans[experiment]

    def _trigger(self, name: str, current: bool) -> list[str]:
        """File times cannot tell that a config went back to an earlier value; a new input can."""
        if current:
            return []
        stamp = RUNS / f"{name}.outdated"
        write(stamp, self.folder.name)  # new bytes too, as Snakemake compares checksums
        return [stamp.as_posix()]
