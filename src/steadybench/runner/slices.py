"""Measuring one case of serving programs in slices: one program alone, or two in lockstep."""

import math
import statistics
import time
from collections.abc import Sequence
from typing import NamedTuple

from steadybench.runner.serve import Reply, Server

# Long enough to pay for the switch, and shorter than most things that disturb a machine.
SLICE_SECONDS = 0.001
_MOST_ITERATIONS = 2**16


class Effort(NamedTuple):
    """A case gets `most` blocks of two slices a side; a slow one as few as `least`."""

    least: int
    most: int
    seconds: float


ALONE = Effort(least=2, most=6, seconds=0.05)
IN_LOCKSTEP = Effort(least=3, most=12, seconds=0.2)


class Seat(NamedTuple):
    server: Server
    case: int  # its index in this program's list


class Refusal(Exception):  # noqa: N818
    """A program answered with an error or a skip."""

    def __init__(self, server: Server, answer: Reply) -> None:
        super().__init__(answer.error or answer.skip)
        self.server, self.answer = server, answer


class Slices(NamedTuple):
    values: list[float]
    means: list[float]

    @property
    def value(self) -> float:
        return statistics.median(self.values)

    @property
    def mean(self) -> float | None:
        return statistics.mean(self.means) if len(self.means) == len(self.values) else None


def warm_up(seats: Sequence[Seat], iterations: int | None) -> int:
    """Bring the case to speed, and find the iterations of a slice unless they are known."""
    for seat in seats:
        seat.server.begin_case()
        _ask(seats, seat, 1)
    iterations = iterations or min(_fitting_iterations(seats, seat) for seat in seats)
    if iterations > 1:
        for seat in (*seats, *seats):
            _ask(seats, seat, iterations)
    return iterations


def take_slices(seats: Sequence[Seat], iterations: int, effort: Effort) -> list[Slices]:
    """In blocks of A B B A, so that neither a drift nor going first favours a side."""
    taken = [Slices([], []) for _ in seats]
    turns = list(zip(seats, taken, strict=True))
    deadline = time.perf_counter() + effort.seconds
    for block in range(effort.most):
        if block >= effort.least and time.perf_counter() > deadline:
            break
        for seat, slices in (*turns, *reversed(turns)):
            value, mean = _ask(seats, seat, iterations)
            slices.values.append(value)
            if mean is not None and math.isfinite(mean):
                slices.means.append(mean)
    return taken


def correction(base: Slices, new: Slices) -> float:
    """The mean of the middle half of the slices' ln(new / base), less that of their medians."""
    if min(*base.values, *new.values) <= 0:
        return 0.0
    pairs = zip(base.values, new.values, strict=True)
    ratios = sorted(math.log(b) - math.log(a) for a, b in pairs)
    quarter = len(ratios) // 4
    middle = statistics.fmean(ratios[quarter : len(ratios) - quarter])
    return middle - math.log(new.value) + math.log(base.value)


def _fitting_iterations(seats: Sequence[Seat], seat: Seat) -> int:
    """Doubles until the iterations, beyond the fixed cost of a request, fill a slice."""

    def seconds(iterations: int) -> float:
        before = seat.server.child.seconds
        _ask(seats, seat, iterations)
        return seat.server.child.seconds - before

    fixed = seconds(1)
    if fixed > 50 * SLICE_SECONDS:
        return 1
    fixed = min(fixed, seconds(1))
    iterations = 2
    # Two tries must agree, since one may merely have been interrupted.
    while iterations < _MOST_ITERATIONS and any(
        seconds(iterations) - fixed < SLICE_SECONDS * 0.7 for _ in range(2)
    ):
        iterations *= 2
    return 1 if iterations == 2 and fixed > 2 * SLICE_SECONDS else iterations


def _ask(seats: Sequence[Seat], seat: Seat, iterations: int) -> tuple[float, float | None]:
    """With a partner, a program runs only during its own slices, so its threads cannot spin."""
    server = seat.server
    partner = next((other.server for other in seats if other is not seat), None)
    if partner:
        server.child.thaw_after(partner.child)
    else:
        server.child.thaw()
    answer = server.ask(seat.case, iterations)
    if partner:
        server.child.freeze()
    if answer.value is None or answer.error is not None or answer.skip is not None:
        raise Refusal(server, answer)
    return answer.value, answer.mean
