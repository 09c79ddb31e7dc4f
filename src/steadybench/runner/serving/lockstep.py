"""Serving programs alive at once on the same cores, taking turns: the idle ones are frozen."""

import math
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import TypeVar

from steadybench.formats.reading import Reading
from steadybench.model import metrics
from steadybench.model.notes.measuring import Measuring
from steadybench.model.result import Key, result_of
from steadybench.runner.context import BASE, MeasureContext, Round, Wanted, stamped
from steadybench.runner.oneshot.launching import peak_memory
from steadybench.runner.process import procfs
from steadybench.runner.serving import blocks
from steadybench.runner.serving.pace import Pace, warm_up
from steadybench.runner.serving.program import ServedCase, ServingProgram, close_all
from steadybench.runner.serving.protocol import ServeError
from steadybench.runner.serving.turns import CaseHandle, Refusal, Slice, Turns

Part = TypeVar("Part")

_OF_THRESHOLD = 0.2  # one pair never needs an error below this share of the threshold
_PAIRS_FOR_A_LEVEL = 5  # where brief slices give the ratio


def in_lockstep(
    programs: Mapping[int, ServingProgram], wanted: Wanted, context: MeasureContext
) -> Iterator[Round]:
    """One process a side, or one alone. Where a side gives no value, the others give nothing."""
    offers: dict[int, dict[Key, ServedCase]] = {}
    for side, program in programs.items():
        try:
            offers[side] = program.offers()
        except ServeError as error:
            for one in program.benchmarks:
                failure = result_of(one, status="failed", **error.fault._asdict())
                yield Round(one, {side: [failure]}, "lockstep")
            return
    cases: dict[Key, dict[int, ServedCase]] = {}
    for side, own in offers.items():
        for key, offer in own.items():
            if is_wanted(offer, side, wanted):
                cases.setdefault(key, {})[side] = offer
    for key, each in cases.items():
        yield _case(key, each, programs, context, len(cases))


def is_wanted(offer: ServedCase, side: int, wanted: Wanted) -> bool:
    return any(wanted(result.key, side) for result in offer.blanks)


def _case(
    key: Key,
    offers: dict[int, ServedCase],
    programs: Mapping[int, ServingProgram],
    context: MeasureContext,
    cases: int,
) -> Round:
    started, handles = time.perf_counter(), {}
    benchmark = offers[min(offers)].benchmark
    for side in offers:
        programs[side].start()
    # None is frozen until all have started, since one may hold a compiler cache's lock.
    for side, offer in offers.items():
        try:
            handles[side] = programs[side].handle(offer)
        except ServeError as error:
            return Round(benchmark, {side: offer.failed(error.fault)}, "lockstep")
    try:
        taken = _measure(key, offers, handles, context, cases)
    except ServeError as error:
        side = next(side for side, handle in handles.items() if not handle.server.alive)
        stops = offers[side].failed(error.fault)
    except Refusal as refusal:
        side = next(side for side, handle in handles.items() if handle.server is refusal.server)
        stops = offers[side].refused(refusal.reply)
    else:
        state = context.gpu_state(benchmark)
        results = {side: stamped(own, started, state) for side, own in taken.results.items()}
        return taken._replace(results=results)
    if stops[0].status == "failed":  # an error may have spoilt its device context for the next case
        close_all(list(programs.values()))
    return Round(benchmark, {side: stamped(stops, started, None)}, "lockstep")


def _measure(
    key: Key,
    offers: dict[int, ServedCase],
    handles: dict[int, CaseHandle],
    context: MeasureContext,
    cases: int,
) -> Round:
    offer, turns = offers[min(offers)], Turns(list(handles.values()))
    for handle in turns.handles if metrics.MAX_RSS in offer.metrics else ():
        procfs.forget_peak_memory(handle.server.child.pid)
    started = time.perf_counter()
    pace = context.paces[key] = warm_up(turns, context.paces.get(key))
    earlier = context.pairs[key].get(max(handles), ())
    effort = blocks.Effort(
        least_error=_OF_THRESHOLD * context.threshold_of(offer.benchmark),
        overhead=pace.start_seconds / cases + time.perf_counter() - started,
    ).after(earlier)
    quick = pace.briefly() if offer.metrics == ("median",) and len(handles) > 1 else pace
    has_absolute_value = quick is pace or len(earlier) < _PAIRS_FOR_A_LEVEL
    compared = taken = _by_side(handles, blocks.take_slices(turns, quick, effort))
    if has_absolute_value and quick is not pace:
        taken = _by_side(handles, blocks.take_slices(turns, pace, blocks.LEAST_EFFORT))
    pace = pace if has_absolute_value else quick
    singles: dict[int, list[float]] = {side: [] for side in handles}
    has_means = all(blocks.mean_of(own, pace) is not None for own in taken.values())
    if tails := set(offer.metrics) - {"median", metrics.MAX_RSS, "mean" if has_means else ""}:
        needed = max(map(metrics.samples_needed, tails))
        singles = _by_side(handles, blocks.take_singles(turns, pace, needed))
    turns.end()
    results = {
        side: [
            offers[side].result(_reading(metric, taken[side], singles[side], handle, pace))
            for metric in offer.metrics
        ]
        for side, handle in handles.items()
    }
    corrections = {}
    for side in taken.keys() - {BASE} if BASE in taken and "median" in offer.metrics else ():
        if pair := blocks.pair_of(compared[BASE], compared[side]):
            base, new = (math.log(blocks.level_of(taken[each])) for each in (BASE, side))
            median = results[side][offer.metrics.index("median")]
            corrections[median.key, side] = pair.log_ratio - (new - base)
            context.pairs[key].setdefault(side, []).append(pair)
    return Round(offer.benchmark, results, "lockstep", corrections, has_absolute_value)


def _by_side(handles: Mapping[int, CaseHandle], each: Sequence[Part]) -> dict[int, Part]:
    return dict(zip(handles, each, strict=True))


def _reading(
    metric: str, taken: Sequence[Slice], singles: Sequence[float], handle: CaseHandle, pace: Pace
) -> Reading:
    mean = blocks.mean_of(taken, pace)
    if metric == "median":
        return Reading(value=blocks.level_of(taken), mean=mean, metric=metric)
    if metric == "mean" and not singles:
        return Reading(value=mean, metric=metric)
    if (statistic := metrics.statistic(metric)) is None:
        return peak_memory(procfs.peak_memory(handle.server.child.pid))
    needed = metrics.samples_needed(metric)
    note = Measuring.FEW_SAMPLES(metric=metric, what="iterations a launch", needed=needed)
    return Reading(value=statistic(singles), metric=metric, notes=(note,) * (len(singles) < needed))
