"""The processes of a lineup's rounds. Those that start slowly are started several rounds at once.

Each is a process of its own, started afresh: copies of one parent would share its offset.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from steadybench.runner import proc
from steadybench.runner.lockstep import is_wanted
from steadybench.runner.meter import Meter, Sides, Wanted
from steadybench.runner.serve import ServeError, Server
from steadybench.runner.service import Service, close_all

_SLOW_START = 0.25  # seconds
_MOST_ROUNDS = 10
_MEMORY_SHARE = 0.5  # of what is free, on the host and on each GPU


class Pool:
    def __init__(self) -> None:
        self.ahead = 1  # how many rounds are likely to be wanted, this one included
        self.crowded = False  # the latest round's processes were started among others
        self._room: int | None = None  # for how many rounds; known after the first
        self._spares: list[dict[int, Service]] = []

    @property
    def has_spares(self) -> bool:
        return bool(self._spares)

    @contextmanager
    def services(self, sides: Sides, wanted: Wanted, meter: Meter) -> Iterator[dict[int, Service]]:
        if self._spares and not sides.keys() <= self._spares[-1].keys():
            self.close()
        if not self._spares:
            rounds = min(self.ahead, self._room or 1)
            self._spares = [{s: meter.service(g) for s, g in sides.items()} for _ in range(rounds)]
            self.crowded = rounds > 1
            self._start(wanted)
        own = self._spares.pop()
        try:
            yield {side: own[side] for side in sides}
            if self._room is None:
                self._room = _room_for(list(own.values()), meter)
        finally:
            close_all(list(own.values()))

    def give_up(self) -> None:
        """From now on, one round at a time."""
        self._room = 1
        self.close()

    def close(self) -> None:
        close_all([service for spare in self._spares for service in spare.values()])
        self._spares = []

    def _start(self, wanted: Wanted) -> None:
        """Several rounds' first cases are set up side by side too, and then all are frozen."""
        services = [item for spare in self._spares for item in spare.items()]
        for _, service in services:
            service.start()
        asked: list[Server] = []
        for side, service in services if self.crowded else ():
            with suppress(ServeError, StopIteration):  # its own round will meet the fault again
                first = next(o for o in service.offers().values() if is_wanted(o, side, wanted))
                seat = service.seat(first)
                seat.server.request(seat.case, 1)
                asked.append(seat.server)
        for server in asked:
            with suppress(ServeError):
                server.reply()
        for server in asked:
            if server.alive:
                server.child.freeze()


def _room_for(services: list[Service], meter: Meter) -> int:
    """Ends the services, to see what they held."""
    servers = [service.server for service in services if service.server]
    if max((server.start_seconds or 0.0 for server in servers), default=0.0) < _SLOW_START:
        return 1
    import psutil

    held = sum(proc.peak_memory(server.child.pid) for server in servers)
    before = meter.free_gpu_memory()
    close_all(services)
    after = meter.free_gpu_memory()
    needs = [(psutil.virtual_memory().available, held)]
    needs += [(free, free - busy) for free, busy in zip(after, before, strict=False)]
    rooms = (int(_MEMORY_SHARE * free / need) for free, need in needs if need > 0)
    return max(min([_MOST_ROUNDS, *rooms]), 1)
