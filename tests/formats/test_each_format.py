import json

import pytest
from outputs import (
    BENCHDNN,
    COMPUTE_HEADER,
    GOOGLE_HEADER,
    GROMACS,
    SAMPLES,
    SYCL_HEADER,
    google_json,
    google_row,
    llama_test,
    read,
    values,
)

from steadybench.model.errors import FormatError

CASE = "Submit(api=l0 n=1)"


def outcomes(results):
    return {label: (result.status, result.reason) for label, result in results.items()}


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        (r"b=(\S+) (\S+)", {"bench": (2, "s")}),
        (r"(?<=a=)\d+", {"bench": (1, "")}),
        (r"(a|z)=(?P<value>\d)", {"bench": (1, "")}),
        (r"^(?P<label>\w)=(\d) (\w+)$", {"a": (1, "ms"), "b": (2, "s")}),
    ],
)
def test_regex_groups(pattern, expected):
    found = read("regex", "a=1 ms\nb=2 s\n", pattern=pattern)
    assert {label: (r.value, r.unit) for label, r in found.items()} == expected


def test_regex_with_several_matches_says_what_it_took():
    text = "time: 9 ms\ntime: 1 ms\ntime: 2 ms\ntime: 4 ms\n"
    assert values("regex", text, last_match=True) == {"bench": 4}
    result = read("regex", text)["bench"]
    assert (result.value, result.notes) == (3, ("the median of 4 matches of the pattern",))
    with pytest.raises(FormatError, match="'ms' and in 's'"):
        read("regex", text + "time: 1 s")


def test_jsonl_reports_a_bad_line_and_loads_the_rest():
    lines = [
        '{"level": "info", "message": "start"}',
        '12:00 {"Label": "a", "VALUE": "1.5", "Unit": "ms", "suite": "l0"}',
        '{"label": "cut", "value": 1',
        '{"label": "flag", "value": true}',
        '{"label": "twice", "value": 1, "value": 2}',
        "{'label': 'python', 'value': 1}",
        '{"label": "broken", "error": "no device"}',
        '{"label": "absent", "skip": "no fp64"}',
    ]
    found = read("jsonl", "\n".join(lines))
    assert (found["a"].value, found["a"].suite) == (1.5, "l0")
    assert [result.status for result in found.values()] == ["ok", *["failed"] * 5, "skipped"]
    assert found["cut"].reason.startswith("out:3: not valid JSON: it is cut off")
    assert (found["broken"].reason, found["absent"].reason) == ("no device", "no fp64")


def test_jsonl_may_be_an_indented_array():
    text = json.dumps([{"label": "a", "value": 1}, {"label": "b", "value": 2}], indent=2)
    assert values("jsonl", text) == {"a": 1, "b": 2}


@pytest.mark.parametrize(
    ("word", "status"),
    [("VERIF_FAIL", "failed"), ("NO_SUPPORT (API)", "skipped"), ("FILTERED_OUT", "skipped")],
)
def test_compute_benchmarks_words(word, status):
    text = COMPUTE_HEADER + CASE + f",{word}" * 7
    assert outcomes(read("compute-benchmarks", text)) == {CASE: (status, word)}


def test_compute_benchmarks_keeps_the_quantity_that_was_asked_for():
    time = f"{CASE},20,18,10.00%,1,99,[CPU],time [us]\n"
    count = f"{CASE},500,400,inf%,1,999,[CPU],hw instructions [count]\n"
    timed = read("compute-benchmarks", time + count, label="x", unit="μs")["x"]
    assert (timed.value, timed.unit, timed.stddev) == (18, "μs", 2)
    counted = read("compute-benchmarks", time + count, label="x", unit="instr")["x"]
    assert (counted.value, counted.unit, counted.stddev) == (400, "instr", None)
    ignored = read("compute-benchmarks", time, label="x", unit="instr")
    assert outcomes(ignored) == {"x": ("failed", "it measured us, not instr")}
    zero = read("compute-benchmarks", count.replace("400", "0"), label="x")["x"]
    assert "no instructions were counted" in zero.reason


