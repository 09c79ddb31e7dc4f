"""How far a long build is, told every few seconds. A short one says nothing."""

import mmap
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Self

from steadybench.model.progress import Progress

_SECONDS_APART = 3.0


class Meter:
    """A thread does the telling, since one step may take long."""

    def __init__(self, progress: Progress, text: str) -> None:
        self._progress, self.text = progress, text
        self._places: dict[object, int] = {}
        self._done: mmap.mmap | None = None
        self._due = time.monotonic() + _SECONDS_APART  # a pause does not put it off

    def expect(self, steps: Iterable[object]) -> None:
        """Processes that are forked from now on can finish them too: the memory is shared."""
        self._places = {step: at for at, step in enumerate(steps)}
        self._done = mmap.mmap(-1, len(self._places) + 1)  # the last byte is for what follows

    def finish(self, step: object) -> None:
        if self._done and step in self._places:
            self._done[self._places[step]] = 1

    def __enter__(self) -> Self:
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._tell, daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._stop.set()
        self._thread.join()

    @contextmanager
    def paused(self) -> Iterator[None]:
        """For speaking to the user, and for forking, which is safe only without a thread."""
        self.__exit__()
        try:
            yield
        finally:
            self.__enter__()

    def _tell(self) -> None:
        while not self._stop.wait(self._due - time.monotonic()):
            self._due = time.monotonic() + _SECONDS_APART
            flags = self._done[:] if self._done else b""
            if done := flags.count(1):
                self._progress.advance(done, len(flags), self.text)
            else:
                self._progress.say(self.text)
