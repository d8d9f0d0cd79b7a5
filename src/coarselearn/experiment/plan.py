"""From a config to the paths that it asks for. A folder's name ends in a digest of its causes."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from coarselearn.experiment.config import Config, Experiment
from coarselearn.experiment.cost import folds_per_job
from coarselearn.experiment.fingerprint import code_digest, digest, file_digest, library_versions
from coarselearn.experiment.study import Study, Trial, as_text

RESULTS = Path("results")
# For example, _work/ecoli~3f9a0c1e/folds=5~77b2e0aa/p=0.45_r=2~0d41c9f3/pllog~b5e81a20/.
_DATA = "results/_work/{data}"
_SETTING = _DATA + "/{split}/{setting}"
FEATURES = _DATA + "/features.feather"
EMBEDDED = _DATA + "/embedded.feather"
GIVEN = _DATA + "/given.npz"
TRUTH = _DATA + "/truth.npy"
BEST = _DATA + "/{best}.model"
FOLDS = _DATA + "/{split}/repeat={repeat}.npy"
DRAWN = {
    "candidates": _SETTING + "/candidates,repeat={repeat}.npz",
    "votes": _SETTING + "/votes,repeat={repeat}.npz",
    "shares": _SETTING + "/groups,repeat={repeat}.npz",
}
FIT = _SETTING + "/{method}/repeat={repeat},fold={fold}.parquet"
TRUE_LABELS = "true-labels"  # the setting of the supervised reference, which all settings share


class FitFile(NamedTuple):
    """The output of one `train` job."""

    path: str
    repeat: int
    folds: range
    exists: bool  # when it was looked for


@dataclass(eq=False)
class Cell:
    """A row of summary.csv: a trial, and the folders that its figures come from."""

    trial: Trial
    folds: int
    repeats: int
    wildcards: dict[str, str]
    folds_per_job: int
    files: list[FitFile] = field(default_factory=list)

    @property
    def problem(self) -> tuple[str, str]:
        return self.trial.data.name, setting_label(self.trial.setting)

    @property
    def fit_wildcards(self) -> dict[str, str]:
        is_supervised = self.trial.entrant.method.supervision == "labels"
        return self.wildcards | ({"setting": TRUE_LABELS} if is_supervised else {})

    def path(self, pattern: str, repeat: int = 0) -> str:
        return pattern.format(**self.wildcards, repeat=repeat)

    def drawn(self) -> list[str]:
        """The simulated weak labels of each repeat."""
        repeats = range(self.repeats if self.trial.setting else 0)
        return [self.path(DRAWN[self.trial.supervision], repeat) for repeat in repeats]

    def find_files(self) -> None:
        """Cover the folds with the files that are there, however they are cut, then new ones."""
        pattern = FIT.format(**self.fit_wildcards, repeat="{}", fold="{}")
        there = {path.as_posix() for path in Path(pattern).parent.glob("*.parquet")}
        self.files = []
        for repeat in range(self.repeats):
            left = range(self.folds)
            while left:
                paths = {
                    left[:length]: pattern.format(repeat, fold_label(left[:length]))
                    for length in range(len(left), 0, -1)
                }
                folds = next((span for span, path in paths.items() if path in there), None)
                if folds is None:
                    is_begun = any(pattern.format(repeat, fold) in there for fold in left)
                    folds = left[: 1 if is_begun else self.folds_per_job]
                self.files.append(FitFile(paths[folds], repeat, folds, paths[folds] in there))
                left = left[len(folds) :]


@dataclass
class ExperimentPlan:
    """All that the jobs which write an experiment's folder need to know."""

    name: str
    cells: list[Cell]
    provenance: dict[str, Any]
    best: dict[str, str]  # for each of the user's tables, where its best model is made

    @property
    def folder(self) -> Path:
        return RESULTS / self.name

    @property
    def files(self) -> list[FitFile]:
        return list(dict.fromkeys(file for cell in self.cells for file in cell.files))

    @property
    def models(self) -> list[Path]:
        return [self.folder / "models" / f"{name}.model" for name in self.best]

    def recorded(self) -> dict[str, Any]:
        """The provenance of the tables in the folder, if they were made from this very plan."""
        record = self.folder / "provenance.json"
        found = json.loads(record.read_text()) if record.exists() else {}
        return found if found.get("key") == self.provenance["key"] else {}


def scored_files(cells: Iterable[Cell]) -> list[str]:
    """The predictions of some cells, and all that they are held against."""
    paths = []
    for cell in cells:
        paths += [cell.path(GIVEN), cell.path(TRUTH), *(file.path for file in cell.files)]
        paths += cell.drawn() if cell.trial.supervision != "shares" else []
    return list(dict.fromkeys(paths))


