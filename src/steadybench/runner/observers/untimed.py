"""Untimed launches, made for the sake of a counter or a profiler that watches them."""

from collections.abc import Iterator
from contextlib import contextmanager

from steadybench.model.benchmark import Benchmark
from steadybench.model.result import Status
from steadybench.runner.oneshot import launching
from steadybench.runner.process.launcher import Launcher
from steadybench.runner.serving.program import ServedCase, ServingProgram
from steadybench.runner.serving.protocol import ServeError
from steadybench.runner.serving.turns import Refusal


class ObservationError(Exception):
    """The benchmark did not do its work, so what was seen of it means nothing."""

    def __init__(self, reason: str, output: str = "", status: Status = "failed") -> None:
        super().__init__(reason)
        self.output, self.status = output, status


def run_once(benchmark: Benchmark, launcher: Launcher, timeout: float) -> None:
    """Its output is read as in a timed launch, since a program may fail and still exit with 0."""
    results = launching.launch(benchmark, launcher, timeout)
    failures = [result for result in results if result.status == "failed"]
    if failures or (results and all(result.status == "skipped" for result in results)):
        last = (failures or results)[-1]
        raise ObservationError(last.reason or last.status, last.output, last.status)


def ask(program: ServingProgram, offer: ServedCase, iterations: int) -> None:
    with serving():
        server, index, _ = program.handle(offer)
        answer = server.ask(index, iterations)
        if answer.error is not None or answer.skip is not None:
            raise Refusal(server, answer)


@contextmanager
def serving() -> Iterator[None]:
    """Turns each way in which a serving program can give no value into a `ObservationError`."""
    try:
        yield
    except ServeError as error:
        raise ObservationError(error.fault.reason, error.fault.output) from None
    except Refusal as refusal:
        status: Status = "skipped" if refusal.reply.error is None else "failed"
        raise ObservationError(str(refusal), status=status) from None
