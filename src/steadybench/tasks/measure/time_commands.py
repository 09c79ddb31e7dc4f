"""The whole job of `time`: commands against the first, with no config file."""

import re
import shlex
from collections.abc import Iterable, Sequence
from itertools import product
from typing import TypeVar

from msgspec import Struct, structs

from steadybench.model.benchmark import Benchmark, Interpretation, Launch, Parameters
from steadybench.model.comparison import Comparison, Row
from steadybench.model.errors import InputError
from steadybench.model.metrics import MAX_RSS
from steadybench.model.notes.measuring import Pairing
from steadybench.model.plan import Plan, Variant
from steadybench.model.progress import Progress
from steadybench.model.result import Result
from steadybench.model.run import Run
from steadybench.runner.machine_lock import machine_lock
from steadybench.runner.settings import Settings
from steadybench.suites.matrix import substitute
from steadybench.tasks.measure.ab import AbOptions, measure_ab
from steadybench.tasks.measure.measured_run import measure_plan

Named = TypeVar("Named", Result, Row)

SUITE = "time"
_QUOTED = re.compile(r"""\\.|"(?:\\.|[^"\\])*"|'[^']*'""", re.DOTALL)
_FOR_A_SHELL = re.compile(r"[|&;<>`]|\$[\w({]|^\s*\w+=")
_MEMORY_FACTOR = 1.25  # a peak that differs this much gets a note
_MEBIBYTE = 2**20


class TimedCommand(Struct, frozen=True, kw_only=True):
    """One command as it was typed, with the shell lines to run around each launch of it."""

    command: str
    name: str
    before: str | None = None
    after: str | None = None


class Timing(Struct, frozen=True, kw_only=True):
    commands: tuple[TimedCommand, ...]
    axes: dict[str, tuple[str, ...]] = {}  # each name's values, which fill "{name}"
    shell: tuple[str, ...] = ()  # empty: commands are split into words, and no shell runs
    setup: str | None = None
    cleanup: str | None = None
    launch: Launch = Launch()  # what all launches share
    metrics: tuple[str, ...] = ()
    settings: Settings = Settings()
    options: AbOptions = AbOptions()


def time_commands(job: Timing, progress: Progress) -> Comparison:
    """Each set of parameters has its turn as a whole, since its set-up may undo another's."""
    sets = [dict(zip(job.axes, values, strict=True)) for values in product(*job.axes.values())]
    plans = [[_plan(job, timed, values) for timed in job.commands] for values in sets]
    budget = job.options.budget and job.options.budget / len(sets)
    options = structs.replace(job.options, budget=budget, parts=len(sets))
    with machine_lock(progress):
        if len(job.commands) == 1:
            whole = Plan(benchmarks=tuple(one for [plan] in plans for one in plan.benchmarks))
            run = measure_plan(
                whole, job.settings, progress, name=options.name, machine=options.machine
            )
            return Comparison(run=run)
        parts = [_compared(sides, job.settings, options, progress) for sides in plans]
    runs = zip(*((part.base_run or part.run, *part.new_runs) for part in parts), strict=True)
    base, first, *further = map(_joined, runs)
    return Comparison(
        run=first,
        base_run=base,
        further_runs=tuple(further),
        of_commands=True,
        rows=tuple(row for part in parts for row in part.rows),
        threshold=options.threshold,
        notes=tuple(dict.fromkeys(note for part in parts for note in part.notes)),
    )


def _plan(job: Timing, timed: TimedCommand, values: dict[str, str]) -> Plan:
    def untimed(line: str | None) -> tuple[tuple[str, ...], ...]:
        return ((*(job.shell or ["/bin/sh"]), "-c", substitute(line, values)),) if line else ()

    launch = structs.replace(
        job.launch,
        command=_words(timed.command, job.shell, values),
        prepare=untimed(job.setup),
        before=untimed(timed.before),
        after=untimed(timed.after),
        cleanup=untimed(job.cleanup),
    )
    unnamed = (f"{name}={text}" for name, text in values.items() if f"{{{name}}}" not in timed.name)
    benchmark = Benchmark(
        suite=SUITE,
        name=" ".join([substitute(timed.name, values), *unnamed]),
        launch=launch,
        interpretation=Interpretation(metrics=job.metrics),
        parameters=_typed(values),
        sweep=job.commands[0].name if values else "",
    )
    differing = {"command": timed.command, "before": timed.before or "", "after": timed.after or ""}
    return Plan(benchmarks=(benchmark,), variant=Variant(name=timed.name, vars=differing))


def _words(command: str, shell: Sequence[str], values: dict[str, str]) -> tuple[str, ...]:
    text = substitute(command, values)
    if shell:
        return *shell, "-c", text
    if found := _FOR_A_SHELL.search(_QUOTED.sub("''", text)):
        raise InputError(f"{text!r} has {found[0].strip()!r}, which needs --shell")
    try:
        words = tuple(shlex.split(text))
    except ValueError as error:
        raise InputError(f"{text!r}: {str(error).lower()}") from None
    if not words:
        raise InputError("a command is empty")
    return words


def _typed(values: dict[str, str]) -> Parameters:
    def typed(text: str) -> str | int | float:
        if re.fullmatch(r"-?(?:0|[1-9][0-9]{0,17})", text):
            return int(text)
        return float(text) if re.fullmatch(r"-?[0-9]{1,18}\.[0-9]+", text) else text

    return {name: typed(text) for name, text in values.items()}


def _compared(
    sides: Sequence[Plan], settings: Settings, options: AbOptions, progress: Progress
) -> Comparison:
    """Sides are matched by name, so each bears the first one's while it is measured."""
    names = [side.benchmarks[0].name for side in sides]
    alike = [
        structs.replace(s, benchmarks=(s.benchmarks[0].changed(name=names[0]),)) for s in sides
    ]
    found = measure_ab(alike, settings, options, progress)
    base = found.base_run or found.run
    runs, rows = list[Run](), list[Row]()
    for run, name in zip(found.new_runs, names[1:], strict=True):
        judged = MAX_RSS in sides[0].benchmarks[0].interpretation.metrics
        notes = () if judged else _memory_notes(base.results[0], run.results[0])
        runs.append(structs.replace(run, results=_renamed(run.results, names[0], name)))
        own = _renamed((row for row in found.rows if row.variant == run.variant), names[0], name)
        rows += (structs.replace(own[0], notes=(*own[0].notes, *notes)), *own[1:])
    return structs.replace(found, run=runs[0], further_runs=tuple(runs[1:]), rows=tuple(rows))


def _renamed(entries: Iterable[Named], old: str, new: str) -> tuple[Named, ...]:
    return tuple(
        structs.replace(
            one, label=new + one.label.removeprefix(old), benchmark=one.benchmark and new
        )
        for one in entries
    )


def _memory_notes(base: Result, new: Result) -> tuple[str, ...]:
    low, high = sorted([base.max_rss or 0, new.max_rss or 0])
    if not low or high < max(_MEMORY_FACTOR * low, low + _MEBIBYTE):
        return ()
    old, now = ((result.max_rss or 0) / _MEBIBYTE for result in (base, new))
    return (Pairing.MEMORY(old=old, new=now),)


def _joined(runs: Sequence[Run]) -> Run:
    return structs.replace(runs[0], results=tuple(one for run in runs for one in run.results))
