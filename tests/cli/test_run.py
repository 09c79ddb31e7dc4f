import fcntl
import json
import os
import signal
import subprocess
from pathlib import Path

import pytest
from scripted import (
    by_label,
    configure,
    is_gone,
    pids_in,
    reading,
    shell,
    spawn,
    wait_for,
    write_values,
)

SCALED = "echo time: ${MS:-10} ms"


def run(cli, *flags):
    outcome = cli("run", "--format", "json", *flags)
    return outcome.code, outcome.json


def verdicts(document):
    return {row["label"]: row["verdict"] for row in document["rows"]}


def stored(name):
    return [
        json.loads(path.read_text()) for path in sorted(Path(".steadybench/runs", name).iterdir())
    ]


def test_a_second_run_compares_with_the_first_and_an_experiment_stays_out_of_history(cli):
    configure(shell("a", SCALED))
    assert "rows" not in run(cli)[1]
    code, second = run(cli)
    assert (code, verdicts(second)) == (0, {"a": "noisy"})
    code, trial = run(cli, "--env", "MS=20")
    assert (code, trial["name"], trial["rows"][0]["baseline"], trial["rows"][0]["change"]) == (
        1,
        "experiment",
        "local",
        1,
    )
    names = cli("list", "--format", "json").json["names"]
    assert [(entry["name"], entry["runs"]) for entry in names] == [("experiment", 1), ("local", 2)]
    assert run(cli, "--env", "MS=20", "--fail-on", "none", "--no-save")[0] == 0
    assert len(stored("experiment")) == 1


def test_a_suspect_that_does_not_repeat_is_cleared_and_does_not_enter_history(cli):
    configure(reading("a", "values"), shell("b", f"echo $$ >> launches; {SCALED}"))
    write_values("values", *[10] * 15, 30, 30, 30, 10)
    for _ in range(5):
        run(cli)
    code, second = run(cli)
    assert (code, verdicts(second)) == (0, {"a": "unchanged", "b": "unchanged"})
    result = stored("local")[-1]["results"][0]
    assert (result["value"], result["samples"]) == (10, [30, 30, 30, *[10] * 6])
    assert len(pids_in("launches")) == 6 * 3
    assert cli("compare", "local", "local").code == 0


def test_what_a_filter_left_out_is_not_missing_but_what_vanished_is(cli):
    configure(*(shell(name, SCALED) for name in "abc"))
    run(cli, "--save", "main")
    code, filtered = run(cli, "--compare", "main", "--filter", "c")
    assert (code, verdicts(filtered)) == (0, {"c": "noisy"})
    configure(shell("c", SCALED), shell("b2", SCALED))
    code, renamed = run(cli, "--compare", "main")
    assert (code, verdicts(renamed)) == (
        3,
        {"c": "noisy", "b2": "new", "a": "missing", "b": "missing"},
    )


def test_each_baseline_gets_its_rows(cli):
    configure(shell("a", SCALED))
    run(cli, "--save", "fast", "--env", "MS=5")
    run(cli, "--save", "slow", "--env", "MS=20")
    code, new = run(cli, "--compare", "fast", "--compare", "slow", "--compare", "fast")
    assert (code, [(r["baseline"], r["verdict"]) for r in new["rows"]]) == (
        1,
        [("fast", "regressed"), ("slow", "improved")],
    )
    _, other = run(cli, "--compare", "fast", "--relative-perf", "slow", "--fail-on", "none")
    assert [(row["baseline"], row["new"]) for row in other["rows"]] == [("fast", 20), ("local", 20)]


def test_only_the_benchmarks_own_variables_are_stored(cli, monkeypatch):
    monkeypatch.setenv("SECRET_TOKEN", "hunter2")
    configure(shell("a", f'[ "$SECRET_TOKEN" ] && {SCALED}', env={"OWN": "1"}))
    cpu = min(os.sched_getaffinity(0))
    run(cli, "--save", "x", "--env", "MS=3", "--cpus", cpu, "--machine", "m1")
    [document] = stored("x")
    assert (document["results"][0]["env"], document["cpus"], document["machine"]) == (
        {"OWN": "1", "MS": "3"},
        [cpu],
        "m1",
    )
    assert "hunter2" not in json.dumps(document)


