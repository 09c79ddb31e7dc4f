"""Timing calls by their devices' events. Times are in nanoseconds."""

from __future__ import annotations

from steadybench.bench.cases import UnfairError
from steadybench.bench.devices import SPIN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from steadybench.bench.devices import DeviceWithEvents

    Step = Callable[[], object]

_LEAD_IN = 3  # gaps queued ahead of a slice, since a process that was frozen starts slowly
# Events that see one stream have missed work if they show under this share of the wait that is
# left after the call has returned, or hardly more than they show around nothing.
_LEAST_SEEN, _OVER_NOTHING, _TRIAL_CALLS = 0.5, 1.25, 5
_SPARE = 3 * SPIN
_IDLE_WAIT = 30_000  # the most that the host takes to see that a device is idle
_SAME, _COST_OF_ALL_STREAMS = 1.02, 4_000
_SLOW_SPELL = 1.5  # times its latest pace, at which the host is to stay ahead


class Events:
    # Whether a host that queues calls more slowly than they run is given a start. Without that its
    # launches leak into the time, as in `do_bench`, and as in the histories of lone cases.
    keeps_ahead = False

    def __init__(
        self,
        devices: list[DeviceWithEvents],
        gaps: list[Step],
        settle: Step,
        now: Callable[[], int],
    ) -> None:
        """`gaps` are queued before each call, `settle` waits for all, and `now` is the host's."""
        self._devices, self._gaps, self._settle, self._now = devices, gaps, settle, now
        self._lead = 0.0  # for each call: how long the device is held back before a slice

    def spans(self, call: Step, iterations: int, gaps: list[Step] | None = None) -> list[float]:
        """A device is kept behind the host, so that it never waits between a call's events."""
        devices, gaps = self._devices, gaps or self._gaps
        events = [[(one, one.event(), one.event()) for one in devices] for _ in range(iterations)]
        for device in devices if self._lead else ():
            device.spinner(self._lead * iterations)()
        for gap in gaps * _LEAD_IN:
            gap()
        started = self._now()
        for own in events:
            for gap in gaps:
                gap()
            for device, start, _ in own:
                device.begin(start)
            call()
            for device, _, end in own:
                device.end(end)
        queueing = (self._now() - started) / iterations
        self._settle()
        if self.keeps_ahead and iterations > 1:
            (device, first, _), (_, last, _) = events[0][0], events[-1][0]
            running = 1e6 * device.milliseconds(first, last) / (iterations - 1)
            self._lead = min(max(_SLOW_SPELL * queueing - running, 0.0), SPIN)
        return [1e6 * max(one.milliseconds(*span) for one, *span in own) for own in events]

    def allow_for_other_streams(self, call: Step) -> None:
        """Events of all streams cost a little more, so they are kept only if they see more."""
        seen, nothing = self._trial(call), self._trial(int)
        sees_nothing = seen <= _OVER_NOTHING * nothing
        for device in self._devices:
            device.cover_all_streams()
        if all(device.streams for device in self._devices):
            if not sees_nothing and self._trial(call) < _SAME * seen + _COST_OF_ALL_STREAMS:
                for device in self._devices:
                    device.streams = None
        elif sees_nothing or seen < _LEAST_SEEN * (self._least_wait(call) - _IDLE_WAIT):
            raise UnfairError(
                "its work is not on the current stream, which is all that this driver's events "
                "see; join the streams with wait_stream before and after it, or use clock='host'"
            )

    def beyond_empty_kernel(self, call: Step, iterations: int) -> float:
        """From its first kernel's start to its last one's end, with all of them queued before."""
        for device in self._devices:
            device.cover_all_streams()
        queueing, _ = self._queueing_and_wait(call)
        gaps = [*self._gaps, *(one.spinner(SPIN + queueing) for one in self._devices)]
        seen = median(self.spans(call, iterations, gaps))
        gaps = [one.spinner() for one in self._devices]
        return max(seen - median(self.spans(self._devices[0].spinner(0), _TRIAL_CALLS, gaps)), 0.0)

    def _trial(self, call: Step) -> float:
        """The least, with time to spare for the host, since a slow launch can only add to it."""
        gaps = [*(one.spinner(_SPARE) for one in self._devices), *self._gaps]
        return min(self.spans(call, _TRIAL_CALLS, gaps))

    def _least_wait(self, call: Step) -> float:
        return min(self._queueing_and_wait(call)[1] for _ in range(_TRIAL_CALLS))

    def _queueing_and_wait(self, call: Step) -> tuple[int, int]:
        start = self._now()
        call()
        returned = self._now()
        self._settle()
        return returned - start, self._now() - returned


def median(values: list[float]) -> float:
    ordered = sorted(values)
    return (ordered[(len(ordered) - 1) // 2] + ordered[len(ordered) // 2]) / 2
