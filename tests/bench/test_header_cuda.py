"""steadybench_cuda.h against a stand-in for the driver."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from steadybench.bench.launch import INCLUDE

STRICT = ["-Wall", "-Wextra", "-pedantic", "-Wshadow", "-Werror", f"-I{INCLUDE}"]
DRIVER = Path(__file__).with_name("stand_in_driver.c")
LAUNCH = 5000  # what the stand-in's host takes for each kernel

IN_C = r"""
#include <steadybench_cuda.h>
void kernel(void *stream, long long time), fault(void), reset_device(void);
int cuCtxSynchronize(void);
static char other_stream;
STEADYBENCH_CASE(timed, (device, 0, 1), (cold, 0, 1)) {
  if (cold) steadybench_cold_l2();
  if (device) steadybench_device_clock(NULL); else steadybench_host_clock();
  steadybench_bytes(4096);
  STEADYBENCH_LOOP kernel(NULL, 12000);
  reset_device();
}
STEADYBENCH_CASE(two_streams, (named, 0, 1)) {
  steadybench_device_clock(named ? (struct CUstream_st *)&other_stream : NULL);
  STEADYBENCH_LOOP { kernel(NULL, 2000); kernel(&other_stream, 3000); kernel(&other_stream, 4000); }
}
STEADYBENCH_CASE(waits, (every, 1, 30)) {
  int passes = 0;
  steadybench_device_clock(NULL);
  STEADYBENCH_LOOP {
    kernel(NULL, 1000);
    if (++passes % every == 0) { cuCtxSynchronize(); kernel(NULL, 1000); }
  }
}
STEADYBENCH_CASE(idle) { steadybench_device_clock(NULL); STEADYBENCH_LOOP {} }
STEADYBENCH_CASE(faults, (device, 0, 1)) {
  int passes = 0;
  if (device) steadybench_device_clock(NULL); else steadybench_host_clock();
  STEADYBENCH_LOOP { kernel(NULL, 1000); if (++passes == 3) fault(); }
}
STEADYBENCH_CASE(late) { STEADYBENCH_LOOP steadybench_cold_l2(); }
STEADYBENCH_CASE(plain) { STEADYBENCH_LOOP kernel(NULL, 1000); }
"""
# With as much of the runtime as the header uses.
IN_CPP = r"""
#define CUDART_VERSION 13000
enum cudaError_t { cudaSuccess, cudaErrorInvalidConfiguration = 9 };
static cudaError_t last;
static cudaError_t cudaGetLastError() { cudaError_t was = last; last = cudaSuccess; return was; }
static const char *cudaGetErrorString(cudaError_t) { return "invalid configuration"; }
#include <steadybench_cuda.h>
extern "C" void kernel(void *stream, long long time);
extern "C" int cuCtxSynchronize();
STEADYBENCH_CASE(pair) {
  int out = 0;
  steadybench::device_clock();
  STEADYBENCH_VERSUS {
    STEADYBENCH_LOOP_OF(slow) { kernel(nullptr, 9000); out = 1; }
    STEADYBENCH_LOOP_OF(quick) { kernel(nullptr, 3000); out = 2; }
  }
  steadybench::check(out);
}
STEADYBENCH_CASE(submits) {
  steadybench::wait_untimed(cuCtxSynchronize);
  steadybench::cold_l2();
  STEADYBENCH_LOOP kernel(nullptr, 12000);
}
STEADYBENCH_CASE(bad_launch) {
  steadybench::host_clock();
  STEADYBENCH_LOOP last = cudaErrorInvalidConfiguration;
}
int main() { return steadybench_main(); }
"""
ON_DEVICE, COLD_ON_DEVICE = "timed device=1 cold=0", "timed device=1 cold=1"
ON_HOST, COLD_ON_HOST = "timed device=0 cold=0", "timed device=0 cold=1"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    if not (shutil.which("cc") and shutil.which("c++")):
        pytest.skip("needs cc and c++")
    folder = tmp_path_factory.mktemp("cuda")
    (folder / "a.c").write_text(IN_C)
    (folder / "b.cpp").write_text(IN_CPP)
    (folder / "old").mkdir()
    driver = ["cc", "-shared", "-fPIC", "-Wl,-soname,libcuda.so.1", DRIVER, "-o"]
    for command in (
        [*driver, "libcuda.so.1"],
        [*driver, "old/libcuda.so.1", "-DOLD"],
        ["cc", "-std=c99", *STRICT, "-c", "a.c"],
        ["c++", "-std=c++11", *STRICT, "a.o", "b.cpp", "libcuda.so.1", "-ldl"],
    ):
        subprocess.run(command, cwd=folder, check=True)
    return folder


@pytest.fixture
def ask(folder, talk, monkeypatch):
    """Takes a case's label, and requests for it without their index."""
    monkeypatch.setenv("LD_LIBRARY_PATH", str(folder))
    labels = [case["label"] for case in talk([folder / "a.out"]).cases]
    return lambda label, *asked: talk(
        [folder / "a.out"], *(f"{labels.index(label)} {one}" for one in asked)
    )


@pytest.mark.parametrize(
    ("label", "time"),
    [
        (ON_DEVICE, 12000),
        (COLD_ON_DEVICE, 24000),
        (ON_HOST, LAUNCH + 12000),
        (COLD_ON_HOST, LAUNCH + 24000),
        ("two_streams named=0", 7000),
        ("two_streams named=1", 7000),
        ("submits", LAUNCH),
    ],
)
def test_each_clock_reads_what_it_should_and_no_work_of_ours(ask, label, time):
    """The renewal also follows a reset of the device, after which old handles fail."""
    first, renewed, many = ask(label, "1", "3 renew values", "500").answers
    assert first == many == {"value": time, "mean": time}
    assert renewed["values"] == [time] * 3


