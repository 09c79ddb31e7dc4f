"""Go, Catch2, Bencher, pytest-benchmark and asv, and what a data.js holds of some of them."""

import json

import layouts
import pytest
from outputs import SAMPLES, SYCL_HEADER, read, reasons, statuses, values

from steadybench.formats import readers
from steadybench.formats.registry import format_named
from steadybench.model.benchmark import Interpretation


@pytest.mark.parametrize("figures", ["...  200000\t 6000 ns/op", "...200000000\t 6000 ns/op"])
def test_go_after_a_benchmark_that_printed_no_line_end(figures):
    assert values("go", f"BenchmarkDots-8 \t{figures}\n") == {"BenchmarkDots-8": 6000}


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ("oh--- FAIL: BenchmarkB\n  b.go:1: early", {"BenchmarkB-4": ("failed", "early")}),
        (
            "--- FAIL: BenchmarkB/x/size-16\n  b.go:1: no\n--- FAIL: BenchmarkB",
            {"BenchmarkB/x/size-16-4": ("failed", "no")},
        ),
        ("--- FAIL: BenchmarkA\n  a.go:1: wrong sum", {"BenchmarkA-4": ("failed", "wrong sum")}),
        (
            "BenchmarkB-4 \t 0\t NaN ns/op\n--- BENCH: BenchmarkB-4\n  b.go:1: late",
            {"BenchmarkB-4": ("skipped", "late")},
        ),
    ],
    ids=["after printing", "a part", "a parent", "a late skip"],
)
def test_go_outcomes(lines, expected):
    found = read("go", f"BenchmarkA/ok-4 \t 9\t 7 ns/op\n{lines}\n")
    assert found.pop("BenchmarkA/ok-4").value == 7
    assert {label: (r.status, r.reason) for label, r in found.items()} == expected


def test_go_names_the_benchmark_in_which_it_exited():
    text = "BenchmarkA-4 \texit status 3\nFAIL\ta\t0.1s\n"
    assert statuses("go", text) == {"BenchmarkA-4 pkg=a": "failed"}


def test_go_without_a_time_after_a_line_that_it_printed():
    text = "BenchmarkA \tloading\n  9\t 5 hits/op\n"
    assert values("go", text) == {"BenchmarkA [hits/op]": 5}


def test_catch2_fails_and_skips_a_section_and_not_its_neighbours():
    others = (
        '<Section name="bad"><Failure>wrong</Failure></Section>'
        '<Section name="absent"><Skip>no GPU</Skip></Section><OverallResult success="false'
    )
    text = layouts.CATCH2_XML.replace('<OverallResult success="true', others)
    assert list(statuses("catch2", text).values()) == ["ok", "failed", "skipped"]
    assert reasons("catch2", text) == {"vector/bad": "wrong", "vector/absent": "no GPU"}


@pytest.mark.parametrize(
    ("heading", "wrapped", "label", "former"),
    [
        ("  s", f"{'x' * 34}-\nyz", f"s/{'x' * 34}yz", f"s/{'x' * 34}-yz"),
        ("  s", f"{'x' * 32}::\nyz", f"s/{'x' * 32}::yz", f"s/{'x' * 32}:: yz"),
        ("  s\n      Given: a", "yz", "s/Given: a/yz", "s Given: a/yz"),
    ],
    ids=["a long word", "a scope", "a scenario"],
)
def test_catch2s_console_gives_the_labels_of_its_xml(heading, wrapped, label, former):
    text = layouts.CATCH2.replace("  small", heading).replace("copy <int>", f"{wrapped}{' ' * 8}")
    [result] = read("catch2", text).values()
    assert (result.label, result.former_labels) == (f"vector/{label}", (f"vector/{former}",))


def test_bencher_joins_entries_of_the_same_parameters_and_knows_a_hit_rate():
    figures = {"max": 9}, {"median": 5}
    entries = [{"parameters": {"n": 8}, "measures": {"L1 Hit Rate": one}} for one in figures]
    [result] = read("bencher", json.dumps({"a": entries})).values()
    assert (result.label, result.value) == ("a n=8 [l1-hit-rate]", 5)
    assert (result.lower_is_better, result.notes) == (False, ())


@pytest.mark.parametrize("path", ["tests/t.py", "t.py", "../tests/t.py"])
def test_pytests_summary_has_paths_from_the_working_folder(path):
    text = SAMPLES["pytest.json"].text.replace("t.py", "tests/t.py")
    found = reasons("pytest-benchmark", text, f"FAILED {path}::test_a[1] - wrong\n")
    assert found == {"tests/t.py::test_a[1]": "wrong"}


