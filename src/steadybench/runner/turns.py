"""Serving programs that take turns on the same cores. Only one is awake, so none can spin."""

from collections.abc import Sequence
from typing import NamedTuple

from steadybench.runner.serve import Reply, Server


class Seat(NamedTuple):
    server: Server
    case: int  # its index in this program's list
    takes: tuple[str, ...] = ()


class Refusal(Exception):  # noqa: N818
    """A program answered with an error or a skip."""

    def __init__(self, server: Server, reply: Reply) -> None:
        super().__init__(reply.error or reply.skip)
        self.server, self.reply = server, reply


class Slice(NamedTuple):
    value: float
    mean: float | None
    values: tuple[float, ...]
    seconds: float  # that the whole request took


class Turns:
    """One case. With a single seat nothing is ever frozen."""

    def __init__(self, seats: Sequence[Seat]) -> None:
        self.seats, self.awake = seats, seats[0]
        for seat in seats[1:]:
            seat.server.child.freeze()
        self.awake.server.child.thaw()
        for seat in seats:
            seat.server.begin_case()

    def ask(self, seat: Seat, iterations: int, *words: str) -> Slice:
        child = seat.server.child
        if seat is not self.awake:
            self.awake.server.child.freeze()
            child.thaw_after(self.awake.server.child)
            self.awake = seat
        before = child.seconds
        reply = seat.server.ask(seat.case, iterations, *words)
        if reply.value is None or reply.error is not None or reply.skip is not None:
            raise Refusal(seat.server, reply)
        return Slice(reply.value, reply.mean, reply.values, child.seconds - before)

    def end(self) -> None:
        if len(self.seats) > 1:
            self.awake.server.child.freeze()
