"""Whether two sides give the same answer, judged only where the base agrees with itself."""

import math
import statistics
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec import structs

from steadybench.model.notes.checking import Checking
from steadybench.model.result import Result
from steadybench.runner.sampling.result_difference import (
    MARGIN,
    Difference,
    absent,
    difference,
    may_be_rounding,
    name_of,
)
from steadybench.runner.serving.case_report import CaseReport, Part, Results

# If both sides vary alike, the chance that so many odd launches are all the new side's is under 1%.
_BEYOND_CHANCE = 7
_FEW_VALUES = 100  # an integer under this may well repeat by chance
# Draws of many numbers all come out about equally far apart: within this factor, for a sketch.
_EQUALLY_FAR, _MANY = 1.25, 100


class Agreement(NamedTuple):
    failure: str | None = None
    notes: tuple[str, ...] = ()
    is_doubtful: bool = False  # more launches could show that the base varies in the same way

    def applied_to(self, result: Result) -> Result:
        if self.failure:
            return structs.replace(result, status="failed", value=None, reason=self.failure)
        return structs.replace(result, notes=(*result.notes, *self.notes))


class _Sides(NamedTuple):
    """The results of each launch."""

    bases: list[Results]
    news: list[Results]
    rtol: float | None
    draws: bool  # the call draws random numbers
    rounding: float


def agreement(bases: Sequence[CaseReport], news: Sequence[CaseReport]) -> Agreement:
    """Each has a report for each launch."""
    reports = *bases, *news
    sides = _Sides(
        [one.results for one in bases if one.results],
        [one.results for one in news if one.results],
        max((one.rtol for one in reports if one.rtol is not None), default=None),
        any(one.random for one in reports),
        max((one.rounding for one in reports), default=0.0),
    )
    if not (sides.bases and sides.news):
        return Agreement()
    found = [_of_part(part, sides) for part in sides.bases[0].first]
    if len(sides.bases) > 1 and not any(one.notes for one in found):
        found.append(_of_launches(dict(_surplus(sides)), sides))
    return worst_of(found)


def agreement_in_turn(firsts: Sequence[CaseReport], news: Sequence[CaseReport]) -> Agreement:
    """Of an implementation with its case's first.

    Where each set-up makes other inputs, they are compared on those that they shared in a process.
    """
    found = agreement(firsts, news)
    reasons = Checking.BASE_VARIES, Checking.ONE_LAUNCH
    if not any(kind.is_kind_of(note) for kind in reasons for note in found.notes):
        return found
    each = []
    for first, new in zip(firsts, news, strict=False):
        at_start = agreement_in_process(_as_shared(first), _as_shared(new))
        # Another may have changed the inputs between their first calls, so that proves nothing.
        each += [found if at_start.failure else at_start, later_agreement(first, new)]
    return worst_of(each)


def agreement_in_process(first: CaseReport, new: CaseReport) -> Agreement:
    """The first's later calls stand in for other launches, to show that it agrees with itself."""
    laters = first.results.later if first.results else ()
    return agreement([first, *(_with_only(first, call) for call in laters)], [new])


def later_agreement(first: CaseReport, new: CaseReport) -> Agreement:
    """Of calls after the timed ones, which one process made in turn on the same inputs."""
    own, theirs = (one.results.later if one.results else () for one in (first, new))
    return agreement(
        [_with_only(first, call) for call in own], [_with_only(new, c) for c in theirs[:1]]
    )


def worst_of(each: Sequence[Agreement]) -> Agreement:
    return min(
        each,
        key=lambda one: (not one.failure, not one.is_doubtful, not one.notes),
        default=Agreement(),
    )


def _as_shared(report: CaseReport) -> CaseReport:
    if report.shared is None or not report.results:
        return report
    return structs.replace(report, results=structs.replace(report.results, first=report.shared))


def _with_only(report: CaseReport, call: tuple[Part, ...]) -> CaseReport:
    return structs.replace(report, results=Results(call))


