"""Which parts of a table of totals are the classes, and what they are out of.

The proof of a reading is that its classes add up, in every group, to 1, to 100, to the group's
rows or to another column. Where nothing adds up, the header or an option must say what is meant.
"""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from coarselearn.common.arrays import Array
from coarselearn.common.errors import InputError, some_of
from coarselearn.common.readings import Reading
from coarselearn.common.spelling import folded, match_names
from coarselearn.tables.amounts import PERCENT
from coarselearn.tables.share_layout import NO_CLASS, Layout
from coarselearn.tables.source import TotalsOptions, Unit

ROWS = "rows"  # as --total, the group's own rows
_ENDLESS = 1e200  # for infinity, which cannot be multiplied by 0
_TOTAL = re.compile(r"(.*\W)?(totals?|population|size)(\W.*)?|sum|all")
_COUNT = re.compile(r"(.*\W)?counts?(\W.*)?|(n|num|number)\W.*")
_NO_CLASS = re.compile(
    r"(.*\W)?(year|date|code|id|fips|moe|margin|rate|ratio|turnout|registered|cast|(sub)?totals?)"
    r"(\W.*)?|(mean|median|average|avg)\W.*|.*\W(mean|median|avg)|.*\d{3}m|" + re.escape(NO_CLASS)
)


@dataclass
class Whole:
    """What classes may add up to: in each group, something between `low` and `high`."""

    unit: Unit
    name: str
    low: Array
    high: Array
    part: int | None = None  # of the layout


@dataclass
class Choice:
    """Classes, and what they are out of; with no `whole`, counts out of their own sum."""

    layout: Layout
    parts: list[int]
    whole: Whole | None
    has_rest: bool = False
    counted: Whole | None = None  # how many people some shares or percents were counted on

    @property
    def unit(self) -> Unit:
        return self.whole.unit if self.whole else "count"

    @property
    def ends(self) -> Array:
        """(2, groups, classes)"""
        return self.layout.ends[slice(2, 4) if self.unit == "count" else slice(2)][..., self.parts]

    @property
    def sums(self) -> Array:
        """What each group's amounts are out of; NaN where that is withheld."""
        own = self.ends.sum(axis=2).mean(axis=0)
        own = np.where(np.isfinite(own) & (len(self.parts) > 1) & (not self.has_rest), own, np.nan)
        return (
            np.where(self.whole.low == self.whole.high, self.whole.low, own) if self.whole else own
        )

    def agrees(self, other: "Choice") -> bool:
        """Whether both give the same shares, as counts do beside their percents."""
        with np.errstate(all="ignore"):
            mine, its = (np.minimum(each.ends / each.sums[:, None], 1) for each in (self, other))
        if mine.shape != its.shape:
            return False
        mine, its = (each[..., np.argsort(np.nansum(each[0], axis=0))] for each in (mine, its))
        return not (np.abs(mine - its) > 0.0101).any()


