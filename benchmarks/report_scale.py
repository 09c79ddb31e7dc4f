"""How the time to render a comparison grows, from the usual 670 benchmarks to ten times that."""

import time
from datetime import UTC, datetime

from steadybench import Comparison, Result, Row, Run
from steadybench.model.benchmark import Info
from steadybench.report.render import render_comparison

SIZES = (670, 6700)
VERDICTS = ("unchanged",) * 7 + ("regressed", "improved", "inconclusive")


def comparison_of(size: int) -> Comparison:
    results, rows = [], []
    for n in range(size):
        label = f"api_overhead_benchmark_{('sycl', 'ur', 'l0')[n % 3]} SubmitKernel case {n // 3}"
        named = {"suite": f"suite {n // 300}", "label": label, "unit": "us"}
        group, value = f"group {n // 12}", 10 + n % 17 / 10
        outcome = {"value": value} if n % 20 else {"status": "failed", "reason": f"signal {n}"}
        command = ("program", f"--case={n}")
        results.append(Result(**named, **outcome, info=Info(group=group), command=command))
        change = {
            "base": 10.0,
            "new": value,
            "change": value / 10 - 1,
            "notes": (f"note {n // 4}",),
        }
        rows.append(Row(**named, **change, baseline="main", group=group, verdict=VERDICTS[n % 10]))
    run = Run(name="new", date=datetime.now(UTC), machine="rig", results=tuple(results))
    return Comparison(run=run, rows=tuple(rows))


def seconds(comparison: Comparison, style: str) -> float:
    start = time.process_time()
    render_comparison(comparison, style, with_results=True)
    return time.process_time() - start


def main() -> None:
    comparisons = [comparison_of(size) for size in SIZES]
    print(f"{'format':10}{SIZES[0]:>10}{SIZES[1]:>10}  growth")
    for style in ("text", "markdown", "json", "csv"):
        small, large = (min(seconds(each, style) for _ in range(3)) for each in comparisons)
        print(f"{style:10}{small:8.3f} s{large:8.3f} s  {large / small:.1f}×")


if __name__ == "__main__":
    main()
