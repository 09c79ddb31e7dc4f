"""The client of the serve protocol."""

import json
import math
import re
import subprocess
from collections import Counter, deque
from contextlib import suppress
from typing import NamedTuple

import msgspec
from msgspec import Struct

from steadybench.model.benchmark import Launch, Parameters
from steadybench.model.notes.measuring import Serving
from steadybench.model.text import without_colour
from steadybench.model.units import lower_is_better
from steadybench.runner.process import procfs
from steadybench.runner.process.child import Child
from steadybench.runner.process.launcher import Launcher, LaunchError

LONGEST_LINE = 4 * 2**20
RENEW, VALUES = "renew", "values"
_EXIT_PATIENCE = 5.0
# After this much silence, a program is checked for having said all that it will.
_SILENCE = 1.5
_LIST, _ANSWER = "its list of cases", "an answer"
_FORMS = {_LIST: "a JSON list on one line", _ANSWER: "a bare number or a JSON object"}
_QUANTITY = re.compile(r"[-+]?[\d.]+(?:e[-+]?\d+)? *(\S+)")
# What a program may have meant as a number. It is an error, not log text, if it is none.
_NUMBER_LIKE = re.compile(
    r"[-+]?(?:[\d.,]*\d[\d.,]*(?:e[-+]?\d+)?|nan|inf|infinity)", re.IGNORECASE
)
_JSON_START = re.compile(rb'\s*(?:\[\s*)?\{\s*"')
_CANDIDATE = re.compile(rb"^[ \t]*(?:[-+.\d\[{\x1b\xef]|nan|inf).*", re.IGNORECASE | re.MULTILINE)


class Listed(Struct, frozen=True):
    """A case, as the program lists it."""

    label: str
    unit: str = ""
    lower_is_better: bool | None = None
    parameters: Parameters = {}
    sweep: str = ""
    takes: tuple[str, ...] = ()  # the words that a request for it may end with


class Reply(Struct, frozen=True):
    value: float | None = None
    mean: float | None = None
    values: tuple[float, ...] = ()  # of the single iterations, if they were asked for
    error: str | None = None
    skip: str | None = None


class Fault(NamedTuple):
    reason: str
    exit_code: int | None = None
    output: str = ""


class ServeError(Exception):
    """The program is gone, or was ended because it broke the protocol."""

    def __init__(self, fault: Fault) -> None:
        super().__init__(fault.reason)
        self.fault = fault


