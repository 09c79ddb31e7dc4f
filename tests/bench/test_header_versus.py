"""The headers' implementations side by side, and the work of a pass."""

import platform
import shutil
import subprocess

import pytest

from steadybench.bench.launch import INCLUDE

STRICT = ["-Wall", "-Wextra", "-pedantic", "-Wshadow", "-Werror", f"-I{INCLUDE}"]
# Optimisers reorder the entries by which the loops are found, and linkers drop unused sections.
COMPILERS = {
    "cc": (["cc", "-std=c99", "-O2"], ["c++", "-std=c++11"]),
    "clang": (["clang", "-std=c99", "-O2"], ["clang++", "-std=c++11"]),
}

# The linker gives the header this clock, which moves only when a case says so.
IN_C = r"""
#include <steadybench.h>
long long now;
int __wrap_clock_gettime(int clock, struct timespec *time) {
  time->tv_sec = now / 1000000000, time->tv_nsec = now % 1000000000;
  return clock * 0;
}
STEADYBENCH_CASE(three, (n, 1, 2)) {
  int out = 0, cold = 1;
  puts("up");
  steadybench_bytes(4e6); steadybench_flops(8e9);
  STEADYBENCH_VERSUS {
    STEADYBENCH_LOOP_OF(naive) { now += 2000000 * n; out += 7; }
    STEADYBENCH_LOOP_OF(tiled) { now += 1000000 * (n + cold); out += 7; cold = 0; }
    STEADYBENCH_LOOP_OF(lazy) now += 500000;
  }
  steadybench_check(out);
  steadybench_tolerance(0.5);
  puts("down");
}
STEADYBENCH_CASE(uncleared) {
  int *out = malloc(8000);
  steadybench_keep(&out);
  STEADYBENCH_VERSUS {
    STEADYBENCH_LOOP_OF(works) { now += 1000000; out[1000] = 7; }
    STEADYBENCH_LOOP_OF(lazy) now += 1000000;
  }
  steadybench_check(out[1000]);
  free(out);
}
STEADYBENCH_CASE(alone) { STEADYBENCH_LOOP now += 1000000; steadybench_items(50); }
STEADYBENCH_CASE(no_work, (bytes, 0, -1)) { steadybench_bytes((double)bytes); STEADYBENCH_LOOP {} }
STEADYBENCH_CASE(just_one) { STEADYBENCH_VERSUS STEADYBENCH_LOOP_OF(a) {} }
STEADYBENCH_CASE(twins) {
  STEADYBENCH_VERSUS { STEADYBENCH_LOOP_OF(a) {} STEADYBENCH_LOOP_OF(a) {} }
}
static void helper(void) { STEADYBENCH_LOOP_OF(c) {} }
#define PAIR STEADYBENCH_LOOP_OF(a) { now += 1000000; } STEADYBENCH_LOOP_OF(b) { now += 1000000; }
STEADYBENCH_CASE(in_helper) { STEADYBENCH_VERSUS { helper(); PAIR } }
STEADYBENCH_CASE(no_block) { PAIR }
STEADYBENCH_CASE(mixed) { STEADYBENCH_LOOP {} STEADYBENCH_VERSUS { PAIR } }
STEADYBENCH_CASE(two_blocks) { STEADYBENCH_VERSUS { PAIR } STEADYBENCH_VERSUS {} }
STEADYBENCH_CASE(unreached) { STEADYBENCH_VERSUS { if (now < 0) { PAIR } } }
"""
IN_CPP = r"""
#include <steadybench.hpp>
#include <stdexcept>
extern "C" long long now;
STEADYBENCH_CASE(one_throws) {
  steadybench::items(10);
  STEADYBENCH_VERSUS {
    STEADYBENCH_LOOP_OF(std::sort) steadybench::check((now += 1000000) > 0);
    STEADYBENCH_LOOP_OF(mine) { if (now >= 0) throw std::runtime_error("not yet"); }
  }
}
int main() { return steadybench_main(); }
"""
MS = 1_000_000


@pytest.fixture(scope="module", params=COMPILERS)
def program(request, tmp_path_factory):
    c, cpp = COMPILERS[request.param]
    if not (shutil.which(c[0]) and shutil.which(cpp[0])):
        pytest.skip(f"needs {cpp[0]}")
    folder = tmp_path_factory.mktemp("versus")
    (folder / "a.c").write_text(IN_C)
    (folder / "b.cpp").write_text(IN_CPP)
    link = "-Wl,--wrap=clock_gettime,--gc-sections"
    subprocess.run([*c, *STRICT, "-fdata-sections", "-c", "a.c"], cwd=folder, check=True)
    subprocess.run([*cpp, *STRICT, "a.o", "b.cpp", link], cwd=folder, check=True)
    return [folder / "a.out"]


@pytest.fixture
def ask(program, talk):
    """Takes a case's label, and requests for it without their index."""
    labels = [case["label"] for case in talk(program).cases]
    return lambda label, *asked: talk(program, *(f"{labels.index(label)} {one}" for one in asked))


