"""The processes of a group's rounds. Those that start slowly are started several sets at once.

Each is started afresh: pairs copied from one parent would share its offset. They only start
together. Set-ups and first calls are made alone, since that is when Triton tunes its kernels.
"""

import math
import os
import select
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress

from steadybench.machine.cgroup import available_memory
from steadybench.model.benchmark import Benchmark
from steadybench.runner.context import MeasureContext, Sides
from steadybench.runner.errors import LaunchError
from steadybench.runner.process import procfs
from steadybench.runner.serving.program import ServingProgram, close_all
from steadybench.runner.serving.protocol import PRELOAD, Server
from steadybench.stats.paired import FIRST_LOOK

Programs = dict[int, ServingProgram]  # one for each side
MakeProgram = Callable[[Sequence[Benchmark]], ServingProgram]

_SLOW_START = 0.25  # seconds; below this, spares that go unused cost more than the others save
_MOST_PRELOADS = 100  # so that the request fits in one write to a pipe
_LISTENING_MILLISECONDS = 100
_MOST_SETS = 10  # at once, however much memory there is
_MEMORY_SHARE = 0.5  # of what is free, on the host and on each GPU; later cases may need more
_UNKNOWN_NEED = 2**30  # bytes that a process is taken to need to start, before any has


class Pool:
    def __init__(self, make: MakeProgram | None = None) -> None:
        self._make = make  # in place of the context's way
        self._sibling: Pool | None = None
        self.ahead = 1  # how many rounds are likely to be wanted, this one included
        self.is_crowded = False  # the latest processes were started among others
        self._room: int | None = None  # for how many sets; known after the first
        self._spares: list[Programs] = []
        self._is_first_batch = False  # the spares were started before any process had served
        self._has_preloaded, self._start_seconds = False, 0.0
        self._idle: list[ServingProgram] = []  # of that batch, to exit together
        self._preloads: dict[int, dict[str, None]] = defaultdict(dict)  # by side, in order

    @property
    def has_spares(self) -> bool:
        return bool(self._spares) or (self._sibling is not None and self._sibling.has_spares)

    @property
    def seconds_to_start(self) -> float:
        """That the next round is likely to wait for its processes."""
        return 0.0 if self._spares else self._start_seconds

    def sibling(self, make: MakeProgram) -> "Pool":
        """For the same programs, started in another way. It knows what this one has learnt."""
        other = self._sibling = Pool(make)
        other._room, other._preloads = self._room and math.ceil(self._room / 2), self._preloads
        return other

    def take(self, sides: Sides, context: MeasureContext, likely: int) -> Programs:
        """Processes that have served nothing. `likely` sets will be taken, this one included."""
        if not (self._spares and sides.keys() <= self._spares[-1].keys()):
            self.close()
            sets, make = min(likely, self._room or 1), self._make or context.program
            self._is_first_batch = not (self._room or self._make) and _has_implementations(sides)
            sets = _first_batch(context) if self._is_first_batch else sets
            self._spares = [{s: make(sides[s]) for s in sides} for _ in range(sets)]
            self.is_crowded = sets > 1
            started = time.perf_counter()
            self._start()
            self._start_seconds = time.perf_counter() - started
            if self._is_first_batch:
                self.is_crowded &= not all(_is_harmless(one, context) for one in self._all_spares)
        elif self._is_first_batch and not self._has_preloaded and any(self._preloads.values()):
            self.is_crowded |= len(self._spares) > 1  # they may now start a GPU
            self._preload()
        own = self._spares.pop()
        close_all([program for side, program in own.items() if side not in sides])
        return {side: own[side] for side in sides}

    def release(self, programs: Programs, context: MeasureContext) -> None:
        for side, program in programs.items():
            self._preloads[side] |= dict.fromkeys(program.server.preload if program.server else ())
        is_harmless = all(_is_harmless(one, context) for one in programs.values())
        if self._is_first_batch and self._spares and is_harmless:
            self._idle += programs.values()
            return
        self._room = self._room or _room_for(programs.values(), context, self._idle)
        close_all([*programs.values(), *self._idle])
        self._idle = []

    def give_up(self) -> None:
        """From now on, one set at a time."""
        self._room = 1
        self.close()

    def close(self) -> None:
        close_all([*self._all_spares, *self._idle])
        self._spares, self._idle = [], []

    @property
    def _all_spares(self) -> list[ServingProgram]:
        return [program for spare in self._spares for program in spare.values()]

    def _start(self) -> None:
        """None is frozen until all are ready, since one may hold a compiler cache's lock."""
        for program in self._all_spares:
            program.start()
        _listen([program.server for program in self._all_spares if program.server])
        self._preload()

    def _preload(self) -> None:
        """All at once, and again in a first batch when its first process has shown what to load."""
        self._has_preloaded = any(self._preloads.values())
        ready, loading = [], []
        for side, program in (item for spare in self._spares for item in spare.items()):
            with suppress(LaunchError):  # its own round will meet the fault again
                ready.append(server := program.ready())
                server.child.thaw()
                if names := list(self._preloads[side])[:_MOST_PRELOADS]:
                    server.request(0, 1, PRELOAD, *names)
                    loading.append(server)
        for server in loading:
            with suppress(LaunchError):
                server.report()
        for server in ready if len(self._spares) > 1 else ():
            if server.is_alive:
                server.child.freeze()


def _has_implementations(sides: Sides) -> bool:
    """Their verdict in a run is sure to need several processes, and someone is waiting for it."""
    return len(sides) == 1 and all(own[0].launch.versus for own in sides.values())


def _first_batch(context: MeasureContext) -> int:
    room = int(_MEMORY_SHARE * available_memory() / _UNKNOWN_NEED)
    most = context.settings.most_launches
    return max(min(FIRST_LOOK, most, room, len(os.sched_getaffinity(0))), 1)


def _is_harmless(program: ServingProgram, context: MeasureContext) -> bool:
    """Whether it waits with nothing but its imports, and so takes no room from another."""
    server = program.server
    is_fresh = server and server.is_alive and not server.is_spent
    return bool(server and is_fresh and not context.gpu_use.used_by(server.child.pid))


def _listen(servers: Sequence[Server]) -> None:
    """To all at once, so that each one's start takes its own time and not the slowest one's."""
    while len(servers := [one for one in servers if one.is_starting]) > 1:
        poll = select.poll()
        for descriptor in (each for one in servers for each in one.child.descriptors):
            poll.register(descriptor, select.POLLIN)
        poll.poll(_LISTENING_MILLISECONDS)
        if not any([one.child.pump(0) for one in servers]):  # noqa: C419
            time.sleep(1e-3)  # one has closed a stream, which stays readable


def _room_for(
    programs: Collection[ServingProgram], context: MeasureContext, idle: Collection[ServingProgram]
) -> int:
    """For how many sets at once there is memory. It ends the programs, to see what they held."""
    servers = [one.server for one in programs if one.server and one.server.is_alive]
    if not servers:
        return 0
    if max(server.start_seconds for server in servers) < _SLOW_START:
        return 1
    held = sum(procfs.peak_memory(server.child.pid) for server in servers)
    before = context.gpus.free_memory()
    close_all([*programs, *idle])
    after = context.gpus.free_memory()
    needs = [(available_memory(), held)]
    needs += [(free, free - busy) for free, busy in zip(after, before, strict=False)]
    rooms = (int(_MEMORY_SHARE * free / need) for free, need in needs if need > 0)
    return max(min([_MOST_SETS, *rooms]), 1)
