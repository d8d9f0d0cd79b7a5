"""A method with its parameters, as a job is handed it."""

import sys
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Learner:
    path: str
    parameters: dict[str, Any]
    tune: dict[str, list[Any]]
    scales_itself: bool

    @property
    def module(self) -> str:
        return self.path.rpartition(".")[0]

    def load(self) -> Any:
        """Import the class. Users keep their own in the pipeline's folder."""
        if (folder := str(Path.cwd())) not in sys.path:
            sys.path.append(folder)
        return getattr(import_module(self.module), self.path.rpartition(".")[2])

    def build(self, **overrides: Any) -> Any:
        """An unfitted instance of the class."""
        return self.load()(**self.parameters | overrides)
