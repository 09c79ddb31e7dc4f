"""From sampled call stacks to the functions that cost most, or that gained most."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean, median
from typing import NamedTuple, TypeVar

from steadybench.model.profile import Frame, Function, Sampled, Stack
from steadybench.stats.paired import Estimate, estimate

Key = TypeVar("Key")
_Names = tuple[str, ...]

FUNCTIONS_KEPT = 30
STACKS_KEPT = 3000  # far more than a graph has room to show
_RARE = Frame("[rare stacks]", "")
_ERROR_RATE = 0.02  # for all of a table's intervals together
# A function is a witness of the machine's speed if it has this share, which is tens of samples.
_WITNESS_SHARE = 0.02
_FEWEST_WITNESSES = 3  # so that a majority is left when one has changed
_LEAST_NOISE = 0.001  # of the whole cost: a few samples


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
        new = list(map(_scaled, new, _speed_corrections(base, new)))
    modules = {f.name: f.module for launch in (*base, *new) for stack in launch for f in stack}
    before, after = _mean(base), _mean(new)
    costs = {stack: (after.get(stack, 0.0), before.get(stack, 0.0)) for stack in before | after}
    own_before, own_after, callers = _own(before), _own(after), _callers(costs)
    gains = _gains(base, new) if base else {}
    whole = sum(after.values())
    tested = sum(cost >= _WITNESS_SHARE * whole for cost in own_after.values())

    def function(name: str) -> Function:
        gain = gains.get(name)
        reach = gain.reach(_ERROR_RATE / max(tested, 1)) if gain else 0.0
        return Function(
            name=name,
            module=modules[name],
            caller=callers[name],
            new=own_after.get(name, 0.0),
            base=own_before.get(name, 0.0) if base else None,
            gain=gain.mean if gain else None,
            interval=(gain.mean - reach, gain.mean + reach) if gain else None,
        )

    size = {name: gain.mean for name, gain in gains.items()} or own_after
    largest = sorted(size, key=lambda name: (-abs(size[name]), name))[:FUNCTIONS_KEPT]
    functions = tuple(map(function, sorted(largest, key=lambda name: -size[name])))
    whole_base = sum(before.values()) if base else None
    return Attribution(whole, whole_base, functions, *_packed(costs, modules))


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
    before, after = _own(_mean(base)), _own(_mean(new))
    least = _WITNESS_SHARE * sum(before.values())
    moves = {n: math.log(after[n] / before[n]) for n in before if min(before[n], after[n]) >= least}
    if len(moves) < _FEWEST_WITNESSES:
        return [1.0] * len(new)
    usual = median(moves.values())
    witnesses = set(sorted(moves, key=lambda name: abs(moves[name] - usual))[: len(moves) // 2 + 1])
    old, now = (
        [sum(cost for stack, cost in one.items() if stack[-1].name in witnesses) for one in side]
        for side in (base, new)
    )
    if not all(old + now):
        return [1.0] * len(new)
    shifts = [math.log(b / a) for a, b in zip(old, now, strict=True)]
    common = estimate(shifts, _LEAST_NOISE)
    lasting = common.mean if abs(common.mean) > common.reach(_ERROR_RATE) else 0.0
    return [math.exp(lasting - shift) for shift in shifts]


def _gains(base: Sequence[Sampled], new: Sequence[Sampled]) -> dict[str, Estimate]:
    pairs = list(zip(map(_own_by_name, base), map(_own_by_name, new), strict=True))
    whole = fmean(sum(launch.values()) for launch in base)
    names = {name for pair in pairs for side in pair for name in side}
    return {
        name: estimate([(b[name] - a[name]) / whole for a, b in pairs], _LEAST_NOISE)
        for name in names
    }


def _scaled(launch: Sampled, factor: float) -> Sampled:
    return {stack: cost * factor for stack, cost in launch.items()}


def _mean(launches: Sequence[Sampled]) -> dict[_Names, float]:
    return _summed(
        (tuple(frame.name for frame in stack), cost / len(launches))
        for launch in launches
        for stack, cost in launch.items()
    )


def _own(costs: Mapping[_Names, float]) -> dict[str, float]:
    return _summed((stack[-1], cost) for stack, cost in costs.items())


def _own_by_name(launch: Sampled) -> dict[str, float]:
    return _summed((stack[-1].name, cost) for stack, cost in launch.items())


def _callers(costs: Mapping[_Names, tuple[float, float]]) -> dict[str, str]:
    calls = _summed((("", *stack)[-2:], new - base) for stack, (new, base) in costs.items())
    return {name: caller for caller, name in sorted(calls, key=lambda call: abs(calls[call]))}


def _packed(
    costs: Mapping[_Names, tuple[float, float]], modules: Mapping[str, str]
) -> tuple[tuple[Frame, ...], tuple[Stack, ...]]:
    heaviest = sorted(costs, key=lambda stack: -max(costs[stack]))
    kept = {stack: costs[stack] for stack in heaviest[:STACKS_KEPT]}
    if rare := [costs[stack] for stack in heaviest[STACKS_KEPT:]]:
        kept[_RARE.name,] = sum(new for new, _ in rare), sum(base for _, base in rare)
    places = {name: at for at, name in enumerate(sorted({n for stack in kept for n in stack}))}
    frames = tuple(Frame(name, modules.get(name, _RARE.module)) for name in places)
    return frames, tuple(Stack(tuple(places[n] for n in stack), *kept[stack]) for stack in kept)


def _summed(items: Iterable[tuple[Key, float]]) -> dict[Key, float]:
    """Totals by key. An absent key reads as 0."""
    totals: defaultdict[Key, float] = defaultdict(float)
    for key, amount in items:
        totals[key] += amount
    return totals
