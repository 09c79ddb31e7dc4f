"""A small output of each format, for tests and for the fuzzer to start from."""

import json
from typing import NamedTuple

from layouts import LAYOUTS

from steadybench.formats.readers import read_output
from steadybench.model.benchmark import Benchmark


class Sample(NamedTuple):
    format: str
    text: str
    values: dict[str, float]


def benchmark(form, **settings):
    defaults = {"command": ("./bench",)}
    if metric := settings.pop("metric", None):
        defaults["metrics"] = (metric,)
    if form == "regex":
        defaults["pattern"] = r"time: (\S+) (\S+)"
    if form == "csv":
        defaults["columns"] = {"label": ("Name",), "value": ("Time (ms)",)}
    return Benchmark(suite="suite", name="bench").changed(format=form, **(defaults | settings))


def read(form, text, log="", **settings):
    """The results by label."""
    return {r.label: r for r in read_output(benchmark(form, **settings), text, "out", log)}


def values(form, text, **settings):
    return {label: result.value for label, result in read(form, text, **settings).items()}


def statuses(form, text, log="", **settings):
    return {label: r.status for label, r in read(form, text, log, **settings).items()}


def reasons(form, text, log="", **settings):
    return {label: r.reason for label, r in read(form, text, log, **settings).items() if r.reason}


def google_json(*rows):
    return json.dumps({"context": {"num_cpus": 2}, "benchmarks": rows}, indent=1) + "\n"


def google_row(name, time, **fields):
    return {"name": name, "real_time": time, "cpu_time": 1.5, "time_unit": "ns"} | fields


def llama_test(prompt, generated, speed, **fields):
    counts = {"n_batch": 2048, "n_prompt": prompt, "n_gen": generated}
    return {"model_filename": "/m/tiny.gguf", **counts, "avg_ts": speed, "stddev_ts": 2.0} | fields


GOOGLE_HEADER = (
    "name,iterations,real_time,cpu_time,time_unit,bytes_per_second,items_per_second,label,"
    "error_occurred,error_message"
)
COMPUTE_HEADER = "TestCase,Mean,Median,StdDev,Min,Max,Type,Label [unit]\n"
SYCL_HEADER = (
    "# Benchmark name,Verification,problem-size,run-time-mean,run-time-median,run-time-samples\n"
)
GROMACS = """\
  Conserved energy drift: -4.00e-03 kJ/mol/ps per atom

               Core t (s)   Wall t (s)        (%)
       Time:        3.000        1.500      200.0
                 (ns/day)    (hour/ns)
Performance:       57.600        0.417
"""
BENCHDNN = """\
Output template: perf,%engine%,%prb%,%-time%,%0time%
perf,gpu,--mode=P --sum 8x8,0.125,0.25
perf,gpu,--mode=P --sum 64x64,1,1.5
tests:2 passed:2 skipped:0 mistrusted:0 unimplemented:0 invalid_arguments:0 failed:0 listed:0
"""
UPSTREAM = {
    "name": "main",
    "date": "2025-03-01T10:00:00+00:00",
    "hostname": "pvc",
    "git_hash": "abc1234",
    "github_repo": "owner/repo",
    "platform": {"cpu_count": 8, "gpu_info": ["one", "two"]},
    "results": [
        {"label": "copy", "value": 2.5, "unit": "μs", "suite": "S", "command": ["c"], "env": {}},
        {"label": "fill", "value": 7, "unit": "GB/s", "suite": "S", "lower_is_better": False},
    ],
}
_LLAMA_TESTS = [llama_test(512, 0, 900.5), llama_test(0, 128, 45.25)]
_LLAMA_VALUES = {"tiny.gguf pp512": 900.5, "tiny.gguf tg128": 45.25}
_SUBMIT = "SubmitKernel(api=ur Ioq=1)"

