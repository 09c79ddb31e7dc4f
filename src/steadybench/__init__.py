"""Benchmarks for GPU runtimes, with verdicts that can be trusted."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from steadybench.formats.upstream import from_upstream
    from steadybench.judge.changes.find import find_changes
    from steadybench.judge.history.compare import compare
    from steadybench.model.change import Change, Changes, Event
    from steadybench.model.comparison import Comparison, Row
    from steadybench.model.errors import InputError
    from steadybench.model.result import Result
    from steadybench.model.run import Commit, Run
    from steadybench.tasks.measure.ab_result import AbResult
    from steadybench.tasks.measure.in_process import ab

__all__ = [
    "AbResult",
    "Change",
    "Changes",
    "Commit",
    "Comparison",
    "Event",
    "InputError",
    "Result",
    "Row",
    "Run",
    "ab",
    "compare",
    "find_changes",
    "from_upstream",
]

# Imported on first use, so that a command loads only what it needs.
_MODULES = {
    "AbResult": "tasks.measure.ab_result",
    "Change": "model.change",
    "Changes": "model.change",
    "Commit": "model.run",
    "Comparison": "model.comparison",
    "Event": "model.change",
    "InputError": "model.errors",
    "Result": "model.result",
    "Row": "model.comparison",
    "Run": "model.run",
    "ab": "tasks.measure.in_process",
    "compare": "judge.history.compare",
    "find_changes": "judge.changes.find",
    "from_upstream": "formats.upstream",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
