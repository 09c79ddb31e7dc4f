"""Made-up measurements in each layout that the source of a GPU tool or a harness can print."""

import json


def pretty(document):
    return json.dumps(document, indent=1) + "\n"


def nvbench_state(axes, seconds, bandwidth=None, skip=""):
    figures = {"nv/cold/time/cpu/mean": 9.0, "nv/cold/time/gpu/mean": seconds}
    figures |= {"nv/cold/time/gpu/min": 0.125, "nv/cold/bw/global/bytes_per_second": bandwidth}
    summaries = [
        {"tag": tag, "data": [{"name": "value", "type": "float64", "value": str(value)}]}
        for tag, value in figures.items()
        if value
    ]
    return {
        "device": 0,
        "type_config_index": 0,
        "axis_values": [{"name": name, "value": str(value)} for name, value in axes.items()],
        "summaries": None if skip else summaries,
        "is_skipped": bool(skip),
    } | ({"skip_reason": skip} if skip else {})


def nvbench_json(*states, device="Big GPU", major=1):
    return pretty(
        {
            "meta": {"version": {"json": {"major": major}}},
            "devices": [{"id": 0, "name": device}],
            "benchmarks": [{"name": "copy", "states": states}],
        }
    )


_OLD_STATE = {
    "device": 0,
    "type_config_index": 0,
    "axis_values": {"T": {"value": "F32"}, "N": {"value": "1024"}},
    "summaries": {
        "Average GPU Time (Cold)": {"value": {"type": "float64", "value": "0.25"}},
        "Average Global Memory Throughput": {"value": {"value": "2500000000"}},
    },
}
_COPY = "copy Device=0 N=1024 T=F32"
_NVBENCH = {_COPY: 0.25, f"{_COPY} [bandwidth]": 2.5}
NVBENCH_CSV = """\
Benchmark,Device,Device Name,T,N (pow2),N,Skipped,Samples,CPU Time (sec),Noise (%),GPU Time (sec),\
Noise (%),GlobalMem BW (bytes/sec),BWUtil (%),Mode
copy,0,Big GPU,F32,2^10,1024,No,9,0.5,0.1,0.25,0.1,2500000000,0.5,
fill,0,Big GPU,,,,No,9,0.5,0.1,0.125,0.1,,,fast
"""
NVBENCH_MARKDOWN = """\
# Log

```
Run:  [1/1] copy [Device=0 T=F32 N=2^10]
Pass: Cold: 250.000000ms GPU, 500.000000ms CPU, 2.25s total GPU, 4.50s total wall, 9x
```

# Benchmark Results

## copy

### [0] Big GPU

|  T  |      N      | Size  | Samples |  CPU Time  | Noise |  GPU Time  | Noise | GlobalMem BW |
|-----|-------------|-------|---------|------------|-------|------------|-------|--------------|
| F32 | 2^10 = 1024 | 4 KiB |      9x | 500.000 ms | 1.00% | 250.000 ms | 1.00% |   2.500 GB/s |
"""

