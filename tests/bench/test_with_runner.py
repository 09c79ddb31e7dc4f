"""Both libraries under the real runner. Calls take real time, but report a scripted one."""

import shutil
from pathlib import Path

import pytest

# The count starts anew with each set-up, as a buffer's does that is flushed when it is full.
IN_PYTHON = """
import itertools, os, time
from steadybench import bench
from steadybench.bench import timing
now = [0]
timing.perf_counter_ns = lambda: now[0]

@bench.case(ns=[1000, 200_000])
def write(ns):
    calls, stall = itertools.count(1), int(os.environ["STALL"])
    def call():
        now[0] += ns if next(calls) % 50 else ns * stall
        if ns > 1000:
            time.sleep(ns / 1e9)
    return call
"""
IN_C = """
#include <steadybench.h>
long long now;
int __wrap_clock_gettime(int clock, struct timespec *time) {
  time->tv_sec = now / 1000000000, time->tv_nsec = now % 1000000000;
  return 0;
}
STEADYBENCH_CASE(write, (ns, 1000, 200000)) {
  int calls = 0, stall = atoi(getenv("STALL"));
  STEADYBENCH_LOOP {
    now += ++calls % 50 ? ns : ns * stall;
    if (ns > 1000)
      usleep(ns / 1000);
  }
}
int main(void) { return steadybench_main(); }
"""
C_CONFIG = """
[[benchmark]]
name = "c"
prepare = ["cc -I{include} cases.c -o cases -Wl,--wrap=clock_gettime"]
command = "./cases"
format = "serve"
"""


@pytest.fixture(params=["python", "c"])
def stalled(request, cli):
    """The rows, by label, of a side on which 1 call in 50 takes 101 times as long."""

    def compare(*flags, metrics=()):
        config = f"metrics = {list(metrics)}\n" if metrics else ""
        Path("steadybench.toml").write_text(config + C_CONFIG * (request.param == "c"))
        Path("cases.py").write_text(IN_PYTHON)
        Path("cases.c").write_text(IN_C)
        file = ["cases.py"] * (request.param == "python")
        sides = "--base-env=STALL=1", "--new-env=STALL=101"
        done = cli("ab", *file, *sides, "--format=json", *flags)
        return {row["label"]: row for row in done.json["rows"]}

    if request.param == "c" and not shutil.which("cc"):
        pytest.skip("needs cc")
    return compare


def test_a_stall_in_one_call_of_fifty_is_regressed_though_the_median_stays(stalled):
    rows = stalled()
    assert [row["verdict"] for row in rows.values()] == ["regressed"] * 2
    assert "and its median by +0.0%" in rows["write ns=200000"]["notes"][0]


def test_the_mean_and_p99_show_the_stall_at_its_size(stalled):
    rows = stalled("--max-pairs=5", metrics=["median", "mean", "p99"])
    for label in ("write ns=1000", "write ns=200000"):
        mean, tail = rows[f"{label} [mean]"], rows[f"{label} [p99]"]
        assert (mean["verdict"], tail["verdict"]) == ("regressed", "regressed")
        assert tail["change"] == pytest.approx(100)
    assert rows["write ns=1000 [mean]"]["change"] == pytest.approx(2, rel=0.1)
