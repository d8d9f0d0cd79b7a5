"""The rule by which users' files are read: accept the one reading that the file proves, or ask.

A reader lists the readings that the file allows, and marks those that it, or an option, proves.
"""

import operator
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Generic, TypeVar

from coarselearn.common.errors import InputError

_Value = TypeVar("_Value")
_OFFERS = 4


@dataclass(frozen=True)
class Reading(Generic[_Value]):
    """One way to take a part of a file."""

    value: _Value
    meaning: str  # a clause, such as "the day comes first"
    option: str  # that states this reading
    proved: bool = False


def settle(
    readings: Iterable[Reading[_Value]],
    cause: Callable[[], str],
    same: Callable[[_Value, _Value], bool] = operator.eq,
) -> Reading[_Value]:
    """The one proved reading; of several that come to the `same`, the first.

    Otherwise stop with the `cause`, and the option for each reading that is left.

    >>> ways = [Reading(1234, "it is 1234", "--decimal ."), Reading(1.234, "not", "--decimal ,")]
    >>> settle(ways, lambda: "'1,234' is unclear.")
    Traceback (most recent call last):
    coarselearn.common.errors.InputError: '1,234' is unclear. Give --decimal . if it is 1234, or \
--decimal , if not.
    """
    possible = list(readings)
    proved: list[Reading[_Value]] = []
    for reading in possible:
        is_needed = reading.proved and len(proved) < _OFFERS
        if is_needed and not any(same(reading.value, other.value) for other in proved):
            proved.append(reading)
    if len(proved) == 1:
        return proved[0]
    offers = list(dict.fromkeys(f"{r.option} if {r.meaning}" for r in proved or possible))[:_OFFERS]
    raise InputError(f"{cause()} Give {', or '.join(offers)}." if offers else cause())
