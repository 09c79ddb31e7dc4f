"""The whole job of `time`: commands against the first, with no config file."""

import re
from collections.abc import Sequence
from itertools import product
from operator import countOf

from msgspec import Struct, structs

from steadybench.model.benchmark import Benchmark, Interpretation, Launch, Parameters
from steadybench.model.comparison import Comparison
from steadybench.model.paired import Paired
from steadybench.model.plan import Plan, Variant
from steadybench.model.progress import Progress
from steadybench.model.secrets import masked_name
from steadybench.runner.machine_lock import machine_lock
from steadybench.runner.settings import Settings
from steadybench.suites.matrix import substitute
from steadybench.tasks.measure.ab import differences_of, judged
from steadybench.tasks.measure.ab_stop_rule import AbOptions, Measured, measure_pairs
from steadybench.tasks.measure.command_words import words_of
from steadybench.tasks.measure.measured_run import measure_plan

SUITE = "time"


class TimedCommand(Struct, frozen=True, kw_only=True):
    """One command as it was typed, with its streams and the shell lines to run around it."""

    command: str
    name: str
    names: dict[tuple[str, ...], str] = {}  # in its place, by the parameters' values
    setup: str | None = None
    before: str | None = None
    after: str | None = None
    cleanup: str | None = None
    stdin: str | None = None
    stdout: str = "pipe"  # as `Launch` has it

    def name_for(self, values: dict[str, str]) -> str:
        return self.names.get(tuple(values.values()), self.name)


class Timing(Struct, frozen=True, kw_only=True):
    commands: tuple[TimedCommand, ...]
    axes: dict[str, tuple[str, ...]] = {}  # each name's values, which fill "{name}"
    shell: tuple[str, ...] = ()  # empty: commands are split into words, and no shell runs
    launch: Launch = Launch()  # what all launches share
    metrics: tuple[str, ...] = ()
    settings: Settings = Settings()
    options: AbOptions = AbOptions()


def parameter_sets(axes: dict[str, tuple[str, ...]]) -> list[dict[str, str]]:
    """Each combination of values. The first parameter varies fastest, as in hyperfine."""
    every = product(*reversed(axes.values()))
    return [dict(zip(axes, reversed(values), strict=True)) for values in every]


def time_commands(job: Timing, progress: Progress) -> Comparison:
    """`ab` with a side for each command.

    Each set of parameters has its turn as a whole, since its set-up may undo another's.
    """
    sets = parameter_sets(job.axes)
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
        parts = [measure_pairs(sides, job.settings, options, progress) for sides in plans]
    pairs = [
        [
            _named(pair, job, timed, values)
            for part, values in zip(parts, sets, strict=True)
            for pair in part.pairs[side]
        ]
        for side, timed in enumerate(job.commands[1:])
    ]
    notes = dict.fromkeys(
        [*(n for part in parts for n in part.notes), *differences_of(plans[0])[1]]
    )
    rule = max((part.rule for part in parts), key=lambda rule: rule.benchmarks)
    found = judged(plans[0], Measured(pairs, rule, tuple(notes)), job.settings, options)
    return structs.replace(found, of_commands=True)


def label_of(timed: TimedCommand, values: dict[str, str]) -> str:
    """Its name, and those values that it needs to differ from its labels in other sets."""
    name = timed.name_for(values)
    if countOf(timed.names.values(), name) == 1:
        return masked_name(substitute(name, values))
    unnamed = (f"{key}={text}" for key, text in values.items() if f"{{{key}}}" not in name)
    return masked_name(" ".join([substitute(name, values), *unnamed]))


def _plan(job: Timing, timed: TimedCommand, values: dict[str, str]) -> Plan:
    def untimed(line: str | None) -> tuple[tuple[str, ...], ...]:
        return ((*(job.shell or ["/bin/sh"]), "-c", substitute(line, values)),) if line else ()

    launch = structs.replace(
        job.launch,
        command=_words(timed.command, job.shell, values),
        prepare=untimed(timed.setup),
        prepare_each=True,
        before=untimed(timed.before),
        after=untimed(timed.after),
        cleanup=untimed(timed.cleanup),
        stdin=timed.stdin,
        stdout=timed.stdout,
    )
    benchmark = Benchmark(
        suite=SUITE,
        name=label_of(job.commands[0], values),  # on all sides, since that is what pairs them
        launch=launch,
        interpretation=Interpretation(metrics=job.metrics),
        parameters=_typed(values),
        sweep=job.commands[0].name if values else "",
    )
    fields = structs.asdict(timed).items()
    differing = {key: text or "" for key, text in fields if key not in ("name", "names")}
    return Plan(benchmarks=(benchmark,), variant=Variant(name=timed.name, vars=differing))


def _words(command: str, shell: Sequence[str], values: dict[str, str]) -> tuple[str, ...]:
    text = substitute(command, values)
    if shell:
        return *shell, "-c", text
    return words_of(text)


def _typed(values: dict[str, str]) -> Parameters:
    def typed(text: str) -> str | int | float:
        if re.fullmatch(r"-?(?:0|[1-9][0-9]{0,17})", text):
            return int(text)
        return float(text) if re.fullmatch(r"-?[0-9]{1,18}\.[0-9]+", text) else text

    return {name: typed(text) for name, text in values.items()}


def _named(pair: Paired, job: Timing, timed: TimedCommand, values: dict[str, str]) -> Paired:
    """The new side takes its command's name."""
    if (new := pair.new) is None:
        return pair
    name, metric = (
        label_of(timed, values),
        new.label.removeprefix(label_of(job.commands[0], values)),
    )
    new = structs.replace(new, label=name + metric, benchmark=new.benchmark and name)
    return structs.replace(pair, new=new)
