"""Work in forked processes, which inherit this one's data without copying it."""

import multiprocessing
import os
import signal
import sys
from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

from steadybench.tasks.site.meter import Meter

R = TypeVar("R")


def cores() -> int:
    """Only on Linux is it safe to fork."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else 1


class Background(Generic[R]):
    """Work that has been started in a child."""

    def __init__(self, work: Callable[[], R], meter: Meter) -> None:
        context = multiprocessing.get_context("fork")
        self._receiver, sender = context.Pipe(duplex=False)

        def serve() -> None:
            # At Ctrl-C a child ends without a traceback, and the parent reports it.
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            self._receiver.close()
            try:
                sender.send((work(), None))
            except Exception as error:
                sender.send((None, error))

        self._child = context.Process(target=serve, daemon=True)
        with sender, meter.paused():
            self._child.start()

    def result(self) -> R:
        """Waits for it. What the work raised is raised here."""
        done: R
        try:
            done, error = self._receiver.recv()
        except EOFError:
            raise ChildProcessError("a process of the build was killed; is memory short?") from None
        finally:
            self.cancel()
        if error:
            raise error
        return done

    def cancel(self) -> None:
        self._child.kill()
        self._child.join()
        self._receiver.close()


def results_of(jobs: Sequence[Callable[[], R]], processes: int, meter: Meter) -> list[R]:
    """In no order. Each of the `processes`, this one too, takes the next job when it is free."""
    if processes < 2:
        return [job() for job in jobs]
    taken = multiprocessing.get_context("fork").Value("i", 0)

    def next_place() -> int:
        with taken.get_lock():
            taken.value += 1
            return min(int(taken.value) - 1, len(jobs))

    def work() -> list[R]:
        return [jobs[at]() for at in iter(next_place, len(jobs))]

    children = [Background(work, meter) for _ in range(processes - 1)]
    try:
        return [*work(), *(one for child in children for one in child.result())]
    finally:
        for child in children:
            child.cancel()
