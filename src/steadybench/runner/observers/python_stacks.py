"""py-spy: the command that samples a file of Python cases, and the call stacks that it recorded.

It reads the interpreter's frames from outside, so it needs nothing of that interpreter. It pauses
the program for each sample, since half of the stacks that are read on the run are torn.
"""

import re
import shutil
import sysconfig
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import dropwhile
from pathlib import Path

from steadybench.bench.launch import SERVER
from steadybench.model.benchmark import Benchmark
from steadybench.model.metrics import median
from steadybench.model.profile import Frame, Sampled
from steadybench.runner.errors import LaunchError
from steadybench.runner.observers.perf import Window

# A prime, so that it keeps step with no timer. Reading a stack as deep as pytest's takes about a
# millisecond, so a higher rate would leave the program no time to run.
_HERTZ = 199
_FRAME = re.compile(r"(.*?) \((.*)\)")
_OWN = SERVER.resolve().parent
_TIMING, _UNTIMED = str(_OWN / "timing.py"), "untimed"
_TIMED_CALL, _OWN_WAIT = Frame("[the timed call]", "Python"), Frame("[the device]", "Python")


def is_python_case(benchmark: Benchmark) -> bool:
    return benchmark.serves and benchmark.launch.command[1:2] == (str(SERVER),)


class PySpy:
    """Samples the time of the thread that makes the calls, whether it computes or waits."""

    unit = "ns"
    least_seconds = 1.5  # for some hundreds of stacks
    notes: tuple[str, ...] = ()

    def recording(self, benchmark: Benchmark, data: Path, hertz: int, times: int = 1) -> Benchmark:
        """Its samples are small, so it takes them at its own rate."""
        program = shutil.which("py-spy", path=sysconfig.get_path("scripts")) or "py-spy"
        command = (
            *(program, "record", "--output", str(data), "--format", "raw", "--rate", str(_HERTZ)),
            *("--idle", "--nolineno", "--full-filenames"),
            *("--", *benchmark.launch.command),
        )
        return benchmark.changed(command=command)

    def samples(self, data: Path, timeout: float, windows: Sequence[Window] = ()) -> Sampled:
        """The usual time of the `windows`, shared out as the samples of all timed calls are."""
        if not data.exists():
            raise LaunchError("py-spy wrote no samples: it may not read other processes here")
        sampled = read_stacks(data.read_text(errors="replace").splitlines())
        seconds = len(windows) * median([end - start for start, end in windows])
        return sampled.scaled(1e9 * seconds / (sum(sampled.own.values()) or 1))


def read_stacks(lines: Iterable[str]) -> Sampled:
    """Each line is a stack, outermost first, and its number of samples."""
    sampled = Sampled(defaultdict(float), defaultdict(float))
    for text, _, count in (line.rpartition(" ") for line in lines):
        frames = [(found[1], found[2]) for found in map(_FRAME.fullmatch, text.split(";")) if found]
        inner = list(dropwhile(lambda frame: frame[1] != _TIMING, frames))
        if not inner or not inner[0][0].endswith("measure"):  # as the first call is not
            continue
        if (_UNTIMED, _TIMING) in inner:
            continue
        own = [Path(file).name for _, file in inner if Path(file).parent == _OWN]
        last = max(at for at, (_, file) in enumerate(inner) if Path(file).parent == _OWN)
        if own[-1] == "pytest_suite.py":  # the rest of a test that is run again for each call
            continue
        theirs = tuple(_frame(*one) for one in inner[last + 1 :])
        stack = (_OWN_WAIT,) if "devices.py" in own else theirs or (_TIMED_CALL,)
        sampled.own[stack[-1]] += int(count)
        sampled.stacks[stack] += int(count)
    return sampled


def _frame(function: str, file: str) -> Frame:
    """A library's function has its module's name too, since many of them are called alike."""
    path = Path(file)
    module = path.parent.name if path.stem == "__init__" else path.stem
    return Frame(f"{module}.{function}" if "/lib/python" in file else function, path.name)
