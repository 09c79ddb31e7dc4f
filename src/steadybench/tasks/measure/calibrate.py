"""Comparisons of a variant with itself, in which every alarm is a false one."""

from typing import Any

from steadybench.judge.pairs.calibration import calibration
from steadybench.model.plan import Plan
from steadybench.model.progress import Progress
from steadybench.runner.settings import Settings
from steadybench.tasks.measure.pairs import AbOptions, measure_pairs


def calibrate(
    base: Plan, new: Plan, settings: Settings, options: AbOptions, tries: int, progress: Progress
) -> dict[str, Any]:
    """The document that `calibrate --format json` prints."""
    measured = []
    for number in range(1, tries + 1):
        progress.say(f"comparison {number} of {tries}")
        measured.append(measure_pairs([base, new], settings, options, progress))
    found = calibration([one.pairs[0] for one in measured], measured[0].rule, options.usual_pairs)
    sides = (side for one in measured for pair in one.pairs[0] for side in (pair.base, pair.new))
    failures = {side.key: side.reason for side in sides if side and side.status == "failed"}
    return {
        "tries": found.tries,
        "tries_with_alarm": found.tries_with_alarm,
        "verdicts": sum(benchmark.tries for benchmark in found.benchmarks),
        "false_alarms": sum(benchmark.false_alarms for benchmark in found.benchmarks),
        "false_alarm_rate": found.false_alarm_rate,
        "max_pairs": options.usual_pairs,
        "benchmarks": [benchmark.to_json() for benchmark in found.benchmarks],
        "failures": [
            {"suite": suite, "label": label, "reason": reason}
            for (suite, label), reason in failures.items()
        ],
    }
