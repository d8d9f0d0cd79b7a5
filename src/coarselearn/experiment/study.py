"""From an experiment's tasks to the checked list of what it compares."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from coarselearn.common.errors import InputError
from coarselearn.datasets.catalog import BUILTIN
from coarselearn.experiment.checks import (
    WIDTHS,
    Abilities,
    Facts,
    check_learner,
    check_table,
    noted,
)
from coarselearn.experiment.config import Config, MethodEntry, Task, combinations, unknown
from coarselearn.experiment.fingerprint import code_digest, digest, file_digest
from coarselearn.experiment.learner import Learner
from coarselearn.methods import DEFAULT_METHOD, ENGINE, METHODS, Method
from coarselearn.tables.source import TableSource

_WORDS = {"candidates": "candidate sets", "votes": "votes", "shares": "group shares"}


@dataclass(frozen=True)
class Data:
    """A built-in data set or a user's table. `origin` changes whenever its bytes may have."""

    name: str
    source: str | TableSource
    facts: Facts
    origin: dict[str, str]
    credit: str
    files: dict[str, int]  # a user's files, and when each had last been changed

    @property
    def encoder(self) -> str | None:
        return None if isinstance(self.source, str) else self.source.encoder


@dataclass(frozen=True)
class Entrant:
    """A method with one value for each parameter."""

    name: str
    method: Method
    learner: Learner
    abilities: Abilities

    @property
    def parameters(self) -> str:
        tuned = {name: f"tuned{values}" for name, values in self.learner.tune.items()}
        return as_text(self.learner.parameters | tuned)

    @property
    def label(self) -> str:
        return f"{self.name} ({self.parameters})" if self.parameters else self.name


@dataclass(frozen=True)
class Trial:
    """A method on a data set. An empty `setting` stands for the weak labels that it brings."""

    data: Data
    supervision: str
    setting: dict[str, Any]
    entrant: Entrant

    @property
    def deciding_metric(self) -> str:
        """A few true labels say too little to rank methods by."""
        if self.data.facts.labelled == self.data.facts.rows:
            return "accuracy"
        return "share_error" if self.supervision == "shares" else "candidate_hit_rate"

    @property
    def can_be_saved(self) -> bool:
        """Whether this could be the model that is saved for a user's table."""
        method, is_own = self.entrant.method, bool(self.data.files) and not self.setting
        return is_own and method.storable and method.supervision != "labels"


def as_text(values: dict[str, Any]) -> str:
    return ", ".join(f"{name}={value}" for name, value in sorted(values.items()))