def test_they_are_listed_in_the_order_of_the_text(program, talk):
    listed = {case["label"]: case.get("implementations") for case in talk(program).cases}
    assert listed["three n=1"] == listed["three n=2"] == ["naive", "tiled", "lazy"]
    assert listed["unreached"] == ["a", "b"]
    assert (listed["one_throws"], listed["alone"]) == (["std::sort", "mine"], None)


def test_they_share_a_set_up_until_it_is_renewed_and_each_has_a_cold_pass_left_out(ask):
    turns = ["2 of=naive", "2 of=tiled", "2 of=lazy", "2 of=naive"]
    done = ask("three n=1", *turns, "2 renew of=lazy", "2 of=tiled")
    assert done.answers == [{"value": ms * MS, "mean": ms * MS} for ms in (2, 1, 0.5, 2, 0.5, 1)]
    assert done.log.split() == ["up", "down"] * 2


def test_one_that_does_nothing_does_not_get_the_values_of_another(ask):
    report = ask("three n=2", "5 of=tiled", "5 of=lazy", "1 end check").answers[-1]
    own = report.pop("implementations")
    assert report == {
        "ended": True,
        "spent": True,
        "settings": {"process": "own"},
        "work": {"bytes": 4e6, "flops": 8e9},
        "rtol": 0.5,
    }
    assert {name: one["first"] for name, one in own.items()} == {"tiled": 3 * MS, "lazy": MS / 2}
    results = [one["results"] for one in own.values()]
    values = [(one["first"][0]["numbers"], one["later"][0][0]["numbers"]) for one in results]
    assert values == [([7], [21]), ([0], [0])]


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="needs glibc")
def test_nor_does_it_get_them_back_from_malloc(ask):
    own = ask("uncleared", "1 of=works", "1 of=lazy", "1 end check").answers[-1]["implementations"]
    works, lazy = (one["results"]["first"][0]["numbers"] for one in own.values())
    assert works == [7] != lazy


def test_a_request_for_none_of_them_leaves_the_set_up_alone(ask):
    done = ask("three n=1", "1 of=naive", "1 of=gone%21", "1", "1 of=naive")
    assert done.answers[1:3] == [
        {"skip": "it has no implementation gone!"},
        {"error": "a request for it needs of=NAME"},
    ]
    assert (done.answers[3]["value"], done.log.split()) == (2 * MS, ["up", "down"])
    assert ask("alone", "1 of=a").answers == [{"skip": "it has no implementation a"}]


def test_one_that_fails_does_not_fail_the_others(ask):
    good = "2 of=std%3A%3Asort"
    first, failure, again, report = ask(
        "one_throws", good, "2 of=mine", good, "1 end check"
    ).answers
    assert (first, failure) == (again, {"error": "not yet"})
    assert list(report["implementations"]) == ["std::sort"]


def test_any_case_may_tell_its_work_even_after_its_loop(ask):
    assert ask("alone", "1", "1 end").answers[-1]["work"] == {"items": 50}


@pytest.mark.parametrize(
    ("label", "of", "words"),
    [
        ("no_work bytes=0", "", "steadybench_bytes takes a finite number above 0"),
        ("no_work bytes=-1", "", "steadybench_bytes takes a finite number above 0"),
        ("just_one", "", "needs two or more STEADYBENCH_LOOP_OF"),
        ("twins", "", "with different names"),
        ("in_helper", "of=a", "in the case's own body"),
        ("no_block", "of=a", "outside STEADYBENCH_VERSUS"),
        ("mixed", "of=a", "a STEADYBENCH_LOOP beside"),
        ("two_blocks", "of=a", "more than one STEADYBENCH_VERSUS"),
        ("unreached", "of=b", "never reaches this STEADYBENCH_LOOP_OF"),
    ],
)
def test_bad_use_is_an_error(ask, label, of, words):
    answers = ask(label, f"1 {of}", "1 end").answers
    [error] = [answer["error"] for answer in answers if "error" in answer]
    assert words in error


def test_run_by_hand_each_has_a_row_with_its_rates(program):
    done = subprocess.run(program, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    rows = [" ".join(line.split()) for line in done.stdout.splitlines()]
    assert rows[1:6] == [
        "up",
        "down",
        "three n=1 [naive] 2.000 ms 2.000 ms 2.000 GB/s 4.000 TFLOP/s",
        "three n=1 [tiled] 1.000 ms 1.000 ms 4.000 GB/s 8.000 TFLOP/s",
        "three n=1 [lazy] 500.000 us 500.000 us 8.000 GB/s 16.000 TFLOP/s",
    ]
    assert "alone 1.000 ms 1.000 ms 50.000 kitems/s" in rows
    assert rows[-2:] == [
        "one_throws [std::sort] 1.000 ms 1.000 ms 10.000 kitems/s",
        "one_throws [mine] error: not yet",
    ]
    assert done.returncode == 1
