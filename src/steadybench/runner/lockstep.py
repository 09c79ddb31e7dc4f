"""Serving programs alive at once on the same cores, taking turns: the idle ones are frozen."""

import time
from collections.abc import Iterator

from steadybench.model.result import Key, result_of
from steadybench.runner.meter import BASE, Meter, Round, Sides, Wanted, stamped
from steadybench.runner.serve import ServeError
from steadybench.runner.service import Offer, Service, close_all
from steadybench.runner.slices import ALONE, IN_LOCKSTEP, Refusal, correction, take_slices, warm_up


def in_lockstep(sides: Sides, wanted: Wanted, meter: Meter) -> Iterator[Round]:
    """One process a side, or one alone. Where a side gives no value, the others give nothing."""
    services = {side: meter.service(group) for side, group in sides.items()}
    try:
        yield from _cases(services, wanted, meter)
    finally:
        close_all(list(services.values()))


def _cases(services: dict[int, Service], wanted: Wanted, meter: Meter) -> Iterator[Round]:
    for service in services.values():
        service.start()
    offers: dict[int, dict[Key, Offer]] = {}
    for side, service in services.items():
        try:
            offers[side] = service.offers()
        except ServeError as error:
            for one in service.benchmarks:
                failure = result_of(one, status="failed", **error.fault._asdict())
                yield Round(one, {side: [failure]}, "lockstep")
            return
    for key in {key: None for side in sorted(offers, reverse=True) for key in offers[side]}:
        if own := {s: each[key] for s, each in offers.items() if key in each and wanted(key, s)}:
            yield _case(key, own, services, meter)


def _case(key: Key, offers: dict[int, Offer], services: dict[int, Service], meter: Meter) -> Round:
    started, seats = time.perf_counter(), {}
    benchmark = offers[min(offers)].benchmark
    # None is frozen until all have started, since one may hold a compiler cache's lock.
    for side, offer in offers.items():
        try:
            seats[side] = services[side].seat(offer)
        except ServeError as error:
            return Round(benchmark, {side: [offer.failed(error.fault)]}, "lockstep")
    turns = list(seats.values())
    try:
        for seat in turns[1:]:
            seat.server.child.freeze()
        meter.iterations[key] = warm_up(turns, meter.iterations.get(key))
        effort = IN_LOCKSTEP if len(turns) > 1 else ALONE
        taken = dict(zip(seats, take_slices(turns, meter.iterations[key], effort), strict=True))
    except ServeError as error:
        side = next(side for side, seat in seats.items() if not seat.server.alive)
        stop = offers[side].failed(error.fault)
    except Refusal as refusal:
        side = next(side for side, seat in seats.items() if seat.server is refusal.server)
        stop = offers[side].refused(refusal.answer)
    else:
        state = meter.gpu_state(benchmark)
        results = {
            side: stamped([offers[side].result(value=own.value, mean=own.mean)], started, state)
            for side, own in taken.items()
        }
        base = taken.get(BASE)
        corrections = {(key, side): correction(base, own) for side, own in taken.items() if base}
        return Round(benchmark, results, "lockstep", corrections)
    if stop.status == "failed":  # an error may have spoilt its device context for the next case
        close_all(list(services.values()))
    return Round(benchmark, {side: stamped([stop], started, None)}, "lockstep")
