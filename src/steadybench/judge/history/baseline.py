"""Which earlier results a new one may be compared with."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from steadybench.judge.history.spells import Point, Spell, launch_of
from steadybench.judge.identity import arguments, other_settings, same_arguments, same_device
from steadybench.judge.reference import recent_level, reference_of
from steadybench.model.change import Point as StepPoint
from steadybench.model.metrics import median
from steadybench.model.result import Result
from steadybench.model.units import conversion
from steadybench.stats.noise import ASSUMED_NOISE, ENOUGH_RUNS, relative_noise


class MatchPolicy(NamedTuple):
    """What the user lets differ between two points that are compared."""

    any_machine: bool = False
    any_arguments: bool = False

    def allows(self, old: Point, machine: str, new: Result) -> bool:
        """Whether `old` measured the same thing as `new` did on `machine`."""
        run, result = old
        if result.without_gpu != new.without_gpu:
            return False
        if not (
            self.any_machine or (run.machine_of(result) == machine and same_device(result, new))
        ):
            return False
        return self.any_arguments or (
            same_arguments(result.command, new.command) and not other_settings(result, new)
        )


STRICT = MatchPolicy()


class Past(NamedTuple):
    """The history of one benchmark, oldest first and in the new result's unit.

    With a reference, each value is what it would have been on the machine as the new one found it.
    """

    points: list[Point]  # those that may give the level
    values: list[float]  # of `points`
    scatters: list[float]  # likewise
    borrowed: list[float]  # the scatter of other points, moved to the level of `values`
    machine_change: float | None = None
    cut_at: StepPoint | None = None  # it ends before this step, which the new result repeats

    @property
    def is_short(self) -> bool:
        return len(self.values) + len(self.borrowed) < ENOUGH_RUNS

    def before(self, step: StepPoint) -> "Past":
        for at, (run, _) in enumerate(self.points):
            if at and (run.date, run.id) == (step.date, step.run_id):
                return self.only(range(at))._replace(cut_at=step)
        return self

    def only(self, places: Collection[int]) -> "Past":
        return self._replace(
            points=[self.points[at] for at in places],
            values=[self.values[at] for at in places],
            scatters=[self.scatters[at] for at in places],
        )


def past_of(newest: Point, spells: Sequence[Spell], policy: MatchPolicy) -> Past:
    new, launch = newest[1], launch_of(*newest)
    past = Past([], [], [], [])
    others: dict[object, list[float]] = {}
    for alike, points, values, scatters in spells:
        run, old = points[0]
        factor = 1.0 if old.unit == new.unit else conversion(old.unit, new.unit)
        if old.value is None or factor is None:
            continue
        if factor != 1:
            values = [value * factor for value in values]
        if alike == launch or policy.allows(points[0], newest[0].machine_of(new), new):
            past.points.extend(points)
            past.values.extend(values)
            past.scatters.extend(scatters)
        elif old.without_gpu == new.without_gpu:
            kind = run.machine_of(old), old.device, arguments(old.command), *old.settings.values()
            others.setdefault(kind, []).extend(values)
    if others:
        past.borrowed.extend(_borrowed(past.values, list(others.values())))
    reference = reference_of(new)
    return past if reference is None else _beside_reference(past, new, reference)


def _beside_reference(past: Past, new: Result, reference: float) -> Past:
    """The past as it would have been beside tonight's `reference`.

    Its points are those measured beside the same chain of pins, and any later ones without a pin.
    """
    told = {
        at: found
        for at, (_, old) in enumerate(past.points)
        if old.reference_line == new.reference_line
        and (found := reference_of(old, conversion(old.unit, new.unit) or 1.0))
    }
    if not told:
        return past
    level = recent_level(list(told.values()))
    used = told | dict.fromkeys(range(max(told) + 1, len(past.points)), level)
    values = [past.values[at] / then * reference for at, then in used.items()]
    # A ratio is no noisier than the plain values, so quiet ones can stand in until it has its own.
    plain = [value for at, value in enumerate(past.values) if at not in used]
    lends = len(values) < ENOUGH_RUNS and relative_noise(plain) < ASSUMED_NOISE
    borrowed = _borrowed(values, [plain]) if lends else []
    change = reference / level - 1
    return past.only(used)._replace(values=values, borrowed=borrowed, machine_change=change)


def _borrowed(values: list[float], others: list[list[float]]) -> list[float]:
    """Values from other machines or arguments, scaled to this level. They tell only the noise."""
    if not values or min(values) <= 0:
        return []
    level, moved = median(values[:ENOUGH_RUNS]), []
    for other in others:
        if len(other) > 2 and min(other) > 0:
            other_level = median(other[-ENOUGH_RUNS:])
            moved += [value / other_level * level for value in other]
    return moved
