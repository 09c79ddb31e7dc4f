"""The built-in suite."""

from collections.abc import Sequence

from msgspec.structs import replace

from steadybench.model.benchmark import BUILTIN_SUITE
from steadybench.model.plan import Plan
from steadybench.model.run import Selection
from steadybench.plan.context import Context

PRESETS = ("Quick", "Full")
_QUICK_SECONDS = 32.0


def suites(context: Context) -> list[str]:
    return [BUILTIN_SUITE]


def chosen(context: Context) -> list[str]:
    request = context.request
    return [BUILTIN_SUITE] if request.backends or BUILTIN_SUITE in request.suites else []


def provide(context: Context, suites: Sequence[str]) -> Plan:
    if not suites:
        return Plan(benchmarks=(), selection=Selection(left_out_suites=(BUILTIN_SUITE,)))
    from steadybench.plan.providers.builtin.backends import builtin_plan

    is_quick = context.request.preset in (None, PRESETS[0])
    return replace(builtin_plan(context), usual_seconds=_QUICK_SECONDS if is_quick else None)
