"""hyperfine's `--export-json` and `--export-csv`."""

from collections.abc import Iterator

from steadybench.formats.json_text import entries_in
from steadybench.formats.numbers import as_text, number_in, optional_number
from steadybench.formats.reading import Output, Reading, attempt, failure, label_in, samples_of
from steadybench.formats.tables import TableRow, rows_under
from steadybench.formats.traits import Format
from steadybench.model.benchmark import Interpretation
from steadybench.model.errors import FormatError

METRICS = ("mean", "median", "min", "max", "user", "system")


def read(output: Output, how: Interpretation) -> Iterator[Reading]:
    entries = entries_in(output.text, output.source, "results")
    rows = [TableRow(output.source, entry, None) for entry in entries]
    for row in rows or rows_under(output, ("command", "mean", "stddev")):
        label = label_in(row.cells, "command")
        yield attempt(label, row.place, _reading, row, how.metric or METRICS[0])


def _reading(row: TableRow, metric: str) -> Reading:
    entry = row.checked()
    if label_in(entry, "command") is None:
        raise FormatError("a result has no 'command'")
    # With --ignore-failure nothing else shows that the command failed. A signal leaves null.
    codes = entry.get("exit_codes")
    if isinstance(codes, list) and (bad := [code for code in codes if as_text(code) != "0"]):
        how = "was killed" if bad[0] is None else f"exited with status {as_text(bad[0])}"
        return failure(None, f"the command {how} in {len(bad)} of {len(codes)} runs")
    of_duration = metric not in {"user", "system"}
    return Reading(
        value=number_in(entry, metric),
        unit="s",
        samples=samples_of(entry.get("times")) if of_duration else (),
        stddev=optional_number(entry.get("stddev")) if of_duration else None,
    )


FORMAT = Format(
    read=read,
    has_samples=True,
    expects="the file of --export-json",
    metrics=METRICS,
    times_itself=True,
)
