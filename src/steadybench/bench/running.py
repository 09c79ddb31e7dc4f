"""One case, from its set-up to its tear-down, and what was seen of it."""

from __future__ import annotations

import sys
from types import GeneratorType

from steadybench.bench import lost_work, seeds
from steadybench.bench.cases import Case, Timed, UnfairError, Versus
from steadybench.bench.harness import CODE_VERSION, FOR_EACH_CALL, SET_UP, installed_copies
from steadybench.bench.results import is_blank, parts_of, rounding_of
from steadybench.bench.timing import LONG_CALL, Batches, Timer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Generator
    from typing import Any

    from steadybench.bench.channel import Request
    from steadybench.bench.sketch import Part

_LIBRARIES = ("numpy", "torch", "triton", "cupy", "jax")  # whose versions are stored
# Later results. Those of a call that draws random numbers must show how far they scatter.
_LATER, _DRAWS = 2, 4
# Work was used up if, in each of some trials, a fresh set-up's first call takes this many times as
# long as later ones, and longer by more nanoseconds than cold caches cost a short call.
_TRIALS, _COLD_START = 3, 3_000
_IF_REORDERED, _IF_EMPTIED = 2, 5
_IN_A_ROW = 16  # later calls whose mean is their time
_MOST_TRACED = 10_000
BACKLOG = 64  # threads and queued jobs that calls may add, beyond the first call's


class HasImplementations(Exception):  # noqa: N818
    """Raised by a case's first set-up, which stays alive for them."""

    def __init__(self, versus: Versus) -> None:
        self.versus = versus


