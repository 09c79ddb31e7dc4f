"""The implementations of one case, which share its set-up."""

from __future__ import annotations

import sys
from functools import partial

from steadybench.bench.cases import Case, Timed, Versus
from steadybench.bench.results import items_of, spoiler_of
from steadybench.bench.running import BACKLOG, RunningCase

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from steadybench.bench.channel import Request
    from steadybench.bench.sketch import Part
    from steadybench.bench.timing import Batches

_PARAMETER = "impl"  # that names an implementation in its label
_DEPTHS = 13
_ONLY_QUEUES = 200_000  # nanoseconds; a longer call does more than hand its work on


class RunningVersus:
    """Each implementation is a `RunningCase` whose set-up is the one that the others have."""

    def __init__(self, owner: RunningCase, versus: Versus, checking: bool) -> None:
        """`owner` has made `versus`, and makes it again."""
        if _PARAMETER in owner.case.parameters:
            raise ValueError(f"bench.versus needs the name {_PARAMETER}; rename that parameter")
        self.case, self._owner, self._checking = owner.case, owner, checking
        self._timed = versus.timed
        self._members: dict[str, _Member] = {}
        self._served: set[str] = set()  # those that have had the present set-up
        self._uses_gpu = False
        self.devices: dict[str, None] = {}  # that later processes can start before their turn

    def answer(self, request: Request) -> dict[str, object]:
        name = request.implementation
        if name is None:
            return {"names": list(self._timed)}
        if name not in self._timed:
            return {"skip": f"the case has no implementation {name!r}"}
        if name not in self._members:
            self._members[name] = _Member(self, name, self._checking)
        return self._members[name].answer(request)

    def timed_for(self, name: str) -> Timed:
        """One that asks twice wants a fresh set-up, which the others then move to."""
        if name in self._served:
            self._renew()
        self._served.add(name)
        if name not in self._timed:
            raise ValueError(f"only some of its set-ups give the implementation {name!r}")
        return self._timed[name]

    def end(self) -> dict[str, object]:
        members = list(self._members.values())
        clocks = {name: member.other_clock() for name, member in self._members.items()}
        take_later_results(members)
        for member in members:
            self._uses_gpu |= member.uses_gpu
            self.devices.update(dict.fromkeys(member.contexts))
        for member in members[1:]:  # they met the inputs and outputs as another had left them
            if member.is_checked:
                self._renew()
                member.begin_again()
        process = "sweep" if self.may_share_process else "own"
        reports = {
            name: {**clocks[name], **one.report(process)} for name, one in self._members.items()
        }
        self.tear_down()
        return {"implementations": reports}

    @property
    def may_share_process(self) -> bool:
        """Starting a GPU is slow. But torch.compile makes other code for a second size."""
        return self._uses_gpu and "torch._dynamo" not in sys.modules

    def tear_down(self) -> None:
        for member in self._members.values():
            member.tear_down()
        self._owner.tear_down()

    def _renew(self) -> None:
        for member in self._members.values():
            member.let_go()
        self._served.clear()
        self._timed = {}  # so that its inputs are freed first
        made = self._owner.make()
        if not isinstance(made, Versus):
            raise TypeError("only some of its set-ups return bench.versus")
        self._timed = made.timed


def take_later_results(rivals: Sequence[RunningCase]) -> None:
    """In turn, so that one which changes their inputs shows between any other's two results."""
    for taken in range(max((one.later_calls for one in rivals), default=0)):
        for one in rivals:
            if taken < one.later_calls:
                one.take_later_result()


class _Rival(RunningCase):
    _was_strained, _slices = False, 0

    def measure(self, iterations: int, *, renew: bool, singly: bool) -> Batches:
        """A queue drains between short turns, so one that has a queue once gets a longer one."""
        self._slices += 1
        measure = partial(super().measure, iterations, renew=renew, singly=singly)
        taken = _at_depth(self._slices % _DEPTHS, measure)
        if self._queues and not self._was_strained and taken.median < _ONLY_QUEUES:
            self._was_strained = True
            super().measure(2 * BACKLOG, renew=False, singly=False)
        return taken

    @property
    def is_checked(self) -> bool:
        return self._checking

    def _once(self) -> object:
        """An output that it allocates and leaves unwritten must not hold a rival's answer."""
        spoil = spoiler_of(super()._once())
        spoil()
        return super()._once()


class _Member(_Rival):
    def __init__(self, versus: RunningVersus, name: str, checking: bool) -> None:
        super().__init__(versus.case, checking)
        self._versus, self._name = versus, name
        self._shared: list[Part] | None = None

    def make(self) -> Timed:
        self.tear_down()
        return self._versus.timed_for(self._name)

    def begin_again(self) -> None:
        """The first result of a set-up of its own takes the place of that of the shared one."""
        first_call, self._shared = self._first_call, self._results[0]
        self.begin()
        self._first_call, self._results[0] = first_call, self._results.pop()

    def report(self, process: str = "own") -> dict[str, object]:
        return {**super().report(process), "shared": self._shared}


class RunningCall(_Rival):
    """An implementation whose inputs are the caller's: they are neither seeded nor made again."""

    def __init__(self, timed: Timed) -> None:
        super().__init__(Case(lambda: timed, {}), checking=True)
        self._timed = timed
        self.buffers: set[int] = set()  # the ids of what it was given, and returns

    def make(self) -> Timed:
        return self._timed

    def way(self) -> dict[str, object]:
        """How it is timed, as fields of a report."""
        return {"settings": {"clock": self._timed.clock}, **self.other_clock()}

    def results_now(self) -> dict[str, object]:
        """Of two more calls, as a report has them. They leave no answer for a rival to find."""
        timer = self._live_timer()
        first, result = self._parts_of(timer.once()), timer.once()
        later, spoil = self._parts_of(result), spoiler_of(result)
        del result
        spoil()
        return {"first": first, "later": [later]}

    def _parts_of(self, result: object) -> list[Part]:
        """A view counts as the array that it is of."""
        owners = (
            getattr(one, name, None) for one in items_of(result) for name in ("base", "_base")
        )
        returned = {id(one) for one in (result, *items_of(result), *owners) if _is_mutable(one)}
        self.buffers |= returned.intersection(map(id, self._inputs))
        return super()._parts_of(result)

    def _renew(self) -> None:
        """Its first call remains the only one on fresh inputs."""


def _at_depth(depth: int, measure: Callable[[], Batches]) -> Batches:
    """Where the stack lies beside a function's code can move its time by a tenth.

    Varied from slice to slice, that is noise and no bias. `map` deepens the C stack as well.
    """
    return next(map(_at_depth, [depth - 1], [measure])) if depth else measure()


def _is_mutable(value: object) -> bool:
    return hasattr(type(value), "__setitem__")
