"""CPU time of a report's table: steadybench's own beside rich's, on the same rows.

python benchmarks/tables.py [--rows N] [--tries N]
"""

import argparse
import io
import time
from collections.abc import Callable

from rich.console import Console
from rich.table import Table
from rich.text import Text

from steadybench.report.output.terminal import Line, Screen

HEADER = ["verdict", "base", "new", "unit", "change", "interval", "benchmark"]


def ours(rows: list[list[str]]) -> None:
    "\n".join(Screen().table(HEADER, map(Line, rows), "<>><>>"))


def with_rich(rows: list[list[str]]) -> None:
    table = Table(*HEADER, box=None)
    for row in rows:
        table.add_row(*map(Text, row))
    Console(file=io.StringIO(), width=10_000).print(table)  # so that no row is wrapped


def seconds(render: Callable[[list[list[str]]], None], rows: list[list[str]]) -> float:
    start = time.process_time()
    render(rows)
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--rows", type=int, default=300)
    parser.add_argument("--tries", type=int, default=5)
    arguments = parser.parse_args()
    numbers = ["unchanged", "10.1", "10.2", "us", "+1.0%", "-0.5% to +2.5%"]
    rows = [[*numbers, f"opencl SubmitKernel in order {n}"] for n in range(arguments.rows)]
    for render in (ours, with_rich):
        least = min(seconds(render, rows) for _ in range(arguments.tries))
        print(f"{render.__name__}: {least * 1000:.1f} ms for {len(rows)} rows")


if __name__ == "__main__":
    main()
