"""Any table, whose columns the user names: CSV, Markdown, or aligned as pandas prints it."""

import re
from collections.abc import Iterator

from steadybench.formats.identity import pooled, subject
from steadybench.formats.numbers import quoted
from steadybench.formats.reading import Output, Reading
from steadybench.formats.tables import TableRow, aligned_rows, pipe_rows, rows_under, without_totals
from steadybench.formats.traits import Format
from steadybench.model import units
from steadybench.model.benchmark import Interpretation
from steadybench.model.errors import FormatError

_ROLES = ("label", "value", "unit", "parameters", "repeat")
_UNIT_IN_BRACKETS = re.compile(r"(.*?) ?[(\[]([^()\[\]]++)[)\]]")
_OUTCOME_COLUMNS = ("status", "disposition")
_FAILED = re.compile(r"fail|incorrect|error|timeout", re.IGNORECASE)
_SKIPPED = re.compile(
    r"skip|waive|unsupported|not.(?:supported|run)|invalid.problem", re.IGNORECASE
)


def columns_problem(how: Interpretation) -> str | None:
    if unknown := [role for role in how.columns if role not in _ROLES]:
        return f"columns has no role {unknown[0]!r}; there are {', '.join(_ROLES)}"
    if not how.columns.get("value"):
        return "columns needs a value: the heading of the column that holds the measurements"
    return "columns takes one unit" if len(how.columns.get("unit", ())) > 1 else None


def read(output: Output, how: Interpretation) -> list[Reading]:
    if problem := columns_problem(how):
        raise FormatError(problem)
    named = [_key(heading) for headings in how.columns.values() for heading in headings]
    rows = [row.named(output.source) for row in pipe_rows(output)]
    rows = without_totals([row for row in rows if set(named) <= set(row.headings)])
    rows = rows or rows_under(output, named) or without_totals(list(aligned_rows(output, named)))
    if not rows and output.text.strip():
        absent = [name for name in named if name not in output.text.lower()] or named
        first = next((line for _, line in output.lines() if re.search("[,;\t|]|  ", line)), "")
        raise FormatError(
            f"{output.source}: no table has rows under {', '.join(map(repr, absent))}"
            + (f"; the first begins {quoted(first)}" if first else "")
        )
    readings = [list(_readings(row, how)) for row in rows]
    if "repeat" not in how.columns:
        _check_repeats(rows, [found[0].label for found in readings], named)
    return pooled(reading for found in readings for reading in found)


def _key(heading: str) -> str:
    return heading.lower().lstrip("# ").strip()


def _readings(row: TableRow, how: Interpretation) -> Iterator[Reading]:
    def cells(role: str) -> dict[str, str]:
        return {name: row.cells.get(_key(name), "") for name in how.columns.get(role, ())}

    name, outcomes = " ".join(cells("label").values()), [row.cells.get(c) for c in _OUTCOME_COLUMNS]
    for index, (heading, cell) in enumerate(cells("value").items()):
        title, unit = _title_and_unit(row.headings[_key(heading)])
        if "label" in how.columns:
            title = f"{name} [{title}]" if index else name
        case = subject(title, cells("parameters"), fields=row.cells)
        if row.problem or ("label" in how.columns and not name.strip()):
            yield case.failed(f"{row.place}: {row.problem or 'the row has no label'}")
        elif word := next(filter(_FAILED.match, filter(None, outcomes)), None):
            yield case.failed(word)
        elif word := next(filter(_SKIPPED.match, filter(None, outcomes)), None):
            yield case.skipped(word)
        else:
            number, _, own = cell.partition(" ")
            cell_has_unit = units.lower_is_better(own) is not None
            unit = own if cell_has_unit else next(iter(cells("unit").values()), "") or unit
            yield case.measured(row.place, number if cell_has_unit else cell, unit)


def _title_and_unit(heading: str) -> tuple[str, str]:
    """From "Triton (GB/s)", "time_ms" or "GFLOPs"."""
    if bracketed := _UNIT_IN_BRACKETS.fullmatch(heading[:200]):
        return bracketed[1] or heading, bracketed[2]
    last = re.split(r"[_ ]", heading)[-1]
    # "min" under a time is its least, and not a minute.
    is_unit = units.lower_is_better(last) is not None and last.lower() not in ("min", "time")
    return heading, last if is_unit else ""


def _check_repeats(rows: list[TableRow], labels: list[str | None], named: list[str]) -> None:
    """Rows of one label are repeats only if nothing else tells them apart."""
    first: dict[str | None, TableRow] = {}
    for row, label in zip(rows, labels, strict=True):
        other = first.setdefault(label, row)
        for name, cell in () if row.problem or other.problem or not label else row.cells.items():
            if name and name not in named and cell != other.cells.get(name):
                raise FormatError(
                    f"{row.place}: two rows are labelled {quoted(label or '')} and differ in "
                    f"{quoted(row.headings[name])}; name that column as a parameter, or name the "
                    "one that counts their repeats"
                )


FORMAT = Format(
    read=read,
    expects="a table with the columns that were named",
    looks_like=(r"^[^,;\t|\n]*+([,;\t|]).*+\n(?:[-|: ]++\n)?(?=.*\d).*\1",),
    has_samples=True,
    keys=("columns",),
    needs=("columns",),
    problem=columns_problem,
)
