"""The processes of a group's rounds. Those that start slowly are started several rounds at once.

Each is a process of its own, started afresh: copies of one parent would share its offset.
"""

from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress

from steadybench.runner.context import MeasureContext, Sides, Wanted
from steadybench.runner.errors import LaunchError
from steadybench.runner.process import procfs
from steadybench.runner.serving.lockstep import wanted_cases
from steadybench.runner.serving.program import ServingProgram, close_all
from steadybench.runner.serving.protocol import Server

_SLOW_START = 0.25  # seconds; below this, spares that go unused cost more than the others save
_MOST_ROUNDS = 10  # at once, however much memory there is
_MEMORY_SHARE = 0.5  # of what is free, on the host and on each GPU; later cases may need more


class Pool:
    def __init__(self) -> None:
        self.ahead = 1  # how many rounds are likely to be wanted, this one included
        self.is_crowded = False  # the latest round's processes were started among others
        self._room: int | None = None  # for how many rounds; known after the first
        self._spares: list[dict[int, ServingProgram]] = []

    @property
    def has_spares(self) -> bool:
        return bool(self._spares)

    @contextmanager
    def programs(
        self, sides: Sides, wanted: Wanted, context: MeasureContext
    ) -> Iterator[dict[int, ServingProgram]]:
        """Those of one round, which are ended afterwards."""
        if not (self._spares and sides.keys() <= self._spares[-1].keys()):
            self.close()
            rounds = min(self.ahead, self._room or 1)
            self._spares = [{s: context.program(sides[s]) for s in sides} for _ in range(rounds)]
            self.is_crowded = rounds > 1
            self._start(wanted)
        own = self._spares.pop()
        try:
            yield {side: own[side] for side in sides}
            self._room = self._room or _room_for(own.values(), context)
        finally:
            close_all(own.values())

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
        for side, program in programs if self.is_crowded else ():
            with suppress(LaunchError, StopIteration):  # its own round will meet the fault again
                first = program.handle(next(iter(wanted_cases(program, side, wanted).values())))
                first.server.request(first.number, 1)
                asked.append(first.server)
        for server in asked:
            with suppress(LaunchError):
                server.reply()
        for server in asked:
            if server.is_alive:
                server.child.freeze()


def _room_for(programs: Collection[ServingProgram], context: MeasureContext) -> int:
    """For how many rounds at once there is memory. It ends the programs, to see what they held."""
    servers = [one.server for one in programs if one.server and one.server.is_alive]
    if max((server.start_seconds for server in servers), default=0.0) < _SLOW_START:
        return 1
    import psutil

    held = sum(procfs.peak_memory(server.child.pid) for server in servers)
    before = context.gpus.free_memory()
    close_all(programs)
    after = context.gpus.free_memory()
    needs = [(psutil.virtual_memory().available, held)]
    needs += [(free, free - busy) for free, busy in zip(after, before, strict=False)]
    rooms = (int(_MEMORY_SHARE * free / need) for free, need in needs if need > 0)
    return max(min([_MOST_ROUNDS, *rooms]), 1)
