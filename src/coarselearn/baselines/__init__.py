"""The learners by class name, imported on first use: `from coarselearn.baselines import IPAL`."""

from typing import Any

from coarselearn.methods import METHODS

_BY_CLASS = {method.class_name: method for method in METHODS.values()}
__all__ = list(_BY_CLASS)


def __getattr__(name: str) -> Any:
    if name not in _BY_CLASS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return _BY_CLASS[name].load()


def __dir__() -> list[str]:
    return __all__
