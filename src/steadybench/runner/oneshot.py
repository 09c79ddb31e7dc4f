"""Benchmarks that run to their end at each launch, and are read afterwards."""

from pathlib import Path

from msgspec import structs

from steadybench.formats import readers
from steadybench.model.benchmark import Benchmark
from steadybench.model.errors import FormatError
from steadybench.model.result import Result, result_of
from steadybench.model.units import conversion
from steadybench.runner.child import KEPT_STDOUT
from steadybench.runner.process import Child, Finished, Launcher, LaunchError

_TAIL_OF_SUCCESS = 1000
_CUT = f"it printed over {KEPT_STDOUT // 2**20} MiB, of which only the start and the end were read"


def start(benchmark: Benchmark, launcher: Launcher) -> Child:
    if (file := _output_file(benchmark)) and file.is_file():
        try:
            file.unlink()  # an old file would pass for this launch's, and some programs append
        except OSError as error:
            raise LaunchError(f"cannot remove the old {file}: {error.strerror}") from None
    env = benchmark.launch.environment()
    return launcher.start(benchmark.launch.command, env=env, cwd=benchmark.launch.cwd)


def launch(benchmark: Benchmark, launcher: Launcher, timeout: float) -> list[Result]:
    try:
        child = start(benchmark, launcher)
    except LaunchError as error:
        return [failure(benchmark, str(error))]
    child.wait(timeout)
    return results_of(benchmark, child.finish(timeout))


def failure(benchmark: Benchmark, reason: str, finished: Finished | None = None) -> Result:
    """The failure of a benchmark as a whole. Its own name stands in for its labels."""
    code, tail = (finished.exit_code, finished.tail) if finished else (None, "")
    return result_of(benchmark, status="failed", reason=reason, exit_code=code, output=tail)


def results_of(benchmark: Benchmark, finished: Finished) -> list[Result]:
    if finished.problem:
        return _after_problem(benchmark, finished)
    try:
        results = _read(benchmark, finished)
    except FormatError as error:
        reason = (
            f"{error}; {_CUT}"
            if finished.cut and not benchmark.interpretation.output
            else str(error)
        )
        return [failure(benchmark, reason, finished)]
    if (
        finished.cut
        and benchmark.interpretation.format != "wall"
        and not benchmark.interpretation.output
    ):
        results = [structs.replace(one, notes=(*one.notes, _CUT)) for one in results]
    return [_with_output(result, finished) for result in results]


def _after_problem(benchmark: Benchmark, finished: Finished) -> list[Result]:
    reason, finished_before = finished.problem or "", []
    if benchmark.interpretation.format != "wall" and finished.exit_code is not None:
        if said := readers.failure_in(benchmark, finished.tail):
            reason = f"{reason}: {said}"
        try:
            text, source = _text(benchmark, finished)
            finished_before = readers.salvage(benchmark, text, source, finished.tail)
        except FormatError:
            pass
    kept = [result for result in finished_before if result.label != benchmark.name]
    return [*kept, failure(benchmark, reason, finished)]


def _read(benchmark: Benchmark, finished: Finished) -> list[Result]:
    if benchmark.interpretation.format == "wall":
        unit = benchmark.interpretation.unit or "s"
        if (factor := conversion("s", unit)) is None:
            raise FormatError(f"a duration cannot be given in {unit!r}")
        return [result_of(benchmark, value=finished.seconds * factor, unit=unit)]
    text, source = _text(benchmark, finished)
    try:
        return readers.read_output(benchmark, text, source, finished.tail)
    except FormatError:
        if (
            benchmark.interpretation.output
            or benchmark.interpretation.format != "regex"
            or not finished.stderr
        ):
            raise
    # Many programs print their timings on standard error.
    return readers.read_output(benchmark, f"{text}\n{finished.stderr}", source, finished.tail)


def _text(benchmark: Benchmark, finished: Finished) -> tuple[str, str]:
    file = _output_file(benchmark)
    if file is None:
        return finished.stdout, "output"
    if not file.is_file():
        raise FormatError(f"it did not write {benchmark.interpretation.output}")
    try:
        return readers.text_of(file), str(benchmark.interpretation.output)
    except OSError as error:
        raise FormatError(f"{benchmark.interpretation.output}: {error.strerror}") from None


def _output_file(benchmark: Benchmark) -> Path | None:
    return (
        Path(benchmark.launch.cwd or "", benchmark.interpretation.output)
        if benchmark.interpretation.output
        else None
    )


def _with_output(result: Result, finished: Finished) -> Result:
    if result.status == "ok":
        return structs.replace(result, output=finished.tail[-_TAIL_OF_SUCCESS:])
    return structs.replace(result, output=finished.tail, exit_code=finished.exit_code)
