"""Reading through the commands. `import` and `run` must make the same of the same output."""

import json
import subprocess
from pathlib import Path

import pytest
from outputs import GOOGLE_HEADER, SAMPLES, UPSTREAM, google_json, google_row

PATTERN = r"time: (\S+) ms"
TWO_COPIES = json.dumps({"results": [{"command": "copy", "mean": mean} for mean in (1, 9)]})


def by_label(outcome):
    return {result["label"]: result for result in outcome.json["results"]}


def entry(name, form, file):
    pattern = f"pattern = '{PATTERN}'\n" if form == "regex" else ""
    return f'[[benchmark]]\nname = "{name}"\ncommand = "cat {file}"\nformat = "{form}"\n{pattern}'


@pytest.fixture
def imported(cli):
    def read(form, text, *flags):
        Path("out.txt").write_text(text, encoding="utf-8")
        flags = (*flags, "--pattern", PATTERN) if form == "regex" else flags
        return cli("import", "out.txt", "--from", form, "--save", "n", "--format", "json", *flags)

    return read


@pytest.fixture
def measured(cli):
    def read(form, text, more=""):
        Path("out.txt").write_text(text, encoding="utf-8")
        Path("steadybench.toml").write_text(entry("out", form, "out.txt") + more)
        return cli("run", "--iterations", 1, "--format", "json")

    return read


@pytest.fixture(params=["imported", "measured"])
def read(request):
    return request.getfixturevalue(request.param)


@pytest.mark.parametrize("word", ["-nan", "nan", "NaN", "inf", "Infinity"])
def test_values_that_are_not_finite_never_count(read, word):
    text = google_json(google_row("a", 5, ratio="?"), google_row("b", "?")).replace('"?"', word)
    outcome = read("google-benchmark", text)
    a, b = by_label(outcome).values()
    assert (outcome.code, a["value"], b["status"], b["samples"]) == (3, 5, "failed", [])
    assert "'ratio' is not a finite number" in a["notes"][0]


@pytest.mark.parametrize(
    ("form", "text", "quote"),
    [
        ("regex", "time: 1,234.5 ms", "1,234.5"),
        ("regex", "time: 12,5 ms", "12,5"),
        ("google-benchmark", f'{GOOGLE_HEADER}\n"a",1,000,5,4,ns,,,,,', "1,000"),
        ("compute-benchmarks", "A(api=l0),1,000,5,1%,4,6,[CPU],[us]", "1,000"),
        ("hyperfine", "command\tmean\tstddev\ncopy\t12,5\t0,1", "12,5"),
    ],
)
def test_a_locales_number_fails_and_is_quoted(read, form, text, quote):
    outcome = read(form, text)
    [result] = outcome.json["results"]
    assert (outcome.code, result["status"]) == (3, "failed")
    assert quote in result["reason"]


def test_json_is_found_among_log_text(read):
    form, text, expected = SAMPLES["llama.json"]
    outcome = read(form, f"[info] found 1 GPU {{id 0}}\n{text}done\n")
    assert outcome.code == 0
    assert {label: result["value"] for label, result in by_label(outcome).items()} == expected


def test_log_text_alone_is_a_failure_or_bad_input(measured, imported):
    log = "[info] found 1 GPU {id 0}\ndone\n"
    assert by_label(outcome := measured("llama-bench", log))["out"]["status"] == "failed"
    assert outcome.code == 3
    assert (outcome := imported("llama-bench", log)).code == 2
    assert "out.txt: no results" in outcome.err


@pytest.mark.parametrize("repetitions", [[10, 11, 12], []])
@pytest.mark.parametrize("style", ["json", "csv"])
def test_aggregates_are_not_samples(imported, style, repetitions):
    rows = [("BM_a", time) for time in repetitions]
    rows += [("BM_a_mean", 11), ("BM_a_median", 11), ("BM_a_stddev", 1), ("BM_a_cv", 0.09)]
    text = google_json(*(google_row(*row) for row in rows))
    if style == "csv":
        text = GOOGLE_HEADER + "".join(f'\n"{name}",3,{time},1,ns,,,,,' for name, time in rows)
    [result] = imported("google-benchmark", text).json["results"]
    assert (result["label"], result["value"]) == ("BM_a", 11)
    assert result["samples"] == (repetitions or [11])