def test_google_benchmark_tells_aggregates_from_benchmarks_with_such_names():
    rows = [("BM_mean", 9, 7), ("a", 9, 1), ("a", 9, 3), ("a_mean", 2, 2), ("a_max", 2, 3)]
    text = GOOGLE_HEADER + "".join(f"\n{name},{n},{time},1,ns,,,,," for name, n, time in rows)
    assert values("google-benchmark", text) == {"BM_mean": 7, "a": 2}


def test_google_benchmark_refuses_two_benchmarks_of_one_name():
    text = google_json(*(google_row("a", time, repetition_index=0) for time in (1, 9)))
    with pytest.raises(FormatError, match="two benchmarks are named 'a'"):
        read("google-benchmark", text)


def test_google_benchmark_fails_if_one_repetition_did():
    error = google_row("a", 0, error_occurred=True, error_message="lost")
    found = read("google-benchmark", google_json(google_row("a", 5), error))
    assert outcomes(found) == {"a": ("failed", "lost")}


def test_google_benchmark_metrics():
    text = google_json(google_row("a", 5, bytes_per_second=2e9))
    assert values("google-benchmark", text, metric="cpu_time") == {"a": 1.5}
    rate = read("google-benchmark", text, metric="bytes_per_second", unit="GB/s")["a"]
    assert (rate.value, rate.lower_is_better) == (2, False)
    assert "no 'misses'" in read("google-benchmark", text, metric="misses")["a"].reason


def test_umf_labels_can_name_the_preloaded_allocator():
    found = read("umf", SAMPLES["umf.csv"].text, label="{case} jemalloc")
    assert {label: (r.unit, r.lower_is_better) for label, r in found.items()} == {
        "alloc/size:8 jemalloc": ("ns", True),
        "FRAGMENTATION_alloc/size:8 jemalloc": ("%", True),
    }


def test_hyperfine_notices_an_ignored_failure():
    text = SAMPLES["hyperfine.json"].text
    assert values("hyperfine", text, metric="median") == {"copy": 1.25}
    found = read("hyperfine", text.replace("[0, 0, 0]", "[0, null, 3]"))
    assert found["copy"].reason == "the command was killed in 2 of 3 runs"


def test_pytest_benchmark_learns_of_failures_from_the_log():
    log = "FAILED t.py::test_a[1] - assert 3 == 4\nERROR t.py::Case::test_b[x - y]\n"
    assert outcomes(read("pytest-benchmark", SAMPLES["pytest.json"].text, log)) == {
        "t.py::test_a[1]": ("failed", "assert 3 == 4"),
        "t.py::Case::test_b[x - y]": ("failed", "the test failed"),
    }


def test_pytest_benchmark_tells_apart_tests_of_one_name_and_thins_long_samples():
    stats = {"mean": 1, "data": [1] * 5000}
    tests = [{"name": "t", "fullname": f"{file}::t", "stats": stats} for file in "ab"]
    found = read("pytest-benchmark", json.dumps({"benchmarks": tests}))
    assert {label: len(r.samples) for label, r in found.items()} == {"a::t": 1000, "b::t": 1000}


def test_llama_bench_labels():
    tests = [llama_test(8, 4, 1, n_depth=64), *(llama_test(8, 0, n, n_batch=n) for n in (2, 3))]
    assert values("llama-bench", json.dumps(tests)) == {
        "tiny.gguf pp8+tg4 @ d64": 1,
        "tiny.gguf pp8 n_batch=2": 2,
        "tiny.gguf pp8 n_batch=3": 3,
    }
    label = "{phase} Batched {n_batch}"
    found = read("llama-bench", SAMPLES["llama.csv"].text, label=label, unit="token/s")
    assert {label: result.unit for label, result in found.items()} == {
        "Prompt Processing Batched 2048": "token/s",
        "Text Generation Batched 2048": "token/s",
    }


def test_llama_bench_from_a_spreadsheet():
    text = "model_filename,n_prompt,n_gen,avg_ts\ntiny.gguf,8.0,0.0,5\n,8,0,5\n"
    test, total = read("llama-bench", text).values()
    assert (test.label, test.value, total.status) == ("tiny.gguf pp8", 5, "failed")


