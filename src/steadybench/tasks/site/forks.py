"""Work done in copies of this process, which have its data at no cost."""

import multiprocessing
import os
import signal
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


def cores() -> int:
    """Only on Linux is it safe to fork."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else 1


def mapped(work: Callable[[T], R], items: Iterable[T], processes: int) -> Iterator[R]:
    with ProcessPoolExecutor(processes, multiprocessing.get_context("fork"), _end_quietly) as pool:
        yield from pool.map(work, items)


def meanwhile(work: Callable[[], R]) -> Callable[[], R]:
    """Starts the work. What is returned waits for its result."""
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)

    def serve() -> None:
        _end_quietly()
        receiver.close()
        sender.send(work())

    def result() -> R:
        with receiver:
            done: R = receiver.recv()
        child.join()
        return done

    with sender:
        (child := context.Process(target=serve, daemon=True)).start()
    return result


def _end_quietly() -> None:
    """At Ctrl-C the parent has the only word."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
