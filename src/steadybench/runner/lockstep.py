"""Two variants alive at once on the same cores, taking turns: the idle one is frozen."""

import math
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress

from steadybench.model.benchmark import Benchmark
from steadybench.model.comparison import Paired
from steadybench.model.result import Key, Result
from steadybench.runner import oneshot
from steadybench.runner.meter import Meter, Wanted, stamped
from steadybench.runner.process import Child, LaunchError
from steadybench.runner.serve import ServeError
from steadybench.runner.service import Offer, Service
from steadybench.runner.slices import IN_LOCKSTEP, Refusal, log_ratio, take_slices, warm_up

OUTSIDE_SLICE_SECONDS = 0.005

Sides = tuple[Sequence[Benchmark], Sequence[Benchmark]]


def in_lockstep(
    sides: Sides, order: Sequence[int], wanted: Wanted, meter: Meter
) -> Iterator[Paired]:
    """One pair of serving processes. Where one side gave no value, the other is None."""
    services = [meter.service(side) for side in sides]
    try:
        yield from _cases(services, order, wanted, meter)
    finally:
        _close(services)


def _cases(
    services: Sequence[Service], order: Sequence[int], wanted: Wanted, meter: Meter
) -> Iterator[Paired]:
    for side in order:
        services[side].start()
    offers: dict[int, dict[Key, Offer]] = {}
    for side in order:
        try:
            offers[side] = services[side].offers()
        except ServeError as error:
            yield from (_alone(side, failure) for failure in services[side].failures(error.fault))
            return
    for key in filter(wanted, offers[1] | offers[0]):
        present = [side for side in order if key in offers[side]]
        yield _case(key, {side: (services[side], offers[side][key]) for side in present}, meter)


def _case(key: Key, sides: dict[int, tuple[Service, Offer]], meter: Meter) -> Paired:
    started, seats = time.perf_counter(), {}
    # Neither is frozen until both have started, since one may hold a compiler cache's lock.
    for side, (service, offer) in sides.items():
        try:
            seats[side] = service.seat(offer)
        except ServeError as error:
            return _alone(side, offer.failed(error.fault))
    turns = list(seats.values())
    try:
        if len(turns) > 1:
            turns[1].server.child.freeze()
        meter.iterations[key] = warm_up(turns, meter.iterations.get(key))
        taken = dict(
            zip(seats, take_slices(turns, meter.iterations[key], IN_LOCKSTEP), strict=True)
        )
    except ServeError as error:
        side = next(side for side, seat in seats.items() if not seat.server.alive)
        _close([service for service, _ in sides.values()])
        return _alone(side, sides[side][1].failed(error.fault))
    except Refusal as refusal:
        side = next(side for side, seat in seats.items() if seat.server is refusal.server)
        if refusal.answer.error is not None:
            _close([service for service, _ in sides.values()])
        return _alone(side, sides[side][1].refused(refusal.answer))

    offers = {side: offer for side, (_, offer) in sides.items()}
    state = meter.watch.read(offers[next(iter(offers))].benchmark, 2)
    measured = stamped([offers[side].measured(taken[side]) for side in offers], started, state)
    results = dict(zip(offers, measured, strict=True))
    ratios = []
    if len(taken) == 2 and (ratio := log_ratio(taken[0], taken[1])) is not None:
        with suppress(ValueError, ZeroDivisionError):
            ratios.append(ratio + math.log(offers[1].factor / offers[0].factor))
    return Paired(
        base=results.get(0), new=results.get(1), log_ratios=tuple(ratios), method="lockstep"
    )


def _alone(side: int, result: Result) -> Paired:
    return Paired(base=None if side else result, new=result if side else None, method="lockstep")


def _close(services: Sequence[Service]) -> None:
    for service in services:
        service.release()
    for service in services:
        service.close()


def sliced(sides: Sides, order: Sequence[int], meter: Meter) -> list[list[Result]]:
    """Two programs that know nothing of slices, frozen and thawed from outside."""
    benchmarks, started = [side[0] for side in sides], time.perf_counter()
    timeouts = [meter.settings.timeout_of(benchmark) for benchmark in benchmarks]
    running: dict[int, Child] = {}
    results: list[list[Result]] = [[], []]
    for side in order:
        try:
            running[side] = oneshot.start(benchmarks[side], meter.launcher)
            running[side].freeze()
        except LaunchError as error:
            results[side] = [oneshot.failure(benchmarks[side], str(error))]
    while running:
        for side, child in list(running.items()):
            child.thaw()
            child.wait(min(child.seconds + OUTSIDE_SLICE_SECONDS, timeouts[side]))
            if child.ended or child.overflowed or child.seconds >= timeouts[side]:
                finished = running.pop(side).finish(timeouts[side])
                results[side] = oneshot.results_of(benchmarks[side], finished)
            else:
                # Also when it is the last, so that its iterations are interrupted like the other's.
                child.freeze()
    state = meter.watch.read(benchmarks[0], 0)
    return [stamped(side, started, state) for side in results]
