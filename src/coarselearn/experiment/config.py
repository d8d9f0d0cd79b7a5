"""The shape of config.yaml, and one-line messages for what does not fit it."""

import re
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from coarselearn.common.errors import InputError
from coarselearn.datasets.crosstab_files import ELECTIONS
from coarselearn.tables.source import TableSource

T = TypeVar("T")


def _listed(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def _comma_separated(value: Any) -> Any:
    return [name.strip() for name in value.split(",")] if isinstance(value, str) else value


def _with_numbers(value: Any) -> Any:
    """YAML 1.1 reads 1e-3 as text."""
    if isinstance(value, Mapping):
        return {key: _with_numbers(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_numbers(item) for item in value]
    is_number = isinstance(value, str) and re.fullmatch(r"[-+]?[\d.]*\d\.?[eE][-+]?\d+", value)
    return float(value) if is_number else value


Sweep = Annotated[list[T], BeforeValidator(_listed), Field(min_length=1)]
Share = Annotated[float, Field(ge=0, le=1)]
Count = Annotated[int, Field(ge=1)]
# These names become folders. The pipeline's own folders start with an underscore.
NAME = r"[A-Za-z0-9][A-Za-z0-9_.-]{0,59}"
Name = Annotated[str, Field(pattern=f"^{NAME}$")]


def unknown(key: str, what: str, name: object, choices: Iterable[str]) -> InputError:
    """The message for a name that is not among the valid ones."""
    valid = list(choices)
    near = get_close_matches(str(name).lower(), valid, n=1)
    hint = f" (did you mean {near[0]}?)" if near else ""
    where = f"{key}: " if key else ""
    return InputError(f"{where}unknown {what} {name!r}{hint}; choose from {', '.join(valid)}")


def combinations(sweeps: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Every way to take one value from each list.

    >>> combinations({"p": [1, 2], "r": 3})
    [{'p': 1, 'r': 3}, {'p': 2, 'r': 3}]
    """
    choices = product(*map(_listed, sweeps.values()))
    return [dict(zip(sweeps, values, strict=True)) for values in choices]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Candidates(Section):
    """Candidate sets to draw from the true labels."""

    p: Sweep[Share]
    r: Sweep[Count]
    kind: Sweep[Literal["uniform", "class", "row"]] = ["uniform"]
    miss: Sweep[Share] = [0.0]


class Groups(Section):
    """Groups to draw inside each training fold."""

    size: Sweep[Count]
    kind: Sweep[Literal["random", "skewed", "features"]] = ["random"]
    column: Sweep[str | None] = [None]
    groupings: Sweep[Count] = [1]
    noise: Sweep[Annotated[float, Field(ge=0)]] = [0.0]


class Votes(Section):
    """Annotators' votes to draw from the true labels."""

    annotators: Sweep[Count] = [20]
    per_row: Sweep[Count] = [3]
    accuracy: Sweep[Annotated[float, Field(gt=0, lt=1)]] = [0.7]

    @model_validator(mode="after")
    def _enough_annotators(self) -> "Votes":
        if max(self.per_row) > min(self.annotators):
            raise ValueError("`per_row` should be at most the number of `annotators`")
        return self


class MethodEntry(Section):
    """A method's name or import path, its parameters, and those to tune in each training fold."""

    name: str
    parameters: dict[str, Sweep[Any]] = {}
    tune: dict[str, Sweep[Any]] = {}

    @model_validator(mode="before")
    @classmethod
    def _from_yaml(cls, entry: Any) -> Any:
        if isinstance(entry, str):
            return {"name": entry}
        if isinstance(entry, Mapping) and len(entry) == 1:
            ((name, parameters),) = entry.items()
            if isinstance(parameters, Mapping | None):
                parameters = _with_numbers(parameters or {})
                return {"name": name, "tune": parameters.pop("tune", {}), "parameters": parameters}
        raise ValueError("write a method as `name` or as `{name: {parameter: value}}`")


_DRAWN: dict[str, type[Section]] = {"candidates": Candidates, "votes": Votes, "groups": Groups}


class Task(Section):
    datasets: Sweep[str]
    candidates: Candidates | None = None
    votes: Votes | None = None
    groups: Groups | None = None
    methods: Sweep[MethodEntry]

    @property
    def drawn(self) -> dict[str, Section]:
        return {key: value for key in _DRAWN if (value := getattr(self, key))}

    @model_validator(mode="after")
    def _one_kind(self) -> "Task":
        if len(self.drawn) > 1:
            first, second, *_ = self.drawn
            raise ValueError(f"give either {first} or {second}; the other needs a task of its own")
        return self


class Experiment(Section):
    folds: Annotated[int, Field(ge=2)] = 5
    repeats: Count = 1
    tasks: Sweep[Task]


class Elections(Section):
    """Crosstabs of elections whose true tables were published."""

    elections: Sweep[str] = list(ELECTIONS)

    @model_validator(mode="after")
    def _known(self) -> "Elections":
        for name in set(self.elections) - ELECTIONS.keys():
            raise unknown("", "election", name, ELECTIONS)
        return self


# An experiment's `kind` names its section here, and the rules that run it ask for that kind.
KINDS: dict[str, type[Section]] = {"tasks": Experiment, "elections": Elections}


class Config(Section):
    run: Annotated[Sweep[str], BeforeValidator(_comma_separated)]
    seed: Annotated[int, Field(ge=0)] = 0
    mirror: Path | None = None
    batch_size: Count | None = None
    experiments: dict[Name, Any]  # `read_config` checks each by its kind
    datasets: Annotated[dict[Name, TableSource], BeforeValidator(lambda own: own or {})] = {}

    def of_kind(self, kind: str) -> dict[str, Any]:
        return {name: each for name, each in self.experiments.items() if type(each) is KINDS[kind]}

    def running(self, kind: str) -> dict[str, Any]:
        """The experiments of a kind that are under `run`."""
        return {name: self.experiments[name] for name in self.run if name in self.of_kind(kind)}


def read_config(raw: Mapping[str, Any]) -> Config:
    """Check the keys and the ranges that need no data."""
    config: Config = _checked(Config, raw)
    for name, keys in config.experiments.items():
        kind = "tasks"
        if isinstance(keys, Mapping):
            keys = dict(keys)
            kind = str(keys.pop("kind", kind))
        if kind not in KINDS:
            raise unknown(f"experiments.{name}.kind", "kind", kind, KINDS)
        config.experiments[name] = _checked(KINDS[kind], keys, "experiments", name)
    for name in config.run:
        if name not in config.experiments:
            raise unknown("run", "experiment", name, config.experiments)
    return config


def _checked(section: type[Section], keys: Any, *place: str) -> Any:
    try:
        return section.model_validate(keys)
    except ValidationError as errors:
        # A misspelt key is also a missing one, and the misspelling says more.
        first = min(errors.errors(), key=lambda error: error["type"] != "extra_forbidden")
        raise _explained(first, (*place, *first["loc"]), section) from None


def _explained(error: Any, place: tuple[str | int, ...], top: type[Section]) -> InputError:
    if error["type"] == "extra_forbidden":
        *parents, name = place
        return unknown(_dotted(parents), "key", name, _section_at(parents, top).model_fields)
    if error["type"] == "missing":
        return InputError(f"{_dotted(place)}: this key is required")
    if error["type"] == "string_pattern_mismatch":
        return InputError(
            f"{_dotted(place[:-2])}: the name {error['input']!r} must start with a letter or digit "
            "and have at most 60 letters, digits, dots, dashes and underscores"
        )
    if error["type"] == "model_type":
        return InputError(f"{_dotted(place)}: should hold keys and values, not {error['input']!r}")
    reason = error["msg"].removeprefix("Value error, ").removeprefix("Input ")
    given = "" if isinstance(error["input"], Mapping | list) else f", not {error['input']!r}"
    return InputError(f"{_dotted(place)}: {reason}{given}")


def _section_at(place: list[str | int], top: type[Section]) -> type[BaseModel]:
    match place:
        case ["datasets", _]:
            return TableSource
        case [*_, "tasks", _]:
            return Task
        case [*_, "tasks", _, str(kind)]:
            return _DRAWN[kind]
    return top


def _dotted(place: Iterable[str | int]) -> str:
    parts = (f"[{key}]" if isinstance(key, int) else f".{key}" for key in place)
    return "".join(parts).removeprefix(".")
