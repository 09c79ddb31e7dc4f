"""Commands on programs that use the stand-in for CUDA, and counts by the real valgrind."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from scripted import by_label, configure

from steadybench.bench.launch import INCLUDE

PROGRAM = """
import os, gpu
work, extra = int(os.environ.get("WORK", 1000)), "EXTRA" in os.environ
open("launches", "a").write("t" if "CUDA_INJECTION64_PATH" in os.environ else ".")
gpu.start()
gpu.allocate(1, 2**26 + 2**32 * extra)
for step in range(20):
    gpu.kernel("_Z5scalePfi", 60_000); gpu.kernel("_Z7iteratePfi", 12 * work); gpu.wait()
    if extra and step % 10 == 0:
        gpu.kernel("<b>|x", 5); gpu.copy(gpu.TO_HOST, 4, "cudaMemcpy_v3020")
print("took 5 ms")
"""
CASES = """
import os, time, gpu
from steadybench import bench
extra = "EXTRA" in os.environ
@bench.case(n=[1, 3])
def step(n):
    gpu.start(); gpu.kernel("set_up", 10**6)
    gpu.allocate(1, 2**30); gpu.free(1); gpu.allocate(2, 2**20)
    def call():
        for _ in range(n + extra):
            gpu.kernel("k", 1000)
    return bench.timed(call, wait=gpu.wait)