def _of_part(part: Part, sides: _Sides) -> Agreement:
    def against(calls: Sequence[Sequence[Part]]) -> list[Difference]:
        return [difference(part, call, sides.rtol) for call in calls]

    own = against([one.first for one in sides.bases[1:]])
    drift = against([call for one in sides.bases for call in one.later])
    repeats = bool(drift) and all(one.is_steady for one in drift)
    launches = [against([one.first, *one.later * repeats]) for one in sides.news]
    wrong = {n: one for n, each in enumerate(launches) for one in each[::-1] if one.is_wrong}
    why = _why_unknown(own, launches[0][0])
    if wrong and not why:
        why = _excuse([*wrong.values()], drift, sides)
    if why:
        return Agreement(notes=(Checking.UNCHECKED(what=name_of(part), reason=why),))
    if not wrong and own and _stands_still(part, sides):
        return Agreement(Checking.STANDS_STILL(what=name_of(part)))
    return _of_launches(wrong, sides)


def _why_unknown(own: Sequence[Difference], first: Difference) -> str | None:
    """`own` are between the base's launches, and `first` is between the sides."""
    if opaque := first.base.opaque or first.new.opaque:
        return Checking.OPAQUE(kind=opaque)
    if not all(one.is_steady for one in own):
        return Checking.BASE_VARIES()
    is_nothing = first.base.shown == "None" and not first.base.name and not first.is_wrong
    return Checking.NOTHING() if is_nothing else None


def _excuse(wrong: Sequence[Difference], drift: Sequence[Difference], sides: _Sides) -> str | None:
    if len(sides.bases) < 2:
        return Checking.ONE_LAUNCH()
    if sides.draws:  # all are seeded alike, but another way to draw gives other numbers
        errors = [one.error for one in drift] or [math.inf]
        is_known = len(wrong[0].base.numbers) > _MANY and max(errors) < _EQUALLY_FAR**2 * min(
            errors
        )
        most = _EQUALLY_FAR * statistics.fmean(errors) if is_known else MARGIN * max(errors)
        if all(one.error <= most for one in wrong):
            return Checking.RANDOM()
    whole = sides.bases[0].first
    is_rounding = all(may_be_rounding(one, whole, sides.rounding) for one in wrong)
    return Checking.NEARLY_ZERO() if is_rounding else None


def _stands_still(part: Part, sides: _Sides) -> bool:
    """Whether only the base's moves from call to call, as when a step no longer trains."""

    def moves(launch: Results) -> list[Difference]:
        own = difference(part, launch.first, sides.rtol).new
        return [difference(own, call, sides.rtol) for call in launch.later]

    bases, news = map(moves, sides.bases), map(moves, sides.news)
    is_still = all(each and not any(one.error for one in each) for each in news)
    return is_still and all(any(one.is_wrong for one in each) for each in bases)


def _surplus(sides: _Sides) -> Iterator[tuple[int, Difference]]:
    """For each launch, a part that the base never has."""
    known = {part.name for one in sides.bases for part in one.first}
    for launch, own in enumerate(sides.news):
        for part in [one for one in own.first if one.name not in known and not one.optional][:1]:
            yield launch, Difference(math.inf, 0.0, absent(part.name), part)


def _of_launches(wrong: dict[int, Difference], sides: _Sides) -> Agreement:
    """`wrong` has a difference for each of the new side's launches that has one."""
    count, launches = len(wrong), len(sides.news)
    if not count:
        return Agreement()
    first = wrong[min(wrong)]
    if count == launches:
        return Agreement(first.worded())
    failure = Checking.SOMETIMES(reason=first.worded(), count=count, launches=launches)
    if count >= _BEYOND_CHANCE:
        return Agreement(failure)
    part = first.base
    if part.bits or len(part.numbers) > 1 or (part.norm or 0) >= _FEW_VALUES:
        return Agreement(failure, is_doubtful=True)
    chance = Checking.CHANCE(count=count, launches=launches)
    return Agreement(None, (Checking.UNCHECKED(what=name_of(part), reason=chance),), True)
