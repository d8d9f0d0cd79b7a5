"""The pipeline's results beside the paper's, and what it costs beyond its fits."""

import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import yaml

from benchmarks.common import Table, mirror
from coarselearn.cli.work.init import init
from coarselearn.report.tables import by_paper_row, published

TIMES = "Wall seconds of whole `snakemake` calls, each from an empty `results/`."


def snakemake(folder: Path, experiment: str, *options: str, cores: int = 2) -> float:
    settings = [f"run={experiment}", *([f"mirror={mirror()}"] if mirror() else [])]
    command = [sys.executable, "-m", "snakemake", *options, "--cores", str(cores)]
    start = time.perf_counter()
    subprocess.run([*command, "--config", *settings], cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - start


def timed(folder: Path, experiment: str, cores: int) -> dict[str, object]:
    shutil.rmtree(folder / "results", ignore_errors=True)
    wall = snakemake(folder, experiment, cores=cores)
    fits = pd.read_csv(folder / "results" / experiment / "metrics.csv")["fit_seconds"]
    overhead = wall - fits.sum() / cores
    idle = snakemake(folder, experiment, cores=cores)
    work = folder / "results/_work"
    work.rename(work.with_name("aside"))
    planning = snakemake(folder, experiment, "-n", cores=cores)
    work.with_name("aside").rename(work)
    return {
        "experiment": experiment,
        "fits": f"{len(fits):,}",
        "cores": cores,
        "run": round(wall, 1),
        "in fits ÷ cores": round(fits.sum() / cores, 1),
        "overhead": round(overhead, 1),
        "overhead per fit, ms": round(1000 * overhead / len(fits), 1),
        "dry run (-n)": round(planning, 1),
        "nothing to do": round(idle, 1),
    }


def beside_the_paper(summary: pd.DataFrame) -> Iterator[Table]:
    ours = 100 * by_paper_row(summary)
    theirs = 100 * published()

    def by_dataset(figures: pd.DataFrame, how: str, form: str) -> pd.Series:
        grouped = figures.groupby("dataset").agg(how)
        grouped.loc["all rows"] = figures.agg(how)
        return grouped.map(form.format).agg(" / ".join, axis=1)

    def gain(figures: pd.DataFrame) -> pd.DataFrame:
        return figures.xs("pllog_nb", level="method") - figures.xs("pllog", level="method")

    table = {
        "ours": by_dataset(ours, "mean", "{:.1f}"),
        "published": by_dataset(theirs, "mean", "{:.1f}"),
        "least of ours − published": by_dataset(ours - theirs, "min", "{:+.1f}"),
        "PLLOG-NB − PLLOG, ours": by_dataset(gain(ours), "mean", "{:+.1f}"),
        "PLLOG-NB − PLLOG, published": by_dataset(gain(theirs), "mean", "{:+.1f}"),
    }
    yield Table(
        "The paper's experiment",
        f"Accuracy / balanced accuracy in percent over the {len((ours - theirs).dropna())} rows of "
        "Zhou and Gu's Tables 2 to 4, with one setting for all data. The report of `paper` has "
        "every row.",
        pd.DataFrame(table).reset_index(),
    )


def run() -> Iterator[Table]:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        init(folder)
        config = yaml.safe_load((folder / "config.yaml").read_text())
        config["experiments"]["paper_x10"] = config["experiments"]["paper"] | {"repeats": 50}
        (folder / "config.yaml").write_text(yaml.safe_dump(config))

        rows = [timed(folder, "quick", 2)]
        report = folder / "results/quick/report.html"
        megabytes = report.stat().st_size / 1e6
        report.unlink()
        report_seconds = snakemake(folder, "quick")
        rows += [timed(folder, "paper", 1), timed(folder, "paper", 2)]
        yield from beside_the_paper(pd.read_csv(folder / "results/paper/summary.csv"))
        rows.append(timed(folder, "paper_x10", 2))
    table = pd.DataFrame(rows)
    yield Table(
        "Time",
        f"{TIMES} Overhead is all that is not a fit: Snakemake, imports, the cheap stages, "
        f"predicting, the tables, predictions.parquet and the report. "
        f"`paper` is {table.run[1] / table.run[2]:.2f} "
        f"times as fast on two cores as on one. The report of `quick` has {megabytes:.1f} MB, and "
        f"a call that makes only it takes {report_seconds:.1f} s.",
        table,
    )
