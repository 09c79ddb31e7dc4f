"""The `benchmark` fixture that tests get in place of pytest-benchmark's or pytest-codspeed's."""

from __future__ import annotations

import gc
from types import SimpleNamespace

from steadybench.bench.devices import in_use
from steadybench.bench.harness import HarnessCall
from steadybench.bench.pytest_options import chosen_timer
from steadybench.bench.timing import clock_of, untimed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

    # Times a call for as long as it is asked to. Gives a result of it, and some times in ns.
    Measure = Callable[[HarnessCall], tuple[object, Sequence[float]]]

_SHARED = ("name", "fullname", "group", "param", "params", "extra_info", "has_error")
_WHISKER = 1.5  # Tukey's, in interquartile ranges


class Statistics(SimpleNamespace):
    """What a test may read after its benchmark, as `stats.stats.mean` or as `stats["mean"]`."""

    def __init__(self, nanoseconds: Sequence[float], fixture: BenchmarkFixture) -> None:
        from statistics import mean, median, stdev

        super().__init__(**{name: getattr(fixture, name) for name in _SHARED}, iterations=1)
        self.data = data = [one / 1e9 for one in nanoseconds]
        self.sorted_data = ordered = sorted(data)
        self.min, self.max, self.median = ordered[0], ordered[-1], median(data)
        self.mean, self.stddev = mean(data), stdev(data) if len(data) > 1 else 0.0
        self.rounds, self.total, self.ops = len(data), sum(data), self.mean and 1 / self.mean
        self.q1, self.q3 = ordered[len(data) // 4], ordered[3 * len(data) // 4]
        self.iqr = self.q3 - self.q1
        low, high = self.q1 - _WHISKER * self.iqr, self.q3 + _WHISKER * self.iqr
        inside = [one for one in ordered if low <= one <= high]
        self.ld15iqr, self.hd15iqr = inside[0], inside[-1]
        self.iqr_outliers = len(data) - len(inside)
        self.stddev_outliers = sum(abs(one - self.mean) > self.stddev for one in data)
        self.outliers = f"{self.stddev_outliers};{self.iqr_outliers}"

    @property
    def stats(self) -> Statistics:
        return self

    def __getitem__(self, name: str) -> Any:
        return getattr(self, name)

    def get(self, name: str, default: object = None) -> Any:
        return getattr(self, name, default)

    def as_dict(self, *shape: bool, **named_shape: bool) -> dict[str, Any]:
        """It holds the figures both flat and under `stats`, whichever was asked for."""
        return {**vars(self), "stats": dict(vars(self))}


class BenchmarkFixture:
    enabled, disabled, skipped, has_error, cprofile = True, False, False, False, False

    def __init__(self, item: Any, measure: Measure, *, by_codspeed: bool, as_written: bool) -> None:
        mark = item.get_closest_marker("benchmark")
        options = mark.kwargs if mark else {}
        chosen = getattr(item, "callspec", SimpleNamespace(id=None, params=None))
        self.name, self.fullname, self.group = item.name, item.nodeid, options.get("group")
        self.param, self.params = chosen.id, chosen.params
        self.extra_info: dict[str, object] = {}
        self.own_time: float | None = None  # of a call, in ns, if it made only its own rounds
        self.is_pedantic, self._is_as_written = False, as_written
        self._measure, self._by_codspeed, self._is_used = measure, by_codspeed, False
        self._item = item
        self._times: Sequence[float] = ()
        is_off = options.get("disable_gc", item.config.getoption("benchmark_disable_gc", False))
        self.collects = not (is_off or by_codspeed)
        self._timer = options.get("timer") or (None if by_codspeed else chosen_timer(item.config))

    @property
    def stats(self) -> Statistics | None:
        return Statistics(self._times, self) if self._times else None

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if not args:  # each plugin has its own name for it
            args = (kwargs.pop("function_to_benchmark", None) or kwargs.pop("target"),)
        return self._measured(self._timed(args[0], args[1:], kwargs))

    def pedantic(
        self,
        target: Callable[..., object],
        args: Sequence[object] = (),
        kwargs: dict[str, object] | None = None,
        setup: Callable[..., Any] | None = None,
        teardown: Callable[..., object] | None = None,
        rounds: int = 1,
        warmup_rounds: int = 0,
        iterations: int = 1,
    ) -> Any:
        """It gets as many rounds as the verdict needs, if the test can bear more than its own."""
        if min(rounds, iterations) < 1 or warmup_rounds < 0:
            raise ValueError("rounds and iterations must be 1 or more, and warmup_rounds 0 or more")
        if iterations > 1 and setup:
            raise ValueError("a setup needs iterations=1; give more rounds in their place")
        given = args, kwargs or {}
        timed = self._timed(target, *given)

        def before() -> None:
            assert setup
            made = setup(*args, **given[1]) if self._by_codspeed else setup()
            if made and any(given):
                raise TypeError("setup returns the arguments, so args and kwargs cannot be given")
            timed.arguments = made or given

        def after() -> None:
            assert teardown and timed.arguments
            teardown(*timed.arguments[0], **timed.arguments[1])

        timed.before, timed.after = before if setup else None, after if teardown else None
        is_single = not setup and (warmup_rounds + rounds) * iterations == 1
        if is_single or self._is_as_written:
            return self._as_written(timed, warmup_rounds, rounds, iterations)
        self.is_pedantic = True
        return self._measured(timed)

    def weave(self, target: object, **options: Any) -> None:
        import aspectlib

        def timing(function: Callable[..., object]) -> Callable[..., object]:
            return lambda *args, **kwargs: self(function, *args, **kwargs)

        self._item.addfinalizer(aspectlib.weave(target, timing, **options).rollback)

    patch = weave

    def _timed(self, target: Callable[..., object], args: Any, kwargs: Any) -> HarnessCall:
        if self._is_used:
            raise RuntimeError("a test can use its benchmark fixture only once")
        self._is_used = True
        return HarnessCall(target, (args, kwargs), gc=self.collects, timer=self._timer)

    def _measured(self, timed: HarnessCall) -> Any:
        result, self._times = self._measure(timed)
        return result

    def _as_written(self, timed: HarnessCall, warm_up: int, rounds: int, iterations: int) -> Any:
        times, result = [], None
        for _ in range(warm_up + rounds):
            untimed(timed.before)
            spent, result = _round(timed, iterations)
            times.append(spent / iterations)
            untimed(timed.after)
        self._times = times[warm_up:]
        self.own_time = sorted(self._times)[rounds // 2]
        return result


def _round(timed: HarnessCall, iterations: int) -> tuple[float, object]:
    """Its time, until the devices are done, and its last result."""
    now, devices, result = clock_of(timed), in_use(None, ()), None
    for device in devices:
        device.wait(None)
    pauses = gc.isenabled() and not timed.gc
    if pauses:
        gc.disable()
    try:
        start = now()
        for _ in range(iterations):
            result = timed.call()
        for device in devices:
            device.wait(result)
        return now() - start, result
    finally:
        if pauses:
            gc.enable()
