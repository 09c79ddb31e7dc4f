"""What becomes of a project's options for pytest and its plugins."""

from __future__ import annotations

from importlib import import_module
from types import SimpleNamespace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

# Options that would skip the benchmarks, slow them, move them elsewhere, or make sides collide.
_OVERRIDDEN: dict[str, object] = {
    **dict.fromkeys(("benchmark_enable", "benchmark_only", "codspeed"), True),
    **dict.fromkeys(("benchmark_skip", "benchmark_disable", "doctestmodules"), False),
    **dict.fromkeys(("usepdb", "trace", "looponfail", "forked", "memray"), False),
    # These choose tests by what failed before, which differs from one process to the next.
    **dict.fromkeys(("lf", "failedfirst", "newfirst", "cacheclear"), False),
    **dict.fromkeys(("stepwise", "stepwise_skip", "stepwise_reset"), False),
    **dict.fromkeys(("basetemp", "xmlpath", "htmlpath"), None),
    "maxfail": 0,
    "cov_source": [],
    "numprocesses": 0,
    "dist": "no",
    "tx": [],
    "randomly_seed": 0,
}
_USUAL_TIMERS = ("time.perf_counter", "timeit.default_timer", "pep418.perf_counter")


def override(options: Any) -> None:
    vars(options).update({name: _OVERRIDDEN[name] for name in vars(options).keys() & _OVERRIDDEN})
    if getattr(options, "markexpr", "").split() == ["not", "benchmark"]:  # as --benchmark-skip
        options.markexpr = ""


def chosen_timer(config: Any) -> Callable[[], float] | None:
    """That of `--benchmark-timer`, unless it is the usual one."""
    name = str(config.getoption("benchmark_timer", _USUAL_TIMERS[0]))
    if name in _USUAL_TIMERS:
        return None
    module, _, function = name.rpartition(".")
    timer: Callable[[], float] = getattr(import_module(module.replace("pep418", "time")), function)
    return timer


def plugin_session(config: Any) -> SimpleNamespace:
    """What projects read of pytest-benchmark's `config._benchmarksession`."""
    return SimpleNamespace(
        config=config, benchmarks=[], groups=[], options={}, skip=False, disabled=False, only=True
    )
