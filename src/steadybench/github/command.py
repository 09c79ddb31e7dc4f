"""The grammar of a comment such as `/benchmark --filter SubmitGraph --env K=V`.

A comment is somebody else's text. Each option has a short list of what its value may hold, and
everything else is refused. No part of a comment ever reaches a shell.
"""

import re
import shlex
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from typing import Any, Literal, cast

from msgspec import Struct

from steadybench.model import patterns
from steadybench.model.errors import InputError, nearest
from steadybench.model.hardware import INTEL_FAMILIES

COMMAND = "/benchmark"
LEVEL_ZERO_COMMAND = "/benchmarks-level-zero"
LONGEST_COMMAND = 1000
MOST_ITERATIONS = 100
DEFAULT_VARIABLES = ("SYCL_*", "UR_*", "UMF_*", "ZE_*", "NEO*", "CUDA_*", "CL_CONFIG_*", "OMP_*")
# These load or run code, or steer the job. No list of allowed names lets them in.
_NEVER = re.compile(
    r"(?i)(LD|DYLD|PYTHON|PERL|BASH|GIT|GH|ACTIONS|RUNNER|STEADYBENCH|OCL_ICD|NODE)(_.*)?"
    r"|(PYTHON|PERL|GITHUB).*|ENV|HOME|SHELL|.*(PATH|PRELOAD|FORCE_LOAD|INJECTION|ALT_DRIVERS).*"
)
_FENCE = re.compile(r" {0,3}(`{3,}+(?!.*`)|~{3,})")
_HIDDEN = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_SHELL = re.compile(r"[;&`]|\$[({A-Za-z_]|[<>]\(")
_NAME = r"[A-Za-z][A-Za-z0-9_-]{0,63}", "a name of letters, digits, _ and -"
_ASSIGNMENT = (
    r"[A-Za-z_][A-Za-z0-9_]*=[A-Za-z0-9_.,:=+*-]*",
    "NAME=VALUE, with a value of letters, digits and _.,:=+*-",
)
_OPTIONS = {
    "--filter": (r".{1,300}", "a regular expression of up to 300 characters"),
    "--preset": _NAME,
    "--env": _ASSIGNMENT,
    "--base-env": _ASSIGNMENT,
    "--iterations": (r"[0-9]{1,9}", f"a number from 1 to {MOST_ITERATIONS}"),
    "--target": (r"[A-Za-z0-9_:.*-]{1,64}", "a target, such as level_zero:gpu"),
    "--without-gpu": ("|".join(INTEL_FAMILIES), f"one of {', '.join(INTEL_FAMILIES)}"),
    "--count": ("valgrind|hardware", "valgrind or hardware"),
    "--runner": (r"[A-Za-z0-9_.-]{1,64}", "a runner's label"),
    "--commit": (r"[0-9a-fA-F]{7,40}", "a commit's hash"),
    "--save": _NAME,
    "--compare": _NAME,
}
_REPEATABLE = ("--env", "--base-env", "--target", "--runner", "--compare")

USAGE = f"""\
{COMMAND} [--filter REGEX] [--preset NAME] [--env NAME=VALUE]... [--base-env NAME=VALUE]...
           [--iterations N] [--target TARGET]... [--runner LABEL]... [--commit SHA]
           [--save NAME] [--compare NAME]... [--without-gpu FAMILY] [--count COUNTER]"""


class Command(Struct, frozen=True, kw_only=True, omit_defaults=True):
    line: str = ""  # as it was written
    level_zero: bool = False  # as Intel's scripts spell it, which implies a target
    filter: str | None = None
    preset: str | None = None
    env: dict[str, str] = {}
    base_env: dict[str, str] = {}
    iterations: int | None = None
    targets: tuple[str, ...] = ()
    runners: tuple[str, ...] = ()
    commit: str | None = None
    save: str | None = None
    compare: tuple[str, ...] = ()
    without_gpu: str | None = None
    count: Literal["valgrind", "hardware"] | None = None


def command_line(body: str) -> str | None:
    """The first line that starts with a command. Quotations, code and hidden text do not count."""
    for line in _spoken_lines(body):
        first = line.split(maxsplit=1)[:1]
        if first and first[0].lower() in (COMMAND, LEVEL_ZERO_COMMAND):
            return line.strip()
    return None


