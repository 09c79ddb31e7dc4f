"""What the suites of other harnesses have in common: pytest's plugins, and asv."""

# Importing pathlib would slow every launch.
# ruff: noqa: PTH109, PTH118
from __future__ import annotations

import os
import sys
from zlib import crc32

from steadybench.bench.cases import Timed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

CODE_VERSION = "version of its code"
_LONGEST_NAME, _SHOWN = 300, 100


class HarnessCall(Timed):
    """A call that was written for another harness, and is timed by that one's rules."""

    is_foreign = True

    def __init__(
        self,
        target: Callable[..., object],
        arguments: tuple[Any, Any] | None = None,
        *,
        gc: bool,
        timer: Callable[[], float] | None = None,
    ) -> None:
        """`arguments` are positional and named ones. `timer` gives seconds."""

        def with_arguments() -> object:
            args, kwargs = self.arguments or ((), {})
            return target(*args, **kwargs)

        super().__init__(with_arguments if arguments else target, gc=gc)
        self.target, self.arguments = target, arguments
        if timer:
            self.now = lambda: 1e9 * timer()


def shortened(name: str) -> str:
    """A parameter may be a whole document."""
    if len(name) <= _LONGEST_NAME:
        return name
    return f"{name[:_SHOWN]}...{crc32(name.encode(errors='replace')):08x}"


def offer_project(*roots: str) -> None:
    """For a project that is not installed. It comes last, or two environments would share it."""
    for root in (os.getcwd(), *roots):
        sys.path += [one for one in (os.path.join(root, "src"), root) if one not in sys.path]


def scratch_folder() -> str | None:
    """Where one side's processes may leave things for each other."""
    return os.environ.get("STEADYBENCH_SCRATCH")