def contests_among(cells: Iterable[Cell]) -> list[list[Cell]]:
    """Means compare only over the same problems, so part the cells by who met whom, and how."""
    problems: dict[Any, list[Cell]] = defaultdict(list)
    for cell in cells:
        problems[cell.problem].append(cell)
    contests: dict[Any, list[Cell]] = defaultdict(list)
    for rivals in problems.values():
        trial, names = rivals[0].trial, frozenset(cell.trial.entrant.label for cell in rivals)
        contests[trial.supervision, trial.deciding_metric, names] += rivals
    return list(contests.values())


class Paths:
    """Names the folders. A name never depends on what else the config holds."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self.study = Study(config)
        self.meanings: dict[str, Any] = {}  # of each name that has been given

    def plan(self, name: str) -> ExperimentPlan:
        experiment = self.config.of_kind("tasks")[name]
        trials = {
            (each.data.name, as_text(each.setting), each.entrant.label): each
            for each in self.study.trials(name)
        }
        cells = [self._cell(trial, experiment) for trial in trials.values()]
        data = {trial.data.name: trial.data for trial in trials.values()}
        own = self.config.datasets.keys() & data.keys()
        modules = {trial.entrant.method.module for trial in trials.values()}
        provenance = {
            "experiment": name,
            "seed": self.config.seed,
            "config": experiment.model_dump(mode="json", exclude_none=True),
            "datasets": {
                each: {"origin": data[each].origin, "credit": data[each].credit}
                | (self.config.datasets[each].model_dump(mode="json") if each in own else {})
                for each in data
            },
            "versions": library_versions("coarselearn.experiment.prepare", *modules),
        }
        assets = map(file_digest, sorted(Path(__file__).parents[1].glob("report/assets/*")))
        code = [*map(_code, ["experiment.predictions", "report.comparison"]), *assets]
        provenance["key"] = digest(provenance, [cell.wildcards for cell in cells], code)
        return ExperimentPlan(name, cells, provenance, dict(self._best(cells)))

    def _cell(self, trial: Trial, experiment: Experiment) -> Cell:
        data, setting, entrant, folds = trial.data, trial.setting, trial.entrant, experiment.folds
        prepared = data.source, data.origin, _code("experiment.prepare")
        fitted = entrant.learner, _code("experiment.train"), code_digest(entrant.learner.module)
        drawn = setting, _code("experiment.simulate")
        split = self.config.seed, _code("experiment.folds")
        wildcards = {
            "data": self._name(data.name, data, prepared),
            "split": self._name(f"folds={folds}", folds, split),
            "setting": self._name(setting_label(setting), trial, drawn) if setting else "given",
            "method": self._name(f"{entrant.name} {entrant.parameters}", entrant, fitted),
        }
        size = self.config.batch_size or folds_per_job(data, entrant, folds)
        cell = Cell(trial, folds, experiment.repeats, wildcards, size)
        cell.find_files()
        return cell

    def _best(self, cells: list[Cell]) -> Iterator[tuple[str, str]]:
        for name in self.config.datasets:
            if rivals := [c for c in cells if c.trial.data.name == name and c.trial.can_be_saved]:
                causes = (
                    [(cell.wildcards, cell.repeats) for cell in rivals],
                    _code("experiment.best"),
                )
                best = self._name("best", rivals, causes)
                yield name, BEST.format(data=rivals[0].wildcards["data"], best=best)

    def _name(self, label: str, meaning: Any, causes: Any) -> str:
        # The digest alone tells folders apart. Snakemake cannot send a comma to a cluster's node.
        readable = re.sub(r"[^A-Za-z0-9_.=+-]+", "_", label.strip())[:100]
        name = f"{readable}~{digest(label, causes)[:8]}"
        self.meanings[name] = meaning
        return name


def _code(module: str) -> str:
    return code_digest(f"coarselearn.{module}")


def fold_label(folds: range) -> str:
    """Some folds as a path names them: `2` or `0-4`."""
    return str(folds[0]) if len(folds) == 1 else f"{folds[0]}-{folds[-1]}"


_USUAL = {
    "kind": ("uniform", "random"),
    "miss": (0,),
    "column": (None,),
    "groupings": (1,),
    "noise": (0,),
}


def setting_label(setting: dict[str, Any]) -> str:
    """A setting in few words.

    >>> setting_label({"p": 0.5, "r": 1, "kind": "uniform", "miss": 0.0}), setting_label({})
    ('p=0.5, r=1', 'given')
    """
    telling = {key: value for key, value in setting.items() if value not in _USUAL.get(key, ())}
    return ", ".join(f"{key}={value}" for key, value in telling.items()) or "given"
