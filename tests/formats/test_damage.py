"""Files that a spreadsheet saved, that are cut off, or in which a benchmark printed."""

import layouts
import pytest
from outputs import SAMPLES, benchmark, read, reasons, statuses, values

from steadybench.formats import readers
from steadybench.model.errors import FormatError

TABLES = [name for name in SAMPLES if name.endswith(".csv")]


@pytest.mark.parametrize("name", TABLES)
def test_a_table_with_semicolons_may_have_decimal_commas(name):
    form, text, expected = SAMPLES[name]
    text = text.replace(",", ";").replace("int;char", "int,char").replace("1; short", "1, short")
    cells = (
        ";".join(
            cell.replace(".", ",") if cell.strip('"%').replace(".", "").isdigit() else cell
            for cell in line.split(";")
        )
        for line in text.splitlines()
    )
    assert values(form, "\n".join(cells) + "\n") == expected


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (("1,5", "1.200,25", "1.200", "2 400,5", "1,5E-03"), [1.5, 1200.25, 1200, 2400.5, 0.0015]),
        (("1,234", "2,345"), [1.234, 2.345]),
        (("1.234", "2.345"), [1.234, 2.345]),
        (("1,234", "2.5"), [None, 2.5]),
        (("1,234", "2.345"), [None, 2.345]),
    ],
)
def test_a_comma_is_decimal_unless_the_table_has_decimal_points(cells, expected):
    text = "Name;Time (ms)\n" + "".join(f"r{row};{cell}\n" for row, cell in enumerate(cells))
    assert list(values("csv", text).values()) == expected


def test_a_point_that_may_set_off_thousands_is_named_and_a_shape_is_kept():
    [reason] = reasons("csv", "Name;Time (ms);Share\na;1.024;0,5\n").values()
    assert reason.startswith("out:2: '1.024' may be thousands")
    columns = {"value": ("Share",), "parameters": ("N",)}
    with pytest.raises(FormatError, match=r"^out:2: '1.024' may be thousands"):
        read("csv", "N;Share\n1.024;0,5\n", columns=columns)
    assert values("csv", "Name;Time (ms)\n64,64;1.5\n") == {"64,64": 1.5}


@pytest.mark.parametrize(
    ("name", "row"),
    [
        ("table.csv", "Total,1201.75,"),
        ("table.csv", "TOTAL:,1201.8,"),
        ("table.md", "| **Total** | 1201.75 |"),
        ("table.txt", "2  Total    1201.75     z"),
        ("hyperfine.csv", "Total,4.0,0.2,3.5"),
        ("google.csv", "Grand total,105,2010.75,18,,,,,,"),
        ("llama.csv", "Total,4096,512,128,945.75,5"),
        ("babelstream.csv", "Total,200,67108864,16,850001,0.00313,0.00317,0.00315"),
    ],
)
def test_a_row_of_totals_is_left_out(name, row):
    form, text, expected = SAMPLES[name]
    assert values(form, f"{text}{row}\n") == expected


def test_subtotals_are_left_out_and_a_total_that_was_measured_is_not():
    text = "Name,Time (ms)\na,1\nb,2\nSubtotal,3\nc,4\nSubtotal,4\nTotal,7\n"
    assert values("csv", text) == {"a": 1, "b": 2, "c": 4}
    assert values("csv", "Name,Time (ms)\na,1\nb,2\nsum,3\ntotal,9\n").keys() >= {"sum", "total"}


@pytest.mark.parametrize(
    ("name", "plain", "grouped"),
    [("rccl.csv", "65536", '"65,536"'), ("llama.csv", "2048", "2.048")],
)
def test_a_count_that_a_spreadsheet_grouped_gives_the_same_label(name, plain, grouped):
    form, text, expected = SAMPLES[name]
    assert values(form, text.replace(plain, grouped)) == expected


def test_an_empty_first_cell_before_a_tab_moves_no_column():
    assert values("csv", "Group\tName\tTime (ms)\tn\ng\ta\t1\t7\n\tb\t2\t8\n") == {"a": 1, "b": 2}


def test_a_cell_in_quotes_may_have_line_breaks():
    text = 'Name,Note,Time (ms)\na,"one\ntwo, three\nfour",1\nb,"x",2\n'
    assert values("csv", text) == {"a": 1, "b": 2}


def test_a_short_row_is_not_taken_for_log_text():
    text = "Name,Size,Runs,Time (ms),Note\na,1,1,1,x\nb,2\nc,1,1,1,x\n"
    assert statuses("csv", text) == {"a": "ok", "b": "failed", "c": "ok"}


def up_to(name, last):
    form, text, _ = SAMPLES[name]
    return form, text[: text.rindex(last) + len(last)]


