"""The processes of a lineup's rounds. Those that start slowly are started several rounds at once.

Each is a process of its own, started afresh: copies of one parent would share its offset.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from steadybench.runner.context import MeasureContext, Sides, Wanted
from steadybench.runner.process import procfs
from steadybench.runner.serving.lockstep import is_wanted
from steadybench.runner.serving.program import ServingProgram, close_all
from steadybench.runner.serving.protocol import ServeError, Server

_SLOW_START = 0.25  # seconds
_MOST_ROUNDS = 10
_MEMORY_SHARE = 0.5  # of what is free, on the host and on each GPU


class Pool:
    def __init__(self) -> None:
        self.ahead = 1  # how many rounds are likely to be wanted, this one included
        self.crowded = False  # the latest round's processes were started among others
        self._room: int | None = None  # for how many rounds; known after the first
        self._spares: list[dict[int, ServingProgram]] = []

    @property
    def has_spares(self) -> bool:
        return bool(self._spares)

    @contextmanager
    def programs(
        self, sides: Sides, wanted: Wanted, context: MeasureContext
    ) -> Iterator[dict[int, ServingProgram]]:
        if self._spares and not sides.keys() <= self._spares[-1].keys():
            self.close()
        if not self._spares:
            rounds = min(self.ahead, self._room or 1)
            self._spares = [
                {s: context.program(g) for s, g in sides.items()} for _ in range(rounds)
            ]
            self.crowded = rounds > 1
            self._start(wanted)
        own = self._spares.pop()
        try:
            yield {side: own[side] for side in sides}
            if self._room is None:
                self._room = _room_for(list(own.values()), context)
        finally:
            close_all(list(own.values()))

    def give_up(self) -> None:
        """From now on, one round at a time."""
        self._room = 1
        self.close()

    def close(self) -> None:
        close_all([program for spare in self._spares for program in spare.values()])
        self._spares = []

    def _start(self, wanted: Wanted) -> None:
        """Several rounds' first cases are set up side by side too, and then all are frozen."""
        programs = [item for spare in self._spares for item in spare.items()]
        for _, program in programs:
            program.start()
        asked: list[Server] = []
        for side, program in programs if self.crowded else ():
            with suppress(ServeError, StopIteration):  # its own round will meet the fault again
                first = next(o for o in program.offers().values() if is_wanted(o, side, wanted))
                handle = program.handle(first)
                handle.server.request(handle.case, 1)
                asked.append(handle.server)
        for server in asked:
            with suppress(ServeError):
                server.reply()
        for server in asked:
            if server.alive:
                server.child.freeze()


def _room_for(programs: list[ServingProgram], context: MeasureContext) -> int:
    """Ends the programs, to see what they held."""
    servers = [program.server for program in programs if program.server]
    if max((server.start_seconds or 0.0 for server in servers), default=0.0) < _SLOW_START:
        return 1
    import psutil

    held = sum(procfs.peak_memory(server.child.pid) for server in servers)
    before = context.free_gpu_memory()
    close_all(programs)
    after = context.free_gpu_memory()
    needs = [(psutil.virtual_memory().available, held)]
    needs += [(free, free - busy) for free, busy in zip(after, before, strict=False)]
    rooms = (int(_MEMORY_SHARE * free / need) for free, need in needs if need > 0)
    return max(min([_MOST_ROUNDS, *rooms]), 1)
