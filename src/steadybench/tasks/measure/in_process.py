"""`steadybench.ab`: implementations measured against each other in the caller's own process."""

import random
import time
from collections.abc import Callable, Iterator, Mapping
from datetime import UTC, datetime
from typing import Any

import msgspec
from msgspec import structs

from steadybench.bench.cases import NoDeviceError, Skipped, Timed, UnfairError, Versus
from steadybench.bench.implementations import RunningCall, take_later_results
from steadybench.judge.pairs.compare import PairRule
from steadybench.judge.pairs.one_process import can_stop_in_one_process, rows_of_one_process
from steadybench.model import arguments
from steadybench.model.comparison import DEFAULT_THRESHOLD, Comparison
from steadybench.model.errors import InputError
from steadybench.model.implementation import PARAMETER, Implementation, label_of
from steadybench.model.notes.checking import Checking
from steadybench.model.result import Result
from steadybench.model.run import Run
from steadybench.runner.sampling.agreement import (
    Agreement,
    agreement_in_process,
    later_agreement,
    worst_of,
)
from steadybench.runner.sampling.launch_samples import LaunchSamples
from steadybench.runner.sampling.scheduler import MOST_ROUNDS, USUAL_PAIRS, Limits, observe
from steadybench.runner.serving.answers import Slice
from steadybench.runner.serving.case_report import CaseReport, Results, as_reported
from steadybench.runner.serving.in_turn import habits_in_turn, long_run_of, take_turns, with_level
from steadybench.runner.serving.long_run import Habits
from steadybench.stats.paired import FIRST_LOOK
from steadybench.tasks.measure.ab_result import AbResult

_CASE = "calls"
_USUAL_SECONDS = 0.25  # of turns for each implementation, so that two are judged within a second
_ROUND_SECONDS = 0.006  # for each: three blocks, of which one may be disturbed


def ab(
    calls: Mapping[str, Callable[[], object]],
    *,
    threshold: float = DEFAULT_THRESHOLD,
    budget: float | None = None,
    **options: Any,
) -> AbResult:
    """Checks that the `calls` agree, lets them take turns, and judges each against the first.

    It stops when all verdicts are known, or after about `budget` seconds. By default
    each has 0.25 s of turns, or five rounds. The `options` are those of `bench.timed`.
    What a call raises passes on to the caller.
    """
    threshold = arguments.fraction("threshold", threshold)
    if budget is not None:
        budget = arguments.positive("budget", budget, "a number of seconds")
    try:
        timed = Versus(calls, **options).timed
    except (TypeError, ValueError) as error:
        raise InputError(str(error)) from None
    rivals = _Rivals(timed)
    seconds = budget or _USUAL_SECONDS * len(timed)
    most = round(min(max(seconds / _ROUND_SECONDS / len(timed), USUAL_PAIRS), MOST_ROUNDS))
    rule = PairRule(threshold, most, len(timed) - 1)
    try:
        results = rivals.measure(rule, budget)
    except NoDeviceError as error:
        raise InputError(str(error)) from None
    run = Run(name="ab", date=datetime.now(UTC), machine="", results=tuple(results))
    return AbResult(
        Comparison(run=run, versus=rows_of_one_process(results, rule), threshold=threshold)
    )


