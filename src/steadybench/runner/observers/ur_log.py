"""A SYCL program's calls into Unified Runtime, from the log of that runtime's loader.

It works on every adapter, and needs no tool. The log goes through a pipe, since it can run to
gigabytes, and since each process would start a file anew.
"""

import os
import re
import select
import tempfile
import threading
from collections import Counter
from contextlib import suppress
from pathlib import Path

from steadybench.model.amounts import Amounts, Item
from steadybench.model.benchmark import Benchmark

_CALL = re.compile(rb"---> (ur\w+)")
_WAITS = (b"urEventWait", b"urQueueFinish")
_PIPE_BYTES = 1 << 16


class UrLog:
    """A named pipe for one launch, and the counts of the calls that have come through it."""

    def __init__(self) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="steadybench-")
        self._path = Path(self._folder.name, "calls")
        os.mkfifo(self._path)
        # As a writer too, so that it stays open between the program's processes.
        self._pipe = os.open(self._path, os.O_RDWR | os.O_NONBLOCK)
        self._counts, self._unfinished = Counter[bytes](), b""
        self._lock, self._is_open = threading.Lock(), True
        self._reader = threading.Thread(target=self._keep_reading, daemon=True)
        self._reader.start()

    def logging(self, benchmark: Benchmark) -> Benchmark:
        """With the variables that have its calls logged here."""
        layers = benchmark.launch.environment().get("UR_ENABLE_LAYERS")
        env = {
            "UR_ENABLE_LAYERS": ",".join(filter(None, [layers, "UR_LAYER_TRACING"])),
            "UR_LOG_TRACING": f"level:info;flush:info;output:file,{self._path}",
        }
        return benchmark.changed(env=benchmark.launch.env | env)

    def take(self) -> Counter[bytes]:
        """The calls since it was last asked."""
        while self._read():
            pass
        with self._lock:
            counts, self._counts = self._counts, Counter()
        return counts

    def close(self) -> None:
        self._is_open = False
        with suppress(BlockingIOError):  # a full pipe wakes the reader too
            os.write(self._pipe, b"\n")
        self._reader.join()
        os.close(self._pipe)
        self._folder.cleanup()

    def _keep_reading(self) -> None:
        poll = select.poll()
        poll.register(self._pipe, select.POLLIN)
        while self._is_open and poll.poll():
            self._read()

    def _read(self) -> bool:
        """Whether there may be more."""
        with self._lock, suppress(BlockingIOError):
            chunk = os.read(self._pipe, _PIPE_BYTES)
            lines, _, self._unfinished = (self._unfinished + chunk).rpartition(b"\n")
            self._counts.update(_CALL.findall(lines))
            return len(chunk) == _PIPE_BYTES
        return False


def as_amounts(counts: Counter[bytes], iterations: int) -> Amounts:
    return {
        Item("call", name.decode(), "waits" if name in _WAITS else "calls"): count / iterations
        for name, count in counts.items()
    }