CUT = {
    "a last number": ("csv", "Name,Time (ms)\na,1.500\nb,2.250\nc,3.1"),
    "a last number's decimals": ("csv", "Name,Time (ms)\na,1.5\nb,12."),
    "aligned": ("csv", "Name  Time (ms)\na  1.500\nb  2.250\nc  31"),
    "cells": up_to("table.csv", "1200.2"),
    "quotes": up_to("llama.csv", '"2.'),
    "Markdown": up_to("table.md", "1200.2"),
    "JSON before a key": up_to("llama.jsonl", '"n_gen": 12'),
    "jsonl": up_to("own.jsonl", '{"lab'),
    "sycl-perf": up_to("perf.txt", "3."),
    "compute-benchmarks": up_to("compute.csv", "1500.2"),
    "sycl-bench": up_to("sycl.txt", "[s]\n"),
    "gromacs": up_to("gromacs.log", "57."),
    "benchdnn": up_to("benchdnn.txt", "1.5\n"),
    "nvbench": ("nvbench", "Run:  [1/2] copy [Device=0]\nSkip: no\nRun:  [2/2] fill [Device=0]\n"),
    "nccl-tests": up_to("nccl.txt", "5.96      0\n"),
    "nvbandwidth": up_to("nvbandwidth.txt", " 0       N/A    250.25\n"),
    "babelstream": up_to("babelstream.txt", "450000.7"),
    "clpeak": ("clpeak", up_to("clpeak.txt", "510.75\n")[1] + "      float4  : 52"),
    "catch2": ("catch2", "t is a Catch2 v3.1 host application.\n" + up_to("catch2.txt", "ns\n")[1]),
    "criterion": ("criterion", f"{layouts.CRITERION}Benchmarking b: Warming up for 3 s\n"),
    "criterion's line": up_to("criterion.txt", "1.5000"),
    "go's value": up_to("go.txt", "1200.2"),
    "go's unit": up_to("go.txt", "16 B/o"),
    "go -json": ("go", '{"Action": "start", "Package": "a"}\n' + SAMPLES["go.jsonl"].text),
}


@pytest.mark.parametrize(("form", "text"), CUT.values(), ids=CUT)
def test_a_file_that_shows_that_it_is_cut_off_is_refused(form, text):
    last_line = len(text.splitlines())
    with pytest.raises(FormatError, match=rf"^out:{last_line}: .*it is cut off"):
        read(form, text)


def test_a_last_number_is_whole_if_it_has_a_line_end_or_the_others_vary():
    assert values("csv", CUT["a last number"][1] + "\n")["c"] == 3.1
    assert values("csv", "Name,Time (ms)\na,1.5\nb,2.25\nc,3")["c"] == 3


@pytest.mark.parametrize(
    ("name", "expected"),
    [("a last number", [1.5, 2.25, None]), ("nccl-tests", [20.5, 4.8, 16.5, 5.96])],
)
def test_a_program_that_failed_keeps_what_it_finished(name, expected):
    form, text = CUT[name]
    assert [result.value for result in readers.salvage(benchmark(form), text, "out")] == expected


@pytest.mark.parametrize(
    ("name", "before", "printed"),
    [
        ("go.txt", " 1000000", "..."),
        ("go.txt", " 1000000", "12 3.5 ms\nBenchmark set-up\ncpu: 4\n"),
        ("go.txt", "BenchmarkCopy", "...1"),
        ("criterion-libtest.txt", "bench:", "loading\n..."),
        ("compute.csv", "Stream", "..."),
        ("perf.txt", "PERF_RESULT", "..."),
        ("sycl.txt", "*****", "..."),
        ("nccl.txt", "# Collective", "Using other types"),
        ("catch2.txt", "          100", "hello\nagain\n  "),
        ("catch2.txt", "\n                                          120.5", " hello\n"),
        ("catch2.txt", "copy <int>", "hello\n"),
    ],
)
def test_what_a_benchmark_prints_hides_no_result(name, before, printed):
    form, text, expected = SAMPLES[name]
    assert before in text
    assert values(form, text.replace(before, printed + before, 1)) == expected


@pytest.mark.parametrize(
    ("form", "text", "status"),
    [
        ("go", "BenchmarkLost \tloading\nBenchmarkA \t9\t 7 ns/op\n", "failed"),
        ("criterion", f"Benchmarking Lost: Analyzing\n{layouts.CRITERION}", "failed"),
        ("bencher", '{"a": {"latency": {"value": 1}}, "Lost": {"latency": 1}}', "failed"),
        ("bencher", '{"a": {"latency": {"value": 1}}, "Lost": {}}', "skipped"),
        ("pytorch", '{"a_ms": 1, "Lost_ms": null, "start_time": "noon"}', "failed"),
    ],
    ids=["go", "criterion", "bencher", "bencher without measures", "pytorch"],
)
def test_a_benchmark_that_is_named_and_has_no_value_does_not_vanish(form, text, status):
    others = {label: one for label, one in statuses(form, text).items() if one != "ok"}
    assert [("Lost" in label, one) for label, one in others.items()] == [(True, status)]
