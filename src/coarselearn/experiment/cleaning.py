"""Removing what no configured experiment uses."""

from coarselearn.experiment.plan import EMBEDDED, FEATURES, FOLDS, RESULTS, Paths, scored_files
from coarselearn.experiment.status import say


def clean(paths: Paths) -> None:
    """Keep the work of every experiment in the config, run or not. Tables and models stay."""
    keep = set()
    for plan in map(paths.plan, paths.config.of_kind("tasks")):
        keep |= {*scored_files(plan.cells), *plan.best.values()}
        for cell in plan.cells:
            keep |= {cell.path(FEATURES), cell.path(EMBEDDED), *cell.drawn()}
            keep |= {cell.path(FOLDS, repeat) for repeat in range(cell.repeats)}
    sizes = []
    for path in sorted(RESULTS.glob("_*/**/*"), reverse=True):  # a folder comes after its files
        if path.is_file() and path.as_posix() not in keep:
            sizes.append(path.stat().st_size)
            path.unlink()
        elif path.is_dir() and not any(path.iterdir()):
            path.rmdir()
    say(f"Removed {len(sizes):,} unused files and logs ({sum(sizes) / 1e6:,.1f} MB).")