def test_pytest_benchmarks_clock_is_a_setting():
    options = '"options": {"timer": "process_time"}, "stats"'
    text = SAMPLES["pytest.json"].text.replace('"stats"', options)
    assert [r.settings["timer"] for r in read("pytest-benchmark", text).values()] == [
        "process_time"
    ]


def test_sycl_bench_names_a_local_size_that_is_not_its_default():
    header = SYCL_HEADER.replace("problem-size", "local-size,problem-size")
    rows = [f"{header}a,PASS,{size},8,1,1,1\n" for size in (256, 64)]
    labels = ["a problem-size=8", "a problem-size=8 local-size=64"]
    assert list(read("sycl-bench", "".join(rows))) == labels
    assert [label for row in rows for label in read("sycl-bench", row)] == labels


def test_asvs_first_layout_and_a_benchmark_that_did_not_build():
    results = {"time_a": 0.5, "peakmem_b": {"result": [8, None], "params": [["1", "2"]]}}
    first = layouts.ASV | {"version": 1, "result_columns": None, "results": results}
    assert {k: (r.value, r.unit) for k, r in read("asv", json.dumps(first)).items()} == {
        "time_a": (0.5, "s"),
        "peakmem_b param1=1": (8, "B"),
        "peakmem_b param1=2": (None, ""),
    }
    unbuilt = layouts.ASV | {"results": {"time_a": [None, [["1", "2"]]]}}
    assert list(statuses("asv", json.dumps(unbuilt)).values()) == ["failed", "failed"]


def of_data_js(tool, *entries):
    """The results by label. An entry is a name, a value, a unit and its extra text."""
    benches = [dict(zip(("name", "value", "unit", "extra"), one, strict=True)) for one in entries]
    output = readers.output_of(layouts.data_js_of(tool, benches), "data.js")
    [snapshot] = format_named("github-action-benchmark").history(output)
    results = readers.saved_results(Interpretation(), snapshot.readings, "s", "data.js")
    return {result.label: result for result in results}


def test_gos_repeats_in_a_data_js_are_samples_and_other_threads_are_not():
    entries = [("BenchmarkA", value, "ns/op", "9 times\n4 procs") for value in (10, 30, 20)]
    found = of_data_js("go", *entries, ("BenchmarkA", 50, "ns/op", "9 times"))
    assert {label: (r.value, r.samples) for label, r in found.items()} == {
        "BenchmarkA-4": (20, (10, 30, 20)),
        "BenchmarkA": (50, (50,)),
    }


@pytest.mark.parametrize("is_split", [False, True])
def test_gos_figures_in_a_data_js_are_a_series_each(is_split):
    line = [("BenchmarkA (a/b)", 10, "ns/op\t 2.5 MB/s", "")]
    parts = [("BenchmarkA (a/b) - ns/op", 10, "ns/op", "")]
    parts += [("BenchmarkA (a/b) - MB/s", 2.5, "MB/s", "")]
    time, rate = of_data_js("go", *(line + parts * is_split) * 2).values()
    assert (time.label, time.samples) == ("BenchmarkA pkg=a/b", (10, 10))
    assert time.former_labels == ("BenchmarkA", "BenchmarkA (a/b)")
    assert (rate.label, rate.samples) == ("BenchmarkA pkg=a/b [MB/s]", (2.5, 2.5))
    assert not rate.lower_is_better
    assert ("BenchmarkA (a/b) - MB/s" in rate.former_labels) == is_split


def test_google_benchmarks_repetitions_in_a_data_js_are_samples_and_aggregates_are_not():
    rows = [("a", 10), ("a", 30), ("a_mean", 20), ("a_stddev", 14), ("b_mean", 7), ("b_median", 6)]
    found = of_data_js("googlecpp", *((name, value, "ns/iter", "") for name, value in rows))
    assert {k: (r.samples, r.unit, r.former_labels) for k, r in found.items()} == {
        "a": ((10, 30), "ns/iter", ()),
        "b": ((6,), "ns/iter", ("b_median",)),
    }


def test_catch2s_namesakes_in_a_data_js_are_different_benchmarks():
    assert list(of_data_js("catch2", ("a", 1, "ns", ""), ("a", 9, "ns", ""))) == ["a", "a #2"]
