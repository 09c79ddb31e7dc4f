"""Outcomes, namesakes and settings in the output of GPU tools and harnesses."""

import json

import layouts
import pytest
from layouts import nvbandwidth_json, nvbandwidth_test, nvbench_json, nvbench_state
from outputs import SAMPLES, benchmark, read, reasons, statuses, values

from steadybench.formats import readers
from steadybench.model.errors import FormatError


def test_nvbench_skips_and_exceptions():
    text = nvbench_json(
        nvbench_state({"N": 1}, 0, skip="too small"),
        nvbench_state({"N": 2}, 0, skip="Unexpected error: out of memory"),
        nvbench_state({"N": 3}, None),
    )
    assert list(statuses("nvbench", text).values()) == ["skipped", "failed", "failed"]
    assert reasons("nvbench", text)["copy Device=0 N=1"] == "too small"
    log = "Run:  [1/2] copy [Device=0 T=I8 N=2^10]\nSkip: not for I8\n"
    assert reasons("nvbench", log + layouts.NVBENCH_MARKDOWN) == {
        "copy Device=0 N=1024 T=I8": "not for I8"
    }


def test_nvbench_names_a_version_that_it_does_not_know():
    with pytest.raises(FormatError, match="JSON version is '2'"):
        read("nvbench", nvbench_json(major=2))


@pytest.mark.parametrize("name", ["nvbench.json", "nvbench.md", "nccl.txt", "nvbandwidth.txt"])
def test_the_device_is_kept(name):
    assert {result.device for result in read(*SAMPLES[name][:2]).values()} == {"Big GPU"}


def test_nccl_wrong_values_fail_their_half_of_the_row():
    text = layouts.NCCL.replace("5.96      0", "5.96     12").replace("0 OK", "1 FAILED")
    [(label, reason), *_] = reasons("nccl-tests", text).items()
    assert ("all_reduce in-place" in label, reason) == (True, "out:8: wrong values: 12")
    assert list(statuses("nccl-tests", text).values()) == ["ok", "ok", "failed", "failed"]


def test_nccl_wrong_values_that_no_row_shows_fail_them_all():
    text = layouts.NCCL.replace("0 OK", "3 FAILED")
    assert set(statuses("nccl-tests", text).values()) == {"failed"}


def test_nccl_among_the_tags_of_mpirun_and_its_own_log():
    text = layouts.NCCL.replace("-1  20.5", "-1node:11:11 [0] NCCL INFO Launch mode\n  20.5")
    tagged = "".join(f"[1,0]<stdout>:{line}\n" for line in text.splitlines())
    assert values("nccl-tests", tagged) == SAMPLES["nccl.txt"].values


def test_nccl_tables_of_one_collective_are_repeats_and_nameless_ones_are_not():
    twice = layouts.NCCL + layouts.NCCL.replace("20.5", "22.5")
    assert next(iter(read("nccl-tests", twice).values())).samples == (20.5, 22.5)
    nameless = f"# nThread 1\n{layouts.NCCL_2019}# Out of bounds values : 0 OK\n"
    assert len(read("nccl-tests", nameless * 2)) == 8


def test_nccl_does_not_take_one_step_of_rounding_for_a_change():
    found = read("nccl-tests", layouts.NCCL.replace("4.80", "0.05"), metric="busbw")
    assert [result.threshold for result in found.values()] == [0.3, None]


def test_rccl_built_with_mpi_has_a_column_without_a_heading():
    text = layouts.RCCL_CSV.replace('"AllReduce",', '"AllReduce",1,')
    assert values("nccl-tests", text) == SAMPLES["rccl.csv"].values


def test_nvbandwidth_waivers_and_errors():
    tests = {"name": "a", "status": "Waived"}, {"name": "b", "status": "Error", "error": "lost"}
    assert statuses("nvbandwidth", nvbandwidth_json(*tests)) == {"a": "skipped", "b": "failed"}
    text = "Waiving a.\nRunning b.\nWaived: no peers\nRunning c.\nCUDA_ERROR_UNKNOWN\n"
    assert statuses("nvbandwidth", text) == {"a": "skipped", "b": "skipped", "c": "failed"}


def test_nvbandwidth_parts_the_three_matrices_of_a_two_way_test():
    test = nvbandwidth_test("read", "memcpy Total bandwidth (GB/s)", ["1"], ["2"], ["3"])
    assert values("nvbandwidth", nvbandwidth_json(test)) == {
        f"read {part} row=0 column=0": n for n, part in enumerate(("Read1", "Read2", "Total"), 1)
    }


def test_babelstream_that_computed_the_wrong_values_fails():
    log = "Validation failed on a[]. Average error 0.5\n"
    assert set(reasons("babelstream", layouts.BABELSTREAM, log).values()) == {log.strip()}


