"""The flags that `time` shares with hyperfine mean what they mean there."""

import json
import shutil
import statistics
import subprocess
from pathlib import Path

import pytest

SWEEP = "true {a} {b}", "echo {a} {b}", "-L", "a", "1,2", "-L", "b", r"x\\,y\,z", "-r", "2"


def exported(cli, *arguments):
    return cli("time", "--export-json", "-", *arguments).json["results"]


@pytest.mark.skipif(not shutil.which("hyperfine"), reason="needs hyperfine")
@pytest.mark.parametrize("names", ["", "ABCDEFGH"])
def test_a_sweep_has_hyperfines_order_names_and_keys(cli, names):
    words = [*SWEEP, *(f"--command-name={name}{{a}}" for name in names)]
    words = [word.replace("{b}", "'{b}'") for word in words]
    subprocess.run(["hyperfine", "-N", "--export-json", "theirs.json", *words], check=True)
    cli("time", "--export-json", "ours.json", *words)
    ours, theirs = (json.loads(Path(f"{who}.json").read_text()) for who in ("ours", "theirs"))
    for own, other in zip(ours["results"], theirs["results"], strict=True):
        assert {key: type(own[key]) for key in other} == {k: type(v) for k, v in other.items()}
        for key in ("command", "parameters", "exit_codes"):
            assert own[key] == other[key]


def test_each_value_may_have_its_own_name(cli):
    flags = "-L", "n", "1,2,3", "-r", 1, "--format", "json", "-n", "small", "-n", "big", "-n", "big"
    labels = [one["label"] for one in cli("time", "echo {n}", *flags).json["results"]]
    assert labels == ["small", "big n=2", "big n=3"]


@pytest.mark.parametrize(
    ("flags", "code"),
    [
        *[([flag], 0) for flag in ("-i", "-iN", "-Ni", "-i=7", "--ignore-failure=all-non-zero")],
        *[(["--ignore-failure", *more], 0) for more in ([], ["1,7"])],
        *[([flag], 3) for flag in ("--ignore-failure=1,2", "-i=1", "--ignore-failure=0")],
    ],
)
def test_only_the_statuses_that_are_named_are_excused(cli, flags, code):
    assert cli("time", "-r", 1, *flags, "sh -c 'exit 7'").code == code


@pytest.mark.parametrize("commands", [["true"], ["true", "sleep 0.005"]])
def test_the_least_and_the_most_launches_are_obeyed(cli, commands):
    assert all(23 <= len(one["times"]) <= 24 for one in exported(cli, *commands, "-m23", "-M24"))
    assert {len(one["times"]) for one in exported(cli, *commands, "-M", 2)} == {2}


def test_the_least_launches_hold_when_the_verdict_is_known_sooner(cli):
    assert min(len(one["times"]) for one in exported(cli, "true", "sleep 0.01", "-m", 22)) >= 22


def test_the_export_has_each_launch_whatever_the_metric(cli):
    counting = "echo >> log; i=0; while [ $i -lt 20000 ]; do i=$((i + 1)); done; exit $(wc -l <log)"
    flags = "--shell", "-i", "-r", 3, "-w", 1, "--metric", "max_rss"
    [entry] = exported(cli, *flags, counting)
    assert (entry["exit_codes"], len(entry["memory_usage_byte"])) == ([2, 3, 4], 3)
    assert entry["mean"] == pytest.approx(statistics.mean(entry["times"]))
    assert entry["system"] < entry["user"] < 1.5 * entry["mean"]


def test_the_export_lacks_what_failed_and_can_be_imported(cli):
    assert cli("time", "true", "false", "echo", "-r", 3, "--export-json", "out.json").code == 3
    assert cli("import", "out.json", "--from", "hyperfine", "--save", "again").code == 0
    results = cli("show", "again", "--format", "json").json["results"]
    assert [(one["label"], len(one["samples"])) for one in results] == [("true", 3), ("echo", 3)]


def test_the_export_holds_no_secret(cli):
    secret = "ghp_" + "a1B2" * 9
    outcome = cli("time", "true {t}", "-L", "t", secret, "-r", 1, "--export-json", "-")
    assert (len(outcome.json["results"]), secret in outcome.out) == (1, False)
