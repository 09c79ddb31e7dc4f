"""Serving programs with known timings: metrics, warm caches, slow starts and slips."""

import sys
from pathlib import Path
from time import monotonic, sleep

import pytest
from scripted import by_label, configure, pids_in, serving

from steadybench.runner.serving import long_run, pool, protocol

# `time(call, since_switch)` is the time of one call. A side knows that the other has had a turn by
# the file that both write.
PROGRAM = """
import json, os, statistics, sys, time as clock
side, calls, warm, renewals = os.environ.get("SIDE", "base"), 0, 0, 0
with open("starts", "a") as log:
    print(os.getpid(), file=log)
{start}
print(json.dumps([{{"label": "a", "unit": "us", **{listed!r}}}]), flush=True)
turn = os.open("turn", os.O_RDWR | os.O_CREAT)
for line in sys.stdin:
    _, iterations, *words = line.split()
    if os.pread(turn, 9, 0) != b"%9d" % os.getpid():
        warm = 0
    os.pwrite(turn, b"%9d" % os.getpid(), 0)
    renewals += "renew" in words
    values = []
    for _ in range(int(iterations)):
        calls, warm = calls + 1, warm + 1
        values.append({time})
    clock.sleep({seconds} * len(values))
    reply = {{"value": statistics.median(values)}}
    if {means}:
        reply["mean"] = statistics.fmean(values)
    if "values" in words:
        reply["values"] = values
    print(json.dumps(reply), flush=True)
"""
STALLS = "1000 if side == 'new' and calls % 50 == 0 else 10"


def program(time, start="", listed=None, seconds=1e-5, means=True, **keys):
    text = PROGRAM.format(time=time, start=start, listed=listed or {}, seconds=seconds, means=means)
    Path("program.py").write_text(text)
    command = [sys.executable, "-S", "program.py"]
    configure({"name": "s", "command": command, "format": "serve"} | keys)


def ab(cli, *flags):
    outcome = cli("ab", "--new-env", "SIDE=new", "--format", "json", *flags)
    return outcome.code, by_label(outcome.json["rows"])


def results(cli, *flags):
    return by_label(cli("run", "--format", "json", "--iterations", 1, *flags).json["results"])


def test_a_stall_in_one_call_of_fifty_is_a_regression(cli):
    program(STALLS)
    code, rows = ab(cli)
    assert (code, rows["a"]["verdict"], rows["a"]["change"] > 1) == (1, "regressed", True)
    assert "its median by +0.0%" in rows["a"]["notes"][0]


@pytest.mark.parametrize(("takes", "means"), [([], False), (["values"], True)])
def test_each_metric_is_a_series_from_the_same_launches(cli, takes, means):
    metrics = ["median", "mean", "p99", "max_rss"]
    program(STALLS, "held = b'x' * 2**26", {"takes": takes}, means=means, metrics=metrics)
    found = {label: one["value"] for label, one in results(cli, "--env", "SIDE=new").items()}
    assert (found["a"], found["a [p99]"]) == (10, 1000)
    assert found["a [mean]"] == pytest.approx(30, rel=0.3)
    assert 64 < found["a [max_rss]"] < 100
    assert len(pids_in("starts")) == 1


def test_calls_that_start_cold_after_the_others_turn_are_not_timed(cli, monkeypatch):
    monkeypatch.setattr(long_run, "_SECONDS_FROM", {0: 0.2})
    program("13 if warm <= 6 else 10", seconds=5e-4)
    row = ab(cli, "--max-pairs", 1)[1]["a"]
    assert (row["base"], row["new"]) == (10, 10)


def test_a_case_that_takes_it_is_renewed_and_sheds_its_offset(cli):
    offset = "10 if renewals or side == 'base' else 11"
    program(offset, listed={"takes": ["renew"]})
    assert ab(cli, "--max-pairs", 3)[1]["a"]["change"] == pytest.approx(0, abs=0.01)
    program(offset)
    assert ab(cli, "--max-pairs", 3)[1]["a"]["change"] == pytest.approx(0.1)


def test_a_cases_parameters_are_kept(cli):
    program("10", listed={"parameters": {"n": 8}, "sweep": "sort"})
    result = results(cli)["a"]
    assert (result["parameters"], result["sweep"]) == ({"n": 8}, "sort")


def test_unit_scale_and_direction_apply_as_for_any_format(cli):
    configure(serving("s", {"a": 2000}, unit="ms", scale=0.001, lower_is_better=False))
    result = results(cli)["a"]
    assert (result["value"], result["unit"], result["lower_is_better"]) == (2, "ms", False)


COUNT_ALIVE = """
alive = sum(os.path.exists(f"/proc/{pid}") for pid in open("starts").read().split())
print(alive, file=open("alive", "a"), flush=True)
"""


def test_slow_starters_start_several_pairs_at_once(cli, monkeypatch):
    monkeypatch.setattr(pool, "_SLOW_START", 0)
    program("11 if side == 'new' else 10", COUNT_ALIVE)
    code, rows = ab(cli)
    assert (code, rows["a"]["pairs"], len(pids_in("starts"))) == (1, 5, 10)
    assert max(pids_in("alive")) == 8


@pytest.mark.parametrize(
    ("keys", "command"),
    [
        ({"slice": False}, ["run"]),
        ({"slice": False}, ["ab"]),
        ({}, ["ab", "--method", "alternate"]),
    ],
)
def test_serving_programs_can_be_kept_apart(cli, monkeypatch, keys, command):
    monkeypatch.setattr(pool, "_SLOW_START", 0)
    program("10", COUNT_ALIVE, **keys)
    assert cli(*command, "--iterations", 5).code == 0
    assert (len(pids_in("alive")) >= 5, max(pids_in("alive"))) == (True, 1)


