"""What is written alike means the same to every command."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from repositories import commit, repository
from scripted import configure, serving, shell

from steadybench.tasks.measure import run as run_task
from steadybench.tasks.site import build as site

LINE = '{"label": "copy", "value": 2, "unit": "ms"}'


@pytest.fixture(autouse=True)
def _config():
    Path("out.jsonl").write_text(LINE)
    configure({"name": "mine", "command": "cat out.jsonl", "format": "jsonl"})


def both(cli, *flags):
    lines = ("run",), ("import", "out.jsonl", "--from", "jsonl")
    return [cli(*line, "--save", line[0], "--format", "json", *flags) for line in lines]


@pytest.mark.parametrize("time", ["20250301_223000", "2025-03-01T23:30:00+01:00"])
def test_times_and_commits(cli, time):
    head = commit(repository("."))
    address = "https://github.com/owner/repo.git"
    flags = ("--timestamp-override", time, "--git-commit", "main", "--github-repo", address)
    for outcome in both(cli, *flags):
        assert outcome.json["date"] == "2025-03-01T22:30:00Z"
        assert outcome.json["commit"] == {"hash": head, "repository": "owner/repo", "position": 1}


def test_a_date_in_the_future_is_refused(cli):
    for outcome in both(cli, "--timestamp-override", f"{datetime.now(UTC) + timedelta(days=3)}"):
        assert (outcome.code, "in the future" in outcome.err) == (2, True)
    assert not Path(".steadybench").exists()


@pytest.mark.parametrize("pattern", ["mine", "copy"])
def test_a_filter_takes_a_benchmarks_name_or_its_label(cli, pattern):
    for line in ("run", "ab --max-pairs 1", "changes"):
        assert cli(*line.split(), "--filter", pattern).code == 0, line


@pytest.mark.parametrize("flags", [("--filter", "mine"), ("--suite", "mine")])
def test_resuming_with_another_choice_is_refused_by_name(cli, monkeypatch, flags):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    with monkeypatch.context() as patched:
        patched.setattr(run_task, "measured_again", interrupt)
        assert cli("run").code == 130
    outcome = cli("run", "--resume", *flags)
    assert (outcome.code, f"another {flags[0]}" in outcome.err) == (2, True)
    assert "resuming" in cli("run", "--resume").err


def test_one_metric_is_obeyed_by_wall_and_serve(cli):
    slow_once = "test -e seen || { touch seen; sleep 0.3; }"
    configure(
        {"name": "wall", "command": ["sh", "-c", slow_once], "metric": "mean"},
        serving("served", {"case": {"value": 5, "mean": 9}}, metric="mean"),
    )
    once = "--iterations", 3, "--iterations-stddev", 1, "--format", "json"
    wall, served = cli("run", *once).json["results"]
    assert wall["value"] == pytest.approx(sum(wall["samples"]) / len(wall["samples"]))
    assert served["value"] == 9


def test_the_site_is_judged_at_the_runs_threshold(cli, monkeypatch):
    configure(shell("a", "echo time: 1 ms"))
    seen, build = [], site.build_site
    monkeypatch.setattr(
        site, "build_site", lambda *given, **named: seen.append(named) or build(*given, **named)
    )
    assert cli("run", "--threshold", 0.2, "--output-html").code == 0
    assert seen == [{"threshold": 0.2}]
