"""The implementations of one case, which share its set-up."""

from __future__ import annotations

import sys

from steadybench.bench.cases import Case, Timed, UnfairError, Versus
from steadybench.bench.results import spoiler_of
from steadybench.bench.running import RunningCase

TYPE_CHECKING = False
if TYPE_CHECKING:
    from steadybench.bench.channel import Request
    from steadybench.bench.sketch import Part

_PARAMETER = "impl"  # that names an implementation in its label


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
        members = self._members.values()
        clocks = {name: member.other_clock() for name, member in self._members.items()}
        for member in members:
            member.take_later_results()
            self._uses_gpu |= member.uses_gpu
            self.devices.update(dict.fromkeys(member.contexts))
        if len(members) > 1 and not all(member.repeats for member in members):
            for member in members:  # each may have met what another had made of their input
                self._renew()
                member.begin_again()
        reports = {name: {**clocks[name], **self._report_of(name)} for name in self._members}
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

    def _report_of(self, name: str) -> dict[str, object]:
        try:
            return self._members[name].report("sweep" if self.may_share_process else "own")
        except UnfairError as error:
            raise UnfairError(f"in {name}, {error}") from None

    def _renew(self) -> None:
        for member in self._members.values():
            member.let_go()
        self._served.clear()
        self._timed = {}  # so that its inputs are freed first
        made = self._owner.make()
        if not isinstance(made, Versus):
            raise TypeError("only some of its set-ups return bench.versus")
        self._timed = made.timed


class _Rival(RunningCase):
    def _once(self) -> object:
        """An output that it allocates and leaves unwritten must not hold a rival's answer."""
        spoil = spoiler_of(super()._once())
        spoil()
        return super()._once()


class _Member(_Rival):
    def __init__(self, versus: RunningVersus, name: str, checking: bool) -> None:
        super().__init__(versus.case, checking)
        self._versus, self._name = versus, name

    def make(self) -> Timed:
        self.tear_down()
        return self._versus.timed_for(self._name)


class RunningCall(_Rival):
    """An implementation whose inputs are the caller's: they are neither seeded nor made again."""

    def __init__(self, timed: Timed) -> None:
        super().__init__(Case(lambda: timed, {}), checking=True)
        self._timed = timed
        self.buffer = 0  # the id of its result, if that is a container which it was given

    def way(self) -> dict[str, object]:
        """How it is timed, as fields of a report."""
        return {"settings": {"clock": self._timed.clock}, **self.other_clock()}

    def _parts_of(self, result: object) -> list[Part]:
        if hasattr(result, "__len__") and any(one is result for one in self._inputs):
            self.buffer = id(result)
        return super()._parts_of(result)

    def make(self) -> Timed:
        return self._timed

    def _renew(self) -> None:
        """Its first call remains the only one on fresh inputs."""
