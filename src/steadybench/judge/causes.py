"""What differs between two sides' amounts, whichever observer gave them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from msgspec import structs

from steadybench.model.amounts import (
    COSTS,
    HOST_MEMORY,
    INSTRUCTIONS,
    NANOSECONDS,
    NANOSECONDS_EACH,
    OTHERS,
    PARTS,
    Amount,
    Cause,
    Item,
    callee_and_caller,
)
from steadybench.model.comparison import JUDGED, Row
from steadybench.model.method_settings import NAMES_LIBRARIES
from steadybench.model.metrics import without_metric
from steadybench.model.notes.observing import Explaining
from steadybench.model.result import COUNTED_BY, Result
from steadybench.stats.paired import FEWEST_PAIRS, estimate
from steadybench.stats.two_samples import difference, level_of

ERROR_RATE = 0.03  # for all of a row's intervals together
_MOST_OF_A_KIND = 50
MAJOR_SHARE = 0.02  # of a sampled profile; a function with this has tens of samples in a launch
SAMPLING_NOISE = 0.002  # of the whole: the few samples that any small function may get or miss


class _Rule(NamedTuple):
    """What is assumed of an amount before its launches are seen, and what is worth a word."""

    scatter: float = 0.0  # as a share of itself; 0: exact, unless its launches differ
    least_share: float = 0.0  # of the whole that it is part of, or else of itself
    least: float = 0.0  # in its unit


_ON_DEVICE = _Rule(scatter=0.002, least_share=0.001)
# Of any time on a GPU that is throttled or shared, until there are launches enough to show it.
_DISTURBED_SCATTER = 0.05
_RULES: dict[object, _Rule] = {
    ("kernel", NANOSECONDS): _ON_DEVICE,
    ("kernel", NANOSECONDS_EACH): _ON_DEVICE,
    ("copy", NANOSECONDS): _Rule(scatter=0.05, least_share=0.001),
    ("function", INSTRUCTIONS): _Rule(least_share=0.0001),
    "memory": _Rule(least_share=0.01, least=2**20),
    HOST_MEMORY: _Rule(scatter=0.01, least_share=0.1, least=2**20),
    "start": _Rule(scatter=0.1, least_share=0.25, least=1e7),
}


class Difference(NamedTuple):
    item: Item
    base: float | None  # None: among those that were too small to store
    new: float | None
    half_width: float  # of the interval around `change`; 0 if that is exact
    whole: float  # what it is a part of, on the base side; or else itself

    @property
    def change(self) -> float:
        return (self.new or 0.0) - (self.base or 0.0)

    @property
    def share(self) -> float:
        return abs(self.change) / self.whole if self.whole else 0.0

    @property
    def is_sure(self) -> bool:
        return abs(self.change) > self.half_width


def differences(
    base: Sequence[Amount], new: Sequence[Amount], *, sampled: bool = False, disturbed: bool = False
) -> list[Difference]:
    """Of all that is known of both sides. A profiler's `sampled` launches were made in pairs."""
    sides = _Side(base), _Side(new)
    items = [item for item in {**sides[0].values, **sides[1].values} if item.name != OTHERS]
    known = {
        item: (old, now)
        for item in items
        if item.kind != "total"
        and (old := sides[0].of(item, sides[1])) is not None
        and (now := sides[1].of(item, sides[0])) is not None
    }
    wholes = _wholes(known)
    if sampled:
        return _in_pairs(known, wholes)
    noisy = {i for i, both in known.items() if _rule(i).scatter or any(len({*v}) > 1 for v in both)}
    found = []
    for item, (old, now) in known.items():
        before, after = (level_of(values) if values else None for values in (old, now))
        width = 0.0
        if item in noisy and old and now:
            is_time = item.kind in ("kernel", "copy") and item.unit in COSTS
            is_shaky = disturbed and is_time and len(old) + len(now) < 2 * FEWEST_PAIRS
            scatter = max(_rule(item).scatter, _DISTURBED_SCATTER * is_shaky)
            assumed = scatter * min(filter(None, (before, after)), default=0.0)
            width = difference(old, now, assumed).half_width(ERROR_RATE / len(noisy))
        found.append(Difference(item, before, after, width, wholes[item]))
    return found


def causes_in_pairs(base: Result, new: Result) -> tuple[Cause, ...]:
    return causes(base.amounts, new.amounts, disturbed=_is_disturbed([base, new]))


def causes_since(earlier: Sequence[Result], new: Result, *, has_moved: bool) -> tuple[Cause, ...]:
    """Each run counts as one launch, since those of one night agree better than nights do.

    Unless its value `has_moved`, what the latest run already had is no news.
    """
    if COUNTED_BY in new.evidence and new.method_revision >= NAMES_LIBRARIES:
        earlier = [one for one in earlier if one.method_revision >= NAMES_LIBRARIES]
    found = causes(_over_runs(earlier), _over_runs([new]), disturbed=_is_disturbed([*earlier, new]))
    latest = {one.item: one.values[0] for one in _over_runs(earlier[-1:])}

    def is_news(cause: Cause) -> bool:
        then = latest.get(Item(cause.kind, cause.name, cause.unit), 0.0)
        return not latest or abs(then - (cause.base or 0.0)) <= abs(then - (cause.new or 0.0))

    return found if has_moved else tuple(filter(is_news, found))


