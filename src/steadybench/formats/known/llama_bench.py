"""llama.cpp's llama-bench, with `--output` csv, json, jsonl or md."""

import re
from collections.abc import Iterator
from pathlib import PureWindowsPath

from steadybench.formats.json_text import find_objects
from steadybench.formats.limits import check_results
from steadybench.formats.numbers import as_text, number_in, optional_number, quoted
from steadybench.formats.reading import (
    Output,
    Reading,
    Record,
    attempt,
    failure,
    samples_of,
    told_apart,
)
from steadybench.formats.tables import TableRow, rows_under
from steadybench.formats.traits import Format
from steadybench.model.benchmark import Interpretation
from steadybench.model.errors import FormatError

_VALUE = "avg_ts"
_NOT_A_SETTING = re.compile(r"test_time|(?:avg|stddev|samples)_(?:ns|ts)|t/s|phase")


def read(output: Output, how: Interpretation) -> list[Reading]:
    """A test is labelled by its model and name, and by the settings that it was repeated with."""
    rows, ending = _json_rows(output)
    rows = rows or list(rows_under(output, ("n_prompt", _VALUE))) or list(_markdown_rows(output))
    check_results(len(rows), output.source)
    readings = [
        attempt(_label(row.cells), row.place, _reading, row, fields=_fields(row)) for row in rows
    ]
    return told_apart(readings, lambda name: not _NOT_A_SETTING.fullmatch(name)) + ending


def _json_rows(output: Output) -> tuple[list[TableRow], list[Reading]]:
    ending = []
    try:
        records = find_objects(output.text, output.source, _VALUE)
    except FormatError as error:
        # It prints each test as it ends, and leaves the array open if a later one fails.
        if not output.text.rstrip().endswith("}"):
            raise
        records = find_objects(f"{output.text}]", output.source, _VALUE)
        ending = [failure(None, f"llama-bench stopped before its last test: {error}")]
    return [TableRow(output.source, record, None) for record in records], ending


def _markdown_rows(output: Output) -> Iterator[TableRow]:
    header: list[str] = []
    for count, (number, line) in enumerate(o for o in output.lines() if o[1].startswith("|")):
        check_results(count, output.source)
        cells = [cell.strip() for cell in line.strip("|").split("|", 100)]
        if "t/s" in cells:
            header = cells
        elif header and line.strip("|-: "):
            row = dict(zip(header, cells, strict=False))
            row[_VALUE], _, row["stddev_ts"] = row.get("t/s", "").partition("±")
            whole = len(cells) == len(header) and line.endswith("|")
            problem = None if whole else f"not a whole row: {quoted(line)}"
            yield TableRow(f"{output.source}:{number}", row, problem)


def _count(record: Record, key: str) -> str:
    text = as_text(record.get(key)).removesuffix(".0")  # as pandas writes whole numbers
    return "" if text == "0" else text


def _label(record: Record) -> str | None:
    parts = (
        f"{n}{c}" for n, k in (("pp", "n_prompt"), ("tg", "n_gen")) if (c := _count(record, k))
    )
    depth = _count(record, "n_depth")
    test = as_text(record.get("test")) or "+".join(parts) + (f" @ d{depth}" if depth else "")
    # This kind of path takes either slash as a separator.
    model = PureWindowsPath(as_text(record.get("model_filename"))).name
    model = model or as_text(record.get("model") or record.get("model_type"))
    return f"{model} {test}".strip() or None


def _fields(row: TableRow) -> dict[str, str]:
    phase = "Prompt Processing" if _count(row.cells, "n_prompt") else "Text Generation"
    return {key: as_text(value) for key, value in row.cells.items()} | {"phase": phase}


def _reading(row: TableRow) -> Reading:
    record = row.checked()
    if record.get("model_filename") == "":  # such as a total that a spreadsheet added
        raise FormatError("the row names no model")
    return Reading(
        value=number_in(record, _VALUE),
        unit="t/s",
        samples=samples_of(record.get("samples_ts")),
        stddev=optional_number(record.get("stddev_ts")),
    )


FORMAT = Format(read=read, has_samples=True, expects="tests, with --output csv, json, jsonl or md")
