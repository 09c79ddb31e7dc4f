"""Serving programs alive at once on the same cores, taking turns: the idle ones are frozen."""

import math
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import TypeVar

from steadybench.formats.reading import Reading
from steadybench.model import metrics
from steadybench.model.notes.measuring import Measuring
from steadybench.model.result import Key, result_of
from steadybench.runner import proc, slices
from steadybench.runner.meter import BASE, Meter, Round, Wanted, stamped
from steadybench.runner.oneshot import peak_memory
from steadybench.runner.pace import Pace, warm_up
from steadybench.runner.serve import ServeError
from steadybench.runner.service import Offer, Service, close_all
from steadybench.runner.turns import Refusal, Seat, Slice, Turns

Part = TypeVar("Part")

_OF_THRESHOLD = 0.2  # one pair never needs an error below this share of the threshold
_PAIRS_FOR_A_LEVEL = 5  # where brief slices give the ratio


def in_lockstep(services: Mapping[int, Service], wanted: Wanted, meter: Meter) -> Iterator[Round]:
    """One process a side, or one alone. Where a side gives no value, the others give nothing."""
    offers: dict[int, dict[Key, Offer]] = {}
    for side, service in services.items():
        try:
            offers[side] = service.offers()
        except ServeError as error:
            for one in service.benchmarks:
                failure = result_of(one, status="failed", **error.fault._asdict())
                yield Round(one, {side: [failure]}, "lockstep")
            return
    cases: dict[Key, dict[int, Offer]] = {}
    for side, own in offers.items():
        for key, offer in own.items():
            if is_wanted(offer, side, wanted):
                cases.setdefault(key, {})[side] = offer
    for key, each in cases.items():
        yield _case(key, each, services, meter, len(cases))


def is_wanted(offer: Offer, side: int, wanted: Wanted) -> bool:
    return any(wanted(result.key, side) for result in offer.blanks)


def _case(
    key: Key, offers: dict[int, Offer], services: Mapping[int, Service], meter: Meter, cases: int
) -> Round:
    started, seats = time.perf_counter(), {}
    benchmark = offers[min(offers)].benchmark
    for side in offers:
        services[side].start()
    # None is frozen until all have started, since one may hold a compiler cache's lock.
    for side, offer in offers.items():
        try:
            seats[side] = services[side].seat(offer)
        except ServeError as error:
            return Round(benchmark, {side: offer.failed(error.fault)}, "lockstep")
    try:
        taken = _measure(key, offers, seats, meter, cases)
    except ServeError as error:
        side = next(side for side, seat in seats.items() if not seat.server.alive)
        stops = offers[side].failed(error.fault)
    except Refusal as refusal:
        side = next(side for side, seat in seats.items() if seat.server is refusal.server)
        stops = offers[side].refused(refusal.reply)
    else:
        state = meter.gpu_state(benchmark)
        results = {side: stamped(own, started, state) for side, own in taken.results.items()}
        return taken._replace(results=results)
    if stops[0].status == "failed":  # an error may have spoilt its device context for the next case
        close_all(list(services.values()))
    return Round(benchmark, {side: stamped(stops, started, None)}, "lockstep")


def _measure(
    key: Key, offers: dict[int, Offer], seats: dict[int, Seat], meter: Meter, cases: int
) -> Round:
    offer, turns = offers[min(offers)], Turns(list(seats.values()))
    for seat in turns.seats if metrics.MAX_RSS in offer.metrics else ():
        proc.forget_peak_memory(seat.server.child.pid)
    started = time.perf_counter()
    pace = meter.paces[key] = warm_up(turns, meter.paces.get(key))
    earlier = meter.pairs[key].get(max(seats), ())
    effort = slices.Effort(
        least_error=_OF_THRESHOLD * meter.threshold_of(offer.benchmark),
        overhead=pace.start_seconds / cases + time.perf_counter() - started,
    ).after(earlier)
    quick = pace.briefly() if offer.metrics == ("median",) and len(seats) > 1 else pace
    is_level = quick is pace or len(earlier) < _PAIRS_FOR_A_LEVEL
    compared = taken = _by_side(seats, slices.take_slices(turns, quick, effort))
    if is_level and quick is not pace:
        taken = _by_side(seats, slices.take_slices(turns, pace, slices.LEAST_EFFORT))
    pace = pace if is_level else quick
    singles: dict[int, list[float]] = {side: [] for side in seats}
    has_means = all(slices.mean_of(own, pace) is not None for own in taken.values())
    if tails := set(offer.metrics) - {"median", metrics.MAX_RSS, "mean" if has_means else ""}:
        needed = max(map(metrics.samples_needed, tails))
        singles = _by_side(seats, slices.take_singles(turns, pace, needed))
    turns.end()
    results = {
        side: [
            offers[side].result(_reading(metric, taken[side], singles[side], seat, pace))
            for metric in offer.metrics
        ]
        for side, seat in seats.items()
    }
    corrections = {}
    for side in taken.keys() - {BASE} if BASE in taken and "median" in offer.metrics else ():
        if pair := slices.pair_of(compared[BASE], compared[side]):
            base, new = (math.log(slices.level_of(taken[each])) for each in (BASE, side))
            median = results[side][offer.metrics.index("median")]
            corrections[median.key, side] = pair.log_ratio - (new - base)
            meter.pairs[key].setdefault(side, []).append(pair)
    return Round(offer.benchmark, results, "lockstep", corrections, is_level)


def _by_side(seats: Mapping[int, Seat], each: Sequence[Part]) -> dict[int, Part]:
    return dict(zip(seats, each, strict=True))


def _reading(
    metric: str, taken: Sequence[Slice], singles: Sequence[float], seat: Seat, pace: Pace
) -> Reading:
    mean = slices.mean_of(taken, pace)
    if metric == "median":
        return Reading(value=slices.level_of(taken), mean=mean, metric=metric)
    if metric == "mean" and not singles:
        return Reading(value=mean, metric=metric)
    if (statistic := metrics.statistic(metric)) is None:
        return peak_memory(proc.peak_memory(seat.server.child.pid))
    needed = metrics.samples_needed(metric)
    note = Measuring.FEW_SAMPLES(metric=metric, what="iterations a launch", needed=needed)
    return Reading(value=statistic(singles), metric=metric, notes=(note,) * (len(singles) < needed))
