"""The result files of Intel's scripts, of every generation, as runs."""

import math
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

import msgspec
from msgspec import Struct

from steadybench.formats.upstream_errata import corrected
from steadybench.model.arguments import plain, refusal
from steadybench.model.benchmark import Info
from steadybench.model.errors import FormatError
from steadybench.model.notes.measuring import Interpreting
from steadybench.model.result import UNKNOWN_SUITE, Result
from steadybench.model.run import Commit, Run
from steadybench.model.units import cannot_be

UNKNOWN = "Unknown"
LIST_SEPARATOR = "; "  # between the items of a platform fact that upstream keeps as a list
_DEFAULT_NAME = "This PR"
_UNDATED = datetime(1970, 1, 1, tzinfo=UTC)


class _Written(Struct, gc=False):
    label: str
    value: float | str | None = None
    unit: str | None = None
    lower_is_better: bool | None = None
    stddev: float | None = None
    suite: str | None = None
    command: tuple[str, ...] | str | None = None  # until March 2025, a Python literal
    env: dict[str, str] | str | None = None  # likewise
    explicit_group: str | None = None
    git_url: str | None = None
    git_hash: str | None = None
    passed: bool | None = None


class _Document(Struct):
    results: list[_Written]
    name: str | None = None
    date: str | float | None = None
    hostname: str | None = None
    git_hash: str | None = None
    github_repo: str | None = None
    compute_runtime: str | None = None
    platform: dict[str, Any] | None = None


_TEXT_OR_DOCUMENT = msgspec.json.Decoder(str | _Document)


def from_upstream(document: dict[str, Any]) -> Run:
    """The run that a parsed result file of Intel's scripts holds."""
    is_json = isinstance(document, str) and document.lstrip().startswith(("{", "[", '"'))
    if not (is_json or isinstance(document, dict | list)):
        advice = "; read the file with json.load"
        raise refusal("document", "a result file's JSON, as a dict", document, advice)
    return _run(*_checked(document, "document"), "document", None, None)


def decode(data: bytes, source: str, name: str | None = None, date: datetime | None = None) -> Run:
    """The run in a result file. `name` and `date` fill in what the document lacks."""
    with suppress(ValueError, RecursionError):  # what is unusual takes the slower way below
        document = _TEXT_OR_DOCUMENT.decode(data)
        if isinstance(document, str):
            document = _TEXT_OR_DOCUMENT.decode(document)
        if isinstance(document, _Document):
            return _run(document, [], source, name, date)
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise FormatError(f"{source}: not UTF-8 text, at byte {error.start}") from None
    return _run(*_checked(_parsed(text, source), source), source, name, date)


def _parsed(value: Any, source: str) -> Any:
    from steadybench.formats.json_text import load_json

    return load_json(value, source) if isinstance(value, str) else value


def _checked(document: Any, source: str) -> tuple[_Document, list[str]]:
    """A document of any generation in today's shape, and a note on each entry that is unusable."""
    document = _parsed(document, source)
    if isinstance(document, list) and document and all(isinstance(i, str) for i in document):
        document = {"results": [_parsed(item, source) for item in document]}
    elif _is_table_of_means(document):
        means = document.items()
        document = {"results": [{"label": k, "value": v, "unit": "μs"} for k, v in means]}
    if not isinstance(document, dict) or not isinstance(document.get("results"), list):
        problem = "not a result file of Intel's scripts: it has no list 'results'"
        raise FormatError(f"{source}: {problem}")
    try:
        checked = msgspec.convert(document | {"results": []}, _Document)
    except msgspec.ValidationError as error:
        raise FormatError(f"{source}: {error}") from None
    notes = []
    for index, item in enumerate(document["results"]):
        try:
            checked.results.append(_written(item))
        except msgspec.ValidationError as error:
            problem = f"{source}: results[{index}]: {error}"
            if isinstance(item, dict) and isinstance(item.get("label"), str):
                suite = item["suite"] if isinstance(item.get("suite"), str) else None
                checked.results.append(_Written(item["label"], value=str(error), suite=suite))
            else:
                notes.append(problem)
    if notes and not checked.results:
        raise FormatError(notes[0])
    return checked, notes


