"""The `lockstep` method: a process of each side, alive at once, is asked for each case in turn."""

import math
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, suppress

from msgspec import structs

from steadybench.formats.reading import Reading
from steadybench.model import metrics
from steadybench.model.amounts import FIRST_CALL, HOST_MEMORY, SET_UP, START_UP, Amounts, gathered
from steadybench.model.benchmark import BUILTIN_SUITE
from steadybench.model.notes.measuring import Measuring
from steadybench.model.result import Key, result_of
from steadybench.model.units import conversion
from steadybench.runner.context import BASE, MeasureContext, Round, Sides, Wanted
from steadybench.runner.errors import HasImplementationsError, LaunchError
from steadybench.runner.oneshot.launching import peak_memory
from steadybench.runner.process import procfs
from steadybench.runner.serving import blocks
from steadybench.runner.serving.case_report import CaseReport, as_reported
from steadybench.runner.serving.each_case import ListingError, Serving, each_case
from steadybench.runner.serving.long_run import Habits
from steadybench.runner.serving.pace import warm_up
from steadybench.runner.serving.pool import Pool
from steadybench.runner.serving.program import ServedCase, close_all
from steadybench.runner.serving.protocol import ALONE, APART, CHECK, CaseHandle
from steadybench.runner.serving.turns import Turns
from steadybench.runner.serving.versus import in_turn

_LONG_RUNS_SHARE = 0.2  # of a budget


def in_lockstep(
    sides: Sides, wanted: Wanted, context: MeasureContext, pool: Pool
) -> Iterator[Round]:
    """A round for each wanted case. Where a side gives no value, the others give nothing."""

    def is_wanted(case: ServedCase, side: int) -> bool:
        return any(wanted(one.key, side) for one in case.blanks)

    try:
        with closing(each_case(sides, is_wanted, context, pool, is_timed=True)) as cases:
            for serving in cases:
                if serving.members:
                    yield in_turn(serving, serving.members, context)
                elif taken := _case(serving, context):
                    yield taken
    except ListingError as failure:
        for one in sides[failure.side]:
            yield Round(one, {failure.side: [result_of(one, **failure.error.outcome)]}, "lockstep")


def _case(serving: Serving, context: MeasureContext) -> Round | None:
    """None if it turns out to have implementations, which then come in its place."""
    key, sides, programs, started, cases, *_ = serving
    handles, turns = {}, None
    for side in sides:
        programs[side].start()
    try:
        # None is frozen until all have started, since one may hold a compiler cache's lock.
        for side, case in sides.items():
            handles[side] = programs[side].handle(case)
        turns = Turns(
            handles, [APART, *[ALONE] * (len(sides) == 1), *[CHECK] * context.settings.check]
        )
        taken = _measure(key, sides, turns, context, cases)
        for side, handle in handles.items():  # while the case still has its GPU
            context.gpu_use.look_at(side, sides[side].benchmark, handle.server.child.pid)
        is_explained = context.settings.explain and taken.benchmark.suite != BUILTIN_SUITE
        peaks = {
            s: procfs.peak_memory(h.server.child.worker) for s, h in handles.items() if is_explained
        }
        reports = turns.end()
        amounts = {side: _start_of(turns, side, reports[side]) for side in peaks}
        for side in peaks.keys() - (shared := {s for s in reports if _is_shared(reports[s])}):
            amounts[side] = {HOST_MEMORY: peaks[side], **amounts[side]}
        for side in shared:
            handles[side].server.is_spent |= metrics.MAX_RSS in sides[side].metrics
        habits = context.paces[key].habits if key in context.paces else {}
        return context.stamped(_with_reports(taken, reports, amounts, habits), started)
    except HasImplementationsError:
        assert turns
        _learn_implementations(serving, turns, context)
        return None
    except LaunchError as error:
        side = turns.awake if turns else side
        if turns and not (error.status == "skipped" and _ends_cleanly(turns)):
            close_all(programs.values())  # it may have spoilt the device for the next case
        results = [structs.replace(blank, **error.outcome) for blank in sides[side].blanks]
        lost = Round(sides[min(sides)].benchmark, {side: results}, "lockstep")
        return context.stamped(lost, started)


def _learn_implementations(serving: Serving, turns: Turns, context: MeasureContext) -> None:
    """The set-up stays for them if they are to take turns."""
    _, sides, programs, *_ = serving
    handle, case = turns.handles[turns.awake], sides[turns.awake]
    context.implementations.learn(
        turns.awake, case, handle.server.implementations[case.listed.label]
    )
    if len(programs) == 1 and case.may_take_turns:
        return
    if not _ends_cleanly(turns):
        close_all(programs.values())
    for side, own in sides.items():
        context.implementations.ask(programs[side], side, own)


def _is_shared(report: CaseReport | None) -> bool:
    """Whether its process serves case after case, and so still holds the earlier ones' memory."""
    return report is not None and report.settings.get("process") == "shared"


