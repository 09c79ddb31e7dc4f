"""The serve protocol, for the cases of one file."""

# Importing pathlib would slow every launch.
# ruff: noqa: PTH100, PTH119, PTH120, PTH122, PTH123
from __future__ import annotations

import json
import os
import sys
from collections import Counter
from types import ModuleType

from steadybench.bench import seeds, workers
from steadybench.bench.cases import DECLARED, Case, Skipped, UnfairError
from steadybench.bench.running import RunningCase

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import TextIO

_TAKES = frozenset({"renew", "values", "check", "end", "apart", "preload", "trace"})
_MOST_ITERATIONS, _MOST_TRACED = 2**30, 10_000


class CaseServer:
    """Keeps one case set up at a time, so that the memory of the others is free."""

    def __init__(self, file: str) -> None:
        self._file = file
        self._running: RunningCase | None = None
        self._modules = set(sys.modules)

    def answer(self, line: str) -> dict[str, object]:
        try:
            case, iterations, words = _request(line)
        except ValueError:
            return {"error": f"{line.strip()!r:.80} is not a request"}
        if self._running and self._running.case is not case:
            self.drop_case()
        try:
            if "end" in words:
                seen = self._running.end() if self._running else {}
                self._running = None
                lazy = workers.imported_since(self._modules)
                return {"ended": True, "spent": True, "preload": lazy, **seen}
            self._running = self._running or RunningCase(case, checking="check" in words)
            if "trace" in words:
                return self._running.traced(min(iterations, _MOST_TRACED))
            singly = "values" in words
            taken = self._running.measure(iterations, renew="renew" in words, singly=singly)
        except Skipped as reason:
            self.drop_case()
            return {"skip": str(reason)}
        except (Exception, SystemExit) as error:
            self.drop_case()
            unfair = {"unfair": True} if isinstance(error, UnfairError) else {}
            return {"error": _reported(error, self._file, case), **unfair}
        answer: dict[str, object] = {"value": taken.median, "mean": taken.mean}
        return {**answer, "values": taken.values} if singly else answer

    def drop_case(self) -> None:
        """One that has failed, or was never ended. A fault in its tear-down can only be logged."""
        running, self._running = self._running, None
        try:
            if running:
                running.tear_down()
        except Exception as error:
            _reported(error, self._file)


def _serve_in_worker(server: CaseServer, first: str, requests: TextIO, answers: TextIO) -> None:
    """One case. Its last answer is complete only when the worker is gone, and its memory free."""

    def serve() -> None:
        answer = {**server.answer(first), "worker": os.getpid()}
        while "ended" not in answer:
            print(json.dumps(answer), file=answers, flush=True)
            line = requests.readline()
            if not line:
                server.drop_case()
                return
            answer = server.answer(line)
        answer["spent"] = workers.has_children()
        print(json.dumps(answer), end="", file=answers, flush=True)

    workers.in_worker(serve)
    print(file=answers, flush=True)


def _request(line: str) -> tuple[Case, int, list[str]]:
    index, iterations, *words = line.split()
    known = 0 <= int(index) < len(DECLARED) and _TAKES.issuperset(words)
    if not known or not 1 <= int(iterations) <= _MOST_ITERATIONS:
        raise ValueError(line)
    return DECLARED[int(index)], int(iterations), words


def _reported(error: BaseException, file: str, case: Case | None = None) -> str:
    """Logs the traceback, and returns one line that names the last place in the user's file."""
    import traceback

    frames = traceback.extract_tb(error.__traceback__)
    theirs = [one for one in frames if os.path.dirname(one.filename) != os.path.dirname(__file__)]
    sys.stderr.writelines(traceback.format_list(theirs))
    places = [(frame.filename, frame.lineno) for frame in theirs]
    code = getattr(case and case.function, "__code__", None)
    if code:
        places.insert(0, (code.co_filename, code.co_firstlineno))
    text = str(error)
    if isinstance(error, SyntaxError) and error.filename == file:
        places, text = [(file, error.lineno)], error.msg
    path, line = ([place for place in places if place[0] == file] or places or [(file, 1)])[-1]
    if not isinstance(error, UnfairError):
        text = f"{type(error).__name__}{text and ': '}{text}"
    report = f"{os.path.basename(path)}:{line}: {text}"
    print(report, file=sys.stderr)
    return report


def _take_streams() -> tuple[TextIO, TextIO]:
    """The protocol's alone: what the user's code prints, from C too, goes to standard error."""
    requests, answers = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    with open(os.devnull) as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    return requests, answers


def _load(file: str) -> None:
    """As `python FILE` would, but not as `__main__`, and with no cached bytecode to go stale."""
    name = os.path.splitext(os.path.basename(file))[0]
    module = ModuleType(f"{name}_cases" if name in sys.modules else name)
    module.__file__ = file
    sys.modules[module.__name__] = module
    sys.argv = [file]
    sys.path.insert(0, os.path.dirname(os.path.realpath(file)))
    with open(file, "rb") as source:
        code = compile(source.read(), file, "exec", dont_inherit=True)
    exec(code, vars(module))


def _problem_of(cases: Sequence[Case]) -> str | None:
    if not cases:
        return "it has no function marked with @bench.case"
    label, times = Counter(case.label for case in cases).most_common(1)[0]
    return f"{times} of its cases are labelled {label!r}" if times > 1 else None


def _listed(case: Case) -> dict[str, object]:
    sweep = {"parameters": case.parameters, "sweep": case.name} if case.parameters else {}
    return {"label": case.label, "unit": "ns", "takes": sorted(_TAKES), **sweep}


def main(arguments: Sequence[str]) -> str | int:
    """Returns what `sys.exit` takes."""
    if len(arguments) != 1:
        return "expected one argument, the file of cases"
    file = os.path.abspath(arguments[0])
    requests, answers = _take_streams()
    # Or the first process to start would take three quarters of the GPU, and the other side less.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    seeds.seed_from_now_on()
    files = workers.open_files()
    try:
        _load(file)
    except (Exception, SystemExit, Skipped) as error:
        _reported(error, file)
        return 1
    problem = _problem_of(DECLARED)
    if problem:
        return f"{os.path.basename(file)}: {problem}"
    server, forks = CaseServer(file), len(DECLARED) > 1 and workers.can_fork(files)
    print(json.dumps([_listed(case) for case in DECLARED]), file=answers, flush=True)
    for line in requests:
        words = line.split()[2:]
        if words[:1] == ["preload"]:
            workers.preload(words[1:])
            forks = forks and workers.can_fork(files)
            print(json.dumps({"ended": True}), file=answers, flush=True)
        elif forks and "apart" in words:
            _serve_in_worker(server, line, requests, answers)
        else:
            print(json.dumps(server.answer(line)), file=answers, flush=True)
    server.drop_case()
    return 0