"""
PYTHON = [sys.executable, "-S", "program.py"]
COMMAND = " ".join(PYTHON)
needs_valgrind = pytest.mark.skipif(not shutil.which("valgrind"), reason="needs valgrind")


@pytest.fixture
def program(cuda):
    Path("program.py").write_text(PROGRAM)


def named(row):
    return [(one["kind"], one["name"], one["unit"]) for one in row["causes"]]


def test_time_names_the_kernel_from_launches_that_are_not_timed(cli, program):
    [row] = cli("time", COMMAND, f"env WORK=1020 {COMMAND}", "-r", 3, "--format=json").json["rows"]
    [cause] = row["causes"]
    low, high = cause.pop("interval")
    assert cause == {
        "kind": "kernel",
        "name": "iterate",
        "base": 240e3,
        "new": 244.8e3,
        "unit": "ns",
    }
    assert 0 < low < 0.02 < high
    assert any("GPU was idle" in note for note in row["notes"])
    assert Path("launches").read_text() == "." * 6 + "t" * 8


def test_no_explain_makes_no_further_launch(cli, program):
    words = "time", COMMAND, f"env EXTRA=1 {COMMAND}", "-r", 1, "--no-explain", "--format=json"
    assert cli(*words).json["rows"][0]["causes"] == []
    assert Path("launches").read_text() == ".."


def test_what_differs_is_told_in_every_report_though_the_time_is_unchanged(cli, program):
    configure(
        {"name": "b", "command": PYTHON, "format": "regex", "pattern": r"(\d) ms", "unit": "ms"}
    )
    text = cli("ab", "--new-env", "EXTRA=1", "--max-pairs", 3).out
    assert "unchanged" in text
    for line in (
        "device memory: 64 MiB → 4160 MiB",
        "new kernel <b>|x: 10 ns, 2 launches",
        "cudaMemcpy: 2 waits",
    ):
        assert line in text
    comment = cli("show", "ab", "--format=markdown").out.partition("<details>")[0]
    assert r"new kernel `<b>\|x`: 10 ns, 2 launches" in comment
    assert cli("dashboard").code == 0
    assert any("64 MiB" in file.read_text() for file in Path(".steadybench").rglob("*.js"))


def test_a_preparation_is_not_traced(cli, program):
    words = "time", COMMAND, "-p", COMMAND, "--metric", "launches", "-r", 1, "--format=json"
    assert cli(*words).json["results"][0]["value"] == 40


def test_a_served_case_has_amounts_for_one_iteration_without_its_set_up(cli, cuda, brief_pairs):
    Path("cases.py").write_text(CASES)
    flags = [f"--metric={name}" for name in ("launches", "waits", "device_memory")]
    done = cli("ab", "cases.py", "--new-env", "EXTRA=1", *flags, "--max-pairs", 3, "--format=json")
    rows = by_label(done.json["rows"])
    assert {label: (row["base"], row["new"], row["verdict"]) for label, row in rows.items()} == {
        "step n=1": (1, 2, "regressed"),
        "step n=1 [waits]": (0, 0, "unchanged"),
        "step n=1 [device_memory]": (1, 1, "unchanged"),
        "step n=3": (3, 4, "regressed"),
        "step n=3 [waits]": (0, 0, "unchanged"),
        "step n=3 [device_memory]": (1, 1, "unchanged"),
    }
    assert named(rows["step n=3"]) == [("kernel", "k", "ns"), ("kernel", "k", "launches")]


def test_without_cupti_the_time_stands_and_a_metric_fails(cli, program, monkeypatch):
    monkeypatch.setenv("STAND_IN_CUDA", "11")
    words = "time", COMMAND, f"env A=1 {COMMAND}", "--format=json", "--threshold", 5, "-r", 3
    done = cli(*words)
    [row] = done.json["rows"]
    assert (done.code, row["pairs"], row["causes"]) == (0, 3, [])
    assert [note for note in row["notes"] if "CUPTI" in note] == [
        "no kernels or copies can be named: "
        "CUPTI refused to trace (it needs a driver of CUDA 12 or later)"
    ]
    done = cli(*words, "--metric", "launches", "--metric", "median")
    timed, traced = done.json["rows"]
    assert (done.code, timed["pairs"], traced["verdict"]) == (3, 3, "failed")


def test_a_metric_of_a_program_that_never_starts_cuda_fails(cli):
    done = cli("time", "true", "--metric", "device_time", "--format=json")
    assert (done.code, done.json["results"][0]["reason"]) == (3, "it did not start CUDA")


def test_a_steady_series_has_a_fine_verdict_and_causes_against_history(cli, program):
    metrics = ["device_time", "launches"]
    configure({"name": "b", "command": PYTHON, "metrics": metrics, "limit": "2 ms"})
    words = "run", "--save", "main", "--threshold", 0.005, "--iterations", 2, "--format=json"
    for _ in range(5):
        assert cli(*words).code == 0
    assert [row["verdict"] for row in cli(*words).json["rows"]] == ["unchanged"] * 2
    slower, launches = cli(*words, "--env", "WORK=1060").json["rows"]
    assert (slower["verdict"], launches["verdict"]) == ("regressed", "unchanged")
    assert named(slower) == [("kernel", "iterate", "ns")]
    slower, launches = cli(*words, "--env", "WORK=9000", "--env", "EXTRA=1").json["rows"]
    assert "beyond its limit" in slower["notes"][0]
    assert (launches["verdict"], launches["new"]) == ("regressed", 42)


def test_a_run_is_explained_against_its_history(cli, program):
    configure({"name": "b", "command": PYTHON})
    words = "run", "--save", "main", "--iterations", 1, "--iterations-stddev", 1, "--no-confirm"
    cli(*words)
    [row] = cli(*words, "--env", "EXTRA=1", "--format=json").json["rows"]
    assert {("memory", "device", "B"), ("kernel", "<b>|x", "launches")} <= set(named(row))


def test_a_label_is_not_compared_with_its_history_under_another_metric(cli):
    configure({"name": "b", "command": ["true"], "limit": "10 s"})
    cli("run", "--metric", "max", "--metric", "median")
    assert [row["label"] for row in cli("run", "--format=json").json["rows"]] == ["b"]
    [row] = cli("run", "--metric", "min", "--format=json").json["rows"]
    assert (row["verdict"], "metric the usual one → min" in row["notes"][0]) == (
        "incomparable",
        True,
    )


@pytest.mark.parametrize(
    ("form", "metric", "words"),
    [
        ("google-benchmark", "launches", "repeats its work for a time"),
        ("wall", "device-time", "did you mean 'device_time'"),
    ],
)
def test_a_metric_that_cannot_apply_is_refused(cli, form, metric, words):
    configure({"name": "b", "command": ["true"], "format": form})
    done = cli("ab", "--new-env", "A=1", "--metric", metric)
    assert (done.code, words in done.err) == (2, True)


def test_profile_gives_the_whole_table_even_without_perf(cli, program, monkeypatch):
    monkeypatch.setattr("steadybench.tasks.measure.profile.perf_obstacle", lambda _: "no perf")
    monkeypatch.setattr("steadybench.tasks.measure.profile.ROOT", Path("root"))
    configure({"name": "b", "command": PYTHON})
    done = cli("profile", "--new-env", "WORK=1100")
    lines = [" ".join(line.split()) for line in done.out.splitlines()]
    assert (done.code, lines[0]) == (
        0,
        "b: iterate slowed most, by 1.67% of the base's whole cost.",
    )
    assert any(line.endswith("1.2 ms 1.2 ms 20 scale (kernel)") for line in lines)
    assert {"20 20 cudaStreamSynchronize (waits)", "64 MiB 64 MiB device (memory)"} <= set(lines)


def test_a_slower_start_and_more_memory_are_told(cli, brief_pairs):
    Path("cases.py").write_text("""
import os, time
from steadybench import bench
extra, seen = "EXTRA" in os.environ, []
time.sleep(0.6 * extra)
@bench.case
def step():
    held = b"x" * (extra << 26)
    return lambda: held and None if seen else seen.append(time.sleep(0.15 * extra))