SAMPLES = {
    "regex.txt": Sample("regex", "warming up\ntime: 12.5 ms\n", {"bench": 12.5}),
    "own.jsonl": Sample(
        "jsonl",
        '{"label": "copy", "value": 1.5, "unit": "μs"}\n'
        '{"label": "fill", "value": 1200.25, "unit": "GB/s", "lower_is_better": false}\n',
        {"copy": 1.5, "fill": 1200.25},
    ),
    "compute.csv": Sample(
        "compute-benchmarks",
        f"{COMPUTE_HEADER}{_SUBMIT},20.000,18.500,10.00%,15.000,90.000,[CPU],time [us]\n"
        "Stream(api=ur size=1KB),1400.500,1500.250,1.00%,1300.000,1600.000,[GPU],[GB/s]\n",
        {f"{_SUBMIT} time": 18.5, "Stream(api=ur size=1KB)": 1500.25},
    ),
    "compute.txt": Sample(
        "compute-benchmarks",
        f"  TestCase  Mean\n  {_SUBMIT}   20.0   18.5   10.00%   15.0   90.0  [CPU]  time [us]\n",
        {f"{_SUBMIT} time": 18.5},
    ),
    "google.json": Sample(
        "google-benchmark",
        google_json(google_row("BM_a", 10.5), google_row("BM_b<int>/8", 2000.25)),
        {"BM_a": 10.5, "BM_b<int>/8": 2000.25},
    ),
    "google.csv": Sample(
        "google-benchmark",
        f'{GOOGLE_HEADER}\n"BM_a",100,10.5,9.5,ns,,,,,\n"BM_b<int,char>",5,2000.25,8.5,us,,,,,\n',
        {"BM_a": 10.5, "BM_b<int,char>": 2000.25},
    ),
    "umf.csv": Sample(
        "umf",
        f'{GOOGLE_HEADER},"memory_overhead"\n"pool<os>/alloc/size:8",9,70.5,9,ns,,,,,,12.5\n',
        {"alloc/size:8 pool<os>": 70.5, "FRAGMENTATION_alloc/size:8 pool<os>": 12.5},
    ),
    "hyperfine.json": Sample(
        "hyperfine",
        '{"results": [{"command": "copy", "mean": 1.5, "median": 1.25, "stddev": null,\n'
        ' "times": [1.0, 1.25, 2.25], "exit_codes": [0, 0, 0]}]}\n',
        {"copy": 1.5},
    ),
    "hyperfine.csv": Sample(
        "hyperfine",
        'command,mean,stddev,median\n"nap 1, short",1.5,0.1,1.25\ncopy,2.5,0.1,2.25\n',
        {"nap 1, short": 1.5, "copy": 2.5},
    ),
    "pytest.json": Sample(
        "pytest-benchmark",
        '{"benchmarks": [{"name": "test_a[1]", "fullname": "t.py::test_a[1]",\n'
        ' "stats": {"mean": 0.5, "median": 0.25, "data": [0.25, 0.25, 1.0]}}], "version": "5"}\n',
        {"t.py::test_a[1]": 0.5},
    ),
    "llama.json": Sample("llama-bench", json.dumps(_LLAMA_TESTS, indent=1) + "\n", _LLAMA_VALUES),
    "llama.jsonl": Sample(
        "llama-bench", "".join(json.dumps(test) + "\n" for test in _LLAMA_TESTS), _LLAMA_VALUES
    ),
    "llama.csv": Sample(
        "llama-bench",
        "model_filename,n_batch,n_prompt,n_gen,avg_ts,stddev_ts\n"
        '"/m/tiny.gguf","2048","512","0","900.5","2.5"\n'
        '"/m/tiny.gguf","2048","0","128","45.25","2.5"\n',
        _LLAMA_VALUES,
    ),
    "llama.md": Sample(
        "llama-bench",
        "| model | test | t/s |\n| --- | ---: | ---: |\n| llama 1B | pp512 | 900.50 ± 2.00 |\n",
        {"llama 1B pp512": 900.5},
    ),
    "sycl.csv": Sample(
        "sycl-bench",
        f'{SYCL_HEADER}Add_int,PASS,64,0.5,0.25,"0.25 0.25 1.0"\n'
        f'{SYCL_HEADER}Add_fp32,PASS,64,0.75,0.75,"0.75"\n',
        {"Add_int problem-size=64": 0.5, "Add_fp32 problem-size=64": 0.75},
    ),
    "sycl.txt": Sample(
        "sycl-bench",
        "***** Results for Add_int*****\nproblem-size: 64\nrun-time-mean: 0.5 [s]\n"
        'run-time-samples: "0.25 0.75"\nVerification: PASS\n',
        {"Add_int problem-size=64": 0.5},
    ),
    "gromacs.log": Sample("gromacs", GROMACS, {"Performance": 57.6, "Core time": 3.0}),
    "benchdnn.txt": Sample("benchdnn", BENCHDNN, {"total time": 1.75}),
    "pytorch.json": Sample(
        "pytorch", '{"model": "vit", "latency_ms": 4.5, "warm": true}\n', {"latency_ms": 4.5}
    ),
    "perf.txt": Sample(
        "sycl-perf",
        'PERF_RESULT {"name": "submit", "variant": "", "value": 3.5, "stddev": 0.1, "unit": "us",'
        ' "min": 3.0, "reps": 9, "lower_is_better": true}\n',
        {"submit": 3.5},
    ),
    "upstream.json": Sample("upstream", json.dumps(UPSTREAM) + "\n", {"copy": 2.5, "fill": 7}),
    "upstream-twice.json": Sample(
        "upstream", json.dumps(json.dumps(UPSTREAM)), {"copy": 2.5, "fill": 7}
    ),
} | {name: Sample(*layout) for name, layout in LAYOUTS.items()}
