from pathlib import Path

import pytest


def timed(cli, *arguments):
    outcome = cli("time", "--format", "json", *arguments)
    return outcome.code, outcome.json


def test_each_command_is_judged_against_the_first(cli):
    code, found = timed(cli, "true", "sleep 0.1", "sleep 0.12", "--max-pairs", 7)
    assert code == 1
    assert [(row["variant"], row["baseline"], row["verdict"]) for row in found["rows"]] == [
        ("sleep 0.1", "true", "regressed"),
        ("sleep 0.12", "true", "regressed"),
    ]
    assert [one["label"] for one in found["results"]] == ["true", "sleep 0.1", "sleep 0.12"]
    assert found["results"][1]["value"] >= 0.1
    assert not Path(".steadybench").exists()


def test_one_command_is_only_measured_with_its_peak_memory(cli):
    code, found = timed(cli, "true", "--runs", 4)
    [result] = found["results"]
    assert (code, "rows" in found, len(result["samples"])) == (0, False, 4)
    assert 0 < result["max_rss"] < 8 * 2**20


def test_the_untimed_commands_run_in_their_order(cli):
    steps = {"setup": "S", "prepare": "p", "conclude": "c", "cleanup": "E"}
    flags = (f"--{flag}=printf {letter} >> log" for flag, letter in steps.items())
    timed(cli, "--shell", "printf X >> log", "--warmup", 1, "--runs", 2, *flags)
    assert Path("log").read_text() == "SpXcpXcpXcE"


def test_each_command_may_have_its_own_name_and_preparation(cli):
    flags = "-n", "one", "-n", "two", "-p", "touch a", "-p", "touch b", "--runs", 3
    code, found = timed(cli, "rm a", "rm b", *flags, "--fail-on", "failure")
    assert (code, found["rows"][0]["variant"], found["rows"][0]["pairs"]) == (0, "two", 3)


def test_parameters_fill_commands_and_are_kept_as_numbers(cli):
    flags = "-P", "n", "1", "2", "-D", "0.5", "-L", "word", r"a,b\,c", "--runs", 1
    _, found = timed(cli, "echo {n} {word}", *flags)
    assert [one["label"] for one in found["results"]][:2] == ["echo 1.0 a", "echo 1.0 b,c"]
    assert found["results"][-1]["parameters"] == {"word": "b,c", "n": 2}


def test_a_sweep_of_two_commands_has_a_row_for_each_value(cli):
    _, found = timed(cli, "true {n}", "echo {n}", "-L", "n", "8,64", "--runs", 3)
    assert [(row["label"], row["parameters"], row["variant"]) for row in found["rows"]] == [
        ("echo 8", {"n": 8}, "echo {n}"),
        ("echo 64", {"n": 64}, "echo {n}"),
    ]


def test_a_failing_command_fails_unless_that_is_excused(cli):
    code, found = timed(cli, "true", "false", "--runs", 3)
    assert (code, found["rows"][0]["verdict"]) == (3, "failed")
    assert timed(cli, "false", "--runs", 1, "--ignore-failure")[0] == 0


def test_a_larger_peak_is_a_cause_or_gets_a_verdict(cli):
    commands = [f"dd if=/dev/zero of=/dev/null count=1 bs={size}M" for size in (4, 12)]
    [row] = timed(cli, *commands, "--runs", 3)[1]["rows"]
    [cause] = row["causes"]
    assert (cause["kind"], cause["name"], cause["unit"]) == ("memory", "host", "B")
    assert round((cause["new"] - cause["base"]) / 2**20) == 8
    [row] = timed(cli, *commands, "--metric", "max_rss")[1]["rows"]
    assert (row["verdict"], row["unit"]) == ("regressed", "MiB")


def test_it_is_stored_on_request(cli):
    timed(cli, "true", "echo", "--runs", 3, "--save", "quick")
    assert cli("show", "quick", "--format", "json").json["rows"][0]["variant"] == "echo"


