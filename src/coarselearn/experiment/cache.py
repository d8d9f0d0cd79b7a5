"""The cache's files. Each is written whole, under a name that holds a digest of all its causes."""

import pickle
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from coarselearn.common.errors import InputError
from coarselearn.common.files import written_whole

RESULTS = Path("results")
CACHE = RESULTS / "_cache"
RUNS = RESULTS / "_runs"


@dataclass(frozen=True)
class Artefact:
    """A cached value: `function(**arguments, **values of needs)`. Equal paths mean equal values."""

    path: str
    stage: str = field(compare=False)
    function: str = field(compare=False)  # an import path
    arguments: dict[str, Any] = field(compare=False)
    needs: dict[str, "Artefact"] = field(compare=False)
    code: dict[str, str] = field(compare=False)  # the digest of each module behind the function
    files: dict[Path, str] = field(compare=False)  # and of each user's file that it reads

    def exists(self) -> bool:
        return Path(self.path).exists()

    def read(self) -> Any:
        return read(Path(self.path))


@lru_cache(maxsize=16)
def recent(artefact: Artefact) -> Any:
    """An artefact's value, read once for the many fits that share it."""
    return artefact.read()


def write(path: Path, value: Any) -> None:
    with written_whole(path) as scratch, scratch.open("wb") as file:
        pickle.dump(value, file, pickle.HIGHEST_PROTOCOL)


def read(path: Path) -> Any:
    try:
        with path.open("rb") as file:
            return pickle.load(file)
    except (EOFError, pickle.UnpicklingError):
        path.unlink()
        raise InputError(f"{path} was damaged and has been removed. Run again.") from None