""")
    flags = "--new-env", "EXTRA=1", "--max-pairs", 3, "--no-check", "--format=json"
    [row] = cli("ab", "cases.py", *flags).json["rows"]
    assert {"host", "start-up", "first call"} <= {name for _, name, _ in named(row)}


STAGES = """
#include <stdlib.h>
static volatile unsigned long state;
#define STAGE(name) __attribute__((noinline)) void name(long n) { while (n--) state += n; }
STAGE(encode) STAGE(validate)
int main(int argc, char **argv) {
  for (int i = 0; i < 1000; ++i) encode(1000);
  for (int i = atoi(argv[1]); i--;) validate(1000);
}
"""


@needs_valgrind
def test_counts_find_a_little_more_work_and_its_function_in_three_pairs(cli):
    Path("stages.c").write_text(STAGES)
    subprocess.run(["cc", "stages.c", "-o", "stages"], check=True)
    words = "./stages 1000", "./stages 1006", "--count", "valgrind", "--max-pairs", 10
    row = cli("time", *words, "--format=json").json["rows"][-1]
    assert (row["verdict"], row["pairs"]) == ("regressed", 3)
    assert row["change"] == pytest.approx(0.003, rel=0.1)
    assert named(row) == [("function", "validate", "instr"), ("function", "validate", "calls")]
    assert [(one["base"], one["new"], one["interval"]) for one in row["causes"][1:]] == [
        (1000, 1006, None)
    ]


def test_where_time_cannot_settle_a_row_counting_is_suggested(cli):
    script = 'echo x >> n$0; echo "took $(( $0 * $(wc -l < n$0) % 2 * 40 + 100 - $0 * 17 )) ms"'
    command = ["sh", "-c", script.replace("$0", "$S")]
    configure(
        {"name": "b", "command": command, "format": "regex", "pattern": r"(\d+) ms", "unit": "ms"}
    )
    [row] = cli("ab", "--base-env", "S=0", "--new-env", "S=1", "--format=json").json["rows"]
    assert row["verdict"] == "inconclusive"
    assert "--count valgrind" in json.dumps(row["notes"])


def test_calls_that_vary_get_more_traced_launches_than_their_share(
    cli, cuda, brief_pairs, monkeypatch
):
    monkeypatch.setattr("steadybench.tasks.measure.ab_stop_rule.PATIENCE", 1e-9)
    Path("cases.py").write_text("""
import itertools, gpu
from steadybench import bench
@bench.case(varies=[0, 1])
def step(varies):
    gpu.start(); calls = itertools.count()
    return lambda: gpu.kernel("k", 1000 + 50 * varies * next(calls))
""")
    done = cli("ab", "cases.py", "--new-env", "A=1", "--max-pairs", 1, "--format=json")
    assert [len(result["amounts"][0]["values"]) for result in done.json["results"]] == [1, 4]


def test_a_side_that_escapes_the_trace_has_not_lost_its_kernels(cli, program):
    escaping = f"env -u CUDA_INJECTION64_PATH {COMMAND}"
    [row] = cli("time", COMMAND, escaping, "-r", 1, "--format=json").json["rows"]
    assert row["causes"] == []
    assert any("used the GPU untraced" in note for note in row["notes"])


def test_a_device_metric_obeys_the_filter_and_fails_with_its_side(cli, program):
    failing = ["sh", "-c", f'test -z "$FAIL" && {COMMAND}']
    configure(
        {
            "name": "b",
            "command": failing,
            "format": "regex",
            "pattern": r"(?P<label>\w+) (?P<value>\d) ms",
        }
    )
    words = "ab", "--new-env", "FAIL=1", "--metric", "launches", "--max-pairs", 1, "--format=json"
    assert "no result matches" in cli(*words, "--filter", "zzz").err
    assert {row["verdict"] for row in cli(*words, "--metric", "median").json["rows"]} == {"failed"}


def test_a_metric_that_is_chosen_alone_keeps_its_history_and_a_step_is_told_once(cli, program):
    configure({"name": "b", "command": PYTHON, "metrics": ["device_time", "launches"]})
    words = "run", "--save", "main", "--iterations", 2, "--no-confirm", "--format=json"
    for _ in range(5):
        cli(*words)
    chosen = "--metric", "launches", "--env", "EXTRA=1"
    rows = [row for _ in range(2) for row in cli(*words, *chosen).json["rows"]]
    assert [(row["label"], row["verdict"], bool(row["causes"])) for row in rows] == [
        ("b [launches]", "regressed", True),
        ("b [launches]", "unchanged", False),
    ]


@needs_valgrind
def test_the_count_of_a_c_case_is_of_exactly_one_call(cli, brief_pairs):
    case = "STEADYBENCH_CASE(c) { STEADYBENCH_LOOP { encode(100000); } }"
    source = f"#include <steadybench.h>\n{STAGES.partition('int main')[0]}{case}\n"
    Path("case.c").write_text(source + "int main(void) { return steadybench_main(); }")
    subprocess.run(["cc", f"-I{INCLUDE}", "case.c", "-o", "case"], check=True)
    configure({"name": "b", "command": ["./case"], "format": "serve"})
    counted = cli("run", "--count", "valgrind", "--iterations", 1, "--format=json").json["results"][
        -1
    ]
    calls = {one["name"]: one["values"][0] for one in counted["amounts"] if one["unit"] == "calls"}
    assert calls["encode"] == 1
