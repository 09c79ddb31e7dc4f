"""C and C++ cases through `ab` and `run`: wrong answers, late failures, and cases kept apart."""

import shutil
import subprocess
from pathlib import Path

import pytest

from steadybench.bench.launch import INCLUDE

pytestmark = pytest.mark.skipif(not shutil.which("c++"), reason="needs c++")

PREAMBLE = r"""
#include <steadybench.hpp>
#include <numeric>
#include <string>
#include <vector>
static const bool is_new = getenv("NEW");
static void spend(long long nanoseconds) {
  for (const long long end = steadybench_now_() + nanoseconds; steadybench_now_() < end;) {}
}
int main() { return steadybench_main(); }
"""
CONFIG = """
[[benchmark]]
name = "cases"
command = "./cases"
format = "serve"
"""


def write_cases(**bodies):
    cases = (f"STEADYBENCH_CASE({name}) {{ {body} }}\n" for name, body in bodies.items())
    Path("cases.cpp").write_text(PREAMBLE + "".join(cases))
    # One build serves both sides, and a busy host's compiler meets no timeout.
    subprocess.run(["c++", "-O1", f"-I{INCLUDE}", "cases.cpp", "-o", "cases"], check=True)
    Path("steadybench.toml").write_text(CONFIG)


def rows_of(cli, *flags):
    done = cli("ab", "--new-env", "NEW=1", "--max-pairs", 3, "--format=json", *flags)
    return {row["label"]: row for row in done.json["rows"]}


@pytest.mark.usefixtures("brief_pairs")
def test_sides_that_disagree_fail_and_the_row_says_how(cli):
    write_cases(
        half="std::vector<int> v(1000, 1); STEADYBENCH_LOOP steadybench::check("
        "std::accumulate(v.begin(), v.end() - is_new * 500, 0));",
        tail="std::vector<float> v(100000); STEADYBENCH_LOOP "
        "std::fill(v.begin(), v.end() - is_new * 1000, 1.f); steadybench::check(v);",
        one_bit="std::vector<long long> v(100000, 1LL << 60); v[777] += is_new; "
        "STEADYBENCH_LOOP steadybench::check(v);",
        text='STEADYBENCH_LOOP steadybench::check(std::string(is_new ? "no" : "yes"));',
        later="int n = 0; STEADYBENCH_LOOP steadybench::check(is_new && n++ ? 7 : 4000);",
        strict="steadybench::tolerance(1e-6); "
        "STEADYBENCH_LOOP steadybench::check(1 + is_new * 1e-4);",
    )
    rows = rows_of(cli)
    assert {row["verdict"] for row in rows.values()} == {"failed"}
    assert "500, where the base's is 1000" in rows["half"]["notes"][0]
    assert "by norm" in rows["tail"]["notes"][0]
    assert "yes" in rows["text"]["notes"][0]
    assert rows_of(cli, "--no-check", "--filter", "half")["half"]["verdict"] != "failed"


@pytest.mark.usefixtures("brief_pairs")
def test_ordinary_cases_raise_no_false_failure(cli):
    write_cases(
        other_order="std::vector<float> v(9999); for (auto &x : v) x = drand48(); STEADYBENCH_LOOP "
        "steadybench::check(is_new ? std::accumulate(v.rbegin(), v.rend(), 0.f) "
        ": std::accumulate(v.begin(), v.end(), 0.f));",
        unseeded="const int drawn = rand(); STEADYBENCH_LOOP steadybench::check(drawn);",
        in_place="long n = 0; STEADYBENCH_LOOP { ++n; spend(is_new ? 900 : 300); } "
        "steadybench::check(n);",
        of_the_process="STEADYBENCH_LOOP steadybench::check(getpid());",
        no_value="STEADYBENCH_LOOP spend(300);",
    )
    rows = rows_of(cli)
    assert [label for label, row in rows.items() if row["verdict"] == "failed"] == []
    assert any("not checked" in note for note in rows["of_the_process"]["notes"])


@pytest.mark.usefixtures("brief_pairs")
def test_what_goes_wrong_after_the_loop_fails_that_case_alone(cli):
    loop = "STEADYBENCH_LOOP spend(300);"
    write_cases(
        fails=f'{loop} steadybench_fail("wrong sum");',
        after_a_failure=loop,
        crashes=f"{loop} abort();",
        after_a_crash=loop,
        hangs=f"{loop} pause();",
    )
    done = cli("run", "--iterations", 1, "--timeout", 3, "--format=json")
    reasons = {one["label"]: one["reason"] for one in done.json["results"]}
    assert (done.code, reasons["after_a_failure"], reasons["after_a_crash"]) == (3, None, None)
    assert "wrong sum" in reasons["fails"]
    assert "SIGABRT" in reasons["crashes"]
    assert "timeout" in reasons["hangs"]


@pytest.mark.usefixtures("brief_pairs")
def test_a_case_does_not_meet_what_another_left_in_the_process(cli):
    write_cases(
        first='setenv("TUNED", "1", 1); STEADYBENCH_LOOP spend(300);',
        second='if (getenv("TUNED")) steadybench_fail("it met the first"); STEADYBENCH_LOOP {}',
    )
    results = cli("run", "--iterations", 1, "--format=json").json["results"]
    assert [(one["status"], one["settings"]["process"]) for one in results] == [("ok", "own")] * 2


@pytest.mark.usefixtures("brief_pairs")
def test_a_gain_that_only_repeated_calls_have_is_called_that(cli):
    write_cases(
        cached="bool known = false; STEADYBENCH_LOOP { spend(known ? 1000 : 2000000); "
        "known = is_new; }"
    )
    row = rows_of(cli, "--max-pairs", 5)["cached"]
    assert any("first call is no faster" in note for note in row["notes"]), row
