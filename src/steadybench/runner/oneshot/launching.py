"""Benchmarks that run to their end at each launch, and are read afterwards."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext, suppress
from pathlib import Path

from msgspec import structs

from steadybench.formats import readers
from steadybench.formats.interpret import interpreted
from steadybench.formats.reading import Reading
from steadybench.formats.registry import format_named
from steadybench.model.amounts import HOST_MEMORY, gathered
from steadybench.model.benchmark import Benchmark
from steadybench.model.errors import FormatError
from steadybench.model.metrics import MAX_RSS
from steadybench.model.notes.measuring import Ending, Measuring
from steadybench.model.result import Result, Usage, result_of
from steadybench.model.secrets import masked_name
from steadybench.runner.errors import LaunchError
from steadybench.runner.oneshot.leftovers import finish_self_timed, finish_timed, leftover_notes
from steadybench.runner.oneshot.streams import OUTPUT_WORDS, streams_of
from steadybench.runner.process.child import KEPT_STDOUT, Child, Finished
from steadybench.runner.process.environment import undo_locale_coercion
from steadybench.runner.process.launcher import Launcher

# What an observer puts around the program alone. It gives the benchmark as that is to be started.
Watch = AbstractContextManager[Benchmark]

_TAIL_OF_SUCCESS = 1000


def start(benchmark: Benchmark, launcher: Launcher) -> Child:
    if (file := output_file(benchmark)) and file.is_file():
        try:
            file.unlink()  # an old file would pass for this launch's, and some programs append
        except OSError as error:
            raise LaunchError(f"cannot remove the old {file}: {error.strerror}") from None
    how = benchmark.launch
    with streams_of(how) as streams:
        return launcher.start(
            how.command,
            env=how.environment(),
            cwd=how.cwd,
            cores=how.cores,
            record_peak_rss=_records_peak_rss(benchmark) or launcher.records_peak_rss,
            **streams,
        )


def _records_peak_rss(benchmark: Benchmark) -> bool:
    return benchmark.launch.record_peak_rss or MAX_RSS in benchmark.interpretation.timed_metrics


def launch(
    benchmark: Benchmark, launcher: Launcher, timeout: float, watch: Watch | None = None
) -> list[Result]:
    """What the commands before it start, such as a server, lives until those after it are done."""
    how = benchmark.launch

    def around(commands: Sequence[Sequence[str]], when: str) -> list[Result]:
        for command in commands:
            done = start_beside(benchmark, command, launcher, timeout)
            if isinstance(done, Child):
                alive.callback(done.finish)
            elif done.problem:
                reason = Ending.COMMAND_FAILED(program=command[0], when=when, problem=done.problem)
                return [failure(benchmark, reason, done)]
        return []

    with ExitStack() as alive:
        if failures := around(how.before, "before"):
            return failures
        with watch or nullcontext(benchmark) as watched:
            try:
                child = start(watched, launcher)
            except LaunchError as error:
                return [failure(benchmark, str(error))]
            child.wait(timeout)
            if is_timed(benchmark):
                finished = finish_timed(child, timeout, launcher.known_idle[how.command, how.cwd])
            else:
                finished = finish_self_timed(child, timeout)
        results = results_of(benchmark, finished)
        return around(how.after, "after") or results


def start_beside(
    benchmark: Benchmark, command: Sequence[str], launcher: Launcher, timeout: float
) -> Child | Finished:
    """Another command, in the benchmark's folder and environment.

    If it succeeds and leaves something running, the caller gets it, to end that in time.
    """
    how = benchmark.launch
    try:
        child = launcher.start(command, env=how.environment(), cwd=how.cwd)
    except LaunchError as error:
        return Finished(None, str(error))
    child.wait(timeout)
    if child.exit_status != 0 or not child.has_left_processes:
        return child.finish(timeout)
    child.leave_running()
    return child


def run_beside(
    benchmark: Benchmark, command: Sequence[str], launcher: Launcher, timeout: float
) -> Finished:
    """The same, with nothing left running."""
    done = start_beside(benchmark, command, launcher, timeout)
    return done.finish() if isinstance(done, Child) else done


def failure(benchmark: Benchmark, reason: str, finished: Finished | None = None) -> Result:
    """The failure of a benchmark as a whole. Its own name stands in for its labels."""
    code, tail = (finished.exit_code, finished.tail) if finished else (None, "")
    return result_of(benchmark, status="failed", reason=reason, exit_code=code, output=tail)


def is_timed(benchmark: Benchmark) -> bool:
    """Whether its value is its own duration."""
    return benchmark.interpretation.format == "wall"


def results_of(benchmark: Benchmark, finished: Finished) -> list[Result]:
    is_excused = finished.exit_code in benchmark.launch.excused_statuses
    if finished.problem and not is_excused:
        return _after_problem(benchmark, finished)
    cut = finished.cut and not is_timed(benchmark) and not benchmark.interpretation.output
    notes: list[str] = [Measuring.CUT(mebibytes=KEPT_STDOUT // 2**20)] * cut
    try:
        results = _read(benchmark, finished)
        if MAX_RSS in benchmark.interpretation.timed_metrics and finished.max_rss:
            results.append(interpreted(benchmark, peak_memory(finished.max_rss), "its memory"))
    except FormatError as error:
        return [failure(benchmark, "; ".join([str(error), *notes]), finished)]
    notes += leftover_notes(finished)
    own = _own_settings(benchmark, finished)
    noted = (
        structs.replace(r, notes=(*r.notes, *notes), settings=r.settings | own) for r in results
    )
    return [_with_output(result, finished, benchmark) for result in noted]


def _own_settings(benchmark: Benchmark, finished: Finished) -> dict[str, str]:
    """The ways of launching that can move a plain command's level. See `method_settings`."""
    if not is_timed(benchmark):
        return {}
    how, settings = benchmark.launch, {}
    if how.stdout:
        settings["output"] = how.stdout if how.stdout in OUTPUT_WORDS else "file"
        settings["input"] = how.stdin or "null"
    if finished.background.seconds or finished.background.left:
        settings["background"] = "awaited"
    if undo_locale_coercion() and "LC_CTYPE" not in how.env:
        settings["environment"] = "untouched"
    return settings


