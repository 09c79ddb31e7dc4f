"""JSON as benchmark programs write it: among log text, and with C's spellings of NaN."""

import json
import re
from collections.abc import Iterator
from typing import Any

from steadybench.formats.limits import check_values
from steadybench.formats.numbers import as_text, quoted
from steadybench.model.errors import FormatError

_START = re.compile(r'(?:\[\s*+)?\{\s*+"')
_NON_FINITE = r"(?<![\w.+-])[-+]?(?i:(nan(?:\(ind\))?)|inf(?:inity)?)(?=\s*+[,\]}])"
_STRING_OR_NON_FINITE = re.compile(r'"(?:[^"\\\n]|\\.)*+"?|' + _NON_FINITE)
_HALF_A_CHARACTER = re.compile(r"\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)", re.IGNORECASE)
ANY_KEY = r'[^"\n]{1,1000}+'
GIVEN_TWICE = "(given twice)"
_TOO_DEEP = "it is nested too deeply"
_LONGEST_TOKEN = 16  # an error this close to the end of a window may be the window's doing


def _members(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A key that is given two values gets a text that says so, and that is no number."""
    members = dict(pairs)
    if len(members) < len(pairs):
        for key, value in pairs:
            if value != members[key]:
                members[key] = GIVEN_TWICE
    return members


# Whole numbers are read as floats, because one of 400 digits would not convert later.
_DECODER = json.JSONDecoder(parse_int=float, object_pairs_hook=_members)


def _normalised(text: str, source: str) -> str:
    check_values(text, source)

    def respelled(match: re.Match[str]) -> str:
        return match[0] if match[0][0] == '"' else "NaN" if match[1] else "Infinity"

    if re.search(_NON_FINITE, text):
        text = _STRING_OR_NON_FINITE.sub(respelled, text)
    return _HALF_A_CHARACTER.sub(lambda match: r"\ufffd" if match[1] else match[0], text)


def load_json(text: str, source: str, first_line: int = 1) -> Any:
    """The one value that is the whole of `text`."""
    try:
        return _DECODER.decode(_normalised(text, source))
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        raise FormatError(f"{source}:{line}: not valid JSON: {error.msg}") from None
    except RecursionError:
        raise FormatError(f"{source}:{first_line}: not valid JSON: {_TOO_DEEP}") from None


def find_objects(text: str, source: str, key: str, first_line: int = 1) -> list[dict[str, Any]]:
    """The objects with a key that the regex `key` matches, alone or in an array, among log text.

    If such a key also stands in something that is not valid JSON, results would be lost, so that
    is an error. The work is linear: each character is part of one attempt.
    """
    text = _normalised(text, source)
    mention, is_key = re.compile(rf'"(?:{key})"\s*+:').search, re.compile(key).fullmatch
    found: list[dict[str, Any]] = []
    log_start, last_error = 0, None
    for start, end, value in _attempts(text):
        if stray := mention(text, log_start, start):
            raise _invalid(text, source, first_line, *(last_error or (stray.start(), "")))
        log_start, last_error = end, None
        if isinstance(value, RecursionError):
            raise _invalid(text, source, first_line, start, _TOO_DEEP)
        if isinstance(value, json.JSONDecodeError):
            last_error = end, value.msg
            log_start = start
            continue
        items = value if isinstance(value, list) else [value]
        if any(isinstance(item, dict) and any(map(is_key, item)) for item in items):
            found += [item for item in items if isinstance(item, dict)]
    if stray := mention(text, log_start):
        raise _invalid(text, source, first_line, *(last_error or (stray.start(), "")))
    if found and last_error and _is_cut_off(text, *last_error):  # before the last one's key
        raise _invalid(text, source, first_line, *last_error)
    return found


def _is_cut_off(text: str, position: int, problem: str) -> bool:
    """Whether the error at `position` is within the text's last token."""
    rest = text[position:]
    is_one_token = problem.startswith("Unterminated") or re.fullmatch(r"[\w.+-]*+", rest)
    return not rest.strip() or bool(is_one_token and "\n" not in rest.strip())


def _invalid(text: str, source: str, first_line: int, position: int, problem: str) -> FormatError:
    if _is_cut_off(text, position, problem):
        problem = "it is cut off"
    line = text.count("\n", 0, position) + first_line
    return FormatError(f"{source}:{line}: not valid JSON: {problem or 'its start is missing'}")


def _attempts(text: str) -> Iterator[tuple[int, int, Any]]:
    """Start, end and value (or error) of each stretch that begins like an object or their array."""
    end = 0
    while match := _START.search(text, end):
        value, length = _decode_at(text, match.start())
        end = match.start() + length
        yield match.start(), end, value


def _decode_at(text: str, start: int) -> tuple[Any, int]:
    # Making an error costs as much as the text before it, so decode a window that grows.
    size = 256
    while True:
        try:
            return _DECODER.raw_decode(text[start : start + size])
        except RecursionError as error:
            return error, 1
        except json.JSONDecodeError as error:
            cut = error.pos > size - _LONGEST_TOKEN or error.msg.startswith("Unterminated")
            if not cut or start + size >= len(text):
                return error, max(error.pos, 1)
        size *= 8


def objects_under(
    document: dict[str, Any], key: str, source: str, default: object = None
) -> list[dict[str, Any]]:
    items = document.get(key, default)
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise FormatError(f"{source}: {key!r} is not a list of objects")
    return items


def objects_in(value: object) -> list[dict[str, Any]]:
    """The objects of a list that a program may leave out, or write as null."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def object_in(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def check_version(source: str, name: str, version: object, known: tuple[str, ...]) -> None:
    """A layout that is not known may mean something else by the same keys."""
    if version is not None and as_text(version) not in known:
        raise FormatError(
            f"{source}: {name} is {quoted(as_text(version))}, and this steadybench reads "
            f"{' and '.join(known)}"
        )
