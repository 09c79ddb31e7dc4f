"""Secrets, masked in whatever is stored or shown.

A secret is known by its place: after a name such as HF_TOKEN or --password, or in an address. Its
value is then masked elsewhere too, as are those of inherited secret variables, but never in a name.
"""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from hashlib import sha256
from itertools import pairwise, takewhile
from operator import eq
from typing import Any, TypeVar, cast
from urllib.parse import quote, unquote

from msgspec import Struct, structs

from steadybench.model.errors import InputError
from steadybench.model.notes.kind import Note
from steadybench.model.secret_names import (
    MASK,
    is_distinctive,
    is_doubtful,
    is_secret,
    may_name_secret,
)

T = TypeVar("T")
_Span = tuple[int, int]

# Text with none of these has no secret that its place would tell, and is passed over quickly.
_HINT = re.compile(
    r"token|secret|pass|pwd|pat(?![a-z])|key|auth|credential|sig|cookie|webhook|://|bearer|-u(?:ser)?\b"
    r"|hf_|gh[pous]_|sk-|xox|akia"
)
_NAME = r"(?<![\w.-])(?P<name>[\w.-]{1,80}+)"
_VALUE = re.compile(r"""\\?"([^"\n]*?)\\?"|'([^'\n]*)'|([^\s"'`;&<>]+)""")
# Each of these ends where the value starts.
_INTRODUCTIONS = (
    re.compile(rf"{_NAME}="),
    # An option, unless a message speaks of it.
    re.compile(rf"(?=-){_NAME}[ \t]++(?!-|(?:is|was|must|needs|takes|requires|and|or) )"),
    re.compile(rf"""{_NAME}\\?["'][ \t]*+:[ \t]*+(?=\\?["'])"""),  # as in JSON
    # A header or a setting. In "unexpected token: x" and "sort key: y" the name is only a word.
    re.compile(
        r"(?<![\w.-])(?=(?i:password|authorization):|[A-Z]+:|[^\W_]++[_-])"
        rf"{_NAME}:[ \t]++(?:(?i:bearer|basic|token) )?"
    ),
)
_LONGEST_NESTING = 256  # a longer value is not searched for further names, which would be slow
_DIFFERENCE = re.compile(rf"{_NAME}\}}?: (?P<old>(?:(?!: ).){{1,4096}}?) → (?P<new>.{{1,4096}})")
_LOGIN = re.compile(
    r"""://(?P<user>[^\s/:"'[]*)"""
    # A password may hold slashes, unless it then reads as a port and a plain path.
    r"""(?::(?P<password>[^\s/"']+|(?!\d+/[a-z/.-]*@)(?:(?!://)[^\s"'@])+))?@"""
)
_UNNAMED = (
    re.compile(r"\b(?i:bearer) ([\w.~+/=-]{8,})"),
    re.compile(r"(?<!\S)(?:-u|--user)[ =]['\"]?[\w.@-]+:(?![\d$/])([^\s'\"]+)"),
    # Those that their issuers mark: GitHub, GitLab, Hugging Face, model services, Slack and AWS.
    re.compile(
        r"(?<![\w-])((?:gh[pous]_|hf_)[A-Za-z0-9]{30,}|github_pat_\w{30,}"
        r"|(?:glpat|sk|xox[abp])-(?=[\w-]*[A-Z\d])[\w-]{20,}|AKIA[A-Z0-9]{16})"
    ),
    re.compile(r"-----BEGIN [A-Z ]*PRIVATE KEY-----\s*([\w+/=\s]*[\w+/=])"),
)
_SHORTEST = 3  # of a value, or of its rest at a cut, that is looked for elsewhere
_SHORTEST_TOKEN = 20
_FRAGMENT = 8  # so much of a secret's start or end is no chance, but a quotation that was cut

# What a program printed. Any known value is masked there, even a plain word.
_PRINTED = {"output", "reason", "problem", "error", "skip", "message"}
# Commands, variables, and our own words, which may quote them. "" is a text by itself.
_QUOTING = {"", "command", "env", "vars", "differences", "sides", "notes", "note"}
# What tells one series or run from another.
_NAMES = {
    *("suite", "label", "benchmark", "sweep", "former_labels", "variant", "name", "baseline"),
    *("baselines", "benchmarks", "keys", "accepted", "owners", "suites", "left_out", "elsewhere"),
    *("left_out_suites", "assigned", "machine", "host", "hash", "ref", "file", "graph"),
}
_TABLES = {"env", "vars", "parameters", "settings", "evidence"}  # whose keys are not fields
_DECLARED = "secrets"  # the field of a `Launch`


