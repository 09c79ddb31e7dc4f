"""Serving programs that take turns on the same cores. Only one is awake, so none can spin."""

from collections.abc import Mapping, Sequence

from steadybench.runner.serving.answers import Slice
from steadybench.runner.serving.case_report import CaseReport
from steadybench.runner.serving.protocol import CHECK, SPARE_SECONDS, CaseHandle


class Turns:
    """One case on each side. With a single side nothing is ever frozen."""

    def __init__(self, handles: Mapping[int, CaseHandle], words: Sequence[str] = ()) -> None:
        """`words` go with each side's first request and its last, if it takes them."""
        self._words = words
        self.first_seconds: dict[int, float] = {}  # that each side's first request took
        self.handles, self.sides = handles, list(handles)
        self.awake = self.sides[0]  # the side that was asked last
        for side in self.sides[1:]:
            handles[side].server.child.freeze()
        handles[self.awake].server.child.thaw()
        self.restart_timeouts(with_spare=True)  # for the warm-up

    def restart_timeouts(self, *, with_spare: bool) -> None:
        for handle in self.handles.values():
            handle.server.restart_timeout(SPARE_SECONDS if with_spare else 0.0)

    def ask(self, side: int, iterations: int, *words: str) -> Slice:
        handle = self._woken(side)
        opening = () if side in self.first_seconds else handle.taken_of(self._words)
        taken = handle.ask(iterations, *words, *opening)
        self.first_seconds.setdefault(side, taken.seconds)
        return taken

    def warm_slice(self, side: int, untimed: int, iterations: int, *words: str) -> Slice:
        """`untimed` calls come first, if another side's turn has left the caches cold."""
        if untimed and side != self.awake:
            self.ask(side, untimed)
        return self.ask(side, iterations, *words)

    def all_take(self, word: str) -> bool:
        return all(word in handle.listed.takes for handle in self.handles.values())

    def end(self) -> dict[int, CaseReport | None]:
        """Each side tears the case down, and is left frozen."""
        words = [word for word in self._words if word == CHECK]
        reports = {side: self._woken(side).end(*words) for side in self.sides}
        if len(self.sides) > 1:
            self.handles[self.awake].server.child.freeze()
        return reports

    def _woken(self, side: int) -> CaseHandle:
        if side != self.awake:
            previous = self.handles[self.awake].server.child
            previous.freeze()
            self.handles[side].server.child.thaw_after(previous)
            self.awake = side
        return self.handles[side]
