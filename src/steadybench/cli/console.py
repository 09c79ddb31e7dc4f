"""Progress and warnings on standard error: a bar on a terminal, plain lines elsewhere."""

import sys
import time
from typing import TYPE_CHECKING, Self

from steadybench.model.progress import Progress
from steadybench.model.secrets import masked
from steadybench.model.text import counted, printable

if TYPE_CHECKING:
    import rich.progress


class Console(Progress):
    """Use it in a `with` block when the job calls `advance`, so that the bar is cleared."""

    def __init__(self, *, quiet: bool = False) -> None:
        self._quiet = quiet
        self._bar: rich.progress.Progress | None = None
        self._started = time.monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._clear()

    def say(self, text: str) -> None:
        if not self._quiet:
            self._write(text)

    def warn(self, text: str) -> None:
        self._write(f"warning: {text}")

    def advance(self, done: int, total: int, text: str) -> None:
        if done == 0:
            self._started = time.monotonic()
        if self._quiet:
            return
        if not sys.stderr.isatty():
            if done:
                self._write(f"[{done}/{total}] {text}")
            return
        self._draw(done, total, text, self._time_left(done, total))

    def settle(self, done: int, total: int, text: str, seconds_left: float) -> None:
        if self._quiet:
            return
        left = f"up to {_minutes(seconds_left)} left"
        if sys.stderr.isatty():
            self._draw(done, total, f"finished {text}", left)
        else:
            self._write(f"{done} of {counted(total, 'row')} finished {text}; {left}")

    def _draw(self, done: int, total: int, text: str, left: str) -> None:
        bar = self._bar = self._bar or _start_bar()
        bar.update(
            bar.task_ids[0], completed=done, total=total, text=printable(masked(text)), left=left
        )
        bar.refresh()

    def _time_left(self, done: int, total: int) -> str:
        if not done:
            return ""
        seconds = (time.monotonic() - self._started) * (total - done) / done
        return f"{_minutes(seconds)} left"

    def _write(self, text: str) -> None:
        self._clear()
        print(printable(masked(text), keep_lines=True), file=sys.stderr, flush=True)

    def _clear(self) -> None:
        if self._bar:
            self._bar.stop()
            self._bar = None


def _minutes(seconds: float) -> str:
    return "{}:{:02}".format(*divmod(round(seconds), 60))


def _start_bar() -> "rich.progress.Progress":
    from rich import console, progress, table

    last_result = table.Column(ratio=1, no_wrap=True, overflow="ellipsis")
    bar = progress.Progress(
        progress.BarColumn(bar_width=20),
        progress.MofNCompleteColumn(),
        progress.TextColumn("{task.fields[left]}"),
        progress.TextColumn("{task.fields[text]}", markup=False, table_column=last_result),
        console=console.Console(stderr=True),
        auto_refresh=False,  # a drawing thread would compete with the benchmarks
        redirect_stdout=False,
        redirect_stderr=False,
        transient=True,
        expand=True,
    )
    bar.add_task("", text="", left="")
    bar.start()
    return bar