def causes(
    base: Sequence[Amount], new: Sequence[Amount], *, disturbed: bool = False
) -> tuple[Cause, ...]:
    """The differences that are sure and worth a word, greatest first.

    A part's counts stand with its cost, and the start, which no time includes, stands last.
    """
    if not (base and new):
        return ()
    every = differences(base, new, disturbed=disturbed)
    costs = {one.item[:2]: one for one in every if one.item.unit in COSTS}

    def is_cause(one: Difference) -> bool:
        if one.item.kind == "function":  # a program has thousands, so calls alone are not enough
            return one.is_sure and _is_notable(costs.get(one.item[:2], one))
        return one.is_sure and _is_notable(one)

    def rank(one: Difference) -> tuple[object, ...]:
        share = costs.get(one.item[:2], one).share
        return one.item.kind == "start", -share, one.item[:2], one.item.unit not in COSTS

    found, seen = [], Counter[str]()
    for one in sorted(_outermost(list(filter(is_cause, every))), key=rank):
        seen[one.item.kind] += 1
        if seen[one.item.kind] <= _MOST_OF_A_KIND:
            found.append(_cause(one))
    return tuple(found)


def _outermost(found: Sequence[Difference]) -> Sequence[Difference]:
    """Without the Python calls that only rose, or fell, along with their caller's."""
    calls = {one: callee_and_caller(one.item.name) for one in found if one.item.kind == "call"}
    moved = {(callee, one.change > 0) for one, (callee, by) in calls.items() if callee != by}
    inner = {one for one, (_, caller) in calls.items() if (caller, one.change > 0) in moved}
    return found if len(inner) == len(calls) else [one for one in found if one not in inner]


def spread_causes(rows: Sequence[Row], results: Sequence[Result | None]) -> list[Row]:
    """A program with many results has its amounts in the first. Causes go to those that moved.

    Each row has the causes of its own result so far.
    """
    if not any(row.causes for row in rows):
        return list(rows)
    programs = defaultdict(list)
    for at, (row, result) in enumerate(zip(rows, results, strict=True)):
        if result and row.verdict in JUDGED and not result.is_observed:
            programs[result.benchmark_key].append((at, bool(result.amounts)))
    spread = list(rows)
    for (first, _), *others in programs.values():
        if (found := rows[first].causes) and others and not any(has for _, has in others):
            places = [first, *(at for at, _ in others)]
            has_others = len({without_metric(rows[at].label) for at in places}) > 1
            spread[first] = structs.replace(rows[first], causes=())
            for at in [at for at in places if rows[at].verdict != "unchanged"] or [first]:
                notes = (*rows[at].notes, *[Explaining.WHOLE_PROGRAM()] * has_others)
                spread[at] = structs.replace(rows[at], causes=found, notes=notes)
    return spread


def _is_disturbed(results: Iterable[Result]) -> bool:
    return any(one.gpu and one.gpu.disturbance for one in results)


def _over_runs(runs: Iterable[Result]) -> list[Amount]:
    """With a value for each run in place of each launch. A run that cannot tell one has none."""
    sides = [_Side(result.amounts) for result in runs if result.amounts]
    items = {item: None for side in sides for item in side.values}
    known = ((item, [v for side in sides if (v := side.of(item))]) for item in items)
    return [Amount(*item, tuple(map(level_of, own))) for item, own in known]


class _Side:
    def __init__(self, amounts: Sequence[Amount]) -> None:
        self.values = {one.item: one.values for one in amounts}
        self._launches = max((len(one.values) for one in amounts if one.kind == "total"), default=0)
        self._bounds = {one.kind: max(one.values) for one in amounts if one.name == OTHERS}

    def of(self, item: Item, other: "_Side | None" = None) -> tuple[float, ...] | None:
        """None if unknown. Empty if it was too small to store, and is far greater in `other`."""
        if item in self.values or item.kind not in PARTS or not self._launches:
            return self.values.get(item)
        if item.kind not in self._bounds:
            return (0.0,) * self._launches
        least = min(other.values[item]) if other and item.unit in COSTS else 0.0
        return () if least > 2 * self._bounds[item.kind] else None


_Known = Mapping[Item, tuple[Sequence[float], Sequence[float]]]


def _wholes(known: _Known) -> dict[Item, float]:
    """The sum over the parts in one unit. Where the base has none, the new side's is taken."""

    def group(item: Item) -> object:
        return item.unit if item.kind in PARTS else item

    sums = defaultdict[object, list[float]](lambda: [0.0, 0.0])
    for item, both in known.items():
        for side, values in enumerate(both):
            sums[group(item)][side] += fmean(values or [0.0])
    return {item: sums[group(item)][0] or sums[group(item)][1] for item in known}


def _in_pairs(known: _Known, wholes: Mapping[Item, float]) -> list[Difference]:
    major = sum(fmean(now) >= MAJOR_SHARE * wholes[item] for item, (_, now) in known.items())
    found = []
    for item, (old, now) in known.items():
        changes = [after - before for before, after in zip(old, now, strict=True)]
        change = estimate(changes, SAMPLING_NOISE * wholes[item])
        width, before = change.half_width(ERROR_RATE / max(major, 1)), fmean(old)
        found.append(Difference(item, before, max(before + change.mean, 0.0), width, wholes[item]))
    return found


def _rule(item: Item) -> _Rule:
    keys = item, (item.kind, item.unit), item.kind
    return next((_RULES[key] for key in keys if key in _RULES), _Rule())


def _is_notable(one: Difference) -> bool:
    rule = _rule(one.item)
    is_new_or_gone = one.item.kind == "kernel" and not (one.base and one.new)
    return is_new_or_gone or (one.share >= rule.least_share and abs(one.change) >= rule.least)


def _cause(one: Difference) -> Cause:
    interval = None
    if one.half_width and one.base and one.new:
        low, high = ((one.change + side * one.half_width) / one.base for side in (-1, 1))
        interval = max(low, -1.0), high
    return Cause(one.item.kind, one.item.name, one.base, one.new, one.item.unit, interval)
