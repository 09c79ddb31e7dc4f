import os
import shutil
import subprocess
from pathlib import Path

import pytest

from steadybench.bench.launch import INCLUDE

EXAMPLES = Path(__file__).parents[2] / "examples"
STRICT = ["-Wall", "-Wextra", "-pedantic", "-Wshadow", "-Werror", f"-I{INCLUDE}"]

# The linker gives the header this clock, which moves only when a case says so.
IN_C = r"""
#include <steadybench.h>
long long now, reading;
int __wrap_clock_gettime(int clock, struct timespec *time) {
  now += reading;
  time->tv_sec = now / 1000000000, time->tv_nsec = now % 1000000000;
  return clock * 0;
}
STEADYBENCH_CASE(steady, (ns, 100, 5000), (spare, -1, 1 << 20)) {
  printf("up %lld\n", ns);
  STEADYBENCH_LOOP now += ns;
  printf("down %lld\n", ns);
}
STEADYBENCH_CASE(stalls) {
  int calls = 0;
  STEADYBENCH_LOOP now += ++calls % 50 ? 100 : 10100;
}
STEADYBENCH_CASE(dear_clock, (ns, 100, 5000)) {
  reading = 50;
  STEADYBENCH_LOOP now += ns;
  reading = 0;
}
STEADYBENCH_CASE(skips) { steadybench_skip("no device"); }
STEADYBENCH_CASE(no_loop) {}
STEADYBENCH_CASE(breaks) { STEADYBENCH_LOOP { if (now >= 0) break; } }
STEADYBENCH_CASE(returns) { STEADYBENCH_LOOP { if (now >= 0) return; } }
"""
IN_CPP = r"""
#include <steadybench.hpp>
#include <stdexcept>
extern "C" long long now;
STEADYBENCH_CASE(waits) {
  steadybench::wait([] { now += 900; });
  STEADYBENCH_LOOP steadybench::keep(now += 100);
}
STEADYBENCH_CASE(submits) {
  steadybench::wait_untimed([] { now += 900; });
  STEADYBENCH_LOOP now += 100;
}
STEADYBENCH_CASE(loses_device) {
  steadybench::wait([] { return 700; });
  STEADYBENCH_LOOP {}
}
STEADYBENCH_CASE(throws) {
  STEADYBENCH_LOOP { if (now >= 0) throw std::runtime_error("a \"größe\"\\\n"); }
}
int main() { return steadybench_main(); }
"""


def needs(program):
    if not shutil.which(program):
        pytest.skip(f"needs {program}")
    return program


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("header")
    (folder / "a.c").write_text(IN_C)
    (folder / "b.cpp").write_text(IN_CPP)
    for command in (
        [needs("cc"), "-std=c99", "-O2", *STRICT, "-c", "a.c"],
        [needs("c++"), "-std=c++11", *STRICT, "a.o", "b.cpp", "-Wl,--wrap=clock_gettime"],
    ):
        subprocess.run(command, cwd=folder, check=True)
    return [folder / "a.out"]


@pytest.fixture
def ask(program, talk):
    """Takes requests with labels in place of indices."""
    labels = [case["label"] for case in talk(program).cases]
    return lambda *asked: talk(program, *(f"{labels.index(one)} {rest}" for one, rest in asked))


FAST, SLOW = "steady ns=100 spare=-1", "steady ns=5000 spare=-1"


def test_the_cases_of_c_and_cpp_files_are_listed_together(program, talk):
    done = talk(program)
    assert (done.code, len(done.cases), done.log) == (0, 15, "")
    assert done.cases[1] == {
        "label": "steady ns=100 spare=1048576",
        "unit": "ns",
        "takes": [
            "renew",
            "values",
            "end",
            "check",
            *["count", "own"] * (os.uname().machine == "x86_64"),
        ],
        "parameters": {"ns": 100, "spare": 2**20},
        "sweep": "steady",
    }
    assert done.cases[-1] == {"label": "throws", "unit": "ns", "takes": done.cases[1]["takes"]}