def test_llama_bench_that_stopped_early_keeps_its_results_and_fails():
    found = read("llama-bench", "[" + json.dumps(llama_test(8, 0, 5)))
    assert [(r.label, r.status) for r in found.values()] == [
        ("tiny.gguf pp8", "ok"),
        ("bench", "failed"),
    ]


def test_sycl_bench_verification_and_sizes():
    rows = [("a", "FAIL", 8), ("b", "N/A", 8), ("c", "PASS", 8), ("c", "PASS", 9)]
    text = "".join(f"{SYCL_HEADER}{n},{check},{size},2,1,1 3\n" for n, check, size in rows)
    found = read("sycl-bench", text, metric="run-time-median", unit="ms")
    assert list(found) == [f"{name} problem-size={size}" for name, _, size in rows]
    failed, unverified, *_ = found.values()
    assert failed.reason == "verification: FAIL"
    assert (unverified.value, unverified.notes) == (1000, ("its result was not verified",))
    with pytest.raises(FormatError, match="two results are labelled 'Add_int "):
        read("sycl-bench", SAMPLES["sycl.csv"].text * 2)


def test_gromacs_is_also_read_from_standard_error():
    found = read("gromacs", "", GROMACS)
    assert [(r.unit, r.lower_is_better) for r in found.values()] == [("ns/day", False), ("s", True)]
    assert values("gromacs", GROMACS, metric="Core time", max_drift=0.01) == {"Core time": 3}


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (GROMACS.replace("-4.00e-03", "-4.00e-02"), "drifted by -0.04"),
        (GROMACS.replace("-4.00e-03", "-nan"), "'-nan'"),
        (GROMACS.partition("\n")[2], "no line 'Conserved energy drift:'"),
        (f"Received the TERM signal, stopping\n{GROMACS}", "stopped early"),
        (GROMACS * 2, "several simulations"),
    ],
)
def test_gromacs_invalid_simulations(text, reason):
    assert reason in read("gromacs", text, max_drift=0.01)["Core time"].reason


@pytest.mark.parametrize(
    ("old", "new", "status", "reason"),
    [
        ("failed:0", "failed:1", "failed", "not every problem passed"),
        ("tests:", "1:FAILED (errors:1) __REPRO: --sum\ntests:", "failed", "1:FAILED"),
        ("passed:2 skipped:0", "passed:0 skipped:2", "skipped", "skipped every problem"),
        ("1,1.5", "1,1,5", "failed", "does not fit"),
        ("%0time%", "%Gops%", "failed", "no output template with %0time%"),
        ("perf,gpu", "log", "failed", "is --mode=P set?"),
    ],
)
def test_benchdnn_never_gives_a_partial_sum_in_silence(old, new, status, reason):
    [result] = read("benchdnn", BENCHDNN.replace(old, new)).values()
    assert result.status == status
    assert reason in result.reason


def test_pytorch_takes_units_from_keys():
    found = read("pytorch", '{"step_us": 4, "speed_fps": 9, "loss_ms": NaN, "name": "vit"}')
    assert [(r.value, r.unit, r.lower_is_better) for r in found.values()][:2] == [
        (4, "us", True),
        (9, "fps", False),
    ]
    assert found["loss_ms"].status == "failed"


def test_sycl_perf_keeps_the_direction_and_reports_a_malformed_line():
    text = SAMPLES["perf.txt"].text.replace("true", "false") + 'PERF_RESULT {"name": "b", oops\n'
    found = read("sycl-perf", text, label="sycl_perf id {label}")
    assert not found["sycl_perf id submit"].lower_is_better
    assert found["sycl_perf id b"].reason.startswith("out:2: not valid JSON")


@pytest.mark.parametrize(
    "said", ["Wrong checker value: 0, expected 32", "Invalid kernel size: 7", ""]
)
def test_a_failed_compute_benchmark_is_explained_in_its_own_words(said):
    header = "TestCase,Mean,Median,StdDev,Min,Max,Type,Label [unit]\n"
    row = "T(api=l0)" + ",ERROR" * 7 + "\n"
    found = read("compute-benchmarks", header + row, f"{header}{said}\n{row}")
    assert outcomes(found) == {"T(api=l0)": ("failed", f"ERROR: {said}".removesuffix(": "))}
