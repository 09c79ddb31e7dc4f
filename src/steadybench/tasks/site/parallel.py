"""Work in forked processes, which inherit this one's data without copying it."""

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


def map_in_processes(work: Callable[[T], R], items: Iterable[T], processes: int) -> Iterator[R]:
    with ProcessPoolExecutor(
        processes, multiprocessing.get_context("fork"), _default_interrupt
    ) as pool:
        yield from pool.map(work, items)


def in_background(work: Callable[[], R]) -> Callable[[], R]:
    """Starts the work. What is returned waits for its result."""
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)

    def serve() -> None:
        _default_interrupt()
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


def _default_interrupt() -> None:
    """At Ctrl-C a child ends without a traceback, and the parent reports it."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
