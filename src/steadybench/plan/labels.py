"""Asking a program which labels it would print, and what planning does with the answer."""

import re
import subprocess
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import closing

import msgspec

from steadybench.formats.checks import LONGEST_NAMES, with_only_cases
from steadybench.formats.registry import format_named
from steadybench.model.benchmark import Benchmark
from steadybench.model.errors import InputError
from steadybench.model.metrics import labelled
from steadybench.model.secrets import masked
from steadybench.plan.context import Context
from steadybench.plan.inspection import TIMEOUT
from steadybench.runner.oneshot.preparations import Preparations
from steadybench.runner.process.child import Finished
from steadybench.runner.serving.listed_case import ListedCase, labelled_cases
from steadybench.runner.settings import Settings
from steadybench.suites.matrix import as_text


def served_cases(benchmark: Benchmark, context: Context) -> list[ListedCase]:
    """None at all from a program that fails, which measuring will then show."""
    return _cases_in(_printed(benchmark, benchmark.launch.command, context))


def cases_to_list(benchmark: Benchmark, context: Context) -> list[ListedCase]:
    """No measuring follows, so this tells what is wrong."""
    done = _launched(benchmark, benchmark.launch.command, context)
    if done.problem:
        last = done.tail.strip().rpartition("\n")[2]
        raise InputError(f"cannot list {benchmark.name}: {last or done.problem}")
    cases = _cases_in(done.stdout.splitlines())
    for case in (one for one in cases if one.error):
        context.progress.warn(masked(f"{case.label} will fail: {case.error}"))
    return cases


def _cases_in(lines: Sequence[str]) -> list[ListedCase]:
    for line in lines:
        try:
            return labelled_cases(msgspec.json.decode(line, type=list[ListedCase]))
        except msgspec.DecodeError:
            continue
    return []


def told_apart(benchmarks: Sequence[Benchmark], context: Context) -> list[Benchmark]:
    """Serving programs of one matrix and suite that print one label add their values to it."""
    fellows = defaultdict(list)
    for one in benchmarks:
        if one.sweep and one.interpretation.format == "serve":
            fellows[one.suite, one.sweep, one.interpretation.label].append(one)
    changed = {}
    for (*_, template), group in fellows.items():
        asked = group if len(group) > 1 else ()
        times = Counter(case.label for one in asked for case in served_cases(one, context))
        for one in group if max(times.values(), default=0) > 1 else ():
            values = (f"{name}={as_text(value)}" for name, value in one.parameters.items())
            changed[one.key] = one.changed(label=" ".join([template or "{label}", *values]))
    return [changed.get(one.key, one) for one in benchmarks]


def narrowed(benchmark: Benchmark, context: Context) -> Benchmark | None:
    """Told to run only the cases that the filter keeps, if it can be. None if there is no such.

    Its regular expressions are not Python's, so it is given the names and not the filter.
    """
    how, command = benchmark.interpretation, benchmark.launch.command
    listing, template = format_named(how.format).lists_cases, how.label or "{label}"
    if not (listing and how.keep) or "{" in template.replace("{label}", ""):
        return benchmark
    names = _printed(benchmark, (*command, *listing), context)
    if not names or any(name.lstrip().startswith(("{", "name,")) for name in names):
        return benchmark  # a wrapper that does not pass its arguments on has printed results

    def is_kept(name: str) -> bool:
        label = template.replace("{label}", name)
        labels = (labelled(label, how.metrics, metric) for metric in how.metrics or [""])
        return any(re.search(how.keep or "", one) for one in labels)

    kept = list(filter(is_kept, names))
    if len(kept) == len(names) or sum(map(len, kept)) > LONGEST_NAMES:
        return benchmark
    return with_only_cases(benchmark, kept) if kept else None


def _printed(benchmark: Benchmark, command: Sequence[str], context: Context) -> list[str]:
    done = _launched(benchmark, command, context)
    return [] if done.problem else list(filter(None, done.stdout.splitlines()))


def _launched(benchmark: Benchmark, command: Sequence[str], context: Context) -> Finished:
    launch = benchmark.launch
    # A serving program exits at the end of its input, which must be a pipe.
    stdin = subprocess.PIPE if benchmark.serves else subprocess.DEVNULL
    with closing(Preparations(context.launcher, Settings(timeout=TIMEOUT))) as preparations:
        if failure := preparations.failure(benchmark.changed(warmup=0)):
            return Finished(None, failure.reason)
        env, timeout = launch.environment(), launch.timeout or TIMEOUT
        return context.launcher.run(command, env=env, cwd=launch.cwd, timeout=timeout, stdin=stdin)