def test_quoted_operators_need_no_shell_and_a_shell_may_be_named(cli):
    assert timed(cli, "echo '|' \">\"", "--runs", 1)[0] == 0
    assert timed(cli, "--shell", "bash", "[[ -n x ]] | cat", "--runs", 1)[0] == 0


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["seq 9 | wc"], "--shell"),
        (["A=1 true"], "--shell"),
        (["echo 'a"], "no closing quotation"),
        ([" "], "empty"),
        (["true", "-L", "n", "1,2"], "write {n}"),
        (["echo {n}", "-L", "n"], "requires 2 arguments"),
        (["echo {n}", "-L", "n", ""], "a name and values"),
        (["echo {n}", "-P", "n", "1", "x"], "NAME MIN MAX"),
        (["echo {n}", "-P", "n", "1", "1e99"], "limit of 1000"),
        (["true", "-n", "a", "-n", "b"], "more often"),
        (["echo {n}", "-L", "n", "1,2,3", "-n", "a", "-n", "b"], "give it 3 times"),
        (["true", "--ignore-failure=one"], "such as 1,2"),
        (["true", "--ignore-failure=256"], "such as 1,2"),
        (["true", "-i", "--ignore-failure=1"], "contradicts"),
        (["true", "-m", "5", "-M", "4"], "at least 5 launches contradicts at most 4"),
        (["true", "-r", "5", "-M", "6"], "--runs contradicts --max-runs"),
        (["true", "-m", "5", "--iterations", "6"], "--min-runs contradicts --iterations"),
        (["true", "echo", "-m", "5", "--budget", "1"], "--min-runs contradicts --budget"),
        (["true", "--export-json", "absent/out.json"], "cannot write there"),
        (["true", "--export-json", "."], "cannot write there"),
        (["true", "--export-json", "-", "--format", "csv"], "contradicts --format"),
        (["true", "--export-json", "out.json", "--metric", "launches"], "add --metric median"),
        (["true", "true", "true", "-p", "a", "-p", "b"], "once for each"),
        (["true", "--metric", "p"], "'p'"),
        (["true", "--runs", "2", "--budget", "1"], "contradicts"),
        (["true", "echo", "--method", "lockstep"], "--method sliced is for"),
        (["true", "echo", "--method", "sliced", "--prepare", "true"], "before or after"),
        (["true", "echo", "--method", "sliced", "--metric", "p99"], "frozen"),
        (["true", "--method", "sliced"], "two commands"),
    ],
)
def test_what_cannot_apply_is_refused(cli, arguments, words):
    outcome = cli("time", *arguments)
    assert (outcome.code, words in outcome.err) == (2, True)


def test_runs_are_exact_for_a_percentile_too(cli):
    _, found = timed(cli, "true", "--runs", 5, "--metric", "p99")
    assert len(found["results"][0]["samples"]) == 5


def test_a_shell_may_have_options_with_values(cli):
    code, found = timed(cli, "--shell", "bash -o pipefail", "false | true", "--runs", 1)
    assert (code, [one["label"] for one in found["results"]]) == (3, ["false | true"])


def test_commands_that_share_a_file_never_overlap_however_noisy(cli):
    work = "n=$(($(wc -l < log) % 3 + 1))0000; while [ $n -gt 0 ]; do n=$((n - 1)); done"
    commands = [f"echo begin >> log; {work}; echo end >> log # {side}" for side in "ab"]
    _, found = timed(cli, "--shell", *commands, "--iterations", 7, "--max-pairs", 7)
    assert found["rows"][0]["method"] == "alternate"
    assert Path("log").read_text().split() == ["begin", "end"] * 14


def test_commands_are_sliced_on_request(cli):
    commands = [f"i=0; while [ $i -lt {n} ]; do i=$((i + 1)); done" for n in (30000, 90000)]
    [row] = timed(cli, "--shell", *commands, "--method", "sliced", "--runs", 3)[1]["rows"]
    assert (row["method"], row["pairs"], row["change"] > 0.5) == ("sliced", 3, True)
