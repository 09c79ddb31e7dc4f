"""A Python case is measured as it will live. Calls report a scripted time, so verdicts are sure."""

import json
import textwrap
from itertools import pairwise
from pathlib import Path

import pytest

HEAD = """
import concurrent.futures, functools, gc, itertools, os, random, threading, time
from steadybench import bench
from steadybench.bench import timing
NEW = os.environ.get("SIDE") == "new"
now = [0]
timing.perf_counter_ns = lambda: now[0]
def work(microseconds):
    now[0] += round(1000 * microseconds)
"""


def compare(cli, cases, *flags, pairs=5):
    Path("cases.py").write_text(HEAD + textwrap.dedent(cases))
    done = cli(
        "ab", "cases.py", "--new-env=SIDE=new", f"--max-pairs={pairs}", "--format=json", *flags
    )
    return {row["label"]: row for row in done.json["rows"]}


def run(cli, cases, *flags):
    Path("cases.py").write_text(HEAD + textwrap.dedent(cases))
    done = cli("run", "cases.py", "--no-save", "--iterations=2", "--format=json", *flags)
    return {result["label"]: result for result in done.json["results"]}


@pytest.mark.usefixtures("brief_pairs")
def test_a_fault_in_tear_down_fails_its_own_case(cli):
    cases = """
    @bench.case(how=["assert", "fine", "crash", "sound", "hang", "last"])
    def case(how):
        yield lambda: work(1)
        assert how not in ("assert", "last"), "the buffer is corrupt"
        if how == "crash":
            os.abort()
        if how == "hang":
            time.sleep(99)
    """
    reasons = [one["reason"] for one in run(cli, cases, "--timeout=3").values()]
    assert [reason is None for reason in reasons] == [False, True, False, True, False, False]
    assert "AssertionError: the buffer is corrupt" in reasons[0]
    assert "killed by SIGABRT" in reasons[2]
    assert "timeout after 3 s" in reasons[4]


@pytest.mark.usefixtures("brief_pairs")
def test_the_collector_is_on_unless_a_case_turns_it_off(cli):
    cases = """
    @bench.case(collect=[True, False])
    def case(collect):
        return bench.timed(lambda: work(5 if NEW and gc.isenabled() else 1), gc=collect)
    """
    assert [row["verdict"] for row in compare(cli, cases).values()] == ["regressed", "unchanged"]
    assert [one["settings"]["collector"] for one in run(cli, cases).values()] == ["on", "off"]


@pytest.mark.parametrize(("every", "pause"), [(1000, 0), (1024, 50e-6)])
def test_a_set_up_lives_long_enough_to_meet_its_flush(cli, every, pause):
    cases = f"""
    @bench.case
    def write():
        calls = itertools.count(1)
        def call():
            work(751 if NEW and not next(calls) % {every} else 1)
            {f"time.sleep({pause})" if pause else ""}
        return call
    """
    row = compare(cli, cases)["write"]
    assert (row["verdict"], row["change"] > 0.3) == ("regressed", True)


@pytest.mark.parametrize("method", ["lockstep", "alternate"])
def test_a_slow_start_is_waited_out_in_every_process(cli, method):
    cases = """
    @bench.case
    def jit():
        calls = itertools.count()
        def call():
            cold = next(calls) < 30
            work(20_000 if cold else 5000 if NEW else 1000)
            time.sleep(0.003 if cold else 0.0001)
        return call
    """
    row = compare(cli, cases, f"--method={method}", pairs=3)["jit"]
    assert (row["verdict"], row["base"], row["change"]) == ("regressed", 1e6, pytest.approx(4))


def test_a_long_second_call_does_not_leave_slices_of_one_call(cli):
    cases = """
    reads = itertools.count()
    timing.perf_counter_ns = lambda: now[0] + 700 * next(reads)
    @bench.case
    def graph():
        calls = itertools.count(1)
        def call():
            if next(calls) in (2, 3):
                time.sleep(0.06), work(60_000)
            work(0.179)
        return call
    """
    assert run(cli, cases)["graph"]["value"] < 500