class Study:
    """Reads each data set and checks each method once, for all experiments of a config."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self._data: dict[str, Data] = {}

    def trials(self, name: str) -> Iterator[Trial]:
        experiment = self.config.of_kind("tasks")[name]
        for number, task in enumerate(experiment.tasks):
            key = f"experiments.{name}.tasks[{number}]"
            with _at(f"{key}.methods"):
                entrants = [each for entry in task.methods for each in _entrants(entry)]
            for dataset in task.datasets:
                data = self._dataset(dataset, f"{key}.datasets")
                if experiment.folds > data.facts.units:
                    raise InputError(
                        f"experiments.{name}.folds: choose from 2 to {data.facts.units}, as "
                        f"{dataset} has no more rows, blocks or groups than that"
                    )
                supervision, settings = _settings(task, data, key)
                for entrant in entrants:
                    with _at(f"{key}.methods"):
                        _check_pairing(entrant, data, supervision, is_given=not task.drawn)
                for setting in settings:
                    yield from (Trial(data, supervision, setting, each) for each in entrants)

    def _dataset(self, name: str, key: str) -> Data:
        if name not in self._data:
            if name in self.config.datasets:  # so that no new built-in set takes a user's name
                with _at(f"datasets.{name}"):
                    self._data[name] = _own(name, self.config.datasets[name])
            elif name in BUILTIN:
                with _at(f"{key}: {name}"):
                    self._data[name] = _builtin(name)
            else:
                raise unknown(key, "data set", name, [*self.config.datasets, *BUILTIN])
        return self._data[name]


@contextmanager
def _at(key: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{key}: {error}") from None


def _builtin(name: str) -> Data:
    known = BUILTIN[name]
    columns = list(known.columns or (f"x{number}" for number in range(known.features)))
    # Where columns have names, some are categories.
    width = sum(WIDTHS["text"] if name == "text" else 6 for name in known.columns) or known.features
    units = known.groups or known.rows
    facts = Facts(known.rows, columns, known.classes, known.rows, known.brings, units, width)
    return Data(name, name, facts, known.origin, known.credit, {})


def _own(name: str, source: TableSource) -> Data:
    for path in source.files:
        if not path.exists():
            raise InputError(f"there is no file {path}; paths start at {Path.cwd()}")
    files = [file for path in source.files for file in _files_at(path)]
    times = {str(file): file.stat().st_mtime_ns for file in files}
    origin = {str(file): f"sha256:{file_digest(file)}" for file in files}
    encoder = _files_at(Path(source.encoder)) if source.encoder else []
    key = digest(source.model_dump(), origin, [file.stat().st_mtime_ns for file in encoder])
    facts = Facts(**noted(check_table, key, source))
    origin |= {"encoder": f"sha256:{facts.encoder}"} if facts.encoder else {}
    return Data(name, source, facts, origin, "The user's own table", times)


def _files_at(path: Path) -> list[Path]:
    return [file for file in [path, *sorted(path.rglob("*"))] if file.is_file()]


def _entrants(entry: MethodEntry) -> Iterator[Entrant]:
    if entry.name in METHODS:
        method = METHODS[entry.name]
    elif re.fullmatch(r"[^\W\d]\w*([.:][^\W\d]\w*)+", entry.name):
        method = Method(entry.name.replace(":", "."), "either", storable=False, memory=ENGINE)
    else:
        raise unknown("", "method", entry.name, [*METHODS, "or an import path, module.Class"])
    for parameters in combinations(entry.parameters):
        learner = Learner(
            method.path,
            {name: _tupled(value) for name, value in sorted(parameters.items())},
            {name: [_tupled(value) for value in values] for name, values in entry.tune.items()},
            method.scales_itself,
        )
        with _at(entry.name):
            key = digest(vars(learner), code_digest(method.module))
            abilities = Abilities(**noted(check_learner, key, learner))
            yield Entrant(entry.name, method, learner, abilities)


def _tupled(value: Any) -> Any:
    """A list in the config is a sweep, so a list inside a list is one value."""
    return tuple(value) if isinstance(value, list) else value


def _settings(task: Task, data: Data, key: str) -> tuple[str, list[dict[str, Any]]]:
    facts = data.facts
    if not task.drawn:
        if facts.brings is None:
            raise InputError(
                f"{key}: {data.name} has only true labels, so add `candidates: {{p: 0.5, r: 1}}`, "
                "`votes: {per_row: 3}` or `groups: {size: 16}`"
            )
        return facts.brings, [{}]
    ((kind, drawn),) = task.drawn.items()
    if facts.labelled < facts.rows:
        raise InputError(
            f"{key}.{kind}: drawing weak labels takes a true label in every row, and {data.name} "
            f"has {facts.labelled} in {facts.rows} rows"
        )
    if task.groups and facts.is_weighted:
        raise InputError(f"{key}.groups: groups are drawn from single rows; leave out `weight`")
    if task.candidates and max(task.candidates.r) >= facts.classes:
        raise InputError(
            f"{key}.candidates.r: choose from 1 to {facts.classes - 1}, as {data.name} has "
            f"{facts.classes} classes, not {max(task.candidates.r)}"
        )
    for column in filter(None, task.groups.column if task.groups else []):
        if column not in facts.columns:
            raise unknown(f"{key}.groups.column", f"column of {data.name}", column, facts.columns)
    return "shares" if task.groups else kind, combinations(drawn.model_dump())


def _check_pairing(entrant: Entrant, data: Data, supervision: str, *, is_given: bool) -> None:
    method, facts = entrant.method, data.facts
    kind = entrant.abilities.supervision if method.supervision == "either" else method.supervision
    # A learner of sets reads votes as each row's top-voted classes.
    suited = {supervision, "either", "labels", "candidates" if supervision == "votes" else None}
    if kind == "labels" and not facts.labelled:
        raise InputError(f"{entrant.name} needs true labels, and {data.name} has none")
    if kind not in suited:
        others = (name for name, each in METHODS.items() if each.supervision in suited)
        raise InputError(
            f"{entrant.name} learns from {_WORDS[kind]}, but this task gives {data.name} "
            f"{_WORDS[supervision]}; choose from {', '.join(others)}"
        )
    default = DEFAULT_METHOD["shares" if supervision == "shares" else "candidates"]
    if supervision == "shares":
        is_published = kind == "shares" and entrant.name in METHODS.keys() - {default}
        is_lost = is_published and (facts.is_weighted or (facts.is_mixed and is_given))
    else:
        is_lost = facts.is_weighted and not entrant.abilities.takes_weights
    if is_lost:
        what = "weights" if facts.is_weighted else "sets or votes beside the shares"
        raise InputError(f"{entrant.name} cannot use the {what} of {data.name}; {default} can")
    if data.facts.classes > 2 and not entrant.abilities.many_classes:
        raise InputError(
            f"{entrant.name} takes two classes, and {data.name} has {data.facts.classes}; "
            "give it a task with two-class data sets"
        )