NCCL = """\
# Collective test starting: all_reduce_perf
# nThread 1 nGpus 2 minBytes 8 maxBytes 8 step: 2(factor) iters: 20 agg iters: 1 graph: 0
#  Rank  0 Group  0 Pid 11 on node device  0 [0000:01:00] Big GPU
#  Rank  1 Group  0 Pid 11 on node device  1 [0000:02:00] Big GPU
#                                         out-of-place                  in-place
#  size      count   type  redop  root  time  algbw  busbw #wrong  time  algbw  busbw #wrong
#   (B) (elements)                      (us) (GB/s) (GB/s)         (us) (GB/s) (GB/s)
  65536      16384  float    sum    -1  20.5   3.20   4.80      0  16.5   3.97   5.96      0
# Out of bounds values : 0 OK
"""
NCCL_2019 = """\
#                                  out-of-place                  in-place
#  size      count   type  redop  time  algbw  busbw  error  time  algbw  busbw  error
#   (B) (elements)                (us) (GB/s) (GB/s)         (us) (GB/s) (GB/s)
  65536      16384  float         20.5   3.20   4.80  0e+00  16.5   3.97   5.96  0e+00
"""
NCCL_2017 = """\
#                            out-of-place                  in-place
#  bytes      N   type   op    time  algbw  busbw    res    time  algbw  busbw    res
   65536  16384  float  sum  0.0205   3.20   4.80  0e+00  0.0165   3.97   5.96  0e+00
"""
NCCL_JSON = {
    "nccl_version": 22800,
    "args": ["./build/all_reduce_perf", "-b", "64K"],
    "config": {"graph": 0, "devices": [{"rank": 0, "device_info": "Big GPU"}]},
    "results": [
        {"size": 65536, "type": "float", "redop": "sum", "root": "    -1"}
        | {"out_of_place": {"time": 20.5, "alg_bw": 3.2, "bus_bw": 4.8, "nwrong": 0}}
        | {"in_place": {"time": 16.5, "alg_bw": 3.97, "bus_bw": 5.96, "nwrong": None}}
    ],
    "out_of_bounds": {"count": 0},
    "errors": [""],
}
_RCCL = [
    {"name": "AllReduce", "ranks": 2, "size": 65536, "type": "float", "redop": "sum"}
    | {"inPlace": in_place, "time": time, "algBw": 3.2, "busBw": bus, "wrong": "0"}
    for in_place, time, bus in ((0, 20.5, 4.8), (1, 16.5, 5.96))
]
RCCL_CSV = """\
numCycle,collective,ranks,gpusperrank,size,type,redop,inplace,time,algbw,busbw,#wrong
0,"AllReduce",2,1,65536,"float","sum",0,20.5,3.2,4.8,"0"
0,"AllReduce",2,1,65536,"float","sum",1,16.5,3.97,5.96,"0"
"""


def _collective(name, redop=" redop=sum", scale=1):
    found = {}
    for place, time, bus in (("out-of-place", 20.5, 4.8), ("in-place", 16.5, 5.96)):
        label = f"{name} {place} size=65536 type=float{redop}".strip()
        found |= {label: round(time * scale, 6), f"{label} [busbw]": bus}
    return found


NVBANDWIDTH = """\
nvbandwidth Version: v0.8
Device 0: Big GPU (00000000:01:00)
Device 1: Big GPU (00000000:02:00)

Running device_to_device_memcpy_read_ce.
memcpy CE GPU(row) -> GPU(column) bandwidth (GB/s)
           0         1
 0       N/A    250.25
 1    260.75       N/A

SUM device_to_device_memcpy_read_ce 511.00

Running host_device_latency_sm.
memory latency SM CPU(row) <-> GPU(column) (ns)
           0
 0    600.25

SUM host_device_latency_sm 600.25
"""


def nvbandwidth_json(*tests):
    devices = ["0: Big GPU (00000000:01:00)"]
    return pretty({"nvbandwidth": {"GPU Device list": devices, "testcases": tests}})


def nvbandwidth_test(name, description, *rows):
    matrix = {"bandwidth_description": description, "bandwidth_matrix": rows}
    return {"name": name, "status": "Passed"} | matrix


_PEERS, _LATENCY = "device_to_device_memcpy_read_ce", "host_device_latency_sm"
_NVBANDWIDTH = {f"{_PEERS} row=0 column=1": 250.25, f"{_PEERS} row=1 column=0": 260.75}
_NVBANDWIDTH |= {f"{_LATENCY} row=0 column=0": 600.25}

BABELSTREAM = """\
BabelStream
Version: 5.0
Implementation: CUDA
Precision: double
Array size: 268.4 MB (=0.3 GB)
Using CUDA device Big GPU
Init: 0.1 s (=8000.5 MBytes/sec)
Function    MBytes/sec  Min (sec)   Max         Average
Copy        400000.250  0.00134     0.00136     0.00135
Triad       450000.750  0.00179     0.00181     0.00180
"""
BABELSTREAM_CSV = """\
phase,n_elements,sizeof,max_mbytes_per_sec,runtime
Init,33554432,8,8000.5,0.1
function,num_times,n_elements,sizeof,max_mbytes_per_sec,min_runtime,max_runtime,avg_runtime
Copy,100,33554432,8,400000.25,0.00134,0.00136,0.00135
Triad,100,33554432,8,450000.75,0.00179,0.00181,0.0018
"""
_STREAM = {"Copy": 400000.25, "Triad": 450000.75}

