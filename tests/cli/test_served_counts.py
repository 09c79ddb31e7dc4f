"""Served cases that tell the real valgrind which calls to count."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from probing import library
from scripted import configure

from steadybench.bench.launch import INCLUDE
from steadybench.runner.observers import served_counts

pytestmark = pytest.mark.skipif(
    not shutil.which("valgrind") or os.uname().machine != "x86_64",
    reason="needs valgrind on x86-64",
)
LAYER = """
static volatile long state;
void work(long n) { while (n--) state += n; }
void zeKernelSetGroupSize(void) { work(10); }
"""
HEAD = """
#include <steadybench.h>
#include <pthread.h>
#include <sys/wait.h>
void work(long), zeKernelSetGroupSize(void);
static int more(void) { return getenv("MORE") != NULL; }
static void *elsewhere(void *context) { work(10000); return NULL; }
static int waiting(void *context) {
  pthread_t other;
  return pthread_create(&other, 0, elsewhere, 0) || pthread_join(other, 0);
}
int main(void) {
  FILE *starts = fopen("starts", "a");
  if (getenv("LD_PRELOAD")) fputc('v', starts);
  return fclose(starts), steadybench_main();
}
"""


@pytest.fixture
def counted(cli, brief_pairs, monkeypatch):
    monkeypatch.setattr(served_counts, "_ENOUGH_BLOCKS", 1e5)
    monkeypatch.delenv("LD_PRELOAD", raising=False)

    def run(cases, *words):
        Path("cases.c").write_text(HEAD + cases)
        layer = library(Path("liblayer.so").absolute(), LAYER)
        subprocess.run(["cc", f"-I{INCLUDE}", "cases.c", layer, "-o", "cases"], check=True)
        configure({"name": "b", "command": ["./cases"], "format": "serve"})
        report = cli(
            words[0], "--iterations", 1, *words[1:], "--count=valgrind", "--format=json"
        ).json
        found = report["rows" if words[0] == "ab" else "results"]
        return {one["label"].partition(",")[0]: one for one in found if one["unit"] == "instr"}

    return run


def test_only_timed_calls_count_and_later_rounds_share_a_process(counted):
    results = counted(
        """
        STEADYBENCH_CASE(plain) { work(99999); STEADYBENCH_LOOP work(10000); }
        STEADYBENCH_CASE(untimed) {
          steadybench_wait_untimed(waiting, 0);
          STEADYBENCH_LOOP work(10000);
        }
        STEADYBENCH_CASE(timed) { steadybench_wait(waiting, 0); STEADYBENCH_LOOP work(10000); }
        STEADYBENCH_CASE(periodic) { int n = 0; STEADYBENCH_LOOP work(++n % 8 ? 0 : 80000); }""",
        *("run", "--iterations-stddev", 1, "--iterations", 2),
    )
    shares = {name: one["value"] / results["plain"]["value"] for name, one in results.items()}
    assert shares == pytest.approx({"plain": 1, "untimed": 1, "timed": 2, "periodic": 1}, rel=0.03)
    assert len(Path("starts").read_text()) < 2 * 4


def test_a_crash_under_valgrind_fails_that_count_alone(counted):
    case = 'STEADYBENCH_CASE(dies) { if (getenv("LD_PRELOAD")) abort(); STEADYBENCH_LOOP work(9); }'
    result = counted(case, "run", "--iterations-stddev", 1)["dies"]
    assert result["reason"].startswith("under valgrind: killed by SIGABRT")


def test_work_in_a_child_process_is_still_counted(counted):
    case = "STEADYBENCH_LOOP { if (!fork()) work(1000000), _exit(0); wait(NULL); }"
    results = counted(f"STEADYBENCH_CASE(forks) {{ {case} }}", "run", "--iterations-stddev", 1)
    assert results["forks"]["value"] > 5e6


def test_a_call_into_level_zero_is_named_and_what_a_case_leaves_behind_moves_no_other(counted):
    rows = counted(
        """
        static long left_behind;
        STEADYBENCH_CASE(first) {
          const int calls = left_behind = more();
          STEADYBENCH_LOOP { work(1000); if (calls) zeKernelSetGroupSize(); }
        }
        STEADYBENCH_CASE(second) { STEADYBENCH_LOOP work(1000 + 100 * left_behind); }
        STEADYBENCH_CASE(hidden) {
          const int is_new = more();
          STEADYBENCH_LOOP work(1000 + 100 * (is_new - left_behind));
        }""",
        *("ab", "--new-env", "MORE=1", "--max-pairs", 3),
    )
    verdicts = {name: row["verdict"] for name, row in rows.items()}
    assert verdicts == {"first": "regressed", "second": "unchanged", "hidden": "regressed"}
    causes = {(one["kind"], one["name"]): one["new"] for one in rows["first"]["causes"]}
    assert causes["call", "zeKernelSetGroupSize"] == 1
    assert ("function", "work in liblayer.so") in causes


def test_the_built_in_suite_counts_its_tape_alone(cli, brief_pairs):
    words = "--backend", "host", "--filter", "host alloc/size:4096/threads:1", "--count", "valgrind"
    once = "--iterations", 1, "--iterations-stddev", 1, "--format=json"
    amounts = cli("run", *words, *once).json["results"][-1]["amounts"]
    calls = {one["name"]: one["values"] for one in amounts if one["unit"] == "calls"}
    assert calls["malloc in libc.so"] == [8000]
    assert not [one for one in amounts if "Py" in one["name"]]


def test_no_count_carries_the_log_that_proves_what_a_side_loaded(counted):
    case = 'const int n = getenv("LD_DEBUG") ? 2000 : 1000; STEADYBENCH_LOOP work(n);'
    switch = "SYCL_UR_USE_LEVEL_ZERO_V2"
    sides = "--base-env", f"{switch}=0", "--new-env", f"{switch}=1"
    row = counted(f"STEADYBENCH_CASE(c) {{ {case} }}", "ab", *sides, "--max-pairs", 4)["c"]
    assert row["pairs"] == 3
    assert row["interval"] == pytest.approx([0, 0], abs=1e-4)
