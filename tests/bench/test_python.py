import ast
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from steadybench import bench
from steadybench.bench.launch import command

# Without the site folders, steadybench is not installed. OLD_PYTHON=PATH tries another version.
PYTHON = os.environ.get("OLD_PYTHON", sys.executable)


@pytest.fixture
def serve(talk):
    def run(source, *requests, name="cases.py"):
        Path(name).write_text("from steadybench import bench\n" + textwrap.dedent(source).lstrip())
        python, *rest = command(PYTHON, name)
        return talk([python, "-S", *rest], *requests)

    return run


def test_each_combination_is_a_case_with_a_label_that_every_process_shares(serve):
    cases = serve("""
        @bench.case
        def bare(): ...
        @bench.case(n=range(1, 3), order="up")
        def sort(n, order): ...
        @bench.case(how=[sorted, lambda: 1, object(), (2, 3), None, True, 0.5, float("inf")])
        def odd(how): ...
        @bench.case(data={"small": [1]})
        def named(data): ...
    """).cases
    odd = ["sorted", "#2", "#3", "(2, 3)", "None", True, 0.5, "inf"]
    assert [case["label"] for case in cases] == [
        *("bare", "sort n=1 order=up", "sort n=2 order=up"),
        *(f"odd how={shown}" for shown in odd),
        "named data=small",
    ]
    takes = ["apart", "calls", "check", "end", "preload", "renew", "stay", "trace", "values"]
    assert cases[0] == {"label": "bare", "unit": "ns", "takes": takes}
    assert (cases[2]["sweep"], cases[2]["parameters"]) == ("sort", {"n": 2, "order": "up"})
    assert [case["parameters"]["how"] for case in cases[3:-1]] == odd


def test_a_case_is_set_up_when_asked_for_and_cleaned_up_before_the_next(serve):
    source = """
        @bench.case(n={"a": 1, "b": 2, "c": 3})
        def one(n):
            print("up", n)
            yield lambda: None
            print("down", n)
    """
    log = serve(source, "1 1", "1 5", "1 5 renew", "0 1").log
    assert log.splitlines() == ["up 2", "down 2", "up 2", "down 2", "up 1", "down 1"]


def test_what_a_case_prints_or_reads_is_not_the_protocol(serve):
    source = """
        import os, sys
        print("[]")
        @bench.case
        def noisy():
            assert sys.stdin.read() == ""
            return lambda: (print(7), os.write(1, b'{"value": 7}'))
    """
    done = serve(source, "0 2", "0 2")
    assert [set(answer) for answer in done.answers] == [{"value", "mean"}] * 2
    assert '{"value": 7}' in done.log


@pytest.mark.parametrize(
    ("body", "error"),
    [
        ("return lambda: 1 / 0", "cases.py:5: ZeroDivisionError: division by zero"),
        ("import json; json.loads('')", "cases.py:5: JSONDecodeError: Expecting value"),
        ("raise SystemExit(3)", "cases.py:5: SystemExit: 3"),
        ("return sorted([2, 1])", "cases.py:3: TypeError: a case must return the callable"),
        ("return lambda: (x for x in 'a')", "cases.py:3: the timed call only makes a"),
        ("return bench.timed(int, clock='gpu')", "cases.py:5: ValueError: clock is 'host' or"),
        ("return bench.timed(int, clock='device')", "cases.py:3: clock='device' needs"),
        ("return bench.timed(int, cold_l2=True)", "cases.py:3: cold_l2 needs a GPU"),
    ],
)
def test_an_exception_fails_only_its_case(serve, body, error):
    source = f"""
        def fine(): return int
        @bench.case
        def broken():
            {body}
        bench.case(fine)
    """
    broken, fine = serve(source, "0 1", "1 1").answers
    assert broken["error"].startswith(error)
    assert fine["value"] > 0


def test_a_case_can_be_skipped(serve):
    done = serve("@bench.case\ndef one(): bench.skip('no GPU')", "0 1")
    assert done.answers == [{"skip": "no GPU"}]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("import msgspec", "cases.py:2: ModuleNotFoundError: No module named 'msgspec'"),
        ("import timing", "cases.py:2: ModuleNotFoundError: No module named 'timing'"),
        ("import steadybench.model", "cases.py:2: ModuleNotFoundError"),
        ("\ndef f(:", "cases.py:2: SyntaxError"),
        ("", "cases.py: it has no function marked with @bench.case"),
        ("@bench.case(n=[1, 1])\ndef f(n): ...", "cases.py: 2 of its cases are labelled 'f n=1'"),
        ("@bench.case(n=[])\ndef f(n): ...", "cases.py:2: ValueError: the parameter n has no"),
        ("@bench.case([1])\ndef f(n): ...", "cases.py:2: TypeError: each parameter needs a name"),
    ],
)
def test_a_file_that_cannot_serve_says_why_in_its_last_line(serve, source, message):
    done = serve(source)
    assert (done.code, done.cases) == (1, [])
    assert done.log.splitlines()[-1].startswith(message)


def test_a_file_is_loaded_as_a_module_beside_its_neighbours(serve):
    Path("my cases").mkdir()
    Path("my cases/helper.py").write_text("work = int")
    source = """
        import helper, json, pickle
        class Thing: ...
        @bench.case
        def one():
            pickle.loads(pickle.dumps(Thing()))
            return helper.work
        if __name__ == "__main__":
            raise SystemExit("ran as a script")
    """
    assert serve(source, "0 1", name="my cases/json.py").answers[0]["value"] > 0


def test_workers_that_are_spawned_can_import_the_file(serve):
    source = """
        import multiprocessing
        def work(): return 1
        @bench.case
        def pooled():
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                yield lambda: pool.apply_async(work).get(30)
    """
    assert serve(source, "0 1").answers[0]["value"] > 0


def test_a_file_as_windows_saves_it_is_read(talk):
    source = "from steadybench import bench\r\n@bench.case\r\ndef größe(): return int\r\n"
    Path("cases.py").write_bytes(source.encode("utf-8-sig"))
    assert talk(command(sys.executable, "cases.py")).cases[0]["label"] == "größe"


def test_a_line_that_is_no_request_gets_an_error(serve):
    lines = ["", "1 1", "-1 1", "0 0", "0 1 fast", f"0 {2**30 + 1}"]
    *errors, answer = serve("bench.case(lambda: int)", *lines, "0 1").answers
    assert errors == [{"error": f"{line!r} is not a request"} for line in lines]
    assert answer["value"] > 0


def test_it_starts_without_the_slow_parts_of_the_standard_library():
    Path("cases.py").write_text("import sys; print(*sys.modules)")
    python, *rest = command(sys.executable, "cases.py")
    loaded = subprocess.run([python, "-S", *rest], capture_output=True, text=True).stderr.split()
    assert "steadybench.bench.timing" in loaded
    assert {"typing", "pathlib", "inspect", "traceback"}.isdisjoint(loaded)


def test_the_library_has_the_syntax_of_python_3_7():
    files = list(Path(bench.__file__).parent.glob("*.py"))
    assert [ast.parse(one.read_bytes(), one, feature_version=(3, 7)) for one in files]