class _Rivals:
    """One that is unfair or skips drops out. Each is known by its place among the calls."""

    def __init__(self, timed: Mapping[str, Timed]) -> None:
        self._names, self._places = list(timed), range(len(timed))
        self._running = dict(enumerate(map(RunningCall, timed.values())))
        self._samples = [LaunchSamples() for _ in timed]
        self._habits: dict[int, Habits] = {}
        self._expected: dict[int, Results] = {}  # the first's, just before each one's first call
        self._ways: dict[int, CaseReport] = {}  # its clock and device, on which the margin depends

    def ask(self, side: int, iterations: int) -> Slice:
        started = time.perf_counter()
        taken = self._guarded(side, lambda one: one.measure(iterations, renew=False, singly=False))
        return Slice(taken.median, taken.mean, (), time.perf_counter() - started)

    def measure(self, rule: PairRule, budget: float | None) -> list[Result]:
        for side in self._places:
            # An earlier one may have changed the inputs, so each is set against the first as it is.
            if side and (first := self._running.get(0)) and first.is_checked:
                self._expected[side] = msgspec.convert(first.results_now(), Results)
            self._despite_faults(lambda side=side: self._guarded(side, RunningCall.begin))
        started = time.monotonic()
        while self._running and not self._despite_faults(lambda: self._warm_up(budget)):
            pass
        limits = Limits(rule.max_pairs, budget=_USUAL_SECONDS * len(self._names), least=FIRST_LOOK)
        if budget:
            left = max(started + budget - time.monotonic(), 0.0)
            limits = limits._replace(budget=left, cutoff=left)
        if self._running:
            observe(self._rounds(), limits, lambda _: can_stop_in_one_process(self._so_far(), rule))
        return self._checked()

    def _warm_up(self, budget: float | None) -> None:
        allowed = long_run_of(budget, len(self._running))
        on_gpu = any(one.uses_gpu for one in self._running.values())
        self._habits = habits_in_turn(self, {}, list(self._running), allowed, on_gpu=on_gpu)
        self._ways = {s: msgspec.convert(one.way(), CaseReport) for s, one in self._running.items()}

    def _rounds(self) -> Iterator[bool]:
        order = random.Random(0)

        def take_round() -> None:
            habits = {side: self._habits[side] for side in self._running}
            levels = take_turns(self, habits, _ROUND_SECONDS * len(habits), order)
            for side, level in levels.items():
                result = self._result(side, value=level.value, mean=level.mean)
                result = as_reported(result, self._ways[side])
                self._samples[side].add(with_level(result, level, levels.get(0)))

        while True:
            yield bool(self._running) and self._despite_faults(take_round)

    def _so_far(self) -> list[Result]:
        return [one.result() for one in self._samples if one.values or one.stopped]

    def _checked(self) -> list[Result]:
        take_later_results(list(self._running.values()))
        try:
            reports = {
                s: msgspec.convert(one.report(), CaseReport) for s, one in self._running.items()
            }
        except UnfairError as error:  # an input that all of them share has been used up
            return [self._result(at, status="failed", reason=str(error)) for at in self._places]
        results = [one.result() for one in self._samples]
        for side, report in reports.items():
            other_clock = {n: getattr(self._ways[side], n) for n in ("device_time", "host_time")}
            report = structs.replace(report, **other_clock)
            results[side] = as_reported(results[side], report, self._habits[side].cold_share)
            if side and 0 in reports and results[side].status == "ok":
                results[side] = self._agreement(side, reports[0], report).applied_to(results[side])
        return [_in_its_own_words(one) for one in results]

    def _agreement(self, side: int, first: CaseReport, report: CaseReport) -> Agreement:
        if not report.results:
            return Agreement()
        before = structs.replace(first, results=self._expected[side])
        at_start = structs.replace(report, results=Results(report.results.first))
        each = [agreement_in_process(before, at_start), later_agreement(first, report)]
        if self._running[0].buffers & self._running[side].buffers:
            note = Checking.UNCHECKED(what="result", reason=Checking.SAME_BUFFER())
            each.append(Agreement(notes=(note,)))
        return worst_of(each)

    def _guarded(self, side: int, step: Callable[[RunningCall], Any]) -> Any:
        try:
            return step(self._running[side])
        except UnfairError as error:
            status, reason = "failed", str(error)
        except Skipped as skip:
            status, reason = "skipped", str(skip)
        except Exception as error:
            error.add_note(f"in calls[{self._names[side]!r}]")
            raise
        del self._running[side]
        self._samples[side].add(self._result(side, status=status, reason=reason))
        raise _DroppedOutError

    def _despite_faults(self, step: Callable[..., object]) -> bool:
        """Whether it came to its end."""
        try:
            step()
        except _DroppedOutError:
            return False
        return True

    def _result(self, side: int, **outcome: Any) -> Result:
        name = self._names[side]
        return Result(
            suite="ab",
            label=label_of("", name),
            unit="ns",
            parameters={PARAMETER: name},
            implementation=Implementation(name=name, first=self._names[0], case=_CASE),
            **outcome,
        )


class _DroppedOutError(Exception):
    """One of the calls has got its outcome, and ends the step that all were taking."""


def _in_its_own_words(result: Result) -> Result:
    """There are no flags here."""
    reason = result.reason and result.reason.replace("--no-check", "check=False")
    return structs.replace(result, reason=reason)