def _ends_cleanly(turns: Turns) -> bool:
    with suppress(LaunchError):
        turns.end()
        return True
    return False


def _measure(
    key: Key, sides: Mapping[int, ServedCase], turns: Turns, context: MeasureContext, cases: int
) -> Round:
    case = sides[min(sides)]
    if case.listed.once:
        return _asked_once(sides, turns)
    pids = [handle.server.child.pid for handle in turns.handles.values()]
    for pid in pids if metrics.MAX_RSS in case.metrics else ():
        procfs.forget_peak_memory(pid)
    started = time.perf_counter()
    is_steady = case.benchmark.suite == BUILTIN_SUITE
    allowed = _LONG_RUNS_SHARE * (context.settings.budget or math.inf) / cases / len(sides)
    is_brief = bool(case.benchmark.launch.brief)
    pace = warm_up(
        turns,
        context.paces.get(key),
        min(allowed, case.listed.warm_up) if is_brief else allowed,
        is_steady=is_steady,
        is_brief=is_brief,
        uses_gpu=lambda: any(map(context.gpu_use.used_by, pids)),
    )
    context.paces[key] = pace
    pairs = context.pairs[key]
    # The first pair's long runs are not made again.
    overhead = pace.start_seconds / cases + (time.perf_counter() - started if pairs else 0)
    budget = blocks.PairBudget(
        context.settings.error_goal(case.benchmark), overhead, pairs, is_brief
    )
    taken = blocks.take_blocks(turns, pace, budget)
    context.pairs[key] += 1
    singles: dict[int, list[float]] = {side: [] for side in sides}
    has_means = all(own.mean is not None for own in taken.values())
    if tails := set(case.metrics) - {"median", metrics.MAX_RSS, "mean" if has_means else ""}:
        singles = blocks.take_singles(turns, pace, max(map(metrics.samples_needed, tails)))
    results = {
        side: [
            sides[side].result(_reading(metric, taken[side], singles[side], handle, is_steady))
            for metric in case.metrics
        ]
        for side, handle in turns.handles.items()
    }
    corrections = {}
    for side in taken.keys() - {BASE} if BASE in taken and "median" in case.metrics else ():
        if (ratio := blocks.log_ratio(taken[BASE].slices, taken[side].slices)) is not None:
            base, new = (math.log(blocks.value_of(taken[each].slices)) for each in (BASE, side))
            median = results[side][case.metrics.index("median")]
            corrections[median.key, side] = ratio - (new - base)
    return Round(case.benchmark, results, "lockstep", corrections)


def _asked_once(sides: Mapping[int, ServedCase], turns: Turns) -> Round:
    results = {}
    for side, case in sides.items():
        value = turns.ask(side, 1).value
        results[side] = [case.result(Reading(value=value, metric=one)) for one in case.metrics]
    return Round(sides[min(sides)].benchmark, results, "lockstep")


def _start_of(turns: Turns, side: int, report: CaseReport | None) -> Amounts:
    """The first request is the set-up and the first call. Only a report tells them apart."""
    handle, request = turns.handles[side], 1e9 * turns.first_seconds[side]
    first = ((report and report.first) or 0.0) * (conversion(handle.listed.unit, "ns") or 0.0)
    amounts = {START_UP: 1e9 * handle.server.start_seconds, SET_UP: max(request - first, 0.0)}
    return amounts | ({FIRST_CALL: first} if first else {})


def _with_reports(
    taken: Round,
    reports: Mapping[int, CaseReport | None],
    amounts: Mapping[int, Amounts],
    habits: Mapping[int, Habits],
) -> Round:
    results = {}
    for side, own in taken.results.items():
        seen = gathered([amounts.get(side, {})])
        reported = (
            as_reported(one, reports[side], habits.get(side, Habits()).cold_share) for one in own
        )
        results[side] = [structs.replace(one, amounts=seen) for one in reported]
    by_result = {
        (result.key, side): report
        for side, report in reports.items()
        for result in results[side]
        if report
    }
    return taken._replace(results=results, reports=by_result)


def _reading(
    metric: str, taken: blocks.Taken, singles: Sequence[float], handle: CaseHandle, is_steady: bool
) -> Reading:
    if metric == "median":
        reading = Reading(value=blocks.value_of(taken.slices), mean=taken.mean, metric=metric)
    elif metric == "mean" and not singles:
        reading = Reading(value=taken.mean, metric=metric)
    elif (statistic := metrics.statistic(metric)) is None:
        reading = peak_memory(procfs.peak_memory(handle.server.child.worker))
    else:
        needed = metrics.samples_needed(metric)
        note = Measuring.FEW_SAMPLES(metric=metric, what="iterations a launch", needed=needed)
        notes = (note,) * (len(singles) < needed)
        reading = Reading(value=statistic(singles), metric=metric, notes=notes)
    return reading if is_steady else structs.replace(reading, settings={"warm-up": "full"})
