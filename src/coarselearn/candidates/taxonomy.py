"""Names that stand for several classes: a parent in a taxonomy, and "not X"."""

from collections.abc import Iterable, Sequence
from graphlib import CycleError, TopologicalSorter

from coarselearn.common.errors import InputError, some_of
from coarselearn.common.spelling import folded, tidy

_NOT = "not "


class Taxonomy:
    """The classes that each name stands for. Letter case and stray spaces make no difference.

    Parameters
    ----------
    pairs : (name, class) pairs
        The name stands for that class, which may itself be the name in other pairs. A pair with
        one side empty, or with the same on both, just declares a class.
    used : names, optional
        The names that occur in the data. One that `pairs` lacks is a class, unless it is "not X".

    Attributes
    ----------
    classes : list, sorted
        The names that stand for nothing but themselves.

    Examples
    --------
    >>> birds = Taxonomy([("gull", "herring"), ("gull", "ivory"), ("seabird", "gull")], ["wren"])
    >>> birds.candidates(["Seabird"]), birds.candidates(["not gull"])
    (['herring', 'ivory'], ['wren'])
    """

    def __init__(self, pairs: Iterable[tuple[str, str]], used: Iterable[str] = ()) -> None:
        pairs = list(pairs)
        plain = [name for name in used if not folded(name).startswith(_NOT)]
        names = [name for pair in pairs for name in pair] + plain
        self._spelling = {folded(name): tidy(name) for name in reversed(names) if folded(name)}

        children: dict[str, set[str]] = {key: set() for key in self._spelling}
        for parent, child in (map(folded, pair) for pair in pairs):
            if parent and child:
                children[parent].add(child)
        children = {key: set() if below == {key} else below for key, below in children.items()}

        self._members: dict[str, set[str]] = {}
        for key in self._children_first(children):
            below = [self._members[child] for child in children[key]]
            self._members[key] = set.union(*below) if below else {self._spelling[key]}
        self.classes = sorted(self._spelling[key] for key in children if not children[key])

    def candidates(self, names: Sequence[str]) -> list[str]:
        """The classes that one row's names leave possible; all of them if it has no name.

        Plain names add their classes. "not a" with "not b" rules out both, and "gull" with
        "not herring" is the other gulls.
        """
        named: set[str] = set()
        denied: set[str] = set()
        for name in names:
            key = folded(name)
            if key in self._members:
                named |= self._members[key]
            elif (rest := key.removeprefix(_NOT)) in self._members:
                denied |= self._members[rest]
            else:
                raise InputError(
                    f"{tidy(name)!r} names no class and no parent. The classes are "
                    f"{some_of(map(repr, self.classes), 12)}. Correct it."
                )
        # "wren or not gull" is read as the wider of its two meanings, which cannot be wrong.
        narrowed = named and (not denied or named & denied)
        left = (named if narrowed else set(self.classes)) - denied
        if not left:
            raise InputError(f"{some_of(map(repr, names))} rules out every class. Correct it.")
        return sorted(left)

    def _children_first(self, children: dict[str, set[str]]) -> list[str]:
        try:
            return list(TopologicalSorter(children).static_order())
        except CycleError as error:
            cycle = " → ".join(repr(self._spelling[key]) for key in reversed(error.args[1]))
            raise InputError(
                f"The taxonomy has a cycle, in which each name stands for the next: {cycle}. "
                "Remove one of those lines."
            ) from None