LOST = {
    "generator": ("items = (i for i in range(500))", "sum(work(1) or i for i in items)"),
    "silent": ("items = map(work, [1] * 500)", "work(0.1) or [None for _ in items] and None"),
    "queue": ("items = [1] * 500", "[work(items.pop()) for _ in range(len(items))] and None"),
    "gradually": ("items = iter([9] * 20)", "work(next(items, 0))"),
    "in_place": (
        "items = random.sample(range(500), 500)",
        "items.sort() if work(1 if items == sorted(items) else 90) is None else 0",
    ),
    "file": ("file = open('cases.py')", "[work(1) for _ in file] and None"),
    "in_a_dict": ("held = {'it': iter([1] * 500)}", "[*map(work, held['it'])] and None"),
    "own_thread": (
        "import queue; jobs = queue.Queue(); "
        "threading.Thread(target=time.sleep, args=[9], daemon=True).start()",
        "work(1) or jobs.put(1)",
    ),
    "lazy": ("items = [1] * 500", "map(work, items)"),
    "nested": ("items = [1] * 500", "{'rows': (work(i) for i in items)}"),
    "future": ("pool = concurrent.futures.ThreadPoolExecutor(1)", "pool.submit(time.sleep, 0.1)"),
    "threads": ("", "threading.Thread(target=time.sleep, args=[1], daemon=True).start()"),
}
SOUND = {
    "copied": ("items = [1] * 500", "sum(work(1) or i for i in list(items))"),
    "shuffled": ("items = list(range(50))", "work(9) or random.shuffle(items)"),
    "refilled": ("a = [3, 1, 2]; b = a[:]", "work(9) or b.__setitem__(slice(None), a) or b.sort()"),
    "endless": ("items = itertools.cycle([1, 2])", "work(next(items))"),
    "some_missing": ("keys = itertools.cycle(range(7))", "work(1 if next(keys) else 90) or 0"),
    "blocking": (
        "import queue; jobs = queue.Queue(); texts = map(str, iter(jobs.get, None))",
        "work(1) or jobs.put(1) or next(texts)",
    ),
    "awaited": ("pool = concurrent.futures.ThreadPoolExecutor()", "pool.submit(work, 1).result()"),
    "lazy_start": ("start = functools.cache(lambda: work(9000))", "start() or work(1)"),
}


@pytest.mark.usefixtures("brief_long_runs")
def test_work_that_is_put_off_or_used_up_fails_the_case(cli):
    cases = "".join(
        f"@bench.case\ndef {name}():\n    {set_up}\n    return lambda: {call}\n"
        for name, (set_up, call) in (LOST | SOUND).items()
    )
    results = run(cli, cases)
    assert {name for name, one in results.items() if one["status"] != "ok"} == LOST.keys()
    assert "use up their generator" in results["generator"]["reason"]
    assert "only makes a map, and puts its work off" in results["lazy"]["reason"]
    assert run(cli, cases, "--no-check", "--filter=silent")["silent"]["status"] == "ok"


@pytest.mark.usefixtures("brief_pairs")
def test_a_cache_that_serves_only_repeated_calls_is_named(cli):
    cases = """
    @bench.case(how=["cached", "faster"])
    def case(how):
        slow = lambda: work(100 if NEW and how == "faster" else 20_000)
        slow = functools.cache(slow) if NEW and how == "cached" else slow
        return lambda: slow() or work(1) or 5
    """
    cached, faster = compare(cli, cases).values()
    assert (cached["verdict"], faster["verdict"], faster["notes"]) == ("improved", "improved", [])
    assert "its first call is no faster (20 ms → 20 ms)" in cached["notes"][0]


