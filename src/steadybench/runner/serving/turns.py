"""Serving programs that take turns on the same cores. Only one is awake, so none can spin."""

from collections.abc import Sequence
from typing import NamedTuple

from steadybench.runner.serving.protocol import Reply, Server


class CaseHandle(NamedTuple):
    server: Server
    case: int  # its index in this program's list
    takes: tuple[str, ...] = ()


class Refusal(Exception):  # noqa: N818
    """A program answered with an error or a skip."""

    def __init__(self, server: Server, reply: Reply) -> None:
        super().__init__(reply.error or reply.skip)
        self.server, self.reply = server, reply


class Slice(NamedTuple):
    value: float
    mean: float | None
    values: tuple[float, ...]
    seconds: float  # that the whole request took


class Turns:
    """One case. With a single handle nothing is ever frozen."""

    def __init__(self, handles: Sequence[CaseHandle]) -> None:
        self.handles, self.awake = handles, handles[0]
        for handle in handles[1:]:
            handle.server.child.freeze()
        self.awake.server.child.thaw()
        for handle in handles:
            handle.server.begin_case()

    def ask(self, handle: CaseHandle, iterations: int, *words: str) -> Slice:
        child = handle.server.child
        if handle is not self.awake:
            self.awake.server.child.freeze()
            child.thaw_after(self.awake.server.child)
            self.awake = handle
        before = child.seconds
        reply = handle.server.ask(handle.case, iterations, *words)
        if reply.value is None or reply.error is not None or reply.skip is not None:
            raise Refusal(handle.server, reply)
        return Slice(reply.value, reply.mean, reply.values, child.seconds - before)

    def end(self) -> None:
        if len(self.handles) > 1:
            self.awake.server.child.freeze()
