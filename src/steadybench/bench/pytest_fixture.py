"""The `benchmark` fixture that tests get in place of pytest-benchmark's or pytest-codspeed's."""

from __future__ import annotations

from types import SimpleNamespace

from steadybench.bench.harness import HarnessCall
from steadybench.bench.timing import clock_of, untimed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

    # Times a call for as long as it is asked to. Gives a result of it, and some times in ns.
    Measure = Callable[[HarnessCall], tuple[object, Sequence[float]]]


class Statistics(SimpleNamespace):
    """What a test may read after its benchmark, as `stats.stats.mean` or as `stats["mean"]`."""

    def __init__(self, nanoseconds: Sequence[float]) -> None:
        from statistics import mean, median, pstdev

        data = [one / 1e9 for one in nanoseconds]
        super().__init__(data=data, min=min(data), max=max(data), median=median(data))
        self.mean, self.stddev, self.rounds = mean(data), pstdev(data), len(data)
        ordered = sorted(data)
        self.q1, self.q3 = ordered[len(data) // 4], ordered[3 * len(data) // 4]
        self.iqr, self.iterations, self.sorted_data = self.q3 - self.q1, 1, ordered
        self.total, self.ops, self.stats = sum(data), 1 / (self.mean or 1), self

    def __getitem__(self, name: str) -> Any:
        return getattr(self, name)

    get = __getitem__


class BenchmarkFixture:
    enabled, disabled = True, False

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
        self._gc, self._timer = not (is_off or by_codspeed), options.get("timer")

    @property
    def stats(self) -> Statistics | None:
        return Statistics(self._times) if self._times else None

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
        return HarnessCall(target, (args, kwargs), gc=self._gc, timer=self._timer)

    def _measured(self, timed: HarnessCall) -> Any:
        result, self._times = self._measure(timed)
        return result

    def _as_written(self, timed: HarnessCall, warm_up: int, rounds: int, iterations: int) -> Any:
        now, times, result = clock_of(timed), [], None
        for _ in range(warm_up + rounds):
            untimed(timed.before)
            start = now()
            for _ in range(iterations):
                result = timed.call()
            times.append((now() - start) / iterations)
            untimed(timed.after)
        self._times = times[warm_up:]
        self.own_time = sorted(self._times)[rounds // 2]
        return result