@pytest.mark.usefixtures("brief_pairs")
def test_interrupted_first_calls_do_not_hide_a_cache(cli):
    cases = """
    @bench.case
    def cached():
        delays = []
        if not NEW:
            delays = [3000 * os.path.exists("seen")]
            open("seen", "w").close()
        slow = lambda: work(1000 + (delays.pop() if delays else 0))
        slow = functools.cache(slow) if NEW else slow
        return lambda: slow() or work(1) or 5
    """
    assert "its first call is no faster" in str(compare(cli, cases)["cached"]["notes"])


@pytest.mark.usefixtures("brief_pairs")
@pytest.mark.parametrize(
    ("top", "imports"),
    [
        ("", 2),
        ("import numpy", 2),
        ("held = open('cases.py')", 6),
        ("threading.Thread(target=time.sleep, args=[99], daemon=True).start()", 6),
    ],
)
def test_no_case_depends_on_the_others_and_the_import_is_shared_where_safe(
    cli, monkeypatch, top, imports
):
    monkeypatch.delenv("OPENBLAS_NUM_THREADS")  # its threads must not stand in the way
    cases = f"""
    {top}
    with open("imports", "a") as log:
        log.write("x")
    fast = []
    @bench.case(n=[1, 2, 3])
    def case(n):
        call = functools.partial(work, 1 if fast else 5)
        fast.append(n)
        return bench.timed(call)
    """
    assert [one["value"] for one in run(cli, cases).values()] == [5000] * 3
    assert len(Path("imports").read_text()) == imports


@pytest.mark.usefixtures("brief_pairs")
def test_set_ups_and_first_calls_are_made_alone_though_processes_start_together(cli):
    cases = """
    import json
    time.sleep(0.3)
    def span(kind, seconds):
        start = time.monotonic()
        time.sleep(seconds)
        with open(kind, "a") as log:
            print(json.dumps([start, time.monotonic()]), file=log)
    span("imports", 0.2)
    @bench.case
    def tuned():
        once()
        return lambda: tune() or work(1)
    once, tune = (functools.cache(lambda: span("firsts", 0.03)) for _ in range(2))
    """
    compare(cli, cases)

    def overlaps(file):
        spans = sorted(map(json.loads, Path(file).read_text().splitlines()))
        return sum(later[0] < earlier[1] for earlier, later in pairwise(spans))

    assert overlaps("imports") > 0
    assert overlaps("firsts") == 0


@pytest.mark.usefixtures("brief_pairs")
def test_jax_is_told_to_leave_memory_for_the_other_side_and_versions_are_stored(cli):
    cases = """
    import numpy
    @bench.case
    def case():
        assert os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] == "false"
        return lambda: work(1)
    """
    result = run(cli, cases)["case"]
    assert ({"numpy", "python"} <= result["evidence"].keys(), result["reason"]) == (True, None)
    assert result["settings"]["clock"] == "host"


@pytest.mark.usefixtures("brief_pairs")
def test_what_a_library_imports_late_is_loaded_at_the_start_of_later_processes(cli):
    cases = """
    import sys, numpy
    @bench.case
    def case():
        with open("loaded", "a") as log:
            log.write(f"{os.getpid()} {'numpy.ma' in sys.modules} {'scipy' in sys.modules}\\n")
        import numpy.ma, scipy
        return lambda: work(1)
    """
    run(cli, cases)
    first, second = (line.split()[1:] for line in Path("loaded").read_text().splitlines())
    assert (first, second) == (["False", "False"], ["True", "False"])


@pytest.mark.usefixtures("brief_pairs")
def test_a_slower_first_call_that_does_all_the_work_is_never_unchanged(cli):
    cases = """
    @bench.case
    def case():
        left = [5000 if NEW else 500]
        return lambda: work(left[0] + 0.1) or left.__setitem__(0, 0)
    """
    row = compare(cli, cases)["case"]
    assert (row["verdict"], "only its first call" in row["notes"][0]) == ("inconclusive", True)
