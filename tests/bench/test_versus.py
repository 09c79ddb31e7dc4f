"""`bench.versus` under the real runner. Calls report a scripted time, unless they use real data."""

import shutil
from pathlib import Path
from textwrap import dedent

import pytest

HEAD = """
import os, random, sys
from steadybench import bench
from steadybench.bench import timing
now = [0]
timing.perf_counter_ns = lambda: now[0]

def taking(ns, result=1):
    def call():
        now[0] += ns
        return result() if callable(result) else result
    return call

def log(*words):
    with open("log", "a") as file:
        print(*words, file=file)
"""
SWEEP = """
@bench.case(n=[1, 2])
def work(n):
    log(os.getpid(), n)
    slow = int(os.environ.get("SLOW", 1))
    times = {"old": 28_000 * n, "new one": 10_000 * n * slow, "same": 28_000 * n}
    calls = {name: taking(ns) for name, ns in times.items()}
    return bench.versus(calls, bytes=56_000 * n, flops=28_000 * n)
"""

pytestmark = pytest.mark.usefixtures("brief_long_runs")


@pytest.fixture
def run(cli):
    def command(source, *flags, command="run"):
        Path("cases.py").write_text(HEAD + dedent(source))
        return cli(command, "cases.py", "--format=json", *flags)

    return command


def one_case(calls, set_up="pass", options=""):
    return f"@bench.case\ndef work():\n    {set_up}\n    return bench.versus({calls}, {options})"


def verdicts(done):
    return {row["label"].removeprefix("work "): row["verdict"] for row in done.json["rows"]}


def test_each_is_judged_against_the_first_and_has_a_history(run, cli):
    done = run(SWEEP)
    rows = [
        (row["baseline"], row["variant"], row["verdict"], row["method"])
        for row in done.json["rows"]
    ]
    judged = [("old", "new one", "improved", "in-turn"), ("old", "same", "unchanged", "in-turn")]
    assert (done.code, rows) == (0, 2 * judged)
    assert done.json["rows"][0]["speedup"] == pytest.approx(2.8)
    first = done.json["results"][0]
    assert (first["label"], first["rate_unit"]) == ("work n=1 impl=old", "GB/s")
    assert first["rates"] == pytest.approx({"GB/s": 2.0, "TFLOP/s": 0.001})
    set_ups = Path("log").read_text().splitlines()
    assert len(set(set_ups)) == len({one.split()[0] for one in set_ups})  # a process for each case
    assert cli("show", "local", "--format=json").json["rows"] == done.json["rows"]
    later = run(SWEEP, "--env=SLOW=1", "--save=local", "--any-arguments", "--filter=n=1")
    against_history = [row["label"] for row in later.json["rows"] if row["baseline"] == "local"]
    assert against_history == [f"work n=1 impl={name}" for name in ("old", "new one", "same")]


def test_a_slower_one_fails_the_run_only_when_asked(run):
    source = one_case('{"a": taking(1000), "b": taking(2000)}')
    assert [run(source, "--no-save", *more).code for more in ([], ["--fail-on=slower"])] == [0, 1]


def test_under_ab_each_is_compared_with_itself(run):
    flags = "--new-env=SLOW=2", "--filter=n=1", "--max-pairs=5"
    assert verdicts(run(SWEEP, *flags, command="ab")) == {
        "n=1 impl=old": "unchanged",
        "n=1 impl=new one": "regressed",
        "n=1 impl=same": "unchanged",
    }


@pytest.mark.parametrize("method", ["lockstep", "alternate"])
def test_one_that_only_one_side_has_is_new_or_missing(run, method):
    source = one_case('{"a": taking(1000), os.environ["NAME"]: taking(1000)}')
    flags = "--base-env=NAME=b", "--new-env=NAME=c", "--max-pairs=3", f"--method={method}"
    assert verdicts(run(source, *flags, command="ab")) == {
        "impl=a": "unchanged",
        "impl=b": "missing",
        "impl=c": "new",
    }


@pytest.mark.parametrize("pattern", ["same|plain", r"^work n=\d impl=same$|plain"])
def test_a_filter_can_name_an_implementation_which_brings_the_first(run, pattern):
    source = f"{SWEEP}@bench.case\ndef plain(): return taking(1000)"
    labels = [one["label"] for one in run(source, f"--filter={pattern}").json["results"]]
    assert labels == [
        *(f"work n={n} impl={name}" for n in "12" for name in ("old", "same")),
        "plain",
    ]
    assert len(run(source, f"--filter={pattern}", "--list").json["benchmarks"]) == 3


@pytest.mark.parametrize("pattern", ["n=1", r"^work\ n=1\ impl=new\ one$"])
def test_a_case_that_the_filter_leaves_out_is_not_set_up(run, pattern):
    run(SWEEP, f"--filter={pattern}")
    assert {line.split()[1] for line in Path("log").read_text().splitlines()} == {"1"}


