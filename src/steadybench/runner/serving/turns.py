"""Serving programs that take turns on the same cores. Only one is awake, so none can spin."""

from collections.abc import Mapping

from steadybench.runner.serving.protocol import CaseHandle, Slice


class Turns:
    """One case on each side. With a single side nothing is ever frozen."""

    def __init__(self, handles: Mapping[int, CaseHandle]) -> None:
        self.handles, self.sides = handles, list(handles)
        self.awake = self.sides[0]  # the side that was asked last
        for side in self.sides[1:]:
            handles[side].server.child.freeze()
        handles[self.awake].server.child.thaw()
        for handle in handles.values():
            handle.server.begin_case()

    def ask(self, side: int, iterations: int, *words: str) -> Slice:
        if side != self.awake:
            previous = self.handles[self.awake].server.child
            previous.freeze()
            self.handles[side].server.child.thaw_after(previous)
            self.awake = side
        return self.handles[side].ask(iterations, *words)

    def all_take(self, word: str) -> bool:
        return all(word in handle.listed.takes for handle in self.handles.values())

    def end(self) -> None:
        if len(self.sides) > 1:
            self.handles[self.awake].server.child.freeze()