CLPEAK = """\
Platform: Some OpenCL
  Device: Big GPU
    Driver version  : 1.0 (Linux x64)
    Compute units   : 8

    Global memory bandwidth (GBPS)
      float   : 500.25
      float2  : 510.75

    Kernel launch latency : 5.25 us
"""
CLPEAK_XML_1 = """\
<?xml version="1.0" encoding="utf-8"?>
<clpeak os="Linux x64">
 <platform name="Some OpenCL"><device name="Big GPU" compute_units="8">
  <global_memory_bandwidth unit="gbps"><float>500.25</float><float2>510.75</float2>
  </global_memory_bandwidth>
  <kernel_launch_latency unit="us">5.25</kernel_launch_latency>
 </device></platform>
</clpeak>
"""
CLPEAK_XML_2 = """\
<clpeak format_version="2" clpeak_version="2.0">
 <run backend="OpenCL" platform="Some OpenCL" device="Big GPU"><prop name="Units" value="8"/>
  <category name="bandwidth"><test name="global_memory_bandwidth" unit="gbps">
   <metric name="float">500.2500</metric><metric name="float2">510.7500</metric>
  </test></category>
 </run>
</clpeak>
"""
CLPEAK_CSV = """\
format_version,backend,platform,device,driver,category,test,metric,unit,status,value,reason
2,"OpenCL","Some","Big GPU","1","bandwidth","global_memory_bandwidth","float","gbps","ok",500.25,""
2,"OpenCL","Some","Big GPU","1","bandwidth","global_memory_bandwidth","float2","gbps","ok",510.75,""
"""
_WIDTHS = {"float": 500.25, "float2": 510.75}
_WHERE = {"backend": "OpenCL", "platform": "Some OpenCL"}
_ENTRIES = [
    _WHERE
    | {"device": "Big GPU", "test": "global_memory_bandwidth", "unit": "gbps"}
    | {"metric": width, "value": value}
    for width, value in _WIDTHS.items()
]
_TEST = {"id": "global_memory_bandwidth", "unit": "GB/s", "direction": "higher_is_better"}
_TEST |= {"metrics": [{"id": width, "value": value} for width, value in _WIDTHS.items()]}
_BANDWIDTHS = {f"Global memory bandwidth {w} device=Big GPU": v for w, v in _WIDTHS.items()}
_CLPEAK = _BANDWIDTHS | {"Kernel launch latency device=Big GPU": 5.25}

CATCH2_XML = """\
<?xml version="1.0" encoding="UTF-8"?>
<Catch2TestRun name="memory" xml-format-version="3">
 <TestCase name="vector" filename="memory.cpp" line="5"><Section name="small">
  <BenchmarkResults name="copy &lt;int&gt;" samples="100" iterations="9">
   <mean value="120.5" lowerBound="119" upperBound="122"/><standardDeviation value="2.5"/>
  </BenchmarkResults></Section>
  <OverallResult success="true"/>
 </TestCase>
</Catch2TestRun>
"""
CATCH2 = f"""\
{"-" * 79}
vector
  small
{"-" * 79}
memory.cpp:6
{"." * 79}

benchmark name                       samples       iterations    est run time
                                     mean          low mean      high mean
                                     std dev       low std dev   high std dev
{"-" * 79}
copy <int>                                     100             9     1.0845 ms
                                          120.5 ns        119 ns        122 ns
                                            2.5 ns          2 ns          3 ns

{"=" * 79}
"""

CRITERION = """\
clone/8                 time:   [11.500 ns 12.500 ns 13.500 ns]
                        thrpt:  [565.14 MiB/s 610.35 MiB/s 663.42 MiB/s]
                 change:
                        time:   [-1.5000% +0.5000% +2.5000%] (p = 0.50 > 0.05)
                        thrpt:  [-2.4390% -0.4975% +1.5228%]
a name too long for its column
                        time:   [1.2500 µs 1.5000 µs 1.7500 µs]
"""
_MESSAGE = {"reason": "benchmark-complete", "id": "clone/8", "unit": "ns"}
_MESSAGE |= {"iteration_count": [1, 2], "measured_values": [12.0, 26.0]}
_MESSAGE |= {"throughput": [{"per_iteration": 8, "unit": "bytes"}]}
_MESSAGE |= {"typical": {"estimate": 12.5, "unit": "ns"}}
CRITERION_CSV = """\
group,function,value,throughput_num,throughput_type,sample_measured_value,unit,iteration_count,x
clone,,8,,,25.0,ns,2,0
clone,,8,,,50.0,ns,4,0
"""

