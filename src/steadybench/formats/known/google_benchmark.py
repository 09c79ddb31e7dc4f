"""Google Benchmark's JSON and CSV."""

import re
import statistics
from collections.abc import Iterator, Sequence

from msgspec import structs

from steadybench.formats.case_flags import CaseFlags, Command, Length, any_of
from steadybench.formats.json_text import find_objects, objects_under
from steadybench.formats.limits import check_results
from steadybench.formats.numbers import as_text, is_not_finite, number_in, optional_number, quoted
from steadybench.formats.reading import (
    Output,
    Reading,
    attempt,
    failure,
    label_in,
    samples_of,
    skip,
)
from steadybench.formats.tables import TableRow, rows_under
from steadybench.formats.traits import Format
from steadybench.model.benchmark import Interpretation
from steadybench.model.errors import FormatError
from steadybench.model.notes.measuring import Interpreting
from steadybench.model.units import conversion

_TIMES = ("real_time", "cpu_time")
_COUNTER_UNITS = {"bytes_per_second": "B/s", "items_per_second": "items/s"}
_TEXTS = {"name", "run_name", "label", "error_message", "skip_message"}
_FIXED_COLUMNS = 10  # counters follow, but not in the row of an error
_AGGREGATE = re.compile(r"(.+)_(mean|median|stddev|cv|BigO|RMS)", re.DOTALL)
_WARM_UP = "--benchmark_min_warmup_time="
_COMPLEXITY = {"BigO", "RMS"}


class Repetitions:
    """The rows of one benchmark: its repetitions, and the aggregates over them."""

    def __init__(self) -> None:
        self.repetitions: list[TableRow] = []
        self.aggregates: dict[str, TableRow] = {}

    @property
    def rows(self) -> list[TableRow]:
        middle = self.aggregates.get("median") or self.aggregates.get("mean")
        return self.repetitions or ([middle] if middle else [])


def read(output: Output, how: Interpretation) -> Iterator[Reading]:
    for name, case in by_name(output).items():
        yield reading_of(name, case, how.metric or _TIMES[0])


def _rows(output: Output) -> list[TableRow]:
    rows: list[TableRow] = []
    for document in find_objects(output.text, output.source, "benchmarks|real_time"):
        entries = objects_under(document, "benchmarks", output.source, [document])
        check_results(len(rows) + len(entries), output.source)
        rows += [TableRow(output.source, entry, None) for entry in entries]
    return rows or rows_under(output, ("name", "real_time"), _fewest_cells)


def _fewest_cells(header: list[str]) -> int:
    return min(len(header), _FIXED_COLUMNS)


def by_name(output: Output) -> dict[str | None, Repetitions]:
    return grouped(_rows(output))


def grouped(rows: list[TableRow]) -> dict[str | None, Repetitions]:
    cases: dict[str | None, Repetitions] = {}
    places: set[tuple[str | None, str]] = set()
    names = {label_in(row.cells, "name") for row in rows}
    for row in rows:
        name, aggregate = _identity(row, names)
        if aggregate in _COMPLEXITY:
            continue
        case = cases.setdefault(name, Repetitions())
        place = name, as_text(row.cells.get("repetition_index"))
        if aggregate:
            case.aggregates[aggregate] = row
            continue
        if name and place[1] and place in places:
            raise FormatError(f"{row.place}: two benchmarks are named {quoted(name)}")
        places.add(place)
        case.repetitions.append(row)
    # CSV does not mark the aggregates that a program defines itself, such as "_max".
    for name, case in list(cases.items()):
        stem = cases.get((name or "").rpartition("_")[0])
        if stem and stem.aggregates and _is_custom_aggregate(case, stem):
            del cases[name]
    return cases


def _identity(row: TableRow, names: set[str | None]) -> tuple[str | None, str]:
    """A row's benchmark, and which aggregate it is, if any."""
    name, kind = label_in(row.cells, "name"), row.cells.get("run_type")
    match = _AGGREGATE.fullmatch(name or "")
    if kind == "aggregate":
        stem, _, ending = (name or "").rpartition("_")
        return label_in(row.cells, "run_name") or stem, ending or "?"
    if kind == "iteration" or not match:
        return name, ""
    # Unmarked: "BM_mean" may be a benchmark of its own, but aggregates never come alone.
    family = {f"{match[1]}_{end}" for end in ("mean", "median", "stddev", "cv", *_COMPLEXITY)}
    is_aggregate = match[1] in names or len(family & names) > 1
    return (match[1], match[2]) if is_aggregate else (name, "")


