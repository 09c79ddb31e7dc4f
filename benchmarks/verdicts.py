"""Score `compare` on real nightly noise with known changes injected, beside upstream's rule.

    python benchmarks/verdicts.py RESULTS --cases verdict_cases.py [--seeds 3]

RESULTS is a folder of upstream's result files; docs/performance.md describes the cases. Exits 1 if
a target is missed.
"""

import sys
from collections import defaultdict
from datetime import datetime

from yardstick import as_run, load_cases, print_table

from steadybench import compare

MOST = {"false alarms": 0.45, "null runs with one": 15, "inconclusive": 5}
LEAST = {"recall 5%": 45, "recall 10%": 78, "recall 20%": 92}
PARTS = {"all": (0, 1), "odd weeks": (1,), "even weeks": (0,)}


def ours(history, candidate):
    """The direction of each flagged benchmark, and the number of inconclusive ones."""
    rows = compare(history, candidate).rows
    flagged = [row for row in rows if row.verdict in ("regressed", "improved")]
    flags = {row.label: 1 if row.new > row.base else -1 for row in flagged}
    return flags, sum(row.verdict == "inconclusive" for row in rows)


def upstream(history, candidate):
    """Over 2% from the latest run."""
    latest = {result.label: result.value for result in history[-1].results}
    changes = {
        result.label: result.value / latest[result.label] - 1 for result in candidate.results
    }
    return {
        label: 1 if change > 0 else -1 for label, change in changes.items() if abs(change) > 0.02
    }, 0


def figures(tool, truth, answers):
    score = tool.score_pr(truth, {name: answers[name][0] for name in truth})["all"]
    nulls = [name for name, case in truth.items() if not case["changed"]]
    unsure = sum(answers[name][1] for name in nulls) / sum(len(truth[n]["labels"]) for n in nulls)
    shares = {
        "false alarms": score["false_alarm_rate"],
        "null runs with one": score["null_runs_with_alarm"],
        "inconclusive": unsure,
    } | {f"recall {size}%": score[f"recall_{size:02d}"] for size in tool.SIZES}
    return {name: 100 * share for name, share in shares.items()}


def week_of(case):
    return datetime.fromisoformat(case["source"].split()[-1]).isocalendar().week


def main():
    tool, nightly, seeds = load_cases(__doc__)
    rules = {"steadybench": ours, "upstream": upstream}
    truth, answers, runs = {}, defaultdict(dict), {}
    for seed in range(seeds):
        for name, case in tool.pr_cases(nightly, seed).items():
            for run in case.history:
                if run["date"] not in runs:
                    runs[run["date"]] = as_run(run)
            history, candidate = [runs[run["date"]] for run in case.history], as_run(case.candidate)
            truth[seed, name] = case.truth
            for rule, judge in rules.items():
                answers[rule][seed, name] = judge(history, candidate)
    table = {}
    for rule in rules:
        for part, weeks in PARTS.items():
            chosen = {name: case for name, case in truth.items() if week_of(case) % 2 in weeks}
            table[f"{rule}, {part}"] = figures(tool, chosen, answers[rule])
    print_table(f"% of {len(truth)} cases", table, digits=2)
    found = table["steadybench, all"]
    met = all(found[k] <= most for k, most in MOST.items())
    return 0 if met and all(found[k] >= least for k, least in LEAST.items()) else 1


if __name__ == "__main__":
    sys.exit(main())
