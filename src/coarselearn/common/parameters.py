"""Checking an estimator's parameters against the annotations of its constructor."""

from functools import cache
from inspect import signature
from typing import Annotated, Any, get_type_hints

import numpy as np
from pydantic import ConfigDict, Field, TypeAdapter, ValidationError

from coarselearn.common.errors import InputError

Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
NonNegative = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Count = Annotated[int, Field(ge=1)]
Seed = int | np.random.RandomState | None


@cache
def _rules(cls: Any) -> dict[str, TypeAdapter[Any]]:
    hints = get_type_hints(cls.__init__, include_extras=True)
    config = ConfigDict(arbitrary_types_allowed=True, strict=True)
    names = signature(cls).parameters
    return {name: TypeAdapter(hints.get(name, Any), config=config) for name in names}


def check_parameters(estimator: Any) -> None:
    """Refuse a parameter whose value is outside its annotation."""
    for name, rule in _rules(estimator.__class__).items():
        value = getattr(estimator, name)
        try:
            rule.validate_python(value.item() if isinstance(value, np.generic) else value)
        except ValidationError as error:
            reason = error.errors()[0]["msg"].removeprefix("Input ")
            raise InputError(f"{name} {reason}, not {value!r}") from None