def _is_custom_aggregate(case: Repetitions, stem: Repetitions) -> bool:
    """Like the other aggregates, it has the number of repetitions in place of iterations."""
    if len(case.repetitions) != 1 or "run_type" in case.repetitions[0].cells:
        return False
    count = next(iter(stem.aggregates.values())).cells.get("iterations")
    return count is not None and case.repetitions[0].cells.get("iterations") == count


def reading_of(name: str | None, case: Repetitions, metric: str) -> Reading:
    rows = case.rows
    if name is None or not rows:
        place = (rows or list(case.aggregates.values()))[0].place
        return failure(name, f"{place}: it has no {'mean or median' if name else 'name'}")
    readings = [attempt(name, row.place, _repetition, row, metric) for row in rows]
    if others := [reading for reading in readings if reading.value is None]:
        return min(others, key=lambda reading: reading.status != "failed")
    first = readings[0]
    values = [(r.value or 0.0) * (conversion(r.unit, first.unit) or 1.0) for r in readings]
    deviation = case.aggregates.get("stddev")
    return structs.replace(
        first,
        value=statistics.median(values),
        samples=samples_of(values),
        iterations=_iterations(case),
        stddev=optional_number(deviation.cells.get(metric)) if deviation else None,
        notes=tuple(dict.fromkeys(note for reading in readings for note in reading.notes)),
    )


def _iterations(case: Repetitions) -> int | None:
    """An aggregate has the number of repetitions in their place."""
    count = optional_number(case.repetitions[-1].cells.get("iterations")) if case.repetitions else 0
    return int(count) if count and 1 <= count < 2**63 else None


def _repetition(row: TableRow, metric: str) -> Reading:
    cells = row.checked()
    message = as_text(cells.get("error_message") or cells.get("skip_message"))
    errored = as_text(cells.get("error_occurred")).lower()
    if errored == "true":
        return failure(None, message or "the benchmark reported an error")
    # CSV has no column for a skip: it says that no error occurred, and gives a message.
    if cells.get("skipped") is True or (errored == "false" and not as_text(cells.get(_TIMES[0]))):
        return skip(None, message or "the benchmark skipped itself")
    value = number_in(cells, metric if metric in cells else metric.lower())
    unit = as_text(cells.get("time_unit"))
    if conversion(unit, "s") is None:
        raise FormatError(f"time_unit: {quoted(unit)} is not a unit of time")
    counters = [key for key in cells if key not in _TEXTS and is_not_finite(cells[key])]
    return Reading(
        value=value,
        may_be_zero=metric == "cpu_time",
        unit=unit if metric in _TIMES else _COUNTER_UNITS.get(metric, ""),
        notes=tuple(Interpreting.COUNTER_NOT_FINITE(name=quoted(key)) for key in counters),
    )


def _only(command: Command, names: Sequence[str]) -> Command:
    return (*command, f"--benchmark_filter={any_of(names)}")


def _lasting(command: Command, length: Length) -> Command:
    """The last of a flag wins. Every version takes seconds without a unit, and only later with."""
    flags = f"--benchmark_min_time={length.each}", f"--benchmark_repetitions={length.repetitions}"
    warms_up = any(word.startswith(_WARM_UP) for word in command)  # older versions lack the flag
    return (*command, *flags, *[f"{_WARM_UP}0"] * warms_up)


FORMAT = Format(
    read=read,
    looks_like=(r"\breal_time\b",),
    has_samples=True,
    expects="benchmarks, with --benchmark_format=json or csv",
    metrics=_TIMES,
    any_metric=True,
    case_flags=CaseFlags(only=_only, lasting=_lasting),
    lists_cases=("--benchmark_list_tests", "--benchmark_format=console"),
    times_itself=True,
)