class Prover:
    """Lists the readings of one layout. `sizes` holds each group's rows or people, if known."""

    def __init__(self, layout: Layout, sizes: Array | None, options: TotalsOptions) -> None:
        self.layout, self.sizes, self.options = layout, sizes, options
        self.low, self.high = layout.ends[0], np.minimum(layout.ends[1], _ENDLESS)
        self.words = [folded(name).replace("_", " ") for name in layout.names]
        ones = np.ones(len(self.low))
        self.rows = None if sizes is None else Whole("count", "the groups' rows", sizes, sizes)
        self.scales = [
            Whole("share", "1", ones, ones),
            Whole("percent", "100", 100 * ones, 100 * ones),
        ]
        self.total = self._stated_total()
        self.eligible = [at for at in layout.eligible if not self.total or at != self.total.part]

    def readings(self) -> list[Reading[Choice]]:
        """Those whose classes add up; or, if there are none, those that the amounts allow."""
        if not self.eligible:
            return []
        summed = [each for each in self._adding_up() if self._is_allowed(each.unit)]
        if self.layout.contests:  # any one contest adds up
            summed = [each for each in summed if len(each.parts) == len(self.eligible)]
        if self.total:
            summed = [each for choice in summed if (each := self._out_of_total(choice))]
        widest = [each for each in summed if not any(_widens(other, each) for other in summed)]
        return [self._reading(each, True) for each in widest] or list(self._allowed())

    def nearest_miss(self, groups: list[str]) -> str:
        """Why the columns, taken together, prove nothing."""
        parts = self._varying()
        names, sums = self._listed(parts), self.low[:, parts].sum(axis=1)
        if (negative := (self.low[:, parts] < 0).any(axis=1)).any() and not self.options.noise:
            found = some_of(repr(groups[at]) for at in np.flatnonzero(negative))
            return f"the groups {found} have a negative amount. Correct it, or give --noise."
        if len(parts) == 1 and any(self._allowed()):
            return f"nothing shows what {sums.max():g} in column {names} stands for."
        wholes = [self.total] if self.total else [*filter(None, [self.rows]), *self.scales]
        wholes = [each for each in wholes if self._is_allowed(each.unit)] or wholes
        fits = [self._fits(self._mask(parts), each)[:, 0] for each in wholes]
        if (best := max(fits, key=np.sum)).all():
            return f"too much is withheld to show what {names} add up to."
        odd = int(best.argmin())
        targets = " or ".join(
            each.name if each.unit != "count" else f"{each.name} ({each.low[odd]:g})"
            for each in wholes
        )
        return (
            f"in group {groups[odd]!r}, {names} add up to {sums[odd]:g}, and not to {targets}. "
            "Correct it, or state any --noise, --rounding, --weight of the rows or --total."
        )

    def _stated_total(self) -> Whole | None:
        if (name := self.options.total) is None:
            return None
        if (at := match_names([name], self.layout.names)[0]) >= 0:
            return self._column(at)
        if name == ROWS and self.rows:
            return self.rows
        listed = some_of(map(repr, self.layout.names), 12)
        raise InputError(f"--total: {name!r} is none of {listed}, which have one amount a group.")

    def _column(self, at: int) -> Whole:
        return Whole("count", repr(self.layout.names[at]), self.low[:, at], self.high[:, at], at)

    def _is_allowed(self, unit: Unit) -> bool:
        return self.options.unit in (None, unit)

    def _mask(self, parts: list[int]) -> Array:
        return np.isin(np.arange(len(self.words)), parts)[:, None]

    def _slack(self, whole: Whole, classes: Array | int) -> Array:
        """How far a sum of so many classes may be off, as (groups, sums)."""
        terms = classes + (whole.part is not None)
        spread = 5 * self.options.noise * np.sqrt(terms) * np.ones((len(self.low), 1))
        if whole.unit == "count":
            is_whole = not (self.low % 1).any() or whole.part is not None
            printed = 1e-6 * whole.low[:, None] + (0 if is_whole else 1e-3)
            printed = printed + (0.5 if whole is self.rows and (whole.low % 1).any() else 0)
        else:  # shares are often printed as whole percents, and nobody thinks of that as rounding
            printed = whole.low[:, None] * (
                np.minimum(0.005 * classes, 0.05) * (classes > 1) + 1e-9
            )
            people = 100 if self.sizes is None else np.maximum(self.sizes, 1)[:, None]
            spread = spread * whole.low[:, None] / people
        return printed + spread + terms * self.options.rounding / 2

    def _fits(self, masks: Array, whole: Whole, groups: slice = slice(None)) -> Array:
        """(groups, sets of parts): whether the set can make up the whole, or is empty there."""
        least, most = self.low[groups] @ masks, self.high[groups] @ masks
        slack = self._slack(whole, masks.sum(axis=0))[groups]
        is_within = least <= whole.high[groups, None] + slack
        return is_within & ((most >= whole.low[groups, None] - slack) | (most == 0))

    def _adding_up(self) -> Iterator[Choice]:
        subsets = np.zeros((len(self.words), 1), bool)
        if len(self.eligible) > 1:
            picks = _subsets(len(self.eligible), every=not self.layout.is_chosen)
            subsets = np.zeros((len(self.words), len(picks)), bool)
            subsets[self.eligible] = picks.T
        largest = np.argsort(-self.low.sum(axis=0), kind="stable")[:8].tolist()
        is_used = (self.high > 0).any(axis=0)
        for whole in (*filter(None, [self.rows]), *self.scales, *map(self._column, largest)):
            masks = subsets & (np.arange(len(self.words)) != whole.part)[:, None]
            is_all = masks.sum(axis=0) == len(self.eligible)
            masks = masks[:, (masks[is_used].sum(axis=0) > 1) | (is_all & (masks.sum(axis=0) > 1))]
            masks = np.unique(masks[:, self._fits(masks, whole, slice(40)).all(axis=0)], axis=1)
            for mask in masks.T:
                parts = np.flatnonzero(mask).tolist()
                if self._fits(mask[:, None], whole).all() and self._is_proof(parts, whole):
                    yield Choice(self.layout, parts, whole)

    def _is_proof(self, parts: list[int], whole: Whole) -> bool:
        """Withheld cells and empty groups fit anything, so some groups must be neither."""
        most = self.high[:, parts].sum(axis=1)
        is_closed = (most < _ENDLESS) & (whole.high < _ENDLESS)
        is_signed = (self.low[:, parts] < 0).any() and not self.options.noise
        # Under much noise, any column is roughly the sum of some others.
        is_loose = whole.part is not None and (
            4 * self._slack(whole, len(parts)).sum() > whole.low.sum()
        )
        return not (is_signed or is_loose) and (most[is_closed] > 0).sum() > (most == 0).sum()

    def _out_of_total(self, choice: Choice) -> Choice | None:
        """The same classes, out of the stated total."""
        assert self.total
        if choice.unit != "count":
            return replace(choice, counted=self.total)
        return self._within(choice.parts, self.total)

    def _within(self, parts: list[int], whole: Whole) -> Choice | None:
        """These classes and a rest, if they never exceed the whole."""
        slack = self._slack(whole, len(parts))[:, 0]
        if (self.low[:, parts].sum(axis=1) > whole.high + slack).any():
            return None
        has_rest = len(parts) > 1 and not self._fits(self._mask(parts), whole).all()
        return Choice(self.layout, parts, whole, has_rest)

    def _varying(self) -> list[int]:
        """The eligible parts, but for those that are the same in every group, as a year is."""
        if self.layout.is_chosen or len(self.low) < 3:
            return self.eligible
        low, high = self.low[:, self.eligible], self.high[:, self.eligible]
        is_steady = (low == low[0]).all(axis=0) & (high == low).all(axis=0) & (low[0] > 0)
        # The largest may be the total, unless its name says otherwise.
        largest = low[0].argmax()
        is_steady[largest] &= bool(_NO_CLASS.fullmatch(self.words[self.eligible[largest]]))
        return np.array(self.eligible)[~is_steady].tolist() or self.eligible

    def _allowed(self) -> Iterator[Reading[Choice]]:
        """Readings that no sum proves. The header and the options are the only witnesses."""
        parts, total, stated = self._varying(), self.total, self.options.unit
        if total is None and (total := self._headed_total()):
            parts = [at for at in parts if at != total.part]
        if not parts or ((self.low[:, parts] < 0).any() and not self.options.noise):
            return
        if self.layout.contests:
            choice = Choice(self.layout, parts, None)
            yield Reading(choice, "that is one of several contests", self.layout.contests)
        is_sure = not self.layout.contests and (self.layout.is_chosen or not self._odd(parts))
        is_named = bool(self.options.share_columns or self.total)
        is_whole = not (self.low[:, parts] % 1).any()
        is_percent = all(self.layout.sources[at][1].is_percent for at in parts)
        says_count = all(_COUNT.fullmatch(self.words[at]) for at in parts)
        says_percent = any(PERCENT.search(self.layout.sources[at][0]) for at in parts)
        scaled = [each for whole in self.scales if (each := self._within(parts, whole))]
        cues = {
            "count": not is_percent and (says_count or (is_whole and bool(total or not scaled))),
            "share": not (is_whole or is_percent or says_percent or says_count),
            "percent": is_percent,
        }
        counts = [Choice(self.layout, parts, None)] if len(parts) > 1 and not total else []
        if (whole := total or self.rows) and (within := self._within(parts, whole)):
            counts.append(within)
        may_count = stated or self.options.noise or (is_whole and not is_percent) or not scaled
        for choice in [
            *(counts if may_count else []),
            *(replace(c, counted=total) for c in scaled),
        ]:
            if not self._is_allowed(choice.unit):
                continue
            is_shown = bool(stated or cues[choice.unit])
            if choice.whole is None:
                is_shown = self._is_own_sum(choice, is_whole and not is_percent)
            elif choice.whole is self.rows and self.total is None and len(parts) > 1:
                is_shown = False
            elif choice.has_rest:  # where most groups add up, the others are more likely slips
                is_usual = self._fits(self._mask(parts), choice.whole).mean() < 0.5
                is_shown &= is_named and bool(is_usual or stated or self.total)
            is_alone = len(parts) == 1 and bool(stated or is_percent)
            yield self._reading(choice, is_shown and (is_sure or is_alone), adds_up=False)
        at = self._dominant(parts) if len(parts) > 1 and not total else None
        if at is not None and (
            within := self._within([p for p in parts if p != at], self._column(at))
        ):
            yield self._reading(within, False, adds_up=False)

    def _is_own_sum(self, choice: Choice, look_like_counts: bool) -> bool:
        """Counts of others than the rows need --unit. With no rows, counts are what is expected."""
        is_stated = self.options.unit == "count" or (self.sizes is None and look_like_counts)
        may_hold_total = not (self.layout.is_chosen or self.layout.columns)
        if may_hold_total and self._dominant(choice.parts) is not None:
            return False
        return is_stated and np.isnan(choice.sums).mean() < 0.5

    def _headed_total(self) -> Whole | None:
        """The one column that is named like a total or equals the rows, and is the largest."""
        chosen = self.layout.eligible if self.layout.is_chosen else range(len(self.words))
        parts = self._varying()
        found = [
            at
            for at in chosen
            if (self._is_named_total(at) or (self.low[:, at] == self.sizes).all())
            and (others := [other for other in parts if other != at])
            and (self.high[:, at] >= self.low[:, others].max(axis=1)).mean() > 0.9
        ]
        return self._column(found[0]) if len(found) == 1 else None

    def _is_named_total(self, at: int) -> bool:
        is_n = self.words[at] == "n" and "y" not in self.words
        return is_n or bool(_TOTAL.fullmatch(self.words[at]))

    def _dominant(self, parts: list[int]) -> int | None:
        """A part that is never less than all the others together, as their total would be."""
        at = parts[self.low[:, parts].sum(axis=0).argmax()]
        others = self.low[:, parts].sum(axis=1) - self.low[:, at]
        return at if (self.high[:, at] >= others).all() else None

    def _odd(self, parts: list[int]) -> bool:
        """Whether some parts seem to be of another kind than the rest, or no class at all."""
        measures = [bool(_NO_CLASS.fullmatch(self.words[at])) for at in parts]
        if any(measures) and (not all(measures) or len(parts) == 1):
            return True
        kinds = {
            (self.layout.sources[at][1].is_percent, (self.low[:, at] % 1).any()) for at in parts
        }
        return len(kinds) > 1 and not (self.layout.columns or self.options.noise)

    def _listed(self, parts: list[int]) -> str:
        return some_of(repr(self.layout.names[at]) for at in parts)

    def _reading(self, choice: Choice, proved: bool, adds_up: bool = True) -> Reading[Choice]:
        whole, parts = choice.whole, choice.parts
        meaning = f"{self._listed(parts)} {'are' if len(parts) > 1 else 'holds'} {choice.unit}s"
        if whole is None:
            meaning += " of all that were counted"
        elif len(parts) > 1 and not choice.has_rest:
            meaning += f" that add up to {whole.name}"
        elif whole.unit == "count":
            meaning += f" out of {whole.name}"
        if choice.has_rest:
            meaning += " that leave a rest" if choice.unit != "count" else ", with a rest"
        options = [self.layout.option(parts)] if len(self.words) > 1 else []
        if (
            whole
            and whole.unit == "count"
            and not adds_up
            and (whole.part is not None or parts[1:])
        ):
            name = ROWS if whole.part is None else self.layout.names[whole.part]
            options.append(f"--total {shlex.quote(name)}")
        return Reading(choice, meaning, " ".join([*options, f"--unit {choice.unit}"]), proved)


def _widens(wide: Choice, narrow: Choice) -> bool:
    """Without a class that is tiny or zero, the others add up too. That is no other reading."""
    return (
        wide.unit == narrow.unit
        and set(wide.parts) > set(narrow.parts)
        and (np.array_equal(wide.sums, narrow.sums, equal_nan=True) or wide.whole is narrow.whole)
    )


def _subsets(count: int, every: bool) -> Array:
    """(sets, columns): every set of a few columns. Of many, the runs and the alternate ones."""
    at = np.arange(count)
    if not every:
        return np.ones((1, count), bool)
    if count <= 12:
        return (np.arange(2**count)[:, None] >> at) % 2 == 1
    ends = product(range(min(count, 30)), range(max(count - 30, 0), count), (1, 2))
    runs = [(at >= first) & (at <= last) & ((at - first) % step == 0) for first, last, step in ends]
    return np.vstack([*runs, ~np.eye(count, dtype=bool)])
