"""Programs that are asked for their labels before they are measured."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from scripted import configure, serving

from steadybench.model.errors import InputError
from steadybench.model.plan import Request, Variant
from steadybench.model.progress import Progress
from steadybench.plan.planning import plans_for
from steadybench.suites.config import load_config
from steadybench.tasks.measure.profile import perf_problem

NAMES = ["BM_a", "BM_a/8", "BM_b<int, 2>", "BM_c[1].(x)+{y}|^$*?\\"]
PROGRAM = """
#include <benchmark/benchmark.h>
int main(int count, char **words) {
  for (auto name : {%s})
    benchmark::RegisterBenchmark(name, [](benchmark::State &state) { for (auto _ : state) {} });
  benchmark::Initialize(&count, words);
  benchmark::RunSpecifiedBenchmarks();
}
"""


@pytest.fixture(scope="module")
def google(tmp_path_factory):
    program = tmp_path_factory.mktemp("google") / "cases"
    source = PROGRAM % ", ".join(f'R"x({name})x"' for name in NAMES)
    command = ["c++", "-x", "c++", "-", "-o", program, "-lbenchmark"]
    if not shutil.which("c++") or subprocess.run(command, input=source.encode()).returncode:
        pytest.skip("needs Google Benchmark")
    return str(program)


def planned(pattern):
    return plans_for(load_config(None), Request(filter=pattern), [Variant()], Progress())[0]


@pytest.mark.parametrize(
    ("pattern", "kept"),
    [(r"(?i)bm_A\Z", [0]), (r"/\d+|<", [1, 2]), (r"BM_(?!a|b)", [3]), ("BM_", [0, 1, 2, 3])],
)
def test_google_benchmark_runs_only_what_pythons_filter_keeps(google, pattern, kept):
    configure({"name": "g", "command": [google], "format": "google-benchmark"})
    command = [*planned(pattern).benchmarks[0].launch.command, "--benchmark_list_tests"]
    ran = subprocess.run(command, capture_output=True, text=True).stdout.splitlines()
    assert ran == [NAMES[index] for index in kept]
    with pytest.raises(InputError, match="no benchmark matches"):
        planned("absent")


def test_a_filtered_run_is_comparable_with_a_whole_one(cli, google):
    command = [google, "--benchmark_format=json", "--benchmark_min_time=0.001"]
    configure({"name": "g", "command": command, "format": "google-benchmark"})
    once = ("--iterations", 1, "--iterations-stddev", 1, "--no-confirm", "--format", "json")
    cli("run", *once)
    [row] = cli("run", "--filter", "/8", *once).json["rows"]
    assert (row["label"], row["verdict"] != "incomparable") == ("BM_a/8", True)


@pytest.mark.parametrize(
    ("case", "pattern", "labels"),
    [
        ("copy", "", ["copy n=1", "copy n=2"]),
        ("copy", "n=2", ["copy n=2"]),
        ("c{n}", "", ["c1", "c2"]),
    ],
)
def test_a_serving_matrix_adds_its_values_only_where_labels_clash(cli, case, pattern, labels):
    configure(serving("s {n}", {case: 5}, suite="one", matrix={"n": [1, 2]}))
    outcome = cli("run", "--filter", pattern, "--iterations", 1, "--format", "json")
    assert (outcome.code, [one["label"] for one in outcome.json["results"]]) == (0, labels)
    assert outcome.json["results"][-1]["parameters"] == {"n": 2}
    assert Path("starts").exists()


def test_a_profile_is_of_the_filtered_case_alone(cli, google):
    if problem := perf_problem():
        pytest.skip(problem)
    script = f'{google} --benchmark_format=json --benchmark_min_time=0.05 "$@" | tee printed'
    configure({"name": "g", "command": ["sh", "-c", script, "g"], "format": "google-benchmark"})
    assert cli("profile", "--filter", "BM_a$").code == 0
    assert [one["name"] for one in json.loads(Path("printed").read_text())["benchmarks"]] == [
        "BM_a"
    ]