GO = """\
goos: linux
pkg: example.com/a
cpu: Some CPU
BenchmarkCopy/size=8-4   \t 1000000\t        52.5 ns/op\t      16 B/op
PASS
ok  \texample.com/a\t1.5s
goos: linux
pkg: example.com/b
BenchmarkCopy/size=8-4   \t    2000\t      1200.25 ns/op
PASS
ok  \texample.com/b\t1.5s
"""
_GO = {"BenchmarkCopy/size=8-4 pkg=example.com/a": 52.5}
_GO |= {"BenchmarkCopy/size=8-4 pkg=example.com/a [B/op]": 16}
_EVENTS = ["pkg: example.com/a\n", "BenchmarkCopy/size=8-4 \t", " 9\t 52.5 ns/op\t 16 B/op\n"]

ASV = {
    "commit_hash": "ab" * 20,
    "env_name": "py3.12",
    "date": 1_700_000_000_000,
    "params": {"machine": "bench1"},
    "result_columns": ["result", "params", "version"],
    "results": {"suite.time_sort": [[0.25, 2.5], [["10", "100"]], "1f"]},
    "version": 2,
}


def data_js(*runs, suite="Benchmark", tool="customSmallerIsBetter"):
    """Each run is a commit, a day of January 1970, and the value of "copy"."""
    entries = [
        {"commit": {"id": commit, "message": "NaN, {or} not"}, "date": day * 86_400_000}
        | {"tool": tool, "benches": [{"name": "copy", "value": value, "unit": "points"}]}
        for commit, day, value in runs
    ]
    document = {"repoUrl": "https://github.com/owner/repo", "entries": {suite: entries}}
    return f"window.BENCHMARK_DATA = {pretty(document)}"


def data_js_of(tool, *runs):
    """Each run is a list of entries. They are a day apart."""
    entries = [
        {"commit": {"id": f"{day:040x}"}, "date": day * 86_400_000, "tool": tool, "benches": run}
        for day, run in enumerate(runs, 1)
    ]
    return f"window.BENCHMARK_DATA = {pretty({'entries': {'Benchmark': entries}})}"


HYPERFINE_2 = {
    "schema_version": 2,
    "results": [
        {
            "command": "cp a b",
            "name": "copy",
            "measurements": [
                {"time_wall_clock": {"value": time, "unit": "second"}, "exit_code": 0}
                for time in (1.0, 1.25, 2.25)
            ],
            "summary": {"time_wall_clock": {"unit": "second", "mean": 1.5, "median": 1.25}},
        }
    ],
}
_TABLE = {"copy": 1.5, "fill": 1200.25}

