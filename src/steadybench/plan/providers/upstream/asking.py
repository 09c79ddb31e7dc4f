"""What only a suite's built program can tell: its cases, and how it spells its flags."""

import re
import shlex
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from steadybench.model.benchmark import Benchmark, Proof
from steadybench.plan.context import Context
from steadybench.plan.inspection import TIMEOUT
from steadybench.suites.cases import SuiteCase
from steadybench.suites.entries import filled


def listed_cases(
    templates: Sequence[SuiteCase], setting: Benchmark, context: Context
) -> list[SuiteCase]:
    command = [setting.launch.command[0], "--benchmark_list_tests"]
    done = context.launcher.run(command, env=setting.launch.environment(), timeout=TIMEOUT)
    names = [line for line in done.stdout.splitlines() if re.fullmatch(r"\S+/\S+", line)]
    if done.problem or not names:
        why = done.problem or "it lists nothing"
        return [stand_in(setting.suite, f"{' '.join(command)}: {why}")]
    return [
        replace(case, benchmark=filled(case.benchmark, _parts_of(name)), listed=None)
        for case in templates
        for name in dict.fromkeys(names)
        if re.search(case.listed or "", name)
    ]


def stand_in(suite: str, error: str) -> SuiteCase:
    """Takes the failure of a suite whose cases cannot be known."""
    return SuiteCase(benchmark=Benchmark(suite=suite, name=suite, proof=Proof(error=error)))


def respelled(benchmark: Benchmark, newer: Mapping[str, str], context: Context) -> Benchmark:
    if not newer or context.request.listing:
        return benchmark
    command, env = benchmark.launch.command, benchmark.launch.environment()
    done = context.launcher.run([command[0], "--help"], env=env, timeout=TIMEOUT)
    line = shlex.join(command)
    for old, new in newer.items():
        if new.partition(" ")[0] in done.stdout + done.stderr:
            line = line.replace(f" {old} ", f" {new} ")
    return benchmark.changed(command=tuple(shlex.split(line)))


def _parts_of(listed: str) -> dict[str, str]:
    pool, _, configuration = listed.partition("/")
    return {"listed": listed, "pool": pool, "configuration": configuration}