def masked(value: T, given: Iterable[str] = (), *, inherited: bool = True, field: str = "") -> T:
    """A text, a struct or plain data without its secrets, those `given`, and inherited ones.

    Whatever is read, cached or made an id of goes without `inherited`, to be the same for all.
    """
    own = {*given, *secrets_in(value, field)}
    every, sure = _inherited(tuple(os.environ.items())) if inherited else ((), ())
    return cast(T, _Masking(own, every, sure).of(value, field)) if own or every else value


def masked_name(name: str, *, is_command: bool = False) -> str:
    """A name that loses a secret ends in a mark of its whole text, so that no two become one.

    It depends on nothing else, unless it is a command that stands in for a name.
    """
    shown = masked(name) if is_command else _covered(name, _spans(name))
    if shown == name:
        return name
    return f"{shown} #{sha256(name.encode(errors='backslashreplace')).hexdigest()[:8]}"


@lru_cache(maxsize=1 << 15)
def secrets_of_launch(command: tuple[str, ...], *variables: tuple[str, str]) -> tuple[str, ...]:
    """Those in a command and its variables. It is quick enough to be asked for every result."""
    text = " ".join([*command, *map("=".join, variables)])
    return tuple(secrets_in([command, dict(variables)])) if _HINT.search(text.lower()) else ()


def secrets_in(value: object, field: str = "") -> Iterator[str]:
    """The values that are secrets by their place in a text, a command, variables or a struct."""
    if isinstance(value, str) and field == _DECLARED:
        yield value
    elif isinstance(value, str):
        yield from (value[start:end] for start, end in _spans(value))
    elif isinstance(value, Struct):
        for name in value.__struct_fields__:
            if (item := getattr(value, name)) and not isinstance(item, int | float):
                yield from secrets_in(item, name)
    elif isinstance(value, dict):
        for name, item in value.items():
            is_entry = _is_entry_secret(name, item)
            yield from [item] if is_entry else secrets_in(item, _field_of(name, field))
    elif isinstance(value, tuple | list) and not _holds_numbers(value):
        yield from (value[at][start:] for at, start in _secret_arguments(value).items())
        for item in value:
            yield from secrets_in(item, field)


def unmasked(
    stored: Mapping[str, Any], current: Mapping[str, Any], field: str = ""
) -> dict[str, Any]:
    """Stored settings, fit to be launched: each masked value is taken from the current ones."""
    restored, shown = dict(stored), masked(dict(current), field=field)
    for name, value in stored.items():
        if isinstance(value, dict):
            restored[name] = unmasked(value, current.get(name, {}), name)
        elif isinstance(value, str) and MASK in value:
            if shown.get(name) != value:
                raise InputError(f"it needs {name}, which is a secret and so was not kept")
            restored[name] = current[name]
    return restored


