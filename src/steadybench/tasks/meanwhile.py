"""A computation on another core, over data that is too large to send there."""

import multiprocessing
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

T = TypeVar("T")


@contextmanager
def meanwhile(job: Callable[[], T]) -> Iterator[Callable[[], T]]:
    """Start `job` in a copy of this process, and give a function that waits for its result.

    `job` must have no side effects: if the copy fails, or forking is not safe on this system, that
    function does the job itself, so any error is raised here in the usual way.
    """
    if sys.platform != "linux":
        yield job
        return
    context = multiprocessing.get_context("fork")
    reader, writer = context.Pipe(duplex=False)

    def work() -> None:
        reader.close()  # or it would wait for ever to send, once its parent is killed
        with suppress(Exception, KeyboardInterrupt):
            writer.send(job())

    def result() -> T:
        with suppress(EOFError, OSError):
            sent: T = reader.recv()
            return sent
        return job()

    copy = context.Process(target=work)
    with reader:
        with writer:
            copy.start()
        try:
            yield result
        finally:
            copy.kill()
            copy.join()