def test_a_neighbour_may_make_them_and_their_names(run):
    Path("helper.py").write_text(
        "from steadybench.bench import versus as both\n"
        "def made(call): return both({f'take {n}': call(1000 * n) for n in (1, 2, 3)})"
    )
    done = run(
        "import helper\n@bench.case\ndef work(): return helper.made(taking)", "--filter=impl=take 2"
    )
    assert verdicts(done) == {"impl=take 2": "regressed"}


def test_a_case_that_is_skipped_has_lost_no_implementation(run):
    source = one_case(
        '{"a": taking(1000), "b": taking(2000)}', 'os.path.exists("skip") and bench.skip("no")'
    )
    source += "\n@bench.case\ndef other(): return taking(1000)"
    run(source)
    Path("skip").touch()
    assert (done := run(source)).code == 0 and verdicts(done)["work"] == "skipped"


def test_work_that_is_left_to_a_thread_fails(run):
    set_up = "import concurrent.futures as c, time; pool = c.ThreadPoolExecutor(1)"
    calls = '{"a": taking(9000), "b": taking(90, lambda: pool.submit(time.sleep, 0.002) and 1)}'
    [row] = run(one_case(calls, set_up)).json["rows"]
    assert row["verdict"] == "failed" and "to threads" in row["notes"][0]


def test_a_rare_stall_outweighs_a_quicker_median(run):
    set_up = "import itertools; calls = itertools.cycle([taking(20_000)] * 99 + [taking(8e6)])"
    source = one_case('{"a": taking(40_000), "b": lambda: next(calls)()}', set_up)
    [row] = run(source).json["rows"]
    assert row["verdict"] == "regressed" and "that of the means" in row["notes"][0]


def test_a_fault_costs_only_its_own_implementation(run):
    calls = """{"a": taking(1000), "b": lambda: 1 / 0, "c": lambda: bench.skip("no"),
        "d": taking(500), "e": lambda: os._exit(0)}"""
    done = run(one_case(calls) + "\n@bench.case\ndef other(): return taking(1000)")
    assert (done.code, [*verdicts(done).values()]) == (
        3,
        ["failed", "skipped", "improved", "failed"],
    )
    assert "ZeroDivisionError" in done.json["results"][1]["reason"]


@pytest.mark.parametrize(
    ("set_up", "right", "wrong"),
    [
        ("x = [3, 1, 2]", "sorted(x)", "x[:]"),
        # Each process has other inputs.
        ("x = list(os.urandom(99))", "sorted(x)", "x[:]"),
        # They write into one buffer, where the first's answer would be waiting.
        ("x = [3, 1, 2]; out = [0] * 3", "out.__setitem__(slice(3), sorted(x)) or out", "out"),
        # It spoils the input so that the first then agrees.
        ("x = [-3.0, 1.0]", "[max(v, 0) for v in x]", "x.__setitem__(0, abs(x[0])) or x"),
        # Each call changes the input.
        ("x = [1.0]", "x.append(x.pop() + 1) or x", "x.append(x.pop() + 2) or x"),
        (
            "import numpy; x = numpy.arange(1.0, 100)",
            "2 * x",
            "(lambda y: (numpy.multiply(x[1:], 2, y[1:]), y)[1])(numpy.empty_like(x))",
        ),
    ],
)
def test_only_a_wrong_answer_fails(run, set_up, right, wrong):
    calls = {"first": right, "right": right, "wrong": wrong}
    text = ", ".join(f'"{name}": taking(9000, lambda: {call})' for name, call in calls.items())
    done = run(one_case(f"{{{text}}}", set_up))
    assert verdicts(done) == {"impl=right": "unchanged", "impl=wrong": "failed"}
    assert not any("not checked" in note for note in done.json["rows"][0]["notes"])


def test_a_first_that_writes_nothing_does_not_pass_on_its_rivals_output(run):
    calls = '{"a": taking(10, out), "b": taking(9000, lambda: out.__setitem__(0, 2.0) or out)}'
    assert verdicts(run(one_case(calls, "out = [0.0]"))) == {"impl=b": "failed"}


def test_unseeded_inputs_that_one_changes_blame_nobody(run):
    calls = {"a": "x[0] / 1", "b": "x[0] / 1", "c": "x.__setitem__(0, abs(x[0])) or x[0]"}
    text = ", ".join(f'"{name}": taking(9000, lambda: {call})' for name, call in calls.items())
    rows = run(one_case(f"{{{text}}}", "x = [-1 - random.SystemRandom().random() * 1e9]")).json[
        "rows"
    ]
    assert all(row["verdict"] != "failed" and "not checked" in row["notes"][0] for row in rows)


@pytest.mark.parametrize(("options", "flags"), [("check=False", []), ("", ["--no-check"])])
def test_any_answer_can_be_allowed(run, options, flags):
    source = one_case('{"a": taking(1000, 1), "b": taking(500, 2)}', options=options)
    assert verdicts(run(source, *flags)) == {"impl=b": "improved"}


def test_one_that_uses_up_the_shared_input_fails_them_all(cli):
    source = one_case(
        '{"a": lambda: sorted(x), "b": x.sort}', "x = random.sample(range(9999), 9999)"
    )
    Path("cases.py").write_text(f"import random\nfrom steadybench import bench\n{source}")
    reasons = [one["reason"] for one in cli("run", "cases.py", "--format=json").json["results"]]
    assert len(reasons) == 2 and all("use up their list" in reason for reason in reasons)


