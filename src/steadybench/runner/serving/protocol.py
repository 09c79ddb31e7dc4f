"""The client of the serve protocol."""

import os
import re
import subprocess
from collections import Counter, deque
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import quote

import msgspec
from msgspec import structs

from steadybench.model.benchmark import Launch
from steadybench.model.notes.checking import Checking
from steadybench.model.notes.measuring import Serving
from steadybench.model.secrets import masked, secrets_in
from steadybench.model.text import without_colour
from steadybench.model.units import lower_is_better
from steadybench.runner.errors import HasImplementationsError, LaunchError
from steadybench.runner.process import procfs
from steadybench.runner.process.launcher import Launcher
from steadybench.runner.serving.answers import Reply, Slice, answer_in, parsed
from steadybench.runner.serving.case_report import CaseReport
from steadybench.runner.serving.listed_case import ListedCase, labelled_cases

LONGEST_LINE = 4 * 2**20
_LONGEST_REASON = 1000
RENEW, VALUES, CHECK, END = "renew", "values", "check", "end"
APART, ALONE, PRELOAD, STAY = "apart", "alone", "preload", "stay"
TRACE, COUNT, OWN, CALLS = "trace", "count", "own", "calls"
# Beyond the timeout, for calls whose number is our choice: it covers three long runs several times.
SPARE_SECONDS = 30.0
_EXIT_PATIENCE = 5.0  # seconds, after which a program that was told to exit is killed
# After this much silence, a program is checked for having said all that it will.
_SILENCE = 1.5
_LIST, _ANSWER, _REPORT = "its list of cases", "an answer", "the answer after its tear-down"
_FORMS = {_LIST: "a JSON list on one line", _ANSWER: "a bare number or a JSON object"}
_FORMS[_REPORT] = '{"ended": true}'
_QUANTITY = re.compile(r"[-+]?[\d.]+(?:e[-+]?\d+)? *(\S+)")
_JSON_START = re.compile(rb'\s*(?:\[\s*)?\{\s*"')
_CANDIDATE = re.compile(rb"^[ \t]*(?:[-+.\d\[{\x1b\xef]|nan|inf).*", re.IGNORECASE | re.MULTILINE)


class CaseHandle(NamedTuple):
    """A case in one live process."""

    server: "Server"
    number: int  # its place in this program's list
    listed: ListedCase
    implementation: str = ""

    def ask(self, iterations: int, *words: str) -> Slice:
        self.request(iterations, *words)
        return self.server.reply(self.listed)

    def request(self, iterations: int, *words: str) -> None:
        chosen = [f"of={quote(self.implementation, safe='')}"] if self.implementation else []
        self.server.request(self.number, iterations, *words, *chosen)

    def taken_of(self, words: Iterable[str]) -> list[str]:
        return [word for word in words if word in self.listed.takes]

    def end(self, *words: str) -> CaseReport | None:
        """Has the case torn down, if the program offers that."""
        report = self.end_all(*words)
        return report and report.of(self.implementation)

    def end_all(self, *words: str) -> CaseReport | None:
        if END not in self.listed.takes:
            return None
        self.server.request(self.number, 1, END, *self.taken_of(words))
        return self.server.report()


