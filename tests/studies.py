"""A pipeline folder to run the real Snakemake in."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import chdir, suppress
from inspect import signature
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import pandas as pd
import yaml

from coarselearn.cli.work.init import init
from coarselearn.experiment import best, folds, prepare, simulate
from coarselearn.experiment.plan import DRAWN, EMBEDDED, FEATURES, FOLDS, GIVEN, TRUTH
from coarselearn.experiment.predictions import write_predictions
from coarselearn.experiment.run import Run
from coarselearn.experiment.tabulate import write_tables
from coarselearn.experiment.train import train

ROOT = Path(__file__).parents[1]
TABLES = "results/t/summary.csv"  # a target that spares the report's time


def config_of(*tasks, folds=2, repeats=1, **top):
    experiment = {"folds": folds, "repeats": repeats, "tasks": list(tasks)}
    return {"run": "t", "experiments": {"t": experiment}, **top}


def sets(methods, datasets=("wine",), p=0.5, r=1):
    return {"datasets": list(datasets), "candidates": {"p": p, "r": r}, "methods": methods}


def votes(methods, datasets=("wine",), **setting):
    return {"datasets": list(datasets), "votes": setting, "methods": methods}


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
        computed = len(self.fits().items() - before.items())
        assert computed == announced(output) or "forced" in output
        return computed

    def fits(self):
        """When each fit's file was written, by its path and fold."""
        times = {}
        for path in self.folder.glob("results/_work/**/repeat=*.parquet"):
            first, _, last = path.stem.partition("fold=")[2].partition("-")
            for fold in range(int(first), int(last or first) + 1):
                with suppress(FileNotFoundError):
                    times[path.relative_to(self.folder), fold] = path.stat().st_mtime_ns
        return times

    def tables(self):
        return untimed_tables(self.folder)

    def own_source(self):
        """Run on a copy of the library, which the test may edit."""
        for name in ("src", "workflow"):
            shutil.copytree(ROOT / name, self.folder.parent / name)
        self.environment["PYTHONPATH"] = str(self.folder.parent / "src")
        return self.folder.parent / "src" / "coarselearn"


def announced(output):
    return int(re.search(r"([\d,]+) of [\d,]+ fits to do", output)[1].replace(",", ""))


def untimed_tables(folder):
    tables = (pd.read_csv(folder / f"results/t/{name}.csv") for name in ("metrics", "summary"))
    return [table.filter(regex="^(?!fit_seconds)").to_csv() for table in tables]


def planned(config):
    return Run(SimpleNamespace(modifier=SimpleNamespace(modify_path=str)), config)


def make_here(config):
    """Make an experiment in the current folder with no Snakemake: what is missing, in order."""
    run = planned(config)
    plan = run.plans["t"]

    def make(function, output, **arguments):
        if not Path(output).exists():
            names = signature(function).parameters
            function(**{name: value for name, value in arguments.items() if name in names})

    for cell in plan.cells:
        data, learner = cell.trial.data, cell.trial.entrant.learner
        for file in cell.files:
            where = SimpleNamespace(**cell.wildcards, repeat=file.repeat)
            patterns = {"features": FEATURES, "given": GIVEN, "truth": TRUTH, "folds": FOLDS}
            files = {name: cell.path(each, file.repeat) for name, each in patterns.items()}
            make(prepare.prepare, files["given"], source=data.source, **files)
            seed = run.seed(where, "folds", file.repeat)
            make(folds.split, files["folds"], count=cell.folds, seed=seed, **files)
            if cell.trial.setting:
                kind = cell.trial.supervision
                drawn = cell.path(DRAWN[kind], file.repeat)
                simulator = getattr(simulate, "groups" if kind == "shares" else kind)
                make(simulator, drawn, drawn=drawn, **files, **run.draw(where))
            if data.encoder:
                embedded = cell.path(EMBEDDED)
                make(prepare.embed, embedded, encoder=data.encoder, embedded=embedded, **files)
                files["features"] = embedded
            del files["truth"]
            files |= {
                name: cell.path(each, file.repeat) for name, each in run.weak_labels(where).items()
            }
            seeds = {fold: run.seed(where, "train", file.repeat, fold) for fold in file.folds}
            make(train, file.path, learner=learner, seeds=seeds, predictions=file.path, **files)
    write_tables(plan)
    write_predictions(plan)
    return plan


def refit_here(plan, dataset):
    cells = [cell for cell in plan.cells if cell.trial.data.name == dataset]
    features = cells[0].path(EMBEDDED if cells[0].trial.data.encoder else FEATURES)
    best.refit(cells, 0, features, plan.best[dataset])
    return plan.best[dataset]


def from_nothing(study):
    """The tables of the study's config and data, from an empty results/."""
    with TemporaryDirectory() as folder, chdir(folder):
        shutil.copytree(study.folder / "data", "data")
        make_here(study.config)
        return untimed_tables(Path(folder))