def test_pairs_that_do_not_fit_at_once_go_one_by_one(cli, monkeypatch):
    monkeypatch.setattr(pool, "_SLOW_START", 0)
    program("11 if side == 'new' else 10", COUNT_ALIVE + "alive > 2 and sys.exit('no memory')")
    row = ab(cli)[1]["a"]
    assert (row["verdict"], row["method"]) == ("regressed", "lockstep")


@pytest.mark.parametrize("line", ["26540 ns", "time = 26540"])
def test_an_answer_in_another_form_fails_soon_and_is_quoted(cli, monkeypatch, line):
    monkeypatch.setattr(protocol, "_SILENCE", 0.1)
    script = f"""echo '[{{"label": "a"}}]'; while read x; do echo {line}; done"""
    configure({"name": "s", "command": ["sh", "-c", script], "format": "serve", "timeout": 20})
    reason = results(cli)["a"]["reason"]
    assert reason.startswith(f"printed {line!r} in place of an answer")


def test_a_slow_answer_after_log_text_is_waited_for(cli, monkeypatch):
    monkeypatch.setattr(protocol, "_SILENCE", 0.02)
    script = """echo '[{"label": "a", "unit": "us"}]'; read x; echo 3 devices; sleep 0.2; echo 5
    while read x; do echo 5; done"""
    configure({"name": "s", "command": ["sh", "-c", script], "format": "serve"})
    assert results(cli)["a"]["value"] == 5


def test_an_answer_that_comes_just_before_the_program_is_seen_idle_counts(cli, monkeypatch):
    monkeypatch.setattr(protocol, "_SILENCE", 0.02)
    monkeypatch.setattr(protocol.procfs, "awaits_input", lambda pid: not sleep(0.5))
    script = """echo '[{"label": "a", "unit": "us"}]'; read x; echo 3 devices; sleep 0.1; echo 5
    while read x; do echo 5; done"""
    configure({"name": "s", "command": ["sh", "-c", script], "format": "serve"})
    assert results(cli)["a"]["value"] == 5


def test_a_list_past_the_limit_is_refused_by_name(cli):
    cases = "json.dumps([{'label': str(n), 'note': 'x' * 100_000} for n in range(90)])"
    program("10", f"print({cases}, flush=True)")
    [result] = results(cli).values()
    assert (result["status"], "limit of 4 MiB" in result["reason"]) == ("failed", True)


@pytest.mark.parametrize("sides", ["new", "base new"])
def test_a_case_that_one_launch_lists_has_a_row_that_says_so(cli, sides):
    script = f"""echo >> $SIDE; more=''
    case '{sides}' in *$SIDE*) [ $(wc -l < $SIDE) = 3 ] && more=', {{"label": "c"}}';; esac
    echo '[{{"label": "a"}}'"$more]"; while read x; do echo 5; done"""
    configure({"name": "s", "command": ["sh", "-c", script], "format": "serve"})
    row = ab(cli, "--base-env", "SIDE=base", "--max-pairs", 5)[1]["c"]
    assert row["verdict"] == ("new" if sides == "new" else "inconclusive")
    assert "only 1 of 5 launches printed it" in row["notes"]


@pytest.mark.parametrize("side", ["base", "new"])
def test_a_failure_names_its_side(cli, side):
    program(f"os.abort() if side == {side!r} else 10")
    code, rows = ab(cli)
    assert (code, f"it failed on the {side} side" in rows["a"]["notes"]) == (3, True)


def test_three_sides_share_the_bases_launches_and_one_failure_costs_one(cli):
    variants = {"slow": 'FACTOR = "1.1"', "same": 'OTHER = "1"', "broken": 'CASES = "none"'}
    more = "".join(f"[variant.{name}]\nenv = {{ {env} }}\n" for name, env in variants.items())
    configure(serving("s", {"a": 10}), more=more)
    outcome = cli("ab", *(f"--new={name}" for name in variants), "--format", "json")
    rows = {row["variant"]: (row["verdict"], row["method"]) for row in outcome.json["rows"]}
    assert outcome.code == 3
    assert rows == {
        "slow": ("regressed", "lockstep"),
        "same": ("unchanged", "lockstep"),
        "broken": ("failed", "lockstep"),
    }


@pytest.mark.parametrize("time", ["10", "1000 if calls % 60 == 0 else 10"])
def test_calls_that_warm_a_case_up_or_meet_its_stalls_do_not_use_up_its_timeout(
    cli, monkeypatch, time
):
    monkeypatch.setattr(long_run, "_SECONDS_FROM", {0: 1.1})
    monkeypatch.setattr(long_run, "_STALLS_TO_MEET", 99)
    program(time, seconds=0.002, timeout=1)
    assert results(cli)["a"]["reason"] is None


@pytest.mark.usefixtures("brief_long_runs")
@pytest.mark.parametrize(
    ("time", "seconds"),
    [("clock.sleep(99) if calls == 3 else 10", 0), ("10", 0.15)],
    ids=["a hang in its warm-up", "timed calls that pass it together"],
)
def test_a_served_case_is_held_to_its_timeout(cli, time, seconds):
    program(time, seconds=seconds, timeout=0.4)
    started = monotonic()
    assert results(cli)["a"]["reason"].startswith("timeout after 0.4 s")
    assert monotonic() - started < protocol.SPARE_SECONDS
