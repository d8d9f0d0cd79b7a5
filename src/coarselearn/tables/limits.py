"""The largest tables that are read. `predict` works in chunks, so only the columns bind it."""

from pathlib import Path

from coarselearn.common.errors import InputError

CHUNK_CELLS = 2_000_000  # read at a time
LIMITS = {
    "rows": 5_000_000,
    "columns": 10_000,
    "classes": 1_000,
    "cells (rows × columns)": 250_000_000,
    "probabilities (rows × classes)": 250_000_000,
    "bytes": 4_000_000_000,
}


def require_within_limit(path: Path, what: str, count: int, mend: str = "Fit on a part.") -> None:
    """Refuse more of something than the limit allows."""
    if count > LIMITS[what]:
        raise InputError(f"{path} has more than the limit of {LIMITS[what]:,} {what}. {mend}")


def require_few_classes(path: Path, rows: int, classes: int) -> None:
    """Refuse too many classes, before anything of the shape rows × classes is made."""
    require_within_limit(path, "classes", classes, "Check the column, or merge rare classes.")
    require_within_limit(path, "probabilities (rows × classes)", rows * classes)