def parse_command(body: str, variables: Sequence[str] = DEFAULT_VARIABLES) -> Command | None:
    """The command in a comment, if it has one. `variables` are patterns of the allowed names."""
    line = command_line(body)
    if line is None:
        return None
    name, *words = _words(line)
    return command_of(list(_options(words)), variables, line=line, name=name)


def command_of(
    options: Sequence[tuple[str, str]],
    variables: Sequence[str],
    *,
    line: str = "",
    name: str = COMMAND,
) -> Command:
    """The command that pairs of option and value make, once each has been checked."""
    given: dict[str, list[str]] = {option: [] for option in _OPTIONS}
    for option, value in options:
        pattern, meaning = _OPTIONS[option]
        if not re.fullmatch(pattern, value):
            raise InputError(f"{option} takes {meaning}, not {value!r}")
        if given[option] and option not in _REPEATABLE:
            raise InputError(f"{option} is given twice")
        given[option].append(value)
    one = {option: values[0] for option, values in given.items() if values}
    return Command(
        line=line,
        level_zero=name.lower() == LEVEL_ZERO_COMMAND,
        filter=_regex(one.get("--filter")),
        preset=one.get("--preset"),
        env=_variables(given["--env"], variables),
        base_env=_variables(given["--base-env"], variables),
        iterations=_iterations(one.get("--iterations")),
        targets=tuple(dict.fromkeys(given["--target"])),
        runners=tuple(dict.fromkeys(given["--runner"])),
        commit=one.get("--commit", "").lower() or None,
        save=one.get("--save"),
        compare=tuple(dict.fromkeys(given["--compare"])),
        without_gpu=one.get("--without-gpu"),
        count=cast("Any", one.get("--count")),
    )


def _spoken_lines(body: str) -> Iterator[str]:
    fence = None
    for line in re.split(r"\r\n?|\n", _HIDDEN.sub("", body.removeprefix("\ufeff"))):
        if fence:
            fence = None if line.strip().startswith(fence) else fence
        elif opening := _FENCE.match(line):
            fence = opening[1]
        elif not line.startswith(("    ", "\t")):
            yield line


def _words(line: str) -> list[str]:
    if len(line) > LONGEST_COMMAND:
        raise InputError(f"the command is longer than {LONGEST_COMMAND} characters")
    line = re.sub(r"\s", " ", line)  # text pasted from a page often has no-break spaces
    if odd := re.search(r"[^ -~]", line):
        raise InputError(f"the command holds {odd[0]!r}; use plain ASCII quotes and hyphens")
    if shell := _SHELL.search(line):
        raise InputError(f"the command holds {shell[0]!r}, but no shell runs it")
    lexer = shlex.shlex(line, posix=True)
    lexer.whitespace_split = True
    lexer.commenters = lexer.escape = ""  # a backslash belongs to the regular expression
    try:
        return list(lexer)
    except ValueError:
        raise InputError("a quote in the command is not closed") from None


def _options(words: list[str]) -> Iterator[tuple[str, str]]:
    remaining = iter(words)
    for word in remaining:
        typed, equals, value = word.partition("=")
        option = typed.lower()
        if option not in _OPTIONS:
            hint = nearest(option, _OPTIONS) or "; put a value with spaces in quotes"
            raise InputError(f"{typed!r} is not an option{hint}")
        if not equals:
            value = next(remaining, "--")
            if value.startswith("--"):
                raise InputError(f"{option} needs a value: {_OPTIONS[option][1]}")
        yield option, value


def _variables(assignments: list[str], allowed: Sequence[str]) -> dict[str, str]:
    found: dict[str, str] = {}
    for assignment in assignments:
        name, _, value = assignment.partition("=")
        if _NEVER.fullmatch(name):
            raise InputError(f"{name} can load code or steer the job, so it cannot be set here")
        if not any(fnmatchcase(name, pattern) for pattern in allowed):
            raise InputError(f"{name} is not among the allowed variables: {', '.join(allowed)}")
        if found.setdefault(name, value) != value:
            raise InputError(f"{name} is given two values")
    return found


def _iterations(text: str | None) -> int | None:
    if text is not None and not 1 <= int(text) <= MOST_ITERATIONS:
        raise InputError(f"--iterations takes {_OPTIONS['--iterations'][1]}, not {text!r}")
    return None if text is None else int(text)


def _regex(pattern: str | None) -> str | None:
    try:
        patterns.compiled(pattern or "")
    except ValueError as error:
        raise InputError(f"--filter {pattern!r} is not a regular expression: {error}") from None
    return pattern
