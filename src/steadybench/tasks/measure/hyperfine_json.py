"""What `time` measured, in the layout of hyperfine's `--export-json`."""

import json
import statistics
from collections.abc import Sequence
from typing import Any

from steadybench.model.comparison import Comparison
from steadybench.model.result import Usage
from steadybench.model.secrets import masked_name
from steadybench.suites.matrix import substitute
from steadybench.tasks.measure.time_commands import Timing, label_of, parameter_sets


def hyperfine_json(job: Timing, found: Comparison) -> str:
    """The job must have recorded its launches' usage. As in hyperfine, what failed is left out."""
    runs = [found.base_run, *found.new_runs] if found.base_run else found.new_runs
    sides = [{one.benchmark_key[1]: one.usage for one in run.results if one.usage} for run in runs]
    entries = [
        _entry(substitute(timed.name_for(values), values), values, launches)
        for values in parameter_sets(job.axes)
        for timed, side in zip(job.commands, sides, strict=True)
        if (launches := side.get(label_of(timed, values)))
    ]
    return json.dumps({"results": entries}, indent=2) + "\n"


def _entry(name: str, values: dict[str, str], launches: Sequence[Usage]) -> dict[str, Any]:
    times = [one.seconds for one in launches]
    parameters = {key: masked_name(text) for key, text in sorted(values.items())}
    return {
        "command": masked_name(name),
        "mean": statistics.fmean(times),
        "stddev": statistics.stdev(times) if len(times) > 1 else None,
        "median": statistics.median(times),
        "user": statistics.fmean(one.user for one in launches),
        "system": statistics.fmean(one.system for one in launches),
        "min": min(times),
        "max": max(times),
        "times": times,
        "memory_usage_byte": [one.max_rss for one in launches],
        "exit_codes": [one.exit_code for one in launches],
    } | ({"parameters": parameters} if parameters else {})
