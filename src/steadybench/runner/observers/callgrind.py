"""Valgrind's callgrind: the command that counts a program, and the counts that it wrote."""

import re
import shutil
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from steadybench.model.amounts import COUNTED, INSTRUCTIONS, Amounts, Item
from steadybench.model.benchmark import Benchmark
from steadybench.runner.observers.names import function_name, module_name

_OPTIONS = (
    "--command-line-only=yes --tool=callgrind --trace-children=yes --vgdb=no --dump-line=no "
    "--separate-recs=1 --compress-strings=yes"
)
_NAMED = re.compile(r"(c?)(fn|ob)=\((\d+)\)(?: (.*))?")
_NO_SYMBOL = re.compile(r"0x[0-9a-f]+")


def counting(benchmark: Benchmark, folder: Path) -> Benchmark:
    """With a command that writes a `count.PID` and a `log.PID` for each process into `folder`."""
    place = str(folder).replace("%", "%%")
    files = f"--callgrind-out-file={place}/count.%p", f"--log-file={place}/log.%p"
    command = (_valgrind_for(benchmark), *_OPTIONS.split(), *files, "--", *benchmark.launch.command)
    return benchmark.changed(command=command)


def has_odd_variables(benchmark: Benchmark) -> bool:
    names = benchmark.launch.environment()
    return not all(name.isascii() and name.isidentifier() for name in names)


def _valgrind_for(benchmark: Benchmark) -> str:
    """Debian's is a script around the program, and its shell drops variables with odd names."""
    usual = shutil.which("valgrind") or "valgrind"
    return (shutil.which(f"{usual}.bin") or usual) if has_odd_variables(benchmark) else usual


def counts_in(folder: Path) -> Amounts:
    """Each function's own instructions and its calls, over all processes, and the total."""
    counts = defaultdict(float, {COUNTED: 0.0})
    for file in folder.glob("count.*"):
        with file.open(errors="replace") as lines:
            _add_counts(lines, counts)
    return counts


def _add_counts(lines: Iterable[str], counts: defaultdict[Item, float]) -> None:
    """A name is given once with its number. The line of costs after `calls=` is the callee's."""
    known: dict[tuple[str, str], str] = {}
    latest: dict[str, str] = defaultdict(str)
    is_callees = False

    def item(side: str, unit: str) -> Item:
        symbol = latest[f"{side}fn"]
        if _NO_SYMBOL.fullmatch(symbol):
            return Item("function", f"[{module_name(latest[f'{side}ob'] or latest['ob'])}]", unit)
        return Item("function", function_name(symbol), unit)

    for line in lines:
        if line[0] in "0123456789+-*":
            if not is_callees:
                counts[item("", INSTRUCTIONS)] += sum(map(int, line.split()[1:2]))
            is_callees = False
        elif named := _NAMED.match(line):
            side, field, number, name = named.groups()
            latest[side + field] = known.setdefault((field, number), name or "")
        elif line.startswith("calls="):
            counts[item("c", "calls")] += int(line[len("calls=") :].split()[0])
            is_callees, latest["cob"] = True, ""
        elif line.startswith("totals:"):
            counts[COUNTED] += int(line.split()[1])