class RunningCase:
    def __init__(self, case: Case, checking: bool) -> None:
        self.case = case
        self._clean_up: Generator[object, None, None] | None = None
        self._checking = checking
        self._results: list[list[Part]] = []
        self._timer: Timer | None = None
        self._first_call = self._latest = 0.0  # nanoseconds
        self._draws = False  # whether the call draws random numbers
        self._background = 0  # threads after the first call
        self._suspect: tuple[str, bool] | None = None  # an input that calls may have used up
        self._is_foreign = False  # so its author cannot be asked to do the work in another way
        self.result: object = None  # of a foreign call: the latest that was looked at
        self.latest_values: list[float] = []
        self.tear_down()

    def answer(self, request: Request) -> dict[str, object]:
        words = request.words
        if self.case.is_peak_memory:
            return {"value": self._peak_memory()}
        if "trace" in words:
            return self.traced(min(request.iterations, _MOST_TRACED))
        if "calls" in words:
            return self._calls(request.iterations)
        if "apart" in words and not self._first_call:  # the runner only wants it under way
            self.begin(warming_up=True)
            if self._is_foreign:
                return {"value": self._first_call}
        singly = "values" in words
        taken = self.measure(request.iterations, renew="renew" in words, singly=singly)
        answer: dict[str, object] = {"value": taken.median, "mean": taken.mean}
        return {**answer, "values": taken.values} if singly else answer

    def _peak_memory(self) -> int:
        """Not getrusage's, which would be at least that of the process that started this one."""
        if not self._first_call:
            self._checking = False
            self.begin()
        with open("/proc/self/status", "rb") as status:  # noqa: PTH123
            return 1024 * int(status.read().partition(b"VmHWM:")[2].split()[0])

    def measure(self, iterations: int, *, renew: bool, singly: bool) -> Batches:
        if not self._first_call:
            self.begin(warming_up=not renew)
        elif renew:
            self._renew()
        taken = self._live_timer().measure(iterations, singly)
        self._latest, self.latest_values = taken.median, taken.values
        if self._is_strict and lost_work.background_work(self._queues) > self._background + BACKLOG:
            raise UnfairError(
                "the timed calls leave their work to threads, which fall behind; "
                "wait for it in the call"
            )
        return taken

    def traced(self, iterations: int) -> dict[str, object]:
        if not self._first_call:
            self.begin()
        return self._live_timer().traced(iterations)

    def _calls(self, iterations: int) -> dict[str, object]:
        """A call that brings its own clock may be timing only a part of itself, and has none."""
        from steadybench.bench.call_counts import calls_made

        timed = self._live_timer().timed
        return {"value": 0, "calls": [] if timed.now else calls_made(timed, iterations)}

    def end(self) -> dict[str, object]:
        """Checks it and tears it down. Returns what the runner is told of it."""
        other_clock = self.other_clock()  # while its GPU is as hot as it was
        for _ in range(self.later_calls):
            self.take_later_result()
        return {**other_clock, **self.report()}

    @property
    def later_calls(self) -> int:
        """Those whose results are looked at after the timed ones."""
        return self._checking * (
            0 if self._latest > LONG_CALL else _DRAWS if self._draws else _LATER
        )

    def take_later_result(self) -> None:
        self._results.append(self._parts_of(self._once()))

    def other_clock(self) -> dict[str, float]:
        """A call's time by the clock that does not time it, as a field of a report."""
        timer = self._live_timer()
        if self._latest > LONG_CALL or self._is_foreign:
            return {}
        if timer.timed.clock == "device":
            return {"host_time": timer.host_time()}
        return {"device_time": timer.device_time()}

    def _once(self) -> object:
        return self._live_timer().once()

    @property
    def uses_gpu(self) -> bool:
        return self._live_timer().uses_gpu

    @property
    def contexts(self) -> list[str]:
        return self._live_timer().contexts()

    def report(self, process: str = "own") -> dict[str, object]:
        """It also tears the case down."""
        timer = self._live_timer()
        timed, facts = timer.timed, timer.device_facts()
        seen: dict[str, object] = {} if self.case.is_peak_memory else {"first": self._first_call}
        seen.update({"work": timer.work()} if timed.work else {})
        if self._checking:
            seen["rounding"] = rounding_of(self._inputs) if self._has_lone_float() else 0.0
            if self._is_strict:
                self._refuse_if_used_up()
            results = {"first": self._results[0], "later": self._results[1:]}
            seen.update(results=results, rtol=timed.rtol, random=self._draws)
        self.tear_down()
        facts["python"] = sys.version.partition(" ")[0]
        facts.update(installed_copies() if self._is_foreign else {})
        for name in filter(sys.modules.get, _LIBRARIES):
            facts[name] = str(getattr(sys.modules[name], "__version__", ""))
        settings = {"collector": "on" if timed.gc else "off", "clock": timed.clock}
        settings.update(cold_l2="yes" if timed.cold_l2 else "no", process=process)
        settings.update(timed.settings)
        if timed.before or timed.after:
            settings[SET_UP] = FOR_EACH_CALL
        return {
            **seen,
            "code": settings.get(CODE_VERSION, ""),
            "facts": facts,
            "settings": settings,
        }

    def tear_down(self) -> None:
        clean_up, self._clean_up, self._timer = self._clean_up, None, None
        self._inputs: list[Any] = []
        self._queues: list[Any] = []
        self._supplies = lost_work.Supplies((), with_order=False)
        if clean_up:
            next(clean_up, None)

    def let_go(self) -> None:
        """Of a set-up that is about to be replaced."""
        self._suspect = self._suspect or self._supplies.used_up()
        self.tear_down()

    def make(self) -> Any:
        """What a fresh set-up returns."""
        self.tear_down()
        seeds.seed_all()
        made: Any = self.case.function(**self.case.arguments)
        if isinstance(made, GeneratorType):
            self._clean_up, made = made, next(made, None)
        return made

    def _set_up(self) -> Timed:
        made = self.make()
        if isinstance(made, Versus):
            raise HasImplementations(made)
        timed = made if isinstance(made, Timed) else Timed(made)
        self._checking, self._is_foreign = self._checking and timed.check, timed.is_foreign
        self._inputs = lost_work.inputs_of(timed.call)
        self._queues = lost_work.queues_in(self._inputs)
        # The order of an input is watched in the first set-up alone, since that takes time.
        watched = self._inputs if self._is_strict else ()
        self._supplies = lost_work.Supplies(watched, with_order=not self._first_call)
        return timed

    def begin(self, warming_up: bool = False) -> None:
        """Its set-up and its first call."""
        timed = self._set_up()
        watch = seeds.DrawWatch() if self._checking else None

        def look_at(result: object) -> None:
            if self._is_foreign:
                self.result = result
            else:
                lost_work.refuse_if_put_off(result, strictly=self._checking)
            if watch:
                self._draws = watch.has_drawn() or seeds.has_generator(self._inputs)
                self._results.append(self._parts_of(result))
                self._checking = not self._is_foreign or _can_be_compared(self._results[0])

        self._timer = Timer(timed, self._inputs, look_at, warming_up)
        self._first_call = max(self._timer.first_call, 1)
        self._background = lost_work.background_work(self._queues)

    @property
    def _is_strict(self) -> bool:
        return self._checking and not self._is_foreign

    def _parts_of(self, result: object) -> list[Part]:
        """A foreign call may put its work off, but only if it does so on every side."""
        if self._is_foreign:
            self.result = result
            result = result if lost_work.put_off(result) is None else "work that is put off"
        return parts_of(result)

    def _has_lone_float(self) -> bool:
        return any("bits" in part and len(part["numbers"]) == 1 for part in self._results[0])

    def _renew(self) -> None:
        self.let_go()
        timed = self._set_up()
        self._timer = Timer(timed, self._inputs)

    def _live_timer(self) -> Timer:
        """An implementation loses its timer when another renews their set-up."""
        if not self._timer:
            self._renew()
        assert self._timer
        return self._timer

    def _refuse_if_used_up(self) -> None:
        """A suspect is tried, since a cache or a reused buffer gives some of the signs too."""
        suspect = self._suspect or self._supplies.used_up()
        first, *laters = map(is_blank, self._results)
        if not (suspect or (laters and all(laters) and not first)):
            return
        assert self._timer
        kind, is_empty = suspect or ("input", True)
        count = 1 if self._latest > LONG_CALL else _IN_A_ROW
        if not suspect and not all(is_blank(parts_of(self._timer.once())) for _ in range(count)):
            return
        later = min(self._timer.measure(count, singly=True).mean for _ in range(_TRIALS))
        least = (_IF_EMPTIED if is_empty else _IF_REORDERED) * later + _COLD_START
        for _ in range(_TRIALS):
            self._renew()
            if self._timer.first_call < least:
                return
        raise UnfairError(
            f"the timed calls use up their {kind}: the first takes "
            f"{self._timer.first_call / 1000:,.1f} us, and later ones {later / 1000:,.1f} us; "
            "make or copy it in the call"
        )


def _can_be_compared(parts: list[Part]) -> bool:
    """Most tests return nothing that can, and a note on each of their rows would be noise."""
    return any("opaque" not in part and part.get("shown") != "None" for part in parts)
