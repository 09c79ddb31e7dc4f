"""Programs of many cases, launched for one at a time."""

import os
import shutil
import subprocess
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import pytest

from steadybench.formats.case_flags import Length
from steadybench.formats.registry import format_named
from steadybench.runner.oneshot import by_case

# It takes Google Benchmark's flags. `cold` hides the change until it has run for 10 ms.
STAND_IN = r"""
filter=. time=0.5
for word; do
  case $word in
    --benchmark_filter=*) filter=${word#*=} ;;
    --benchmark_min_time=*) time=${word#*=} ;;
  esac
done
echo "$filter $time" >> launches
printf name,iterations,real_time,cpu_time,time_unit,bytes_per_second,items_per_second,
echo label,error_occurred,error_message
has() { case $filter in . | *"$1"*) ;; *) return 1 ;; esac; }
row() { if has "$1"; then echo "$1,10,$2,$2,ns,,,,,"; fi; }
row "sum<int>/8" $COST
case $time in 0.00*) row cold 300 ;; *) row cold $COST ;; esac
row noisy $((50 + $(wc -l < launches) * 7919 % 101))
if has needs_sum && ! has sum'<'; then exit 9; fi
if [ "$ALSO" = needs_sum ]; then row needs_sum $COST; fi
if [ "$ALSO" = added ]; then row added 5; fi
if has broken; then echo broken,,,,,,,,true,no device; fi
"""
SIDES = ("--base-env", "COST=100", "--new-env", "COST=105", "--no-save", "--format", "json")


def configure(command='["sh", "program"]', more=""):
    Path("program").write_text(STAND_IN)
    entry = f'name = "p"\ncommand = {command}\nformat = "google-benchmark"\n{more}'
    Path("steadybench.toml").write_text(f"[[benchmark]]\n{entry}")


def verdicts(found):
    return {row["label"]: row["verdict"] for row in found.json["rows"]}


def launches():
    return Counter(Path("launches").read_text().splitlines())


def test_each_case_gets_the_length_and_the_pairs_that_it_needs(cli, monkeypatch):
    monkeypatch.setattr(by_case, "time", SimpleNamespace(perf_counter=int))  # it starts at once
    configure()
    found = cli("ab", *SIDES, "--new-env", "ALSO=added", "--max-pairs", 14)
    assert verdicts(found) == {
        "sum<int>/8": "regressed",
        "cold": "regressed",
        "noisy": "inconclusive",
        "added": "new",
        "broken": "failed",
    }
    assert {row["method"] for row in found.json["rows"]} == {"by-case"}
    assert {tuple(one["command"]) for one in found.json["results"]} == {("sh", "program")}
    counts = launches()
    assert 2 * 5 <= counts["^(sum<int>/8)$ 0.003333"] <= 2 * 10
    assert counts["^(cold)$ 0.010000"] >= 2 * 5
    assert sum(times for launch, times in counts.items() if "noisy" in launch) >= 2 * 14
    assert ". 0.5" not in counts


def test_a_case_that_needs_another_is_launched_with_it(cli):
    configure()
    found = cli("ab", *SIDES, "--env", "ALSO=needs_sum", "--filter", "sum", "--max-pairs", 5)
    assert verdicts(found) == {"sum<int>/8": "regressed", "needs_sum": "regressed"}


@pytest.mark.parametrize(
    ("command", "more", "most"),
    [
        ('["sh", "-c", "sh program"]', "", 13),  # it drops its arguments
        ('["sh", "-c", "[ $0 = sh ] && sh program"]', "", 10),  # it refuses them
        ('["sh", "program"]', "brief = false", 10),
    ],
)
def test_a_program_that_cannot_be_brief_runs_whole(cli, command, more, most):
    configure(command, more)
    found = verdicts(cli("ab", *SIDES, "--max-pairs", 5))
    assert (found["sum<int>/8"], found["cold"], found["broken"]) == (*["regressed"] * 2, "failed")
    assert launches().keys() == {". 0.5"} and launches().total() <= most


