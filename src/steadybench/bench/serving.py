"""The serve protocol, for the cases of one file or suite."""

# Importing pathlib would slow every launch.
# ruff: noqa: PTH100, PTH119, PTH120, PTH122, PTH123
from __future__ import annotations

import os
import sys
from collections import Counter
from types import ModuleType

from steadybench.bench import seeds, workers
from steadybench.bench.cases import DECLARED, Case, NoDeviceError, Skipped, UnfairError
from steadybench.bench.channel import TAKES, Channel, Request
from steadybench.bench.cuda_driver import CUDA
from steadybench.bench.running import HasImplementations, RunningCase

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from steadybench.bench.implementations import RunningVersus

_SET_BY_TORCH = "CUDA_MODULE_LOADING"  # to what drivers do by default


class CaseServer:
    """Keeps one case set up at a time, so that the memory of the others is free."""

    def __init__(self, cases: Sequence[Case], file: str) -> None:
        self._cases, self._file = cases, file
        self._running: RunningCase | RunningVersus | None = None
        self._modules, self._variables = set(sys.modules), dict(os.environ)

    def answer(self, request: Request) -> dict[str, object]:
        if request.words[:1] == ["preload"]:
            workers.preload(request.words[1:])
            return {"ended": True}
        case = self._cases[request.index]
        if self._running and self._running.case is not case:
            self.drop_case()
        try:
            if "end" in request.words:
                return self._end(may_stay="stay" in request.words)
            if self._running:
                return self._running.answer(request)
            return self._begin(case, request)
        except (Exception, SystemExit, Skipped) as error:
            self.drop_case()
            if case.is_skip(error):
                return {"skip": str(error)}
            unfair = {"unfair": True} if isinstance(error, UnfairError) else {}
            return {"error": _reported(error, self._file, case), **unfair}

    def _begin(self, case: Case, request: Request) -> dict[str, object]:
        checking = "check" in request.words
        self._running = plain = RunningCase(case, checking)
        try:
            answer = plain.answer(request)
        except HasImplementations as found:
            versus = found.versus
        else:
            is_lost = request.implementation is not None
            return {"skip": "the case has no implementations"} if is_lost else answer
        from steadybench.bench.implementations import RunningVersus

        self._running = RunningVersus(plain, versus, checking)
        return self._running.answer(request)

    def _end(self, may_stay: bool) -> dict[str, object]:
        running = self._running
        seen = running.end() if running else {}
        self._running = None
        versus = None if isinstance(running, RunningCase) else running
        stays = may_stay and versus and versus.may_share_process
        lazy = workers.imported_since(self._modules)
        if versus and not self._has_set_up_cuda():
            lazy += versus.devices
        return {"ended": True, "spent": not stays, "preload": lazy, **seen}

    def _has_set_up_cuda(self) -> bool:
        """By a variable that the driver would not see, were it started before the case."""
        names = (name for name in os.environ if name.startswith("CUDA_") and name != _SET_BY_TORCH)
        return any(os.environ[name] != self._variables.get(name) for name in names)

    def drop_case(self) -> None:
        """One that has failed, or was never ended. A fault in its tear-down can only be logged."""
        running, self._running = self._running, None
        try:
            if running:
                running.tear_down()
        except Exception as error:
            _reported(error, self._file)


def _serve_in_worker(server: CaseServer, first: Request, channel: Channel) -> None:
    """Until a case spends it. That answer is complete only when it is gone, and its memory free."""

    def serve() -> None:
        answer = {**server.answer(first), "worker": os.getpid()}
        while not answer.get("spent"):
            channel.send(answer)
            request = channel.receive()
            if not request:
                server.drop_case()
                return
            answer = server.answer(request)
            answer.update({"worker": os.getpid()} if "apart" in request.words else {})
        answer["spent"] = workers.has_children()
        channel.send(answer, end="")

    workers.in_worker(serve)
    channel.end_line()


