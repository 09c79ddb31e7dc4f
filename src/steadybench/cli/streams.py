"""Standard output and error, made so that a reader who leaves does not end the command."""

import io
import os
import sys
from typing import Any, TextIO

from steadybench.model.secrets import masked
from steadybench.model.text import printable


class _Outlet(io.FileIO):
    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError as error:
            # What is left in the buffers must not fail again as the interpreter ends.
            _silence(self.fileno())
            if self.fileno() == 1 and not isinstance(error, BrokenPipeError):
                raise OSError(error.errno, error.strerror, "standard output") from None
            return super().write(data)


def complain(message: str) -> None:
    print(f"error: {printable(masked(message), keep_lines=True)}", file=sys.stderr)


def open_standard_streams() -> None:
    sys.stdout, sys.stderr = _stream(1), _stream(2)


def _stream(descriptor: int) -> TextIO:
    try:
        os.fstat(descriptor)
    except OSError:  # closed, so that the next file to be opened would take its place
        _silence(descriptor)
    buffer = io.BufferedWriter(_Outlet(descriptor, "w", closefd=False))
    return io.TextIOWrapper(buffer, "utf-8", "backslashreplace", line_buffering=True)


def _silence(descriptor: int) -> None:
    nowhere = os.open(os.devnull, os.O_WRONLY)
    if nowhere != descriptor:
        os.dup2(nowhere, descriptor)
        os.close(nowhere)