def test_suites_that_share_a_label_are_separate_series(measured):
    text = '{"label": "copy", "value": 1, "unit": "s"}'
    results = measured("jsonl", text, entry("cuda", "jsonl", "out.txt")).json["results"]
    assert [(r["suite"], r["label"]) for r in results] == [("out", "copy"), ("cuda", "copy")]


def test_a_label_given_twice_stops_an_import(imported):
    outcome = imported("hyperfine", TWO_COPIES)
    assert (outcome.code, outcome.out) == (2, "")
    assert "two results are labelled 'copy'" in outcome.err
    assert not Path(".steadybench").exists()


def test_a_label_given_twice_fails_its_benchmark_only(measured):
    Path("other.txt").write_text("time: 5 ms")
    outcome = measured("hyperfine", TWO_COPIES, entry("other", "regex", "other.txt"))
    assert (outcome.code, by_label(outcome)["other"]["value"]) == (3, 5)
    assert "'copy'" in by_label(outcome)["out"]["reason"]


def test_errors_and_skips_are_stored_though_the_program_exits_0(read, cli):
    outcome = read(
        "google-benchmark",
        '{"benchmarks": [{"name":"a","error_occurred":true,"error_message":"no device",'
        '"real_time":0}, {"name":"b","skipped":true,"skip_message":"no fp64","real_time":0}]}',
    )
    stored = cli("show", outcome.json["name"], "--format", "json").json["results"]
    assert outcome.code == 3
    assert [(r["status"], r["value"], r["reason"]) for r in stored] == [
        ("failed", None, "no device"),
        ("skipped", None, "no fp64"),
    ]


def test_fail_on_none_still_stores_the_failure(imported):
    outcome = imported("regex", "time: x ms", "--fail-on", "none")
    assert (outcome.code, by_label(outcome)["out"]["status"]) == (0, "failed")


def test_flags_describe_the_run(imported):
    flags = ["--suite", "s", "--label", "speed", "--unit", "points", "--higher-is-better"]
    flags += ["--machine", "pvc", "--date", "2025-03-01T23:30:00-08:00"]
    run = imported(
        "regex", "time: 5 ms", *flags, "--commit", "ABC1234", "--github-repo", "o/r"
    ).json
    assert (run["machine"], run["date"][:19]) == ("pvc", "2025-03-02T07:30:00")
    assert run["commit"] == {"hash": "abc1234", "repository": "o/r"}
    keys = ("suite", "label", "unit", "lower_is_better")
    assert [run["results"][0][key] for key in keys] == ["s", "speed", "points", False]


def test_a_commit_of_the_repository_here_gets_its_place_in_history(imported):
    git = ["git", "-c", "user.name=t", "-c", "user.email=t@example.com"]
    for words in (["init"], *[["commit", "--allow-empty", "-m", "m"]] * 2):
        subprocess.run([*git, *words], check=True, capture_output=True)
    commit = imported("regex", "time: 5 ms", "--git-commit", "HEAD").json["commit"]
    assert (len(commit["hash"]), commit["position"]) == (40, 2)


def test_upstreams_file_keeps_its_own_facts(imported):
    run = imported("upstream", json.dumps(UPSTREAM)).json
    assert (run["name"], run["machine"], run["date"][:10]) == ("n", "pvc", "2025-03-01")
    assert (run["commit"]["hash"], run["results"][0]["command"]) == ("abc1234", ["c"])


def test_files_make_one_run_unless_they_clash(cli):
    for name in "ab":
        Path(name).write_text(json.dumps({"label": name, "value": 1, "unit": "s"}))
    flags = ("--from", "jsonl", "--save", "n", "--format", "json")
    assert list(by_label(cli("import", "a", "b", *flags))) == ["a", "b"]
    assert "a and a both have a result labelled 'a'" in cli("import", "a", "a", *flags).err
    assert "absent: No such file" in cli("import", "a", "absent", *flags).err
    assert len(list(Path(".steadybench/runs/n").iterdir())) == 1


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--from", "regex"], "needs --pattern"),
        (["--from", "json"], "did you mean 'jsonl'"),
        (["--pattern", "x"], "need --from regex"),
        (["--date", "01/02/2025"], "--date takes a time"),
        (["--git-commit", "nowhere"], "--git-commit takes a hash"),
        (["--github-repo", "o/r"], "needs --git-commit"),
        (["--save", "../up"], "cannot name a run"),
    ],
)
def test_bad_flags(imported, flags, message):
    outcome = imported("jsonl", SAMPLES["own.jsonl"].text, *flags)
    assert outcome.code == 2
    assert message in outcome.err
