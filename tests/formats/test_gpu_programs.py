"""Clocks, failures and rarer layouts of nvbench, nccl-tests, rccl-tests, nvbandwidth and clpeak."""

import layouts
import pytest
from layouts import NCCL, NCCL_JSON, nvbandwidth_json, nvbandwidth_test, pretty
from outputs import SAMPLES, read, reasons, statuses, values

THROTTLED = {
    "json": layouts.nvbench_json(layouts.nvbench_state({}, 0.25))
    .replace("cold/time/gpu/mean", "batch/time/gpu/mean")
    .replace("cold/time", "other"),
    "csv": "Benchmark,Device,Device Name,Skipped,Samples,GPU Time (sec),Batch GPU (sec)\n"
    "copy,0,Big GPU,No,0,,0.25\n",
    "md": "## copy\n### [0] Big GPU\n| Samples | Samples | Batch GPU |\n|--|--|--|\n"
    "| 0x | 9x | 0.25 s |\n",
}


@pytest.mark.parametrize("text", THROTTLED.values(), ids=THROTTLED)
def test_nvbenchs_batch_time_never_stands_in_for_the_cold_time(text):
    [result] = read("nvbench", text).values()
    assert (result.status, "throttling" in result.reason) == ("failed", True)
    assert statuses("nvbench", text, metric="median") == {"copy Device=0": "failed"}
    assert values("nvbench", text, metric="batch_time") == {"copy Device=0": 0.25}


@pytest.mark.parametrize(
    ("config", "listed", "ranks"),
    [({}, [0, 1], "2"), ({"ngpus": 8}, [0], "8"), ({"ngpus": 2, "nthreads": 2}, [0, 4], "8")],
    ids=["a process each", "one process", "two processes"],
)
def test_nccls_json_lists_one_rank_of_each_process(config, listed, ranks):
    config = config | {"devices": [{"rank": rank} for rank in listed]}
    found = read("nccl-tests", pretty(NCCL_JSON | {"config": config}))
    assert {result.settings["ranks"] for result in found.values()} == {ranks}


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("node: Test CUDA failure a.cu:9 'no memory'", "Test CUDA failure a.cu:9 'no memory'"),
        (" .. node pid 11: Test failure a.cu:9", "Test failure a.cu:9"),
        ("node: Test timeout (9s) a.cu:9", "Test timeout (9s) a.cu:9"),
        ("  131072  32768  float  sum  -1node: Test NCCL failure a:9", "Test NCCL failure a:9"),
        ("# Avg bus bandwidth    : 5.38 FAILED", "Avg bus bandwidth    : 5.38 FAILED"),
    ],
)
def test_a_log_of_nccl_that_ends_in_a_failure_is_not_clean(line, reason):
    text = NCCL.replace("# Out of bounds values : 0 OK", line)
    assert reasons("nccl-tests", text) == {"bench": reason}


def test_a_collective_that_stopped_early_is_a_failure_in_json_and_before_another():
    stopped = {key: value for key, value in NCCL_JSON.items() if key != "out_of_bounds"}
    unfinished = NCCL.rpartition("# Out")[0]
    for text in pretty(stopped | {"start_time": "noon"}), unfinished + NCCL:
        assert "stopped before" in reasons("nccl-tests", text)["bench"]


@pytest.mark.parametrize(
    "text",
    [NCCL.replace(" time ", " cputime "), pretty(NCCL_JSON).replace('"time"', '"cpu_time"')],
    ids=["table", "json"],
)
def test_nccls_host_time_is_a_series_of_its_own(text):
    assert values("nccl-tests", text) == {
        label if label.endswith("]") else f"{label} [cpu_time]": value
        for label, value in SAMPLES["nccl.txt"].values.items()
    }
    assert set(statuses("nccl-tests", text, metric="time").values()) == {"failed"}


def test_rccl_with_nameless_gpus_one_placement_and_its_algorithm():
    text = (
        "# nThread 1 nGpus 2\n#   Rank  1 Pid 11 on node device  1 [0000:02:00.0] \n"
        "#                           in-place\n"
        "# size count type redop root time algbw busbw #wrong algo proto nchannels\n"
        "  64 16 float sum -1 20.5 3.20 4.80 N/A RING SIMPLE 8\n# Out of bounds values : 0 OK\n"
    )
    time, _ = read("nccl-tests", text).values()
    assert (time.label, time.value) == ("in-place size=64 type=float redop=sum", 20.5)
    assert time.settings == {"ranks": "2"}


def test_rccls_files_give_the_gpus_of_each_rank():
    found = read("nccl-tests", layouts.RCCL_CSV.replace(",2,1,", ",2,4,"))
    assert {result.settings["gpusperrank"] for result in found.values()} == {"4"}


def test_nvbandwidths_tests_of_several_nodes_have_the_labels_of_its_json():
    text = (
        "Running all.\nmulticast SM All -> All Gpus total bandwidth (GB/s)\n"
        "      0\n 0   700.25\n\n&&&& PERF all 700.25 +GB/s\n"
        "Running halves.\nBisect benchmarking, simultaneous write CE BW\n"
        "          0\n 0-> 1  380.50\n 1->10  390.75\n\nSUM halves 771.25\n"
    )
    document = nvbandwidth_json(
        nvbandwidth_test("all", "multicast (GB/s)", ["700.25"]),
        nvbandwidth_test("halves", "Bisect", ["380.5"], ["390.75"]),
    )
    for output in text, document:
        assert {k: (r.value, r.unit) for k, r in read("nvbandwidth", output).items()} == {
            "all row=0 column=0": (700.25, "GB/s"),
            "halves row=0 column=0": (380.5, "GB/s"),
            "halves row=1 column=0": (390.75, "GB/s"),
        }


def test_nvbandwidth_names_what_it_waives():
    text = "Waived a: no peers\nRunning b.\nSkipping b: no such buffer\n"
    assert statuses("nvbandwidth", text) == {"a": "skipped", "b": "skipped"}
    assert reasons("nvbandwidth", text)["a"] == "no peers"


@pytest.mark.parametrize(
    "text",
    [layouts.CLPEAK_XML_2.replace("gbps", "gtexels"), layouts.CLPEAK.replace("GBPS", "GTEXELS")],
)
def test_clpeaks_texels_are_a_rate(text):
    result, *_ = read("clpeak", text).values()
    assert (result.lower_is_better, result.notes) == (False, ())
