"""Calls into Unified Runtime as causes, counted from the log of its real loader."""

import subprocess
import sys
from pathlib import Path

import pytest

from steadybench.bench.launch import INCLUDE
from steadybench.probe.backends.bundled import bundled

LOADER = bundled("libur_loader.so.0")
pytestmark = pytest.mark.skipif(not LOADER, reason="needs the extra `ur`")

PROGRAM = r"""
#include <steadybench.h>
#include <stdlib.h>
#include <unistd.h>

int urLoaderInit(unsigned flags, void *config);
int urAdapterGet(unsigned room, void *adapters, unsigned *count);

static void work(void) {
  unsigned count;
  for (int i = 0; i < atoi(getenv("CALLS")); ++i) urAdapterGet(0, NULL, &count);
  usleep(atoi(getenv("SLEEP")));
}

STEADYBENCH_CASE(query) {
  work(); /* set-up, which is no part of an iteration */
  STEADYBENCH_LOOP work();
}

int main(int count, char **words) {
  urLoaderInit(0, NULL);
  if (count == 1) return steadybench_main();
  if (getenv("UR_LOG_TRACING") && getenv("DISLIKES_LOG")) return 7;
  work();
  return 0;
}
"""


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ur")
    (folder / "query.c").write_text(PROGRAM)
    linking = [str(LOADER), f"-Wl,-rpath,{LOADER.parent}", "-Wl,--allow-shlib-undefined"]
    subprocess.run(
        ["cc", f"-I{INCLUDE}", "query.c", "-o", "query", *linking], cwd=folder, check=True
    )
    return folder / "query"


@pytest.fixture(autouse=True)
def _libraries(monkeypatch, counting_calls):
    monkeypatch.setenv("LD_LIBRARY_PATH", str(Path(sys.prefix, "lib")))


def calls_in(outcome):
    [row] = outcome.json["rows"]
    causes = (one for one in row["causes"] if one["kind"] == "call")
    return [(one["name"], one["base"], one["new"], one["interval"]) for one in causes]


def timed(cli, program, old, new, *flags):
    commands = (f"env {variables} {program} once" for variables in (old, new))
    return cli("time", *commands, "--max-pairs", 3, "--format", "json", *flags)


def test_a_command_that_makes_more_calls_is_told_so_exactly(cli, program):
    many = 5000  # whose log is far longer than a pipe
    outcome = timed(cli, program, "CALLS=2 SLEEP=0", f"CALLS={many} SLEEP=50000")
    assert calls_in(outcome) == [("urAdapterGet", 2, many, None)]


def test_a_slowdown_with_the_same_calls_blames_none(cli, program):
    assert calls_in(timed(cli, program, "CALLS=2 SLEEP=0", "CALLS=2 SLEEP=50000")) == []


def test_no_explain_counts_nothing(cli, program):
    outcome = timed(cli, program, "CALLS=2 SLEEP=0", "CALLS=3 SLEEP=50000", "--no-explain")
    assert calls_in(outcome) == []


def test_a_launch_that_fails_under_the_log_costs_only_the_causes(cli, program):
    outcome = timed(cli, program, "CALLS=2 SLEEP=0", "CALLS=3 SLEEP=50000 DISLIKES_LOG=1")
    [row] = outcome.json["rows"]
    assert calls_in(outcome) == []
    assert row["verdict"] in ("regressed", "inconclusive")
    assert "could not be counted: exit status 7" in outcome.out


def test_a_case_has_the_calls_of_one_iteration(cli, program):
    Path("steadybench.toml").write_text(
        f'[[benchmark]]\nname = "query"\ncommand = "{program}"\nformat = "serve"\n'
    )
    sides = "--base-env CALLS=2 --base-env SLEEP=100 --new-env CALLS=5 --new-env SLEEP=1000"
    outcome = cli("ab", *sides.split(), "--max-pairs", 3, "--format", "json")
    assert calls_in(outcome) == [("urAdapterGet", 2, 5, None)]
