"""JSON as benchmark programs write it: among log text, and with C's spellings of NaN."""

import json
import re
from collections.abc import Iterator
from typing import Any

from steadybench.model.errors import FormatError

_START = re.compile(r'(?:\[\s*+)?\{\s*+"')
_NON_FINITE = r"(?<![\w.+-])[-+]?(?i:(nan(?:\(ind\))?)|inf(?:inity)?)(?=\s*+[,\]}])"
_STRING_OR_NON_FINITE = re.compile(r'"(?:[^"\\\n]|\\.)*+"?|' + _NON_FINITE)
_HALF_A_CHARACTER = re.compile(r"\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)", re.IGNORECASE)
_LONGEST_TOKEN = 16  # an error this close to the end of a window may be the window's doing


def _members(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A key that is given two values gets a text that says so, and that is no number."""
    members = dict(pairs)
    if len(members) < len(pairs):
        for key, value in pairs:
            if value != members[key]:
                members[key] = "(given twice)"
    return members


# Whole numbers are read as floats, because one of 400 digits would not convert later.
_DECODER = json.JSONDecoder(parse_int=float, object_pairs_hook=_members)


def _normalised(text: str) -> str:
    def respelled(match: re.Match[str]) -> str:
        return match[0] if match[0][0] == '"' else "NaN" if match[1] else "Infinity"

    if re.search(_NON_FINITE, text):
        text = _STRING_OR_NON_FINITE.sub(respelled, text)
    return _HALF_A_CHARACTER.sub(lambda match: r"\ufffd" if match[1] else match[0], text)


def load_json(text: str, source: str, first_line: int = 1) -> Any:
    """The one value that is the whole of `text`."""
    try:
        return _DECODER.decode(_normalised(text))
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        raise FormatError(f"{source}:{line}: not valid JSON: {error.msg}") from None
    except RecursionError:
        raise FormatError(f"{source}:{first_line}: the JSON is nested too deeply") from None


def find_objects(text: str, source: str, key: str) -> list[dict[str, Any]]:
    """The objects that have `key`, alone or in an array. All other text is log text.

    If `key` also stands in something that is not valid JSON, results would be lost, so that is an
    error. The work is linear: each character is part of one attempt.
    """
    text = _normalised(text)
    mention = re.compile(rf'"{re.escape(key)}"\s*+:').search
    found: list[dict[str, Any]] = []
    log_start, last_error = 0, None
    for start, end, value in _attempts(text, source):
        if stray := mention(text, log_start, start):
            raise _invalid(text, source, *(last_error or (stray.start(), "")))
        log_start, last_error = end, None
        if isinstance(value, json.JSONDecodeError):
            last_error = end, value.msg
            log_start = start
            continue
        items = value if isinstance(value, list) else [value]
        if any(isinstance(item, dict) and key in item for item in items):
            found += [item for item in items if isinstance(item, dict)]
    if stray := mention(text, log_start):
        raise _invalid(text, source, *(last_error or (stray.start(), "")))
    return found


def _invalid(text: str, source: str, position: int, problem: str) -> FormatError:
    if not text[position:].strip():
        problem = "it is cut off"
    line = text.count("\n", 0, position) + 1
    return FormatError(f"{source}:{line}: not valid JSON: {problem or 'its start is missing'}")


def _attempts(text: str, source: str) -> Iterator[tuple[int, int, Any]]:
    """Start, end and value (or error) of each stretch that begins like an object or their array."""
    end = 0
    while match := _START.search(text, end):
        try:
            value, length = _decode_at(text, match.start())
        except RecursionError:
            line = text.count("\n", 0, match.start()) + 1
            raise FormatError(f"{source}:{line}: the JSON is nested too deeply") from None
        end = match.start() + length
        yield match.start(), end, value


def _decode_at(text: str, start: int) -> tuple[Any, int]:
    # Making an error costs as much as the text before it, so decode a window that grows.
    size = 256
    while True:
        try:
            return _DECODER.raw_decode(text[start : start + size])
        except json.JSONDecodeError as error:
            cut = error.pos > size - _LONGEST_TOKEN or error.msg.startswith("Unterminated")
            if not cut or start + size >= len(text):
                return error, max(error.pos, 1)
        size *= 8