def test_the_report_names_the_clock_the_gpu_its_peak_and_the_hosts_time(ask):
    assert ask(COLD_ON_DEVICE, "20", "1 end").answers[-1] == {
        "ended": True,
        "spent": True,
        "settings": {"process": "own", "clock": "device", "cold_l2": "yes"},
        "facts": {"device": "Stand-in", "address": "0000:3b:00.0"},
        "work": {"bytes": 4096, "peak_bandwidth": 2 * 2e9 * 4096 / 8},
        "first": LAUNCH + 24000,
        "host_time": LAUNCH + 24000,
    }
    on_host = ask(ON_HOST, "20", "1 end").answers[-1]
    assert on_host["settings"] == {"process": "own", "clock": "host", "cold_l2": "no"}
    assert "host_time" not in on_host


def test_a_case_that_uses_none_of_it_reports_as_it_would_without_it(ask):
    assert ask("plain", "2", "1 end").answers[-1] == {
        "ended": True,
        "spent": True,
        "settings": {"process": "own"},
        "first": LAUNCH,
    }


def test_each_implementation_has_its_own_times_and_values(ask):
    done = ask("pair", *["20 of=slow", "20 of=quick"] * 2, "1 end check")
    *answers, report = done.answers
    assert [answer["value"] for answer in answers] == [9000, 3000] * 2
    assert {
        name: (own["host_time"], own["results"]["first"][0]["numbers"])
        for name, own in report["implementations"].items()
    } == {"slow": (LAUNCH + 9000, [1]), "quick": (LAUNCH + 3000, [2])}


@pytest.mark.parametrize("label", [COLD_ON_DEVICE, COLD_ON_HOST])
def test_a_trace_has_exactly_its_passes_in_its_spans_and_nothing_of_ours(ask, label):
    done = ask(label, "3 trace")
    assert all("trace" in case["takes"] for case in done.cases)
    spans = done.answers[0]["spans"]
    assert [(b - a, c - a) for a, b, c in spans] == [(LAUNCH, LAUNCH + 24000)] * 3
    ours = [line.split() for line in done.log.splitlines()]
    assert [kind for kind, _ in ours] == ["flush"] * 3
    assert not any(start <= int(time) < end for start, _, end in spans for _, time in ours)


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="counts need x86-64")
def test_a_count_has_no_gate_or_flush_and_asks_for_the_own_thread(ask):
    done = ask(COLD_ON_DEVICE, "3 count")
    assert (done.answers, done.log) == ([{"value": 1}], "")


def test_one_pass_that_waits_for_the_device_is_made_again(ask):
    assert ask("waits every=30", "40 values").answers[0]["values"] == [1000] * 40


@pytest.mark.parametrize(
    ("label", "variable", "words"),
    [
        ("waits every=1", "", "its pass waits for the device"),
        ("idle", "", "the device's clock sees no work"),
        (ON_DEVICE, "TWO_GPUS", "it has started several GPUs"),
        (ON_HOST, "TWO_GPUS", "it has started several GPUs"),
    ],
)
def test_what_the_clock_cannot_see_is_unfair(ask, monkeypatch, label, variable, words):
    monkeypatch.setenv(variable or "NOTHING", "1")
    [answer] = ask(label, "20").answers
    assert answer["unfair"] is True
    assert answer["error"].startswith(words)


def test_a_driver_that_cannot_join_streams_serves_only_the_hosts_clock(ask, folder, monkeypatch):
    monkeypatch.setenv("LD_LIBRARY_PATH", str(folder / "old"))
    [answer] = ask(ON_DEVICE, "2").answers
    assert answer["unfair"] is True
    assert "CUDA 12.5 or later" in answer["error"]
    assert ask(COLD_ON_HOST, "2").answers[0]["value"] == LAUNCH + 24000


@pytest.mark.parametrize(
    ("label", "variable", "words"),
    [
        ("faults device=0", "", "CUDA error 700 in its loop: as the stand-in says"),
        ("faults device=1", "", "CUDA error 700 in its loop: as the stand-in says"),
        ("bad_launch", "", "CUDA error 9 in its loop: invalid configuration"),
        ("late", "", "its clock and a cold L2 must be chosen before its loop"),
        (ON_DEVICE, "NO_GPU", "CUDA error 100 from cuInit"),
        (COLD_ON_DEVICE, "NO_MEMORY", "CUDA error 2 in taking 256 MiB for steadybench_cold_l2"),
    ],
)
def test_an_error_fails_the_case(ask, monkeypatch, label, variable, words):
    monkeypatch.setenv(variable or "NOTHING", "1")
    [answer] = ask(label, "5").answers
    assert answer.keys() == {"error"}
    assert answer["error"].startswith(words)


@pytest.mark.skipif(not shutil.which("ptxas"), reason="needs ptxas")
def test_the_gate_is_valid_ptx(folder):
    program = (folder / "a.out").read_bytes()
    Path("gate.ptx").write_bytes(program[program.index(b".version 6") :].partition(b"\0")[0])
    subprocess.run(["ptxas", "-arch=sm_90", "gate.ptx", "-o", "gate.cubin"], check=True)
    assert b"steadybench_gate" in Path("gate.cubin").read_bytes()