# A file's name, then its format, its text and its values.
LAYOUTS = {
    "nvbench.json": (
        "nvbench",
        nvbench_json(nvbench_state({"T": "F32", "N": 1024}, 0.25, 2.5e9)),
        _NVBENCH,
    ),
    "nvbench-2021.json": (
        "nvbench",
        pretty({"benchmarks": [{"name": "copy", "states": {"Device=0 T=F32": _OLD_STATE}}]}),
        _NVBENCH,
    ),
    "nvbench.csv": ("nvbench", NVBENCH_CSV, _NVBENCH | {"fill Device=0 Mode=fast": 0.125}),
    "nvbench.md": ("nvbench", NVBENCH_MARKDOWN, _NVBENCH | {_COPY: 250}),
    "nccl.txt": ("nccl-tests", NCCL, _collective("all_reduce")),
    "nccl-2019.txt": ("nccl-tests", NCCL_2019, _collective("", redop="")),
    "nccl-2017.txt": ("nccl-tests", NCCL_2017, _collective("", scale=0.001)),
    "nccl.json": ("nccl-tests", pretty(NCCL_JSON), _collective("all_reduce")),
    "rccl.json": ("nccl-tests", pretty(_RCCL), _collective("AllReduce")),
    "rccl.csv": ("nccl-tests", RCCL_CSV, _collective("AllReduce")),
    "nvbandwidth.txt": ("nvbandwidth", NVBANDWIDTH, _NVBANDWIDTH),
    "nvbandwidth.json": (
        "nvbandwidth",
        nvbandwidth_json(
            nvbandwidth_test(_PEERS, "bandwidth (GB/s)", ["N/A", "250.25"], ["260.75", "N/A"]),
            nvbandwidth_test(_LATENCY, "memory latency SM (ns)", ["600.25"]),
        ),
        _NVBANDWIDTH,
    ),
    "babelstream.txt": ("babelstream", BABELSTREAM, _STREAM),
    "babelstream.csv": ("babelstream", BABELSTREAM_CSV, _STREAM),
    "clpeak.txt": ("clpeak", CLPEAK, _CLPEAK),
    "clpeak-1.xml": ("clpeak", CLPEAK_XML_1, _CLPEAK),
    "clpeak-2.xml": ("clpeak", CLPEAK_XML_2, _BANDWIDTHS),
    "clpeak-2.csv": ("clpeak", CLPEAK_CSV, _BANDWIDTHS),
    "clpeak-2.json": (
        "clpeak",
        pretty({"format_version": 2, "clpeak_version": "2.0", "entries": _ENTRIES}),
        _BANDWIDTHS,
    ),
    "clpeak-3.json": (
        "clpeak",
        pretty(
            {"format_version": 3, "clpeak_version": "3.0"}
            | {"devices": [_WHERE | {"name": "Big GPU", "tests": [_TEST]}]}
        ),
        _BANDWIDTHS,
    ),
    "table.csv": ("csv", "Name,Time (ms),Note\ncopy,1.5,x\nfill,1200.25,y\n", _TABLE),
    "table.md": (
        "csv",
        "| Name | Time (ms) |\n|---|--:|\n| copy | 1.5 |\n| fill | 1200.25 |\n",
        _TABLE,
    ),
    "table.txt": (
        "csv",
        "   Name  Time (ms)  Note\n0  copy        1.5     x\n1  fill    1200.25     y\n",
        _TABLE,
    ),
    "catch2.xml": ("catch2", CATCH2_XML, {"vector/small/copy <int>": 120.5}),
    "catch2.txt": ("catch2", CATCH2, {"vector/small/copy <int>": 120.5}),
    "criterion.txt": (
        "criterion",
        CRITERION,
        {"clone/8": 12.5, "clone/8 [throughput]": 610.35, "a name too long for its column": 1.5},
    ),
    "criterion-libtest.txt": (
        "criterion",
        "test clone/8 ... bench:       1,250 ns/iter (+/- 20)\n",
        {"clone/8": 1250},
    ),
    "criterion.jsonl": (
        "criterion",
        json.dumps(_MESSAGE) + '\n{"reason": "group-complete"}\n',
        {"clone/8": 12.5, "clone/8 [throughput]": 6.4e8},
    ),
    "criterion.csv": ("criterion", CRITERION_CSV, {"clone/8": 12.5}),
    "go.txt": ("go", GO, _GO | {"BenchmarkCopy/size=8-4 pkg=example.com/b": 1200.25}),
    "go.jsonl": (
        "go",
        "".join(json.dumps({"Action": "output", "Output": text}) + "\n" for text in _EVENTS),
        _GO,
    ),
    "bencher.json": (
        "bencher",
        pretty({"copy": {"latency": {"value": 88.5}, "throughput": {"value": 1200.25}}}),
        {"copy": 88.5, "copy [throughput]": 1200.25},
    ),
    "bencher-1.json": (
        "bencher",
        pretty({"copy": [{"parameters": {"n": 8}, "measures": {"latency": {"value": 88.5}}}]}),
        {"copy n=8": 88.5},
    ),
    "action.json": (
        "github-action-benchmark",
        pretty([{"name": name, "value": value, "unit": "ms"} for name, value in _TABLE.items()]),
        _TABLE,
    ),
    "asv.json": (
        "asv",
        pretty(ASV),
        {"suite.time_sort param1=10": 0.25, "suite.time_sort param1=100": 2.5},
    ),
    "hyperfine-2.json": ("hyperfine", pretty(HYPERFINE_2), {"copy": 1.5}),
}