def test_babelstream_labels_name_another_precision_or_size_in_text_and_csv_alike():
    text = layouts.BABELSTREAM.replace("double", "float").replace("268.4 MB", "3.8 MiB")
    table = layouts.BABELSTREAM_CSV.replace("33554432,8", "1000000,4")
    labels = [f"{kernel} precision=float array_MB=4" for kernel in ("Copy", "Triad")]
    assert list(read("babelstream", text)) == list(read("babelstream", table)) == labels


@pytest.mark.parametrize(
    ("text", "value", "unit"),
    [
        ("Running triad 9 times\nBandwidth (GiB/s):  400.250\n", 400.25, "GiB/s"),
        (
            "Function MB/s Min (sec) Max Average\nTriad 12345678.1250.00005 1 1",
            12345678.125,
            "MB/s",
        ),
        ("function,sizeof,max_GB_per_sec\nTriad,8,400.25", 400.25, "GB/s"),
    ],
)
def test_babelstream_in_other_modes(text, value, unit):
    result = read("babelstream", text)["Triad"]
    assert (result.value, result.unit) == (value, unit)


def test_a_case_without_its_usual_figure_does_not_vanish():
    text = "function,sizeof,min_runtime\nCopy,8,0.5\n"
    assert reasons("babelstream", text) == {"Copy": "the output has no bandwidth for it"}


def test_clpeak_devices_of_one_name_and_tests_that_did_not_run():
    ending = "    No half precision support! Skipped\n"
    ending += "    Transfer bandwidth (GBPS)\n      clCreateBuffer (-61)\n      Tests skipped\n"
    found = read("clpeak", layouts.CLPEAK * 2 + ending)
    assert found["Kernel launch latency device=Big GPU #2"].value == 5.25
    assert found["Half-precision compute device=Big GPU #2"].status == "skipped"
    assert found["Transfer bandwidth device=Big GPU #2"].reason == "clCreateBuffer (-61)"


def test_tritons_table_as_it_is_printed_and_saved():
    printed = "softmax:\n       N  Triton (GB/s)  Torch (GB/s)\n0  256.0     500.25        400.5\n"
    saved = "N,Triton (GB/s),Torch (GB/s)\n256.000000,500.25,400.5\n"
    columns = {"value": ("Triton (GB/s)", "Torch (GB/s)"), "parameters": ("N",)}
    for text in (printed, saved):
        found = read("csv", text, columns=columns)
        assert {k: (r.value, r.unit, r.parameters) for k, r in found.items()} == {
            "Triton N=256": (500.25, "GB/s", {"N": 256}),
            "Torch N=256": (400.5, "GB/s", {"N": 256}),
        }


def test_a_tables_own_column_of_outcomes_is_obeyed():
    text = "Name,Time (ms),Disposition\na,1,passed\nb,1,incorrect\nc,0,not_supported\n"
    assert statuses("csv", text) == {"a": "ok", "b": "failed", "c": "skipped"}


def test_rows_of_one_label_are_repeats_only_if_nothing_tells_them_apart():
    text = "Name,Time (ms),n\na,1,1\na,3,2\n"
    with pytest.raises(FormatError, match=r"out:3: two rows .* differ in 'n'"):
        read("csv", text)
    columns = {"label": ("Name",), "value": ("Time (ms)",)}
    assert values("csv", text, columns=columns | {"parameters": ("n",)}) == {"a n=1": 1, "a n=2": 3}
    assert read("csv", text, columns=columns | {"repeat": ("n",)})["a"].samples == (1, 3)


def test_catch2_does_not_count_the_time_of_a_test_that_fails():
    failure = '<Expression success="false"><Original>a == b</Original></Expression>'
    xml = layouts.CATCH2_XML.replace(
        '<OverallResult success="true', f'{failure}<OverallResult success="false'
    )
    text = layouts.CATCH2.replace("=" * 79, "memory.cpp:9: FAILED:\n  CHECK( a == b )")
    for output in (xml, text):
        assert "a == b" in reasons("catch2", output)["vector/small/copy <int>"]


def test_catch2_test_cases_one_after_the_other_and_a_name_that_wraps():
    first = layouts.CATCH2.replace("  small\n", "").replace("=" * 79, "")
    name = "a name that is so long that it just\nwraps 12  "
    second = first.replace("vector", "list").replace("copy <int>", name)
    expected = {"vector/copy <int>": 120.5, f"list/{' '.join(name.split())}": 120.5}
    assert values("catch2", first + second) == expected


def test_criterion_that_panics_names_the_benchmark():
    text = "Benchmarking b: Warming up\nthread 'main' panicked at b.rs:1:1:\nno device\n"
    assert "no device" in reasons("criterion", layouts.CRITERION + text)["b"]


