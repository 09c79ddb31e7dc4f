"""What a child printed, in bounded memory."""

from collections import deque

from steadybench.model.text import without_colour

TAIL_BYTES = 4000


class Capture:
    """Keeps a stream whole up to `limit` bytes. Of a longer one it keeps the start and the end."""

    def __init__(self, limit: int) -> None:
        self._half = limit // 2
        self._start = bytearray()
        self._end: deque[bytes] = deque()
        self._end_size = 0
        self.cut = False

    def add(self, chunk: bytes) -> None:
        room = self._half - len(self._start)
        self._start += chunk[:room]
        if rest := chunk[room:]:
            self._end.append(rest)
            self._end_size += len(rest)
        while self._end_size > self._half:
            self._end_size -= len(self._end.popleft())
            self.cut = True

    def text(self) -> str:
        start, end = bytes(self._start), b"".join(self._end)
        if self.cut:  # half a line could read as another number
            start, end = start[: start.rfind(b"\n") + 1], end.partition(b"\n")[2]
        return (start + end).decode(errors="replace")


def tail_text(data: bytes) -> str:
    return without_colour(data.decode(errors="replace")).strip()
