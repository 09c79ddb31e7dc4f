"""From samples or amounts to the functions and kernels that cost most, or that gained most."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, TypeVar

from msgspec import structs

from steadybench.judge.causes import (
    ERROR_RATE,
    MAJOR_SHARE,
    SAMPLING_NOISE,
    Difference,
    differences,
)
from steadybench.model.amounts import COSTS, COUNTS, NANOSECONDS, Amounts, gathered
from steadybench.model.metrics import median
from steadybench.model.profile import Frame, Function, Sampled, Stack
from steadybench.stats.paired import estimate

Key = TypeVar("Key")
_Names = tuple[str, ...]
_Costs = dict[str, float]

FUNCTIONS_KEPT, KERNELS_KEPT = 30, 1000
STACKS_KEPT = 3000  # far more than a graph has room to show
_RARE = "[rare stacks]"
_FEWEST_WITNESSES = 3  # so that a majority is left when one has changed


class Attribution(NamedTuple):
    new: float
    base: float | None
    functions: tuple[Function, ...]
    frames: tuple[Frame, ...]
    stacks: tuple[Stack, ...]


def attribute(
    new: Sequence[Sampled], base: Sequence[Sampled] = (), *, in_lockstep: bool = False
) -> Attribution:
    """Two sides need two launches or more each, made in pairs. No launch may be empty.

    Functions are matched by name alone, since the sides' files may be named differently.
    """
    if base and not in_lockstep:
        new = list(map(Sampled.scaled, new, _speed_corrections(base, new)))
    modules = {
        frame.name: frame.module
        for launch in (*base, *new)
        for frames in (*launch.stacks, launch.own)
        for frame in frames
    }
    old, now = _stacks(base), _stacks(new)
    stacks = {stack: (now.get(stack, 0.0), old.get(stack, 0.0)) for stack in old | now}
    callers = _callers(stacks)
    amounts = ([launch.amounts(NANOSECONDS) for launch in side] for side in (new, base))
    table = tabulate(*amounts, sampled=True)
    functions = tuple(
        structs.replace(one, module=modules[one.name], caller=callers.get(one.name, ""))
        for one in table.functions
    )
    return Attribution(table.new, table.base, functions, *_packed(stacks, modules))


def tabulate(
    new: Sequence[Amounts], base: Sequence[Amounts] = (), *, sampled: bool = False
) -> Attribution:
    """The table of any observer's launches: costs by their gain, then the other amounts.

    One side is ranked by cost. Of functions, only those that moved or cost most are kept.
    """
    now = gathered(new)
    found = {
        d.item: d for d in differences(gathered(base) or now, now, sampled=sampled and bool(base))
    }
    costs = [one for one in found.values() if one.item.unit in COSTS]
    counts = {item[:2]: one for item, one in found.items() if item.unit in COUNTS}
    whole_new, whole_base = (sum(getattr(one, side) for one in costs) for side in ("new", "base"))

    def size(one: Difference) -> float:
        return one.change if base else one.new or 0.0

    def row(one: Difference) -> Function:
        kind, name, unit = one.item
        row = Function(name=name, module="", caller="", kind=kind, new=one.new or 0.0)
        row = structs.replace(row, base=one.base) if base else row
        if unit not in COSTS:
            return structs.replace(row, unit=unit)
        if count := counts.get((kind, name)):
            row = structs.replace(row, new_count=count.new, base_count=count.base if base else None)
        if not (base and whole_base):
            return row
        low, gain, high = ((one.change + side * one.half_width) / whole_base for side in (-1, 0, 1))
        return structs.replace(row, gain=gain, interval=(low, high))

    ranked = sorted(costs, key=lambda one: (-abs(size(one)), -(one.new or 0.0), one.item.name))
    most = FUNCTIONS_KEPT if all(one.item.kind == "function" for one in costs) else KERNELS_KEPT
    rest = [one for one in found.values() if one.item.kind in ("call", "memory")]
    rows = map(row, [*sorted(ranked[:most], key=lambda one: -size(one)), *rest])
    stacks: dict[_Names, tuple[float, float]] = {
        (one.item.name,): (one.new or 0.0, one.base or 0.0) for one in costs
    }
    graph = _packed(stacks, {})
    return Attribution(whole_new, whole_base or None if base else None, tuple(rows), *graph)


def leader_is_clear(functions: Sequence[Function]) -> bool:
    """Whether the first function surely gained, and surely more than the second seems to have."""
    first, *rest = functions
    runner_up = max((function.gain or 0.0 for function in rest), default=0.0)
    return first.interval is not None and first.interval[0] > max(runner_up, 0.0)


def _speed_corrections(base: Sequence[Sampled], new: Sequence[Sampled]) -> list[float]:
    """For each pair, the factor that undoes a change in the machine's speed between its launches.

    Such a change moves every function alike, so the majority that moved most alike shows it.
    A shift that stays from pair to pair is the variant's doing, as with other compiler flags, and
    is left in.
    """
    before, after = _own(base), _own(new)
    moves = {name: math.log(after[name] / before[name]) for name in _major(before) & _major(after)}
    if len(moves) < _FEWEST_WITNESSES:
        return [1.0] * len(new)
    usual = median(list(moves.values()))
    witnesses = sorted(moves, key=lambda n: (abs(moves[n] - usual), n))[: len(moves) // 2 + 1]
    old, now = (
        [sum(cost for f, cost in launch.own.items() if f.name in witnesses) for launch in side]
        for side in (base, new)
    )
    if not all(old + now):
        return [1.0] * len(new)
    shifts = [math.log(b / a) for a, b in zip(old, now, strict=True)]
    common = estimate(shifts, SAMPLING_NOISE)
    lasting = common.mean if abs(common.mean) > common.half_width(ERROR_RATE) else 0.0
    return [math.exp(lasting - shift) for shift in shifts]


def _own(launches: Sequence[Sampled]) -> _Costs:
    """The mean over launches."""
    costs = (item for launch in launches for item in launch.own.items())
    return _summed((frame.name, cost / len(launches)) for frame, cost in costs)


def _major(costs: _Costs) -> set[str]:
    least = MAJOR_SHARE * sum(costs.values())
    return {name for name, cost in costs.items() if cost >= least}


def _stacks(launches: Sequence[Sampled]) -> dict[_Names, float]:
    """Scaled to agree with the functions' own costs, which are known better.

    Each major function is scaled by itself. The others have too few stacks, and go together.
    """
    sampled = _summed(
        (tuple(frame.name for frame in stack), cost)
        for launch in launches
        for stack, cost in launch.stacks.items()
    )
    own = _own(launches)
    major = _major(own) & {stack[-1] for stack in sampled}

    def group(name: str) -> str | None:
        return name if name in major else None

    known = _summed((group(name), cost) for name, cost in own.items())
    seen = _summed((group(stack[-1]), cost) for stack, cost in sampled.items())
    scaled = {s: cost * known[group(s[-1])] / seen[group(s[-1])] for s, cost in sampled.items()}
    return scaled if seen[None] else scaled | {(_RARE,): known[None]}


def _callers(stacks: Mapping[_Names, tuple[float, float]]) -> dict[str, str]:
    """For each function, the caller other than itself under which its cost changed most."""
    calls = _summed(
        ((next((name for name in reversed(stack) if name != stack[-1]), ""), stack[-1]), new - base)
        for stack, (new, base) in stacks.items()
    )
    return {name: caller for caller, name in sorted(calls, key=lambda call: abs(calls[call]))}


def _packed(
    stacks: Mapping[_Names, tuple[float, float]], modules: Mapping[str, str]
) -> tuple[tuple[Frame, ...], tuple[Stack, ...]]:
    heaviest = sorted((s for s in stacks if any(stacks[s])), key=lambda s: -max(stacks[s]))
    kept = [(stack, *stacks[stack]) for stack in heaviest[:STACKS_KEPT]]
    if rare := [stacks[stack] for stack in heaviest[STACKS_KEPT:]]:
        kept.append(((_RARE,), sum(new for new, _ in rare), sum(base for _, base in rare)))
    places = {name: at for at, name in enumerate(sorted({n for row in kept for n in row[0]}))}
    frames = tuple(Frame(name, modules.get(name, "")) for name in places)
    return frames, tuple(Stack(tuple(map(places.__getitem__, s)), *costs) for s, *costs in kept)


def _summed(items: Iterable[tuple[Key, float]]) -> dict[Key, float]:
    """Totals by key. An absent key reads as 0."""
    totals: defaultdict[Key, float] = defaultdict(float)
    for key, amount in items:
        totals[key] += amount
    return totals
