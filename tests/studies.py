"""A pipeline folder to run the real Snakemake in."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import yaml

from coarselearn.cli.work.init import init
from coarselearn.experiment.cache import recent
from coarselearn.experiment.config import read_config
from coarselearn.experiment.jobs import STAGES, with_needs
from coarselearn.experiment.plan import Planner
from coarselearn.experiment.prepare import _load
from coarselearn.experiment.tabulate import write_tables
from coarselearn.experiment.worker import make

ROOT = Path(__file__).parents[1]
TABLES = "results/t/summary.csv"  # a target that spares the report's time


def config_of(*tasks, folds=2, repeats=1, **top):
    experiment = {"folds": folds, "repeats": repeats, "tasks": list(tasks)}
    return {"run": "t", "experiments": {"t": experiment}, **top}


def sets(methods, datasets=("wine",), p=0.5, r=1):
    return {"datasets": list(datasets), "candidates": {"p": p, "r": r}, "methods": methods}


def groups(methods, datasets=("wdbc",), **setting):
    return {"datasets": list(datasets), "groups": {"size": 16, **setting}, "methods": methods}


class Study:
    def __init__(self, folder):
        self.folder = folder
        self.python = sys.executable
        self.environment = dict(os.environ)
        init(folder)

    def configure(self, config):
        self.config = config
        (self.folder / "config.yaml").write_text(yaml.safe_dump(config))

    def command(self, *arguments, cores=2):
        return [self.python, "-m", "snakemake", *arguments, "--cores", str(cores)]

    def call(self, *arguments, cores=2, ok=True, **options):
        done = subprocess.run(
            self.command(*arguments, cores=cores),
            cwd=self.folder,
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=600,
            **options,
        )
        assert (done.returncode == 0) == ok, done.stdout
        return done.stdout

    def run(self, config=None, *arguments, **options):
        """The number of fits computed, which must be what the run announced."""
        if config:
            self.configure(config)
        before = self.fits()
        output = self.call(*(arguments or [TABLES]), **options)
        computed = sum(before.get(path) != time for path, time in self.fits().items())
        assert computed == announced(output)
        return computed

    def fits(self):
        found = self.folder.glob("results/_cache/*/train/*/*/repeat*.pkl")
        return {path.relative_to(self.folder): path.stat().st_mtime_ns for path in found}

    def tables(self):
        return untimed_tables(self.folder)

    def own_source(self):
        """Run on a copy of the library, which the test may edit."""
        shutil.copytree(ROOT / "src", self.folder.parent / "src")
        self.environment["PYTHONPATH"] = str(self.folder.parent / "src")
        return self.folder.parent / "src" / "coarselearn"


def announced(output):
    return int(re.search(r"([\d,]+) of [\d,]+ fits to do", output)[1].replace(",", ""))


def untimed_tables(folder):
    tables = (pd.read_csv(folder / f"results/t/{name}.csv") for name in ("metrics", "summary"))
    return [table.filter(regex="^(?!fit_seconds)").to_csv() for table in tables]


def make_here(config):
    """Plan and make an experiment in the current folder, one fit after another."""
    recent.cache_clear()
    _load.cache_clear()
    plan = Planner(read_config(config)).plan("t")
    missing = with_needs(plan.artefacts, only_missing=True)
    for artefact in sorted(missing, key=lambda each: STAGES.index(each.stage)):
        make(artefact)
    write_tables(plan)
    return plan


def from_nothing(study):
    """The tables of the study's config and data, with an empty cache."""
    with TemporaryDirectory() as folder, chdir(folder):
        shutil.copytree(study.folder / "data", "data")
        make_here(study.config)
        return untimed_tables(Path(folder))