@pytest.mark.parametrize(
    ("calls", "options", "message"),
    [
        ("[int, int]", "", "calls is a dict of names and callables"),
        ('{"a": int}', "", "needs 2 to 32 implementations, not 1"),
        ('{"a": int, "b": 3}', "", "calls['b'] must be the callable to time"),
        ('{"a": int, "b\\n": int}', "", "a name in calls is a line"),
        ('{"a": int, "b": int}', "bytes=0", "bytes is how many one call handles"),
        ('{"a": int, "b": int}', "byte=1", "there is no option byte"),
    ],
)
def test_bad_use_names_its_line(run, calls, options, message):
    [result] = run(one_case(calls, options=options)).json["results"]
    assert result["reason"].startswith("cases.py:") and message in result["reason"]


def test_a_tail_is_compared_too_from_processes_of_their_own(run):
    source = one_case('{"a": taking(20_000), "b": taking(10_000)}')
    done = run(source, "--metric=median", "--metric=p99")
    assert verdicts(done) == {"impl=b": "improved", "impl=b [p99]": "improved"}


@pytest.mark.skipif(not shutil.which("valgrind"), reason="needs valgrind")
def test_a_header_program_has_counts_for_each(cli):
    Path("cases.c").write_text("""#include <steadybench.h>
        STEADYBENCH_CASE(spin) { STEADYBENCH_VERSUS {
          STEADYBENCH_LOOP_OF(more) for (volatile int i = 0; i < 400; ++i) {}
          STEADYBENCH_LOOP_OF(less) for (volatile int i = 0; i < 100; ++i) {}
        } }
        int main(void) { return steadybench_main(); }""")
    Path("steadybench.toml").write_text(
        '[[benchmark]]\nname = "c"\nprepare = ["cc -O1 -I{include} cases.c -o cases"]\n'
        'command = "./cases"\nformat = "serve"\n'
    )
    rows = cli("run", "--count=valgrind", "--format=json").json["rows"]
    [counted] = [row for row in rows if row["unit"] == "instr"]
    assert (counted["variant"], counted["change"]) == ("less", pytest.approx(-0.75, abs=0.02))


# PyTorch, as far as a case on its GPU needs it. Its memory moves 1,000 GB/s.
ON_GPU = """
from types import SimpleNamespace as Names
import contextlib
from steadybench.bench import cuda_driver, devices

def event(**_):
    made = Names(elapsed_time=lambda end: (end.at - made.at) / 1e6)
    made.record = lambda *_: setattr(made, "at", now[0])
    return made

devices.peak_bandwidth = lambda index: 10**12
cuda_driver.start = lambda index: log(os.getpid(), "started")
cuda = Names(
    is_initialized=lambda: True, device_count=lambda: 1, memory_reserved=lambda index: 1,
    device=lambda index: contextlib.nullcontext(), current_stream=lambda index: None,
    synchronize=lambda index: None, Event=event, _sleep=int,
    get_device_properties=lambda index: Names(name="GPU"),
)
sys.modules["torch"] = Names(
    cuda=cuda, version=Names(cuda="13"), int32=None, empty=lambda *_, **__: Names(zero_=int)
)
"""


@pytest.mark.parametrize(("compiles", "sizes_in_a_process"), [(False, 2), (True, 1)])
def test_a_sweep_on_a_gpu_shares_its_process_unless_it_is_compiled(
    run, compiles, sizes_in_a_process
):
    dynamo = 'sys.modules["torch._dynamo"] = Names()\n' * compiles
    done = run(ON_GPU + dynamo + SWEEP)
    assert [*verdicts(done).values()] == ["improved", "unchanged"] * 2
    assert done.json["results"][0]["device_time"] == pytest.approx(28_000)
    lines = [line.split() for line in Path("log").read_text().splitlines()]
    workers = [pid for pid, what in {*map(tuple, lines)} if what != "started"]
    assert len(workers) == sizes_in_a_process * len({*workers})
    assert {pid for pid, what in lines if what == "started"} & {*workers}


@pytest.mark.parametrize(("cold", "verdict"), [(True, "failed"), (False, "improved")])
def test_bytes_beyond_the_peak_fail_only_from_a_cold_cache(run, cold, verdict):
    options = f"bytes=10**7, cold_l2={cold}"
    done = run(ON_GPU + one_case('{"a": taking(20_000), "b": taking(5000)}', options=options))
    assert verdicts(done) == {"impl=b": verdict}
    assert done.json["results"][0]["peak_share"] == pytest.approx(0.5)
    assert ("2,000 GB/s from a cold cache" in (done.json["results"][1]["reason"] or "")) == cold


def test_a_plain_case_has_rates_too(run):
    done = run("@bench.case\ndef work(): return bench.timed(taking(2000), items=10)")
    assert (done.json["results"][0]["rate"], done.json["results"][0]["rate_unit"]) == (
        pytest.approx(5e6),
        "items/s",
    )