class Server:
    """One process of a serving program. It starts at once; `cases` waits until it is ready."""

    def __init__(self, launch: Launch, launcher: Launcher, timeout: float) -> None:
        try:
            self.child: Child = launcher.start(
                launch.command, env=launch.environment(), cwd=launch.cwd, stdin=subprocess.PIPE
            )
        except LaunchError as error:
            raise ServeError(Fault(str(error))) from None
        self.child.on_stdout = self._take
        self.alive = True
        self._timeout = self._deadline = timeout
        self._partial = bytearray()
        self._lines: deque[bytes] = deque()
        self._cases: list[Listed] | None = None
        self._last_line = b""  # since the last request
        self._too_long = False
        self.start_seconds: float | None = None  # until its first answer

    @property
    def cases(self) -> list[Listed]:
        while self._cases is None:
            self._cases = self._cases_in(self._line(_LIST))
        return self._cases

    def begin_case(self) -> None:
        """Each case has the whole timeout, of which only thawed time counts."""
        self._deadline = self.child.seconds + self._timeout

    def ask(self, index: int, iterations: int, *words: str) -> Reply:
        self.request(index, iterations, *words)
        return self.reply()

    def request(self, index: int, iterations: int, *words: str) -> None:
        while self._lines:
            if self._answer_in(line := _text(self._lines.popleft())):
                raise self._broken(Serving.UNASKED(line=line))
        self._last_line = b""
        self.child.send(" ".join([str(index), str(iterations), *words]).encode() + b"\n")

    def reply(self) -> Reply:
        while (answer := self._answer_in(self._line(_ANSWER))) is None:
            pass
        self.start_seconds = self.start_seconds or self.child.seconds
        return answer

    def release(self) -> None:
        """Let it exit, while the caller does the same for another."""
        if self.alive:
            self.child.thaw()
            self.child.close_input()

    def close(self) -> None:
        if self.alive:
            self.release()
            self.alive = False
            self.child.wait(self.child.seconds + _EXIT_PATIENCE)
            self.child.finish()

    def _take(self, chunk: bytes) -> None:
        whole, newline, rest = chunk.rpartition(b"\n")
        if newline:
            text = bytes(self._partial + whole)
            self._lines += _CANDIDATE.findall(text)
            self._last_line = text.rstrip().rpartition(b"\n")[2] or self._last_line
            self._partial.clear()
        if len(self._partial) <= LONGEST_LINE:
            self._partial += rest
        elif _JSON_START.match(self._partial):  # of log text the rest is simply dropped
            self._too_long = True

    def _line(self, awaited: str) -> str:
        child, heard = self.child, self.child.seconds
        while not self._lines or self._too_long:
            over = child.ended
            if self._too_long:
                raise self._broken(Serving.TOO_LONG(mebibytes=LONGEST_LINE // 2**20))
            if child.overflowed or child.seconds >= self._deadline:
                raise self._gone(awaited)
            if child.pump(0 if over else min(self._deadline - child.seconds, _SILENCE)):
                heard = child.seconds
            elif over:
                raise self._gone(awaited)
            elif child.seconds - heard >= _SILENCE and self._has_said_all():
                line = _text(self._last_line)
                form = _FORMS[awaited]
                raise self._broken(Serving.NO_ANSWER(line=line, awaited=awaited, form=form))
        return _text(self._lines.popleft())

    def _has_said_all(self) -> bool:
        """Its last line passed for log text, but was all that it had to say."""
        line = _text(self._last_line)
        quantity = _QUANTITY.fullmatch(line) if self._cases else None
        if quantity and lower_is_better(quantity[1]) is not None:
            return not procfs.runnable_threads(self.child.pid)
        return bool(line) and procfs.awaits_input(self.child.pid)

    def _cases_in(self, line: str) -> list[Listed] | None:
        listed = _parsed(line) if line.startswith("[") else None
        if not isinstance(listed, list) or not all(isinstance(item, dict) for item in listed):
            return None
        try:
            cases = msgspec.convert(listed, list[Listed])
        except msgspec.ValidationError as error:
            raise self._broken(Serving.MALFORMED(error=error)) from None
        if not cases:
            raise self._broken(Serving.EMPTY())
        label, times = Counter(case.label for case in cases).most_common(1)[0]
        if times > 1:
            raise self._broken(Serving.NAMESAKES(label=label))
        return cases

    def _answer_in(self, line: str) -> Reply | None:
        """None for log text."""
        answer = None
        if _NUMBER_LIKE.fullmatch(line):
            answer = Reply()
            with suppress(ValueError):
                answer = Reply(float(line))
        elif line.startswith("{") and isinstance(fields := _parsed(line), dict):
            if not fields.keys() & {"value", "error", "skip"}:
                return None
            answer = Reply()
            with suppress(msgspec.ValidationError):
                answer = msgspec.convert(fields, Reply)
        if answer is None or answer.error is not None or answer.skip is not None:
            return answer
        if answer.value is None or not math.isfinite(answer.value):
            return Reply(error=Serving.NOT_FINITE(line=line))
        return answer

    def _gone(self, awaited: str) -> ServeError:
        self.alive = False
        finished = self.child.finish(self._timeout)
        kind = Serving.SILENT if finished.timed_out else Serving.GONE
        reason = kind(problem=finished.problem or "exited", awaited=awaited)
        if finished.timed_out and self._last_line:
            reason = Serving.LAST_LINE(reason=reason, line=_text(self._last_line))
        return ServeError(Fault(reason, finished.exit_code, finished.tail))

    def _broken(self, reason: str) -> ServeError:
        self.alive = False
        return ServeError(Fault(reason, None, self.child.finish().tail))


def _text(line: bytes) -> str:
    return without_colour(line.decode("utf-8-sig", errors="replace")).strip()


def _parsed(line: str) -> object:
    """Python's own parser takes NaN and Infinity, which must fail the case, not pass as log."""
    with suppress(ValueError, RecursionError):
        return json.loads(re.sub(r"(?<=[:\s])-?(?:nan|inf)(?=\s*[,}])", "NaN", line))
    return None
