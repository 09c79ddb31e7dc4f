"""Linux perf: the command that samples a program, and the call stacks that it recorded."""

import os
import re
import shutil
import sys
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path

from steadybench.machine.counters import CPU_CLOCK, CYCLES, Obstacle, obstacle_to
from steadybench.model.benchmark import Benchmark
from steadybench.model.profile import Frame, Sampled
from steadybench.runner.errors import LaunchError
from steadybench.runner.observers.names import function_name, module_name
from steadybench.runner.process.child import Finished
from steadybench.runner.process.launcher import Launcher

Window = tuple[float, float]  # from and to, by `time.monotonic`

_INSTALL = (
    "`sudo apt install linux-perf` (Debian), `sudo apt install linux-tools-$(uname -r)` (Ubuntu) "
    "or `sudo dnf install perf`"
)
_NO_KERNEL = (
    "The kernel's share is not seen; `sudo sysctl kernel.perf_event_paranoid=1` would show it."
)
_LOST = "perf lost samples, so costs read low; try again on a quieter machine."
# The user's perf settings could change the output, and debuginfod would reach for the network.
_ENVIRONMENT = {"PERF_CONFIG": os.devnull, "DEBUGINFOD_URLS": ""}
# Runtimes and drivers are built without frame pointers, so each sample copies this much stack.
_STACK_BYTES = 16384
_UNKNOWN = Frame("[unknown]", "unknown")
_REPEATER = "steady-repeat"
# Samples without a stack are small, and can be taken often without any being lost. The factor is
# not whole, so that the two kinds do not keep step.
_LEAVES_PER_STACK = 11.4
# On a hybrid CPU each kind of core has an event of its own, named as `cpu_core/stack/`.
_SAMPLE = re.compile(
    r"^(?!\t)(.*?) +(\d+\.\d+): +(\d+) +(?:\w+/)?(leaf|stack)[^\s:]*:\S*(.*\n(?:\t.*\n)*)",
    re.MULTILINE,
)
_FRAME = re.compile(r"\s*[0-9a-f]+ (.*?) \(([/\[].*)\)")


def perf_obstacle(launcher: Launcher) -> Obstacle | None:
    if not shutil.which("perf"):
        return Obstacle("perf is not installed", _INSTALL)
    # Ubuntu's is a script that fails unless the running kernel's package is there.
    if launcher.run(["perf", "--version"], env=os.environ, timeout=30).problem:
        return Obstacle("perf is not installed for this kernel", _INSTALL)
    return obstacle_to(CPU_CLOCK)


class Perf:
    """Samples cycles where there are hardware counters, and else the CPU's clock."""

    least_seconds = 0.5  # for some hundreds of stacks

    def __init__(self, launcher: Launcher) -> None:
        self._launcher = launcher
        self.event, self.unit = ("cpu-clock", "ns") if obstacle_to(CYCLES) else ("cycles", "cycles")
        self.sees_kernel = not obstacle_to(CPU_CLOCK, in_kernel=True)
        self._lost_samples = False

    @property
    def notes(self) -> list[str]:
        return [_LOST] * self._lost_samples + [_NO_KERNEL] * (not self.sees_kernel)

    def recording(self, benchmark: Benchmark, data: Path, hertz: int, times: int = 1) -> Benchmark:
        repeated = [*_repeater_in(data.parent), str(times)] if times > 1 else []
        space = "" if self.sees_kernel else "u"
        leaves = f"freq={round(hertz * _LEAVES_PER_STACK)},name=leaf,call-graph=no"
        command = (
            *(shutil.which("perf") or "perf", "record", "--output", str(data)),
            *("--call-graph", f"dwarf,{_STACK_BYTES}", "--clockid", "monotonic"),
            *("--event", f"{self.event}/freq={hertz},name=stack/{space}"),
            *("--event", f"{self.event}/{leaves}/{space}"),
            *("--no-buildid", "--no-buildid-cache", "--no-bpf-event", "--quiet"),
            *("--", *repeated, *benchmark.launch.command),
        )
        return benchmark.changed(command=command, env=benchmark.launch.env | _ENVIRONMENT)

    def samples(self, data: Path, timeout: float, windows: Sequence[Window] = ()) -> Sampled:
        options = ["--no-inline", "--fields", "comm,time,period,event,ip,sym,dso"]
        if windows:
            # perf takes several ranges too, but not as many as there may be.
            options += ["--time", f"{windows[0][0]:.6f},{windows[-1][1]:.6f}"]
        script = _script(data, options, self._launcher, timeout)
        self._lost_samples |= " lost " in script.stderr
        return read_samples(script.stdout, windows)


def time_span(data: Path, launcher: Launcher, timeout: float) -> Window:
    """From the first sample in `data` to the last."""
    printed = _script(data, ["--hide-call-graph", "--fields", "time"], launcher, timeout).stdout
    times = [float(time) for time in re.findall(r"(\d+\.\d+):", printed)]
    return min(times, default=0.0), max(times, default=0.0)


def _script(data: Path, options: Sequence[str], launcher: Launcher, timeout: float) -> Finished:
    command = ["perf", "script", "--input", str(data), "--force", *options]
    script = launcher.run(command, env=os.environ | _ENVIRONMENT, timeout=timeout)
    if script.problem or script.cut:
        problem = script.problem or "too many samples"
        raise LaunchError(f"perf script: {problem}: {script.stderr.strip()[-300:]}")
    return script


def _repeater_in(folder: Path) -> list[str]:
    """A process is named after the file that was started, and samples of this name are dropped."""
    (folder / _REPEATER).symlink_to(sys.executable)
    return [str(folder / _REPEATER), "-I", "-S", str(Path(__file__).with_name("repeater.py"))]


def read_samples(script: str, windows: Sequence[Window] = ()) -> Sampled:
    """The output of `perf script`: for each sample a heading, then its frames, innermost first."""
    sampled = Sampled(defaultdict(float), defaultdict(float))
    edges = [edge for window in windows for edge in window]
    for program, time, period, kind, lines in _SAMPLE.findall(script):
        if program.strip() == _REPEATER or (edges and not bisect(edges, float(time)) % 2):
            continue
        stack = tuple(_frames(lines)) or (_UNKNOWN,)
        if kind == "leaf":
            sampled.own[stack[-1]] += int(period)
        else:
            sampled.stacks[stack] += int(period)
    return sampled


def _frames(lines: str) -> Iterator[Frame]:
    """Outermost first. A run of frames without symbols in one module is one frame."""
    previous = None
    for frame in map(_frame, reversed(lines.splitlines())):
        if frame and not (frame == previous and frame.name.startswith("[")):
            yield (previous := frame)


@lru_cache(maxsize=2**16)
def _frame(line: str) -> Frame | None:
    """None for an address in no module, which is where unwinding lost its way."""
    match = _FRAME.fullmatch(line)
    if not match or match[2] == "[unknown]":
        return None
    symbol, file = match.groups()
    module = module_name(file)
    if module.startswith(("kernel.", "vmlinux")) or re.search(r"\.ko(\.\w+)?$", module):
        module = "kernel"
    elif re.fullmatch(r"perf-\d+\.map", module):
        module = "generated code"
    return Frame(f"[{module}]" if symbol == "[unknown]" else function_name(symbol), module)
