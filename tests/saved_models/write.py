"""Keep one tiny model of every method, to prove that later releases still open this format.

Run `python tests/saved_models/write.py` after adding a method or raising `storage.FORMAT`. It adds
to `format-<number>/` each model that is not there yet, with its predictions for `rows.csv`.
A model of a released format is never written again: its test failing means that users' files broke.
"""

from pathlib import Path

import numpy as np
import pandas as pd

from coarselearn import GroupShares, Standardized, save
from coarselearn.cli.work.predict import predict
from coarselearn.methods import METHODS
from coarselearn.predictors.storage import FORMAT
from coarselearn.tables.source import FileOptions

STORABLE = [name for name, method in METHODS.items() if method.storable]
CLASSES = np.array(["robin", "wren", "tit"])


def made_up(rows, n_classes, seed=0):
    """Features of every kind, and class numbers."""
    rng = np.random.default_rng(seed)
    label = rng.integers(n_classes, size=rows)
    features = pd.DataFrame(
        {
            "pitch": (2 * label + rng.normal(size=rows)).round(2),
            "length": np.where(np.arange(rows) % 7, rng.lognormal(label / 2).round(2), np.nan),
            "place": rng.choice(["007", "wood", "reed bed"], rows),
            "day": pd.Timestamp("2023-01-01") + pd.to_timedelta(rng.integers(700, size=rows), "D"),
        }
    )
    return features, label


def fitted(name):
    """A method, fitted as the command fits it."""
    method = METHODS[name]
    features, label = made_up(48, 2 if method.supervision == "shares" else 3)
    if method.supervision == "shares":
        groups = np.argsort(np.argsort(label + np.arange(48) % 3, kind="stable")) // 6
        y = GroupShares(groups, pd.crosstab(groups, CLASSES[label], normalize="index"))
    elif method.supervision == "labels":
        y = CLASSES[label]
    else:
        y = [set(CLASSES[[true, row % 3]].tolist()) for row, true in enumerate(label)]
    model = method.load()()
    return (model if method.scales_itself else Standardized(model)).fit(features, y)


def main():
    folder = Path(__file__).with_name(f"format-{FORMAT}")
    folder.mkdir(exist_ok=True)
    if not (rows := folder / "rows.csv").exists():
        made_up(12, 3, seed=1)[0].to_csv(rows, index=False)
    for name in STORABLE:
        if not (path := folder / f"{name}.model").exists():
            save(fitted(name), path)
            predict(path, rows, path.with_suffix(".csv"), None, FileOptions())


if __name__ == "__main__":
    main()
