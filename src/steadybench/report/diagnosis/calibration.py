"""What `calibrate` found."""

from msgspec import to_builtins

from steadybench.model.calibration import Calibration
from steadybench.model.text import counted
from steadybench.report.output import formatting, json_csv
from steadybench.report.output.tables import render_table


def render_calibration(calibration: Calibration, style: str) -> str:
    found = to_builtins(calibration, enc_hook=str)
    if style == "json":
        return json_csv.strict_json(found)
    if style == "csv":
        return render_table("benchmarks", found["benchmarks"], style)
    several_suites = len({entry["suite"] for entry in found["benchmarks"]}) > 1
    rows = [
        {
            "resolves": formatting.percent(entry["resolution"], ""),
            "noise": formatting.percent(entry["noise"], ""),
            "pairs": entry["pairs"],
            "alarms": entry["false_alarms"],
            "method": entry["method"],
            "benchmark": f"{entry['suite']}: " * several_suites + entry["label"],
        }
        for entry in found["benchmarks"]
    ]
    alarms = counted(found["false_alarms"], "false alarm")
    rate = formatting.percent(found["false_alarm_rate"], "")
    parts = [
        f"{alarms} in {counted(found['verdicts'], 'verdict')} ({rate}); "
        f"{found['tries_with_alarm']} of {counted(found['tries'], 'comparison')} had one.\n",
        render_table("benchmarks", rows, style),
        "noise: the scatter of one pair. resolves: the smallest change that is found "
        f"four times in five, with {counted(found['max_pairs'], 'pair')}.\n",
    ]
    if found["failures"]:
        parts += ["Failed:\n", render_table("failures", found["failures"], style)]
    return "\n".join(parts)