def test_what_cannot_apply_is_refused(cli):
    configure(more="brief = false")
    assert "it has `brief = false`" in cli("ab", "--method", "by-case").err
    Path("steadybench.toml").write_text('[[benchmark]]\nname = "a"\ncommand = "true"\nbrief = true')
    assert "has no cases to measure briefly" in cli("ab").err


@pytest.mark.parametrize(
    ("name", "command", "label", "expected"),
    [
        (
            "go",
            "go test -bench=.",
            "BenchmarkCopy/n=[8]-4 pkg=a/b",
            "go test -bench=. -test.benchtime=0.002000s -test.count=4 -test.run=^$ "
            r"-test.bench=^BenchmarkCopy$/^n=\[8\](-4)?$",
        ),
        (
            "criterion",
            "cargo bench -- --noplot --warm-up-time 3 --sample-size=50",
            "sort/1.5",
            "cargo bench -- --noplot --warm-up-time 0.002000 --measurement-time 0.008000 "
            r"--sample-size 10 --nresamples 1001 ^(sort/1\.5)$",
        ),
        ("catch2", "./tests", "a,[b]/copy", r"./tests a\,\[b]*"),
    ],
)
def test_other_programs_are_told_in_their_own_flags(name, command, label, expected):
    flags, words = format_named(name).case_flags, tuple(command.split())
    words = flags.lasting(words, Length(0.008, 4)) if flags.lasting else words
    assert " ".join(flags.only(words, [flags.name_of(label)])) == expected


@pytest.mark.skipif(not Path("/usr/include/benchmark").is_dir(), reason="needs Google Benchmark")
def test_the_real_library_obeys_the_flags(cli):
    Path("real.cpp").write_text("""
        #include <benchmark/benchmark.h>
        template <class T> void Cost(benchmark::State& state) {
          for (auto _ : state) state.SetIterationTime(atoi(getenv("COST")) * state.range(0) / 1e7);
        }
        BENCHMARK(Cost<int*>)->Arg(1)->Arg(10)->UseManualTime();
        BENCHMARK_MAIN();
    """)
    subprocess.run([shutil.which("c++"), "real.cpp", "-lbenchmark", "-o", "real"], check=True)
    configure('["./real", "--benchmark_format=json", "--benchmark_repetitions=9"]')
    rows = cli("ab", *SIDES).json["rows"]
    assert [(row["label"], row["verdict"], row["method"], row["pairs"]) for row in rows] == [
        (f"Cost<int*>/{size}/manual_time", "regressed", "by-case", 5) for size in (1, 10)
    ]


@pytest.mark.parametrize("threads", [1, 2])
def test_only_a_case_with_one_thread_keeps_to_one_cpu(cli, threads):
    Path("count.c").write_text(r"""
        #define _GNU_SOURCE
        #include <pthread.h>
        #include <stdio.h>
        #include <unistd.h>
        int main(void) {
          cpu_set_t own;
          pthread_t helper;
          sched_getaffinity(0, sizeof own, &own);
          if (THREADS > 1) pthread_create(&helper, 0, (void *(*)(void *))pause, 0);
          usleep(CPU_COUNT(&own) > 1 ? 50000 : 0);
          printf("name,real_time,time_unit\ncpus,%d,ns\n", CPU_COUNT(&own));
        }
    """)
    subprocess.run(["cc", f"-DTHREADS={threads}", "count.c", "-pthread", "-o", "count"], check=True)
    configure('["./count"]')
    [row] = cli("ab", *SIDES, "--max-pairs", 1).json["rows"]
    assert row["base"] == row["new"] == (1 if threads == 1 else len(os.sched_getaffinity(0)))


def test_a_crash_fails_only_its_own_case(cli):
    configure()
    crash = "if has noisy && [ $COST = 105 ] && [ $time != 0.001000 ]; then kill -9 $$; fi\n"
    Path("program").write_text(STAND_IN.replace("row noisy", crash + "row noisy"))
    rows = cli("ab", *SIDES, "--max-pairs", 5).json["rows"]
    notes = {row["label"]: str(row["notes"]) for row in rows if row["verdict"] == "failed"}
    assert notes.keys() == {"noisy", "broken"}
    assert "SIGKILL" in notes["noisy"] and "no device" in notes["broken"]