@lru_cache(maxsize=1)
def _inherited(variables: tuple[tuple[str, str], ...]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The secrets of an environment, and those of them that can be nothing else."""
    sure = {n: v for n, v in variables if not (is_secret(n, v) and is_doubtful(n, v))}
    return tuple(secrets_in(dict(variables), "env")), tuple(secrets_in(sure, "env"))


class _Masking:
    def __init__(self, own: set[str], every: Iterable[str], sure: Iterable[str]) -> None:
        self._printed = _forms({*own, *every})
        self._quoted = set(filter(is_distinctive, _forms({*own, *sure})))
        self._elsewhere = set(filter(is_distinctive, _forms(own)))

    def of(self, value: Any, field: str) -> object:
        if isinstance(value, str):
            return MASK if field == _DECLARED else self._text(value, field)
        if isinstance(value, Struct):
            fields = ((name, getattr(value, name)) for name in value.__struct_fields__)
            new = {n: now for n, old in fields if old and (now := self.of(old, n)) != old}
            return structs.replace(value, **new) if new else value
        if isinstance(value, dict):
            return {
                key: MASK if _is_entry_secret(key, item) else self.of(item, _field_of(key, field))
                for key, item in value.items()
            }
        if isinstance(value, tuple | list) and not _holds_numbers(value):
            starts = _secret_arguments(value)
            items = (
                item[: starts[at]] + MASK if at in starts else self.of(item, field)
                for at, item in enumerate(value)
            )
            return getattr(value, "_make", type(value))(items)
        return value

    def _text(self, text: str, field: str) -> str:
        if field in _NAMES:
            return masked_name(text)
        known = self._quoted if field in _QUOTING else self._elsewhere
        if field in _PRINTED:
            # Of a sentence of ours, only the facts can be a program's words.
            quotes = " ".join(map(str, text.facts.values())) if isinstance(text, Note) else text
            known = {one for one in self._printed if one in quotes or is_distinctive(one)}
        may_be_cut = field in _PRINTED or field in ("", "notes")
        found = (span for one in known for span in _occurrences(one, text, may_be_cut=may_be_cut))
        spans = [*_spans(text), *found]
        shown = _covered(text, spans)
        return Note(shown, text.kind, text.facts) if isinstance(text, Note) and spans else shown


def _field_of(key: str, parent: str) -> str:
    """A key of plain data counts as a field's name, but a user's `secrets` declares nothing."""
    return parent if parent in _TABLES or key == _DECLARED else key


def _holds_numbers(items: Sequence[object]) -> bool:
    return not items or all(isinstance(item, int | float) for item in (items[0], items[-1]))


def _is_entry_secret(name: object, value: object) -> bool:
    return isinstance(name, str) and isinstance(value, str) and is_secret(name, value)


def _secret_arguments(words: Sequence[object]) -> Mapping[int, int]:
    """Where in which word of a command a secret starts. It takes the rest, spaces and all."""
    starts = {}
    for at, (before, word) in enumerate(pairwise(["", *words])):
        if not isinstance(before, str) or not isinstance(word, str):
            break
        name, equals, value = word.partition("=")
        is_value = before.startswith("-") and "=" not in before and not word.startswith("-")
        if is_value and " " not in before and is_secret(before, word):
            starts[at] = 0
        elif is_value and before in ("-u", "--user") and _spans(f"{before} {word}"):
            starts[at] = word.find(":") + 1
        elif equals and name.startswith("-") and " " not in name and is_secret(name, value):
            starts[at] = len(name) + 1
    return starts


@lru_cache(maxsize=1 << 12)
def _spans(text: str) -> tuple[_Span, ...]:
    """Where secrets stand in a text, by what is around them."""
    if not _HINT.search(text.lower()):
        return ()
    spans = [match.span(1) for pattern in _UNNAMED for match in pattern.finditer(text)]
    for match in _LOGIN.finditer(text):
        # On the web a token may stand in place of the user.
        is_web = text.endswith(("http", "https"), 0, match.start())
        if is_web and (not match["password"] or len(match["user"]) >= _SHORTEST_TOKEN):
            spans.append(match.span("user"))
        if is_secret("password", match["password"] or ""):
            spans.append(match.span("password"))
    for match in _DIFFERENCE.finditer(text) if " → " in text else ():
        spans += (match.span(s) for s in ("old", "new") if is_secret(match["name"], match[s]))
    spans += (span for pattern in _INTRODUCTIONS for span in _introduced(pattern, text))
    return tuple((start, end) for start, end in spans if text[start:end] not in ("", MASK))


def _introduced(pattern: re.Pattern[str], text: str) -> Iterator[_Span]:
    position = 0
    while match := pattern.search(text, position):
        name, position = match["name"], match.end()
        if may_name_secret(name) and (value := _VALUE.match(text, position)):
            start, end = value.span(value.lastindex or 0)
            if is_secret(name, text[start:end]):
                yield start, end
            if end - start > _LONGEST_NESTING:
                position = end


def _forms(secrets: Iterable[str]) -> set[str]:
    """As they may be printed: whole or by line, in an address, or with escapes."""
    forms = set()
    for secret in secrets:
        lines = (line.strip() for line in secret.splitlines() if is_distinctive(line))
        escaped = quote(secret, safe="", errors="replace")
        forms |= {secret.strip(), escaped, unquote(secret), repr(secret)[1:-1], *lines}
    return {form for form in forms if len(form) >= _SHORTEST}


def _occurrences(secret: str, text: str, *, may_be_cut: bool) -> Iterator[_Span]:
    if secret in text:
        # A short word or number is a secret only where it stands alone.
        is_plain = len(secret) < _FRAGMENT and not is_distinctive(secret)
        pattern = rf"(?<![\w.]){re.escape(secret)}(?!\w|\.\d)" if is_plain else re.escape(secret)
        yield from (match.span() for match in re.finditer(pattern, text))
    if may_be_cut and text:
        yield from _starts_of(secret, text)
        ends = _starts_of(secret[::-1], text[::-1])
        yield from ((len(text) - end, len(text) - start) for start, end in ends)


def _starts_of(secret: str, text: str) -> Iterator[_Span]:
    """Where the text has the start of a secret: much of it anywhere, or a little at its end."""
    start = text.find(secret[:_SHORTEST])
    while start >= 0:
        alike = map(eq, secret, text[start : start + len(secret)])
        length = sum(takewhile(bool, alike))
        is_cut = start + length == len(text) and length < len(secret)
        if length >= _FRAGMENT or (is_cut and is_distinctive(secret)):
            yield start, start + length
        start = text.find(secret[:_SHORTEST], start + length)


def _covered(text: str, spans: Sequence[_Span]) -> str:
    """Spans that overlap or touch get one mask."""
    if not spans:
        return text
    parts, done = [], -1
    for start, end in sorted(spans):
        if start > done:
            parts += [text[max(done, 0) : start], MASK]
        done = max(done, end)
    return "".join([*parts, text[done:]])