def test_go_failures_skips_and_repeats():
    text = (
        "BenchmarkA-4 9 10 ns/op\nBenchmarkA-4 9 30 ns/op\n"
        "--- FAIL: BenchmarkB\n    b_test.go:5: wrong sum\n"
        "--- SKIP: BenchmarkC\n    c_test.go:5: no device\n"
        "BenchmarkD-4 \tloading\n  9\t 7 ns/op\n"
    )
    assert {k: (r.status, r.reason or r.samples) for k, r in read("go", text).items()} == {
        "BenchmarkA-4": ("ok", (10, 30)),
        "BenchmarkB-4": ("failed", "wrong sum"),
        "BenchmarkC-4": ("skipped", "no device"),
        "BenchmarkD-4": ("ok", (7,)),
    }
    assert statuses("go", "FAIL\texample.com/a [build failed]\n") == {"example.com/a": "failed"}


def test_a_label_is_the_same_without_the_rest_of_the_file():
    header, copy, _ = layouts.NVBENCH_CSV.splitlines()
    package = layouts.GO[layouts.GO.rindex("goos") :]
    for name, part in ("nvbench.csv", f"{header}\n{copy}"), ("go.txt", package):
        form, _, expected = SAMPLES[name]
        assert values(form, part).items() < expected.items()


@pytest.mark.parametrize(
    ("name", "metrics", "expected"),
    [
        ("nvbench.json", ("min", "cpu_time"), [0.125, 9]),
        ("nccl.txt", ("algbw", "time"), [3.2, 3.97, 20.5, 16.5]),
        ("babelstream.csv", ("average_time",), [0.00135, 0.0018]),
        ("criterion.jsonl", ("time", "max", "mean"), [12.5, 13, 12.5]),
        ("go.jsonl", ("B/op", "ns/op"), [16, 52.5]),
        ("bencher.json", ("throughput",), [1200.25]),
        ("hyperfine-2.json", ("median", "p50"), [1.25, 1.25]),
        ("pytest.json", ("median", "p75"), [0.25, 0.625]),
        ("google.json", ("real_time", "cpu_time"), [10.5, 2000.25, 1.5, 1.5]),
        ("compute.txt", ("median", "max"), [18.5, 90]),
        ("sycl.csv", ("run-time-median", "max"), [0.25, 0.75, 1, 0.75]),
        ("catch2.xml", ("mean", "max_rss"), [120.5]),
        ("clpeak-2.csv", ("median", "max_rss"), [500.25, 510.75]),
    ],
)
def test_each_metric_is_a_series_and_the_first_keeps_the_label(name, metrics, expected):
    found = values(*SAMPLES[name][:2], metrics=metrics)
    assert list(found.values()) == expected
    assert not any(label.endswith(f" [{metrics[0]}]") for label in found)


def test_a_metric_that_no_case_has_is_a_failure_and_one_that_some_lack_is_not():
    assert set(statuses("go", layouts.GO, metric="typo/op").values()) == {"failed"}
    assert list(statuses("go", layouts.GO, metric="B/op").values()) == ["ok", "skipped"]


def test_a_measure_without_a_unit_takes_the_direction_that_was_given():
    text = '{"copy": {"score": {"value": 5}}}'
    [result] = read("bencher", text, lower_is_better=False).values()
    assert (result.label, result.lower_is_better, result.notes) == ("copy [score]", False, ())


def test_a_statistic_of_single_values_is_left_to_the_launches():
    chosen = benchmark("go", metrics=("ns/op", "p90"))
    results = readers.read_output(chosen, SAMPLES["go.jsonl"].text, "out")
    assert [(r.value, r.statistic) for r in results] == [(52.5, ""), (52.5, "p90")]


def test_asv_failures_skips_and_the_names_of_its_parameters(tmp_path):
    described = {"track_rate": {"unit": "GB/s", "param_names": ["kind"]}}
    (tmp_path / "benchmarks.json").write_text(json.dumps(described))
    results = {"track_rate": [[2.5, None, float("nan")], [["'a'", "'b'", "'c'"]]]}
    text = json.dumps(layouts.ASV | {"results": results})
    found = readers.read_output(benchmark("asv"), text, str(tmp_path / "bench1" / "a.json"))
    assert [(r.label, r.status, r.unit) for r in found] == [
        ("track_rate kind=a", "ok", "GB/s"),
        ("track_rate kind=b", "failed", ""),
        ("track_rate kind=c", "skipped", ""),
    ]


def test_text_copied_from_a_page_or_saved_on_a_mac_gives_the_same_labels():
    text = "Name,Time\N{NO-BREAK SPACE}(ms)\ncafe\N{COMBINING ACUTE ACCENT},1\n"
    assert values("csv", text) == {"caf\N{LATIN SMALL LETTER E WITH ACUTE}": 1}


@pytest.mark.parametrize("name", ["compute.csv", "nvbench.csv", "rccl.csv", "table.csv"])
def test_columns_may_stand_in_another_order(name):
    form, text, expected = SAMPLES[name]
    turned = "".join(",".join(line.split(",")[::-1]) + "\n" for line in text.splitlines())
    assert values(form, turned) == expected


def test_a_column_that_a_spreadsheet_added_is_passed_over():
    form, text, expected = SAMPLES["compute.csv"]
    assert values(form, text.replace("\n", ",checked\n")) == expected