def peak_memory(size: int) -> Reading:
    return Reading(value=size / 2**20, unit="MiB", metric=MAX_RSS)


def _after_problem(benchmark: Benchmark, finished: Finished) -> list[Result]:
    reason, finished_before = finished.problem or "", []
    if not is_timed(benchmark) and finished.exit_code is not None:
        if said := readers.failure_in(benchmark, finished.tail):
            reason = f"{reason}: {said}"
        with suppress(FormatError):
            finished_before = readers.salvage(benchmark, *_text(benchmark, finished), finished.tail)
    kept = [result for result in finished_before if result.label != masked_name(benchmark.name)]
    return [*kept, failure(benchmark, reason, finished)]


def _read(benchmark: Benchmark, finished: Finished) -> list[Result]:
    how = benchmark.interpretation
    if is_timed(benchmark):
        timed = [metric for metric in how.timed_metrics if metric != MAX_RSS]
        readings = (Reading(value=finished.seconds, unit="s", metric=m, statistic=m) for m in timed)
        return [interpreted(benchmark, reading, "its duration") for reading in readings]
    text, source = _text(benchmark, finished)
    try:
        return readers.read_output(benchmark, text, source, finished.tail)
    except FormatError:
        if how.output or not format_named(how.format).on_stderr or not finished.stderr:
            raise
    return readers.read_output(benchmark, f"{text}\n{finished.stderr}", source, finished.tail)


def _text(benchmark: Benchmark, finished: Finished) -> tuple[str, str]:
    file, name = output_file(benchmark), benchmark.interpretation.output
    if file is None:
        return finished.stdout, "output"
    if not file.is_file():
        raise FormatError(f"it did not write {name}")
    try:
        return readers.text_of(file), str(name)
    except OSError as error:
        raise FormatError(f"{name}: {error.strerror}") from None


def output_file(benchmark: Benchmark) -> Path | None:
    name = benchmark.interpretation.output
    return Path(benchmark.launch.cwd or "", name) if name else None


def _with_output(result: Result, finished: Finished, benchmark: Benchmark) -> Result:
    if result.status == "ok":
        return structs.replace(
            result,
            output=finished.tail[-_TAIL_OF_SUCCESS:],
            max_rss=finished.max_rss if _records_peak_rss(benchmark) else None,
            usage=(_usage(finished),) if benchmark.launch.record_usage else (),
            amounts=gathered([{HOST_MEMORY: finished.max_rss}] if finished.max_rss else []),
        )
    return structs.replace(result, output=finished.tail, exit_code=finished.exit_code)


def _usage(done: Finished) -> Usage:
    user = done.cpu_seconds - done.system_seconds
    return Usage(done.seconds, user, done.system_seconds, done.max_rss or 0, done.exit_code or 0)