def test_a_case_stays_set_up_until_another_or_a_renewal_is_asked_for(ask):
    done = ask((FAST, "1"), (FAST, "9"), (FAST, "9 renew"), (SLOW, "2"))
    assert done.log.splitlines() == ["up 100", "down 100"] * 2 + ["up 5000", "down 5000"]
    assert done.answers == [{"value": ns, "mean": ns} for ns in (100, 100, 100, 5000)]


@pytest.mark.parametrize(
    ("label", "iterations", "time", "values"),
    [
        (FAST, 256, 100, 256),
        (FAST, 2**24, 100, 10_000),
        (SLOW, 5000, 5000, 5000),
        ("waits", 1000, 1000, 1000),
        ("submits", 20_000, 100, 10_000),
    ],
)
def test_values_are_those_of_single_calls(ask, label, iterations, time, values):
    [answer] = ask((label, f"{iterations} values")).answers
    assert answer == {"value": time, "mean": time, "values": [time] * values}


def test_only_short_calls_are_batched_so_that_the_clock_does_not_show(ask):
    short, long = ask(("dear_clock ns=100", "25600"), ("dear_clock ns=5000", "2560")).answers
    assert (short["value"], long["value"]) == (100.5, 5050)


def test_the_longest_lead_in_that_the_runner_asks_for_is_answered(ask):
    assert ask((FAST, str(16 * 2**23))).answers == [{"value": 100, "mean": 100}]


def test_a_stall_in_one_call_of_fifty_shows_in_the_mean_and_whole_in_the_values(ask):
    batched, single = ask(("stalls", "1000"), ("stalls", "1000 values")).answers
    assert batched == {"value": 100, "mean": pytest.approx(300, abs=1)}
    assert sorted(single["values"]) == [100] * 980 + [10100] * 20


def test_a_stall_on_one_of_the_single_calls_that_begin_a_slice_counts_in_the_mean(ask):
    _, answer = ask(("stalls", "48"), ("stalls", "297")).answers  # the 50th to the 349th call
    assert answer == {"value": 100, "mean": 300}


@pytest.mark.parametrize(
    ("label", "answer"),
    [
        ("skips", {"skip": "no device"}),
        ("no_loop", {"error": "it returns without a STEADYBENCH_LOOP"}),
        ("breaks", {"error": "it breaks out of STEADYBENCH_LOOP"}),
        ("returns", {"error": "it returns from inside STEADYBENCH_LOOP"}),
        ("loses_device", {"error": "waiting for the device gave status 700"}),
        ("throws", {"error": 'a "größe"\\\n'}),
    ],
)
def test_a_case_without_a_value_says_why_and_harms_no_other(ask, label, answer):
    answers = ask((label, "1"), (label, "500"), (FAST, "1")).answers
    assert answers == [answer, answer, {"value": 100, "mean": 100}]


def test_a_line_that_is_no_request_gets_an_error(program, talk):
    lines = ["", "15 1", "-1 1", "0 0", "0 1 fast", f"0 {2**30 + 1}"]
    *errors, answer = talk(program, *lines, "0 1").answers
    assert errors == [{"error": "the line is not a request"}] * len(lines)
    assert answer["value"] == 100


def test_run_by_hand_it_prints_a_table(program):
    done = subprocess.run(program, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    rows = [" ".join(line.split()) for line in done.stdout.splitlines()]
    assert {"case median mean", f"{SLOW} 5.000 us 5.000 us", "skips skip: no device"} < set(rows)
    assert done.returncode == 1


def test_cmake_finds_it_in_the_folder_that_include_prints(cli, talk):
    folder = cli("include").out.removesuffix("\n")
    configure = ["-S", EXAMPLES / "c", "-B", "build", f"-Dsteadybench_DIR={folder}"]
    for arguments in (configure, ["--build", "build"]):
        subprocess.run([needs("cmake"), *arguments], check=True)
    assert talk(["build/fill"], "0 10").answers[0]["value"] > 0


@pytest.mark.parametrize("name", ["scale", "negate"])
def test_nvcc_compiles_the_cuda_examples_without_a_warning(name):
    flags = ["-Werror", "all-warnings", "-Xcompiler", "-Wall,-Wextra,-Werror", f"-I{INCLUDE}"]
    subprocess.run([needs("nvcc"), *flags, "-c", EXAMPLES / f"cuda/{name}.cu"], check=True)
    assert Path(f"{name}.o").is_file()
