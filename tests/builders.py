"""Short ways to make runs for tests."""

from datetime import UTC, datetime, timedelta

from steadybench.model.result import Result
from steadybench.model.run import Commit, Run

START = datetime(2025, 1, 1, tzinfo=UTC)


def result(label, value, unit="us", **fields):
    fields = {"suite": "suite", "samples": (value,)} | fields
    return Result(label=label, value=value, unit=unit, **fields)


def failed(label, reason="exit status 1", **fields):
    return Result(label=label, status="failed", reason=reason, **({"suite": "suite"} | fields))


def run(*results, day=0, name="main", **fields):
    defaults = {
        "date": START + timedelta(days=day),
        "machine": "rig",
        "id": f"day{day}",
        "commit": Commit(hash=f"{day:07.0f}"),
    }
    return Run(name=name, results=results, **(defaults | fields))


def steady(label, value, unit="us", days=10, name="main", **fields):
    """A run a day whose one result stays within 0.1% of `value`."""
    values = [value * (1 + (day % 3 - 1) * 0.0007) for day in range(days)]
    return [run(result(label, v, unit, **fields), day=d, name=name) for d, v in enumerate(values)]