def test_commits_order_history_and_a_baseline_holds_no_later_commit(cli):
    def git(*words):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
        return subprocess.check_output(
            ["git", *identity, *words], text=True, stderr=subprocess.DEVNULL
        ).strip()

    git("init")
    configure(reading("a", "values"))
    commits = {}
    for name, value in (("A", 10), ("B", 10), ("C", 50)):
        write_values("values", value)
        git("add", "values")
        git("commit", "--allow-empty", "-m", name)
        commits[name] = git("rev-parse", "HEAD")
    for name in "CAB":
        git("checkout", commits[name])
        _, document = run(cli)
    assert (document["rows"][0]["base"], document["commit"]["hash"]) == (10, commits["B"])
    assert cli("compare", "local", f"local@{commits['C'][:7]}").code == 1
    assert (
        cli("compare", f"local@{commits['C']}", f"local@{commits['A']}", "--format", "json").json[
            "rows"
        ][0]["base"]
        == 50
    )


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_resume_measures_only_what_is_left(cli, ending):
    blocks = f"[ -e go ] || {{ echo $$ > blocked; exec sleep 300; }}; {SCALED}"
    configure(shell("done", f"echo $$ >> launches; {SCALED}"), shell("left", blocks))
    process = spawn("run", preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    wait_for(lambda: pids_in("blocked"))
    process.send_signal(ending)
    said = process.communicate()[1]
    wait_for(lambda: is_gone(*pids_in("blocked")), 10)
    if ending == signal.SIGINT:
        assert (process.returncode, "--resume" in said) == (130, True)
    assert cli("show", "local").code == 2
    assert "unfinished" in cli("list").err

    Path("go").touch()
    code, document = run(cli, "--resume")
    assert (code, list(by_label(document["results"]))) == (0, ["done", "left"])
    assert len(pids_in("launches")) == 3
    assert not list(Path(".steadybench").rglob("*.jsonl"))


def test_two_runs_on_one_machine_wait_for_each_other():
    configure(shell("a", f"touch ran; {SCALED}"))
    with Path(os.environ["STEADYBENCH_LOCK"]).open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        process = spawn("run")
        assert "waiting for another steadybench" in process.stderr.readline()
        assert not Path("ran").exists()
    process.communicate()
    assert process.returncode == 0


def test_list_only_lists(cli):
    configure(shell("n{size}", "touch ran{size}", matrix={"size": [1, 2]}, group="g", suite="s"))
    assert run(cli, "--list")[1]["benchmarks"] == [
        {"suite": "s", "label": f"n{n}", "group": "g", "command": ["sh", "-c", f"touch ran{n}"]}
        for n in (1, 2)
    ]
    assert [path.name for path in Path().iterdir()] == ["steadybench.toml"]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--compare", "mian"], "no run named 'mian'"),
        (["--save", "../up"], "cannot name a run"),
        (["--save", ""], "cannot name a run"),
        (["--env", "NOVALUE"], "NAME=VALUE"),
        (["--filter", "("], "not a regular expression"),
        (["--filter", "(?a)(?u)"], "not a regular expression"),
        (["--filter", "size [[:digit:]]"], r"as \d"),
        (["--fail-on", "regresion"], "did you mean 'regression'"),
        (["--cpus", "8000"], "CPU 8000"),
        (["--timeout", "nan"], "above 0"),
        (["--results-dir", "steadybench.toml"], "is a file"),
        (["--results-dir", "steadybench.toml/below"], "cannot write there"),
        (["--git-commit", "xyz"], "hex digits"),
        (["--timestamp-override", "today"], "YYYYMMDD_HHMMSS"),
        (["--compute-runtime"], "--driver"),
        (["--compute-runtime", "25.1"], "--driver"),
        (["--build-jobs", "4"], "build the suite yourself"),
        (["--target", "level_zero_v2:gpu", "--adapter", "opencl"], "contradicts"),
        (["--no-such-flag"], "--no-such-flag"),
    ],
)
def test_bad_usage_is_refused_before_anything_is_measured(cli, flags, words):
    configure(shell("a", "touch ran"))
    outcome = cli("run", *flags)
    assert (outcome.code, outcome.out, Path("ran").exists()) == (2, "", False)
    assert words in outcome.err


def test_upstreams_flags_and_files(cli):
    configure(shell("a", SCALED))
    flags = "--offline --no-rebuild --output-markdown --output-html remote --output-dir out"
    flags += " --produce-github-summary --log-level error --timestamp-override 20250301_120000"
    flags += (
        " --git-commit ABCDEF0 --github-repo https://github.com/intel/llvm --save B --compare B"
    )
    outcome = cli("run", *flags.split())
    assert (outcome.code, outcome.err) == (0, "")
    [document] = stored("B")
    assert (document["date"], document["commit"]) == (
        "2025-03-01T12:00:00Z",
        {"hash": "abcdef0", "repository": "intel/llvm"},
    )
    for file in (
        "out/benchmark_results.md",
        "out/data.json",
        "out/index.html",
        "github_summary_exe.md",
    ):
        assert Path(file).stat().st_size
    Path("out/data.json").unlink()
    assert cli("run", "--dry-run", *flags.split()).code == 0
    assert (Path("out/data.json").exists(), len(stored("B"))) == (True, 1)


def test_a_target_sets_the_selector_and_the_names_suffix(cli):
    configure(shell("a", f'[ "$ONEAPI_DEVICE_SELECTOR" = cuda:gpu ] && {SCALED}'))
    for name in ("Baseline", "Baseline_cuda"):
        code, document = run(cli, "--target", "cuda:gpu", "--save", name)
        assert (code, document["name"]) == (0, "Baseline_cuda")


def test_bytes_that_are_not_text_are_stored_as_escapes(cli):
    configure(shell("a", r"printf '\377\376\n'; " + SCALED))
    assert run(cli, "--save", "x", "--env", "ODD=\udcff")[0] == 0
    assert stored("x")[0]["env"] == {"ODD": r"\udcff"}