class Server:
    """One process of a serving program. It starts at once; `cases` waits until it is ready.

    If it breaks the protocol, it is ended. That and an answer without a value raise `LaunchError`.
    """

    def __init__(self, launch: Launch, launcher: Launcher, timeout: float) -> None:
        self.child = launcher.start(
            launch.command,
            env=launch.environment(),
            cwd=launch.cwd,
            stdin=subprocess.PIPE,
            cores=launch.cores,
        )
        self.child.on_stdout = self._take
        self.is_alive, self._launch = True, launch
        self._timeout = self._deadline = timeout
        self._partial = bytearray()
        self._lines: deque[bytes] = deque()
        self._cases: dict[str, CaseHandle] = {}
        self._last_line = b""  # since the last request
        self._too_long = False
        self._asked_at = self.start_seconds = 0.0  # the latter until its list of cases
        self._heard_at = 0.0  # when it last printed a whole line
        self.is_spent = False  # it must not serve another case
        self.preload: list[str] = []  # what its cases loaded late
        self.implementations: dict[str, tuple[str, ...]] = {}  # that cases have named, by label

    @property
    def cases(self) -> dict[str, CaseHandle]:
        while not self._cases:
            listed = enumerate(self._cases_in(self._line(_LIST)))
            self._cases = {case.label: CaseHandle(self, number, case) for number, case in listed}
            self.start_seconds = self._heard_at
        return self._cases

    @property
    def is_starting(self) -> bool:
        """Whether it has yet to print a line, and has time left for that."""
        child = self.child
        return (
            not (self._heard_at or child.ended or child.overflowed)
            and child.seconds < self._timeout
        )

    def restart_timeout(self, spare: float) -> None:
        """Only thawed time counts. Answers get `spare` seconds more together, but none alone."""
        self._deadline = self.child.seconds + self._timeout + spare

    def request(self, index: int, iterations: int, *words: str) -> None:
        while self._lines:
            if answer_in(line := _text(self._lines.popleft())):
                raise self._broken(Serving.UNASKED(line=line))
        self._last_line, self._asked_at = b"", self.child.seconds
        self.child.send(" ".join([str(index), str(iterations), *words]).encode() + b"\n")

    def reply(self, case: ListedCase) -> Slice:
        answer = self._answer(_ANSWER)
        with suppress(OSError, OverflowError):  # in a container, the number is not one of ours
            if answer.worker and os.getpgid(answer.worker) == self.child.pid:
                self.child.worker = answer.worker
        if answer.names:
            try:
                named = structs.replace(case, implementations=answer.names)
                named.__post_init__()
            except ValueError as error:
                raise self._broken(Serving.MALFORMED(error=error)) from None
            self.implementations[case.label] = answer.names
            raise HasImplementationsError(Serving.IMPLEMENTATIONS())
        if answer.value is None:
            raise self._broken(Serving.UNASKED(line=_text(self._last_line)))
        seconds, traced = self.child.seconds - self._asked_at, (answer.spans, answer.allocators)
        return Slice(answer.value, answer.mean, answer.values, seconds, *traced, answer.calls)

    def report(self) -> CaseReport:
        answer = self._answer(_REPORT)
        self.child.worker, self.is_spent = self.child.pid, answer.spent
        self.preload += answer.preload
        return masked(answer, secrets_in(self._launch))

    def _answer(self, awaited: str) -> Reply:
        while (answer := answer_in(self._line(awaited))) is None:
            pass
        if answer.error or answer.skip:
            answer = masked(answer, secrets_in(self._launch))
        if answer.error is not None:
            reason = answer.error[:_LONGEST_REASON] or "an error with no text"
            raise LaunchError(Checking.UNFAIR(reason=reason) if answer.unfair else reason)
        if answer.skip is not None:
            raise LaunchError(answer.skip[:_LONGEST_REASON] or "no reason given", "skipped")
        return answer

    def await_exit(self) -> None:
        self.is_alive = False
        self.child.wait(self.child.seconds + _EXIT_PATIENCE)
        self.child.finish()

    def _take(self, chunk: bytes) -> None:
        whole, newline, rest = chunk.rpartition(b"\n")
        if newline:
            text = bytes(self._partial + whole)
            self._lines += _CANDIDATE.findall(text)
            self._last_line = text.rstrip().rpartition(b"\n")[2] or self._last_line
            self._partial.clear()
            self._heard_at = self.child.seconds
        if len(self._partial) <= LONGEST_LINE:
            self._partial += rest
        elif _JSON_START.match(self._partial):  # of log text the rest is simply dropped
            self._too_long = True

    def _line(self, awaited: str) -> str:
        child, heard = self.child, self.child.seconds
        deadline = min(self._deadline, self._asked_at + self._timeout)
        while not self._lines or self._too_long:
            over = child.ended
            if self._too_long:
                raise self._broken(Serving.TOO_LONG(mebibytes=LONGEST_LINE // 2**20))
            if child.overflowed or child.seconds >= deadline:
                raise self._gone(awaited)
            if child.pump(0 if over else min(deadline - child.seconds, _SILENCE)):
                heard = child.seconds
            elif over:
                raise self._gone(awaited)
            # It may have answered just before it was seen to be idle.
            elif child.seconds - heard >= _SILENCE and self._has_said_all() and not child.pump(0):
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

    def _cases_in(self, line: str) -> list[ListedCase]:
        """Empty for log text."""
        listed = parsed(line) if line.startswith("[") else None
        if not isinstance(listed, list) or not all(isinstance(item, dict) for item in listed):
            return []
        try:
            cases = labelled_cases(msgspec.convert(listed, list[ListedCase]))
        except msgspec.ValidationError as error:
            raise self._broken(Serving.MALFORMED(error=error)) from None
        if not cases:
            raise self._broken(Serving.EMPTY())
        label, times = Counter(case.label for case in cases).most_common(1)[0]
        if times > 1:
            raise self._broken(Serving.NAMESAKES(label=label))
        return cases

    def _gone(self, awaited: str) -> LaunchError:
        self.is_alive = False
        finished = self.child.finish(self._timeout)
        kind = Serving.SILENT if finished.timed_out else Serving.GONE
        reason = kind(problem=finished.problem or "exited", awaited=awaited)
        if finished.timed_out and self._last_line:
            reason = Serving.LAST_LINE(reason=reason, line=_text(self._last_line))
        elif awaited == _LIST and finished.exit_code and (said := finished.tail.strip()):
            reason = Serving.LAST_WORDS(reason=reason, line=said.rpartition("\n")[2])
        return LaunchError(reason, exit_code=finished.exit_code, output=finished.tail)

    def _broken(self, reason: str) -> LaunchError:
        self.is_alive = False
        return LaunchError(reason, output=self.child.finish().tail)


def _text(line: bytes) -> str:
    return without_colour(line.decode("utf-8-sig", errors="replace")).strip()
