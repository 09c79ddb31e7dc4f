"""Real perf and valgrind, on a C program whose work is known."""

import shutil
import subprocess
from datetime import UTC, datetime
from pathlib import Path
from xml.etree import ElementTree

import pytest
from scripted import by_label, configure

from steadybench.model.profile import Frame, Profile, Stack
from steadybench.runner.observers.perf import Perf
from steadybench.store.folder import Store
from steadybench.tasks.measure import profile, profiling
from steadybench.tasks.measure.profile import perf_problem

PROGRAM = r"""
#include <stdio.h>
#include <stdlib.h>
static volatile unsigned long state;
#define STAGE(name) __attribute__((noinline)) void name(long n) { while (n--) state += n; }
STAGE(encode) STAGE(validate) STAGE(update)
static void submit(void) { encode(9000); validate(atol(getenv("CHECKS"))); update(6000); }
int main(int argc, char **argv) {
    long index, iterations = 2000;
    if (argc > 1) { while (iterations--) submit(); return 0; }
    setvbuf(stdout, NULL, _IOLBF, 0);
    puts("[{\"label\": \"submit\", \"unit\": \"us\"}]");
    while (scanf("%ld %ld", &index, &iterations) == 2) {
        while (iterations--) submit();
        printf("%ld\n", 1 + atol(getenv("CHECKS")));
    }
}
"""
SERVED = {"name": "served", "command": ["./bench"], "format": "serve"}
WHOLE = {"name": "whole", "command": ["./bench", "once"]}
SIDES = "--base-env", "CHECKS=1000", "--new-env", "CHECKS=30000"


@pytest.fixture
def program():
    Path("bench.c").write_text(PROGRAM)
    subprocess.run(["cc", "-O0", "-g", "bench.c", "-o", "bench"], check=True)


@pytest.fixture
def perf(program, monkeypatch):
    if problem := perf_problem():
        pytest.skip(problem)
    # The gain is two thirds of all the work, which a hundred stacks a round show well.
    monkeypatch.setattr(Perf, "least_seconds", 0.2)


@pytest.mark.parametrize("entry", [SERVED, WHOLE], ids=["served", "whole"])
def test_the_function_that_gained_comes_first(cli, perf, entry):
    configure(entry)
    outcome = cli("profile", *SIDES, "--max-pairs", 3, "--format", "json")
    [found] = outcome.json["profiles"]
    assert (outcome.code, found["functions"][0]["name"]) == (0, "validate")
    graph = ElementTree.parse(found["graph"])
    assert "validate" in "".join(graph.getroot().itertext())


def test_a_short_command_is_repeated_with_all_its_variables(cli, perf):
    configure({"name": "short", "command": ["printenv", "my.opt"], "env": {"CHECKS": "1"}})
    outcome = cli("profile", "--filter", "short", "--env", "my.opt=1", "--iterations", 1)
    assert (outcome.code, "python" in outcome.out.replace(str(Path.cwd()), "")) == (0, False)


def test_ab_profiles_what_regressed(cli, perf):
    configure(SERVED)
    outcome = cli("ab", *SIDES, "--profile", "--format", "markdown")
    assert (outcome.code, "validate" in outcome.out) == (1, True)
    [stored] = Store(Path(".steadybench")).comparisons()
    assert {one.variant for one in stored.profiles} == {stored.rows[0].variant} == {"new"}


def test_flamegraph_writes_where_upstream_does(cli, perf):
    configure(WHOLE)
    assert cli("run", "--flamegraph", "--env", "CHECKS=1000", "--save", "main").code == 0
    assert len(list(Path(".steadybench/results/flamegraphs").glob("*whole/*_main.svg"))) == 1


def test_without_perf_it_says_what_to_install(cli, monkeypatch):
    configure(WHOLE)
    monkeypatch.setenv("PATH", "/nowhere")
    outcome = cli("profile")
    assert (outcome.code, "apt install linux-perf" in outcome.err) == (2, True)


@pytest.mark.skipif(not shutil.which("valgrind"), reason="needs valgrind")
def test_counted_instructions_are_a_series_of_their_own_and_follow_the_work(cli, program):
    configure(SERVED)
    counts = []
    for checks in (0, 15000):
        flags = "--count", "valgrind", "--env", f"CHECKS={checks}", "--iterations", 1
        results = by_label(cli("run", *flags, "--no-save", "--format", "json").json["results"])
        assert list(results) == ["submit", "submit, instructions (valgrind)"]
        counts.append(results["submit, instructions (valgrind)"]["value"])
    assert counts[1] / counts[0] == pytest.approx(2, rel=0.02)


def test_a_profile_and_its_graph_hold_no_secret(cli, monkeypatch):
    def profiles(self, way, wanted):
        facts = {"suite": "s", "unit": "ns", "per": "launch", "launches": 1, "new": 1.0}
        stacks = {"frames": (Frame("main", "bench"),), "stacks": (Stack((0,), 1.0),)}
        yield Profile(name="p", date=datetime.now(UTC), label=name, **facts, **stacks)

    name = "get --token abc123"
    monkeypatch.setattr(profile, "perf_obstacle", lambda launcher: None)
    monkeypatch.setattr(profiling.Profiling, "profiles", profiles)
    configure({"name": name, "command": ["true"]})
    outcome = cli("profile", "--format", "json")
    graph = Path(outcome.json["profiles"][0]["graph"])
    assert "--token ***" in graph.read_text()
    assert "abc123" not in f"{graph}{graph.read_text()}{outcome.out}{outcome.err}"


FILLS_A_TIME = r"""
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
static volatile unsigned long state;
#define STAGE(name) __attribute__((noinline)) void name(long n) { while (n--) state += n; }
STAGE(set_up) STAGE(validate)
int main(void) {
    long iterations = 0;
    set_up(30000000);
    for (clock_t end = clock() + CLOCKS_PER_SEC / 10; clock() < end; ++iterations)
        validate(100 * atol(getenv("CHECKS")));
    printf("{\"benchmarks\": [{\"name\": \"BM\", \"iterations\": %ld, \"time_unit\": \"ms\", "
           "\"real_time\": %f}]}\n", iterations, 100.0 / iterations);
}
"""


def test_a_program_that_fills_a_fixed_time_is_profiled_per_iteration(cli, perf):
    Path("bench.c").write_text(FILLS_A_TIME)
    subprocess.run(["cc", "bench.c", "-o", "bench"], check=True)
    configure({"name": "g", "command": ["./bench"], "format": "google-benchmark"})
    [found] = cli("profile", *SIDES, "--max-pairs", 3, "--format", "json").json["profiles"]
    gains = {function["name"]: function["gain"] for function in found["functions"]}
    assert (found["label"], found["per"]) == ("BM", "iteration")
    assert gains["validate"] > 5 > gains.get("set_up", 0) / 2


def test_a_python_case_has_its_own_functions_names(cli, monkeypatch, brief_long_runs):
    monkeypatch.setattr(profile, "perf_obstacle", lambda launcher: "no perf")
    Path("cases.py").write_text("""
import json, time
from steadybench import bench
def prepare(): time.sleep(0.2)
def pause(): time.sleep(0.002)
@bench.case
def work():
    prepare()
    return lambda: (pause(), json.dumps(list(range(3000))))
""")
    [found] = cli("profile", "cases.py", "--format", "json").json["profiles"]
    names = [function["name"] for function in found["functions"]]
    assert (found["source"], names[0], "prepare" in names) == ("python", "pause", False)
    assert any(name.startswith("encoder.") for name in names)
