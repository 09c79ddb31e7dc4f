"""From samples to the functions that cost most, or that gained most."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import NamedTuple, TypeVar

from steadybench.model.metrics import median
from steadybench.model.profile import Frame, Function, Sampled, Stack
from steadybench.stats.paired import SampleMean, estimate

Key = TypeVar("Key")
_Names = tuple[str, ...]
_Costs = dict[str, float]

FUNCTIONS_KEPT = 30
STACKS_KEPT = 3000  # far more than a graph has room to show
_RARE = "[rare stacks]"
_ERROR_RATE = 0.02  # for all of a table's intervals together
_MAJOR_SHARE = 0.02  # a function with this share has tens of samples in a launch
_FEWEST_WITNESSES = 3  # so that a majority is left when one has changed
_LEAST_NOISE = 0.002  # of the whole cost: the few samples that any small function may get or miss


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
    before, after = _own(base), _own(new)
    old, now = _stacks(base), _stacks(new)
    stacks = {stack: (now.get(stack, 0.0), old.get(stack, 0.0)) for stack in old | now}
    callers, gains = _callers(stacks), _gains(base, new) if base else {}
    rate = _ERROR_RATE / max(len(_major(after)), 1)

    def function(name: str) -> Function:
        gain = gains.get(name)
        return Function(
            name=name,
            module=modules[name],
            caller=callers.get(name, ""),
            new=after.get(name, 0.0),
            base=before.get(name, 0.0) if base else None,
            gain=gain.mean if gain else None,
            interval=(gain.mean - gain.half_width(rate), gain.mean + gain.half_width(rate))
            if gain
            else None,
        )

    size = {name: gain.mean for name, gain in gains.items()} or after
    largest = sorted(size, key=lambda name: (-abs(size[name]), name))[:FUNCTIONS_KEPT]
    functions = tuple(map(function, sorted(largest, key=lambda name: -size[name])))
    whole_base = sum(before.values()) if base else None
    return Attribution(sum(after.values()), whole_base, functions, *_packed(stacks, modules))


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
    common = estimate(shifts, _LEAST_NOISE)
    lasting = common.mean if abs(common.mean) > common.half_width(_ERROR_RATE) else 0.0
    return [math.exp(lasting - shift) for shift in shifts]


def _gains(base: Sequence[Sampled], new: Sequence[Sampled]) -> dict[str, SampleMean]:
    pairs = [(_own([old]), _own([now])) for old, now in zip(base, new, strict=True)]
    whole = fmean(sum(old.values()) for old, _ in pairs)
    names = {name for pair in pairs for side in pair for name in side}
    return {
        name: estimate([(now[name] - old[name]) / whole for old, now in pairs], _LEAST_NOISE)
        for name in names
    }


def _own(launches: Sequence[Sampled]) -> _Costs:
    """The mean over launches."""
    costs = (item for launch in launches for item in launch.own.items())
    return _summed((frame.name, cost / len(launches)) for frame, cost in costs)


def _major(costs: _Costs) -> set[str]:
    least = _MAJOR_SHARE * sum(costs.values())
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