def _reported(error: BaseException, file: str, case: Case | None = None) -> str:
    """Logs the traceback, and returns one line that names the last place in the user's file."""
    import traceback

    frames = traceback.extract_tb(error.__traceback__)
    theirs = [one for one in frames if os.path.dirname(one.filename) != os.path.dirname(__file__)]
    sys.stderr.writelines(traceback.format_list(theirs))
    places = [(frame.filename, frame.lineno) for frame in theirs]
    if case and case.code:
        places.insert(0, (case.code.co_filename, case.code.co_firstlineno))
    text = str(error)
    if isinstance(error, SyntaxError) and f"{error.filename}/".startswith(f"{file}/"):
        places, text = [(str(error.filename), error.lineno)], error.msg
    own = [place for place in places if f"{place[0]}/".startswith(f"{file}/")]
    path, line = (own or places or [(file, 1)])[-1]
    if not isinstance(error, (UnfairError, NoDeviceError)):
        text = f"{type(error).__name__}{text and ': '}{text}"
    report = f"{os.path.basename(path)}:{line}: {text}"
    print(report, file=sys.stderr)
    return report


def _load(file: str) -> Sequence[Case]:
    """As `python FILE` would, but not as `__main__`, and with no cached bytecode to go stale."""
    name = os.path.splitext(os.path.basename(file))[0]
    module = ModuleType(f"{name}_cases" if name in sys.modules else name)
    module.__file__ = file
    sys.modules[module.__name__] = module
    sys.argv = [file]
    sys.path.insert(0, os.path.dirname(os.path.realpath(file)))
    try:
        with open(file, "rb") as source:
            code = compile(source.read(), file, "exec", dont_inherit=True)
        exec(code, vars(module))
    except (Exception, SystemExit, Skipped) as error:
        _reported(error, file)
        sys.exit(1)
    if not DECLARED:
        sys.exit(f"{os.path.basename(file)}: it has no function marked with @bench.case")
    label, times = Counter(case.label for case in DECLARED).most_common(1)[0]
    if times > 1:
        sys.exit(f"{os.path.basename(file)}: {times} of its cases are labelled {label!r}")
    return DECLARED


def _load_asv(folder: str) -> Sequence[Case]:
    from steadybench.bench.asv_suite import cases_in

    return cases_in(folder) or sys.exit(f"{folder}: it has no benchmark of asv's")


def _serve(path: str, load: Callable[[str], Sequence[Case]], channel: Channel) -> int:
    files = workers.open_files()
    cases = load(path)
    workers.hash_triton()
    server, forks = CaseServer(cases, path), len(cases) > 1 and workers.can_fork(files)
    has_served = False  # itself, and not through a fork
    channel.list_cases([{"takes": sorted(TAKES), **case.listed()} for case in cases])
    for request in iter(channel.receive, None):
        starts_gpu = any(word.startswith(CUDA) for word in request.words)
        if forks and (starts_gpu or "apart" in request.words):
            _serve_in_worker(server, request, channel)
            continue
        answer, is_preload = server.answer(request), request.words[:1] == ["preload"]
        forks = forks and (not is_preload or workers.can_fork(files))
        has_served |= not is_preload
        channel.send(answer)
    server.drop_case()
    if forks and not has_served:
        workers.exit_at_once()
    return 0


def main(arguments: Sequence[str]) -> str | int:
    """Returns what `sys.exit` takes."""
    *flags, path = arguments or [""]
    if not path or flags not in ([], ["--pytest"], ["--asv"]):
        return "expected a file of cases, or --pytest or --asv and a path"
    path, channel = os.path.abspath(path), Channel()
    # Or the first process to start would take three quarters of the GPU, and the other side less.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    seeds.seed_from_now_on()
    if flags != ["--pytest"]:
        return _serve(path, _load_asv if flags else _load, channel)
    from importlib.util import find_spec

    if not find_spec("pytest"):
        return f"{sys.executable} has no pytest; install it, or name an environment with --python"
    from steadybench.bench.pytest_suite import serve

    return serve(path, channel)
