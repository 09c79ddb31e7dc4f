"""TOML tables as typed values, with errors that give the file and the line."""

import re
import tomllib
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from steadybench.model.errors import InputError, nearest

MAX_BYTES = 8 << 20
# tomllib needs time and memory that grow with the square of a dotted key's length.
_DEEP_KEY = re.compile(r"""[\n\[{,][ \t]*+(?:(?:[\w-]++|"[^"\n]*+"|'[^'\n]*+')\s*+\.\s*+){32}""")
_POSITION = re.compile(r" \(at line (\d+), column (\d+)\)$")
_CURLY_QUOTES = re.compile("[\u2018-\u201f]")
_TOML_WORDS = {"str": "text", "int": "a whole number", "float": "a number", "array": "a list"}
_TOML_WORDS |= {"bool": "true or false", "object": "a table"}

S = TypeVar("S", bound=msgspec.Struct)
Raw = dict[str, Any]


@dataclass(frozen=True)
class Table:
    """A table of a TOML file, and the keys and indexes that lead to it."""

    data: Raw
    source: str
    text: str
    route: tuple[str | int, ...] = ()

    def error(self, problem: str, key: str | None = None) -> InputError:
        return InputError(f"{self.place(key)}: {problem}")

    def place(self, key: str | None = None) -> str:
        route = self.route if key is None else (*self.route, key)
        return f"{self.source}:{_line_of(self.text, route)}"

    def read(self, shape: type[S]) -> S:
        """This table as a `shape`. Tables inside it stay raw, for `each` and `named`."""
        known, values = _fields(shape), {}
        for key, value in self.data.items():
            if key not in known:
                hint = nearest(key, known) or f"; the keys here are {', '.join(known)}"
                raise self.error(f"unknown key {key!r}{hint}", key)
            try:
                values[key] = msgspec.convert(value, known[key].type)
            except msgspec.ValidationError as error:
                raise self.error(f"{key}: {_in_toml_words(error)}", key) from None
        for key, field in known.items():
            if field.required and key not in values:
                raise self.error(f"this table needs the key {key!r}")
        return shape(**values)

    def each(self, key: str) -> Iterator["Table"]:
        """The tables written as [[key]]."""
        tables = self.data.get(key, [])
        if not isinstance(tables, list) or not all(isinstance(t, dict) for t in tables):
            header = ".".join(_quoted(part) for part in (*self.route, key) if isinstance(part, str))
            raise self.error(f"write each {key} as a table headed [[{header}]]", key)
        for index, data in enumerate(tables):
            yield replace(self, data=data, route=(*self.route, key, index))

    def named(self, key: str) -> Iterator[tuple[str, "Table"]]:
        """The tables written as [key.NAME]."""
        tables = self.data.get(key, {})
        if not isinstance(tables, dict) or not all(isinstance(t, dict) for t in tables.values()):
            raise self.error(f"write each {key} as a table headed [{key}.NAME]", key)
        for name, data in tables.items():
            yield name, replace(self, data=data, route=(*self.route, key, name))


def read_table(path: Path) -> Table:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise InputError(f"{path}: larger than the limit of {MAX_BYTES >> 20} MiB")
        return parse_table(data.decode("utf-8-sig"), str(path))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}:{line}: not UTF-8 text; save the file as UTF-8") from None


def parse_table(text: str, source: str) -> Table:
    too_deep = InputError(f"{source}: tables or lists are nested too deeply")
    if _DEEP_KEY.search(f"\n{text}"):
        raise too_deep
    try:
        return Table(tomllib.loads(text), source, text)
    except RecursionError:
        raise too_deep from None
    except ValueError as error:
        position = _POSITION.search(str(error))
        place = f"{source}:{position[1]}" if position else source
        problem = _POSITION.sub("", str(error))
        if "'\\'" in problem:
            problem += "; put a pattern or a path with backslashes in 'single quotes'"
        elif position:
            line = text.split("\n")[int(position[1]) - 1]
            problem = _pasting_fault(line, int(position[2]) - 1) or problem
        raise InputError(f"{place}: not valid TOML: {problem}") from None


def described(character: str) -> str:
    return f"{unicodedata.name(character, 'character').lower()} (U+{ord(character):04X})"


def _pasting_fault(line: str, column: int) -> str | None:
    """What a web page or a word processor leaves in a file, and an editor hardly shows."""
    character = line[column : column + 1]
    if character == "\r":
        return "a line ends in a bare carriage return; save the file with LF or CRLF line ends"
    if line.lstrip().startswith("```"):
        return "this is a Markdown fence; remove the lines that start with ```"
    if character.isascii() and line.count('"') % 2 and (quote := _CURLY_QUOTES.search(line)):
        character, column = quote[0], quote.start()  # the string that it should close runs on
    if character.isascii() or character.isalnum():
        return None
    remedy = "delete it" if unicodedata.category(character) == "Cf" else "type the plain character"
    return f"column {column + 1} has a {described(character)}; {remedy}"


@cache
def _fields(shape: type[msgspec.Struct]) -> dict[str, msgspec.structs.FieldInfo]:
    return {field.name: field for field in msgspec.structs.fields(shape)}


def _in_toml_words(error: msgspec.ValidationError) -> str:
    def translate(types: re.Match[str]) -> str:
        return " or ".join(_TOML_WORDS.get(t, t) for t in types[1].split(" | ") if t != "null")

    message = re.sub(r"`([^`]*)`", translate, str(error).partition(" - at ")[0])
    return message[0].lower() + message[1:]


def _quoted(key: str) -> str:
    return key if re.fullmatch(r"[\w-]+", key) else f'"{key}"'


def _line_of(text: str, route: tuple[str | int, ...]) -> int:
    """tomllib keeps no positions, so each step of the route is looked for after the one before."""
    lines, at, name = text.split("\n"), 0, ""
    for step in route:
        if isinstance(step, str):
            name = rf"""["']?{re.escape(step)}["']?"""
            wanted, skip = re.compile(rf"(?:^|[\[{{,.])\s*+{name}\s*+[=.\]]"), 0
        else:
            wanted, skip = re.compile(rf"^\s*+\[\[(?:.*\.)?\s*+{name}\s*+\]\]"), step
        found = [
            number
            for number, line in enumerate(lines[at:], at)
            if not line.lstrip().startswith("#") and wanted.search(line)
        ]
        at = found[skip] if skip < len(found) else at
    return at + 1
