"""Untimed launches, made for the sake of a counter or a profiler that watches them."""

from collections.abc import Iterator
from contextlib import contextmanager

from steadybench.model.benchmark import Benchmark
from steadybench.model.result import Status
from steadybench.runner import oneshot
from steadybench.runner.process import Launcher
from steadybench.runner.serve import ServeError
from steadybench.runner.service import Offer, Service
from steadybench.runner.turns import Refusal


class TrialError(Exception):
    """The benchmark did not do its work, so what was seen of it means nothing."""

    def __init__(self, reason: str, output: str = "", status: Status = "failed") -> None:
        super().__init__(reason)
        self.output, self.status = output, status


def run_once(benchmark: Benchmark, launcher: Launcher, timeout: float) -> None:
    """Its output is read as in a timed launch, since a program may fail and still exit with 0."""
    results = oneshot.launch(benchmark, launcher, timeout)
    failures = [result for result in results if result.status == "failed"]
    if failures or (results and all(result.status == "skipped" for result in results)):
        last = (failures or results)[-1]
        raise TrialError(last.reason or last.status, last.output, last.status)


def ask(service: Service, offer: Offer, iterations: int) -> None:
    with serving():
        server, index, _ = service.seat(offer)
        answer = server.ask(index, iterations)
        if answer.error is not None or answer.skip is not None:
            raise Refusal(server, answer)


@contextmanager
def serving() -> Iterator[None]:
    """Turns each way in which a serving program can give no value into a `TrialError`."""
    try:
        yield
    except ServeError as error:
        raise TrialError(error.fault.reason, error.fault.output) from None
    except Refusal as refusal:
        status: Status = "skipped" if refusal.reply.error is None else "failed"
        raise TrialError(str(refusal), status=status) from None