def _written(item: Any) -> _Written:
    try:
        return msgspec.convert(item, _Written)
    except msgspec.ValidationError:
        if not isinstance(item, dict):
            raise
        return msgspec.convert({key: plain(value) for key, value in item.items()}, _Written)


def _is_table_of_means(document: Any) -> bool:
    if not isinstance(document, dict) or document.keys() <= {"results"}:
        return False
    return all(type(value) in (int, float) for value in document.values())


def _run(
    document: _Document, notes: list[str], source: str, name: str | None, date: datetime | None
) -> Run:
    results = tuple(map(_result, document.results))
    seen = set()
    for result in results:
        if (key := (result.suite, result.label)) in seen:
            raise FormatError(f"{source}: two results are labelled {result.label!r}")
        seen.add(key)
    date = _date(document.date, source) or date or _UNDATED
    commit = _known(document.git_hash)
    return Run(
        name=document.name or name or _DEFAULT_NAME,
        date=date,
        id=f"{date:%Y%m%d%H%M%S%f}",
        machine=document.hostname or UNKNOWN,
        results=results,
        commit=Commit(hash=commit, repository=_known(document.github_repo)) if commit else None,
        driver=_known(document.compute_runtime),
        platform={key: _fact(value) for key, value in (document.platform or {}).items()},
        notes=tuple(notes),
    )


def _known(text: str | None) -> str:
    return "" if not text or text.lower() == "unknown" else text


def _fact(value: Any) -> str:
    if isinstance(value, list):
        return LIST_SEPARATOR.join(map(str, value))
    return f"{value:g}" if isinstance(value, float) else "" if value is None else str(value)


def _date(written: str | float | None, source: str) -> datetime | None:
    if written is None or written == "":
        return None
    try:
        if not isinstance(written, str):
            return datetime.fromtimestamp(written, UTC)
        date = datetime.fromisoformat(written)
        return date.astimezone(UTC) if date.tzinfo else date.replace(tzinfo=UTC)
    except (ValueError, OverflowError, OSError):
        raise FormatError(f"{source}: 'date' is not a date: {written!r:.80}") from None


def _result(entry: _Written) -> Result:
    unit, lower_is_better, former_labels = corrected(
        entry.label, entry.unit or "", entry.lower_is_better is not False
    )
    value, reason = entry.value, None
    if not isinstance(value, float | int) or not math.isfinite(value):
        value, reason = None, f"the value is not a finite number: {value!r:.200}"
    elif entry.passed is False:
        value, reason = None, "Intel's scripts recorded that it did not pass"
    elif cannot_be(value, unit):
        value, reason = None, Interpreting.IMPOSSIBLE(value=f"{value:g} {unit}")
    stddev = entry.stddev
    return Result(
        suite=entry.suite or UNKNOWN_SUITE,
        label=entry.label,
        status="failed" if reason else "ok",
        value=value,
        samples=() if value is None else (value,),
        stddev=stddev if stddev and math.isfinite(stddev) else None,
        reason=reason,
        unit=unit,
        lower_is_better=lower_is_better,
        former_labels=former_labels,
        info=_info(entry.explicit_group, entry.git_url, entry.git_hash),
        command=_command(entry.command),
        env=_variables(entry.env),
    )


@lru_cache(maxsize=4096)
def _info(group: str | None, url: str | None, version: str | None) -> Info:
    return Info(group=group or "", suite_url=url or "", suite_version=version or "")


def _command(written: tuple[str, ...] | str | None) -> tuple[str, ...]:
    if not written or not isinstance(written, str):
        return tuple(written or ())
    words = _literal(written)
    return tuple(map(str, words)) if isinstance(words, list) else tuple(written.split())


def _variables(written: dict[str, str] | str | None) -> dict[str, str]:
    if not isinstance(written, str):
        return written or {}
    variables = _literal(written)
    return {str(k): str(v) for k, v in variables.items()} if isinstance(variables, dict) else {}


def _literal(text: str) -> Any:
    import ast

    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return None
