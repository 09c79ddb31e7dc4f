"""nccl-tests and rccl-tests: the table of any year, nccl's JSON, and rccl's CSV and JSON."""

import math
import re
from collections.abc import Iterator

from msgspec import Struct, structs

from steadybench.formats.cut_off import cut_off, incomplete
from steadybench.formats.identity import pooled, subject
from steadybench.formats.json_text import find_objects, object_in, objects_in
from steadybench.formats.numbers import as_text, optional_number
from steadybench.formats.reading import Output, Reading, Record, failure
from steadybench.formats.tables import rows_under
from steadybench.formats.traits import Format
from steadybench.model.benchmark import Interpretation
from steadybench.model.notes.measuring import Interpreting

_PLACES = ("out-of-place", "in-place")
_TIMES = ("time", "cpu_time")  # with -C 1, the host's time to launch takes the other's place
_RENAMED = {"bytes": "size", "op": "redop", "cputime": "cpu_time", "#wrong": "wrong"}
_RENAMED |= {"alg_bw": "algbw", "bus_bw": "busbw", "nwrong": "wrong"}
_RENAMED |= {"res": "error", "delta": "error", "collective": "name", "gpus": "ranks"}
# mpirun and srun may tag each line, and NCCL's log may land in the middle of a row.
_TAG = re.compile(r"^(?:\[\d++,\d++\]<std\w++>:| *+\d++: (?=[ #]))", re.MULTILINE)
_LOG = re.compile(
    r"(?:^[\w.-]{1,80}+|[A-Za-z][\w.-]{0,80}+):\d++:\d++ \[\d++\] NCCL INFO.*\n", re.MULTILINE
)
# On some GPUs, RCCL's tests say something with no line end before these.
_START = re.compile(r"# (?:Collective test starting|nThread).*")
_NAME = re.compile(r"# Collective test starting: (\S++)")
_RANK = re.compile(r"#\s++Rank\s++(\d{1,9}) [^\[]*+\[[^\]]*+\] ?(.*)")
_FAILURE = re.compile(r"Test (?:\w++ )?(?:failure|timeout) .*|^# error: .*")
_TOO_SLOW = re.compile(r"#? ?Avg bus bandwidth *+:.* FAILED")  # under NCCL_TESTS_MIN_BW
_FOOTER = re.compile(r"#? ?(?:Out of bounds values|Avg bus bandwidth)")
_OUT_OF_BOUNDS = re.compile(r"#? ?Out of bounds values\s*+: *+[1-9].*")
_RANKS = ("ranks", "nodes", "gpusperrank")
_SETTINGS = {"agg iters": "aggregated_iterations", "graph": "graph"}
_SETTING = re.compile(rf" ({'|'.join(_SETTINGS)}): (\d++)")
_STOPPED = "a test stopped before the end of its table"
# A bandwidth has two decimals. One step of them is no change, and under 0.75 it is over 2%.
_STEP, _COARSE = 0.015, 0.75


class _Test(Struct):
    """One launch of the program."""

    name: str = ""
    devices: set[str] = set()
    settings: dict[str, str] = {}
    readings: list[Reading] = []
    is_running: bool = False  # its heading has been read, and neither its footer nor a failure

    def add(self, place: str, cells: Record, in_place: bool, problem: str | None = None) -> None:
        cells = {_RENAMED.get(key.lower(), key.lower()): value for key, value in cells.items()}
        given = {key: as_text(cells.get(key)) for key in ("size", "type", "redop", "root")}
        parameters = {key: value for key, value in given.items() if value not in ("none", "-1")}
        ranks = {key: as_text(cells[key]) for key in _RANKS if key in cells}
        name = as_text(cells.get("name")) or self.name.rpartition("/")[2].removesuffix("_perf")
        unnamed = subject(_PLACES[in_place], parameters).label or ""  # until 2025 it had no name
        case = subject(
            f"{name} {_PLACES[in_place]}".strip(),
            parameters,
            settings=self.settings | ranks,
            device=", ".join(sorted(self.devices)),
            former_labels=(unnamed,),
        )
        wrong = as_text(cells.get("wrong"))
        if optional_number(wrong) or as_text(cells.get("error")).endswith("*"):
            problem = f"wrong values: {wrong or cells['error']}"
        for metric in ("cpu_time" if "cpu_time" in cells else "time", "busbw", "algbw"):
            unit = cells.get("time_unit", "us") if metric in _TIMES else "GB/s"
            reading = case.measured(place, cells.get(metric), unit, metric=metric)
            self.readings.append(reading.failed(f"{place}: {problem}") if problem else reading)

    def hear(self, line: str) -> None:
        """What a line above or below the table says."""
        if name := _NAME.match(line):
            self.name = name[1]
        elif line.startswith("# nThread"):
            self.settings |= {_SETTINGS[key]: value for key, value in _SETTING.findall(line)}
            self.is_running = True
        elif rank := _RANK.match(line):
            self.devices |= {rank[2]} - {""}  # AMD's may have no name
            self.settings["ranks"] = str(int(rank[1]) + 1)
        elif _OUT_OF_BOUNDS.match(line):
            self.found_wrong(line.lstrip("# "))
        elif failed := _FAILURE.search(line) or _TOO_SLOW.match(line):
            self.readings.append(failure(None, failed[0].lstrip("# ")))
            self.is_running = False
        if _FOOTER.match(line):
            self.is_running = False

    def found_wrong(self, reason: str) -> None:
        if all(reading.status == "ok" for reading in self.readings):
            self.readings = [reading.failed(reason) for reading in self.readings]


def read(output: Output, how: Interpretation) -> list[Reading]:
    tests = list(_from_json(output)) or _from_csv(output) or _from_text(output)
    if sum(bool(test.readings) for test in tests) > 1 and not any(test.name for test in tests):
        _keep_apart(tests)
    return [_with_rounding(r) for r in pooled(r for test in tests for r in test.readings)]


def _keep_apart(tests: list[_Test]) -> None:
    """Tables without a name may be of different collectives, and so are no repeats."""
    for number, test in enumerate([test for test in tests if test.readings][1:], 2):
        test.readings = [
            structs.replace(r, label=r.label and f"{r.label} #{number}", former_labels=())
            for r in test.readings
        ]


def _with_rounding(reading: Reading) -> Reading:
    if reading.metric in _TIMES or reading.value is None or reading.value >= _COARSE:
        return reading
    change = round(_STEP / max(reading.value, _STEP / 2), 3)
    return structs.replace(
        reading, threshold=change, notes=(Interpreting.FEW_DIGITS(change=change),)
    )


def _from_json(output: Output) -> Iterator[_Test]:
    flat = _Test()
    for document in find_objects(output.text, output.source, "nccl_version|results|busBw"):
        if "busBw" in document:
            flat.add(output.source, document, _is_set(document.get("inPlace")))
            continue
        config, arguments = object_in(document.get("config")), document.get("args")
        devices = objects_in(config.get("devices", document.get("devices")))
        test = _Test(
            name=as_text(arguments[0]) if isinstance(arguments, list) and arguments else "",
            devices={as_text(device.get("device_info")) for device in devices},
            settings={key: as_text(config[key]) for key in _SETTINGS.values() if key in config},
        )
        test.settings |= {"ranks": _ranks(config, devices)} if devices else {}
        for row in objects_in(document.get("results")):
            for in_place, key in enumerate(("out_of_place", "in_place")):
                if figures := object_in(row.get(key)):
                    test.add(output.source, row | figures, bool(in_place))
        if wrong := optional_number(object_in(document.get("out_of_bounds")).get("count")):
            test.found_wrong(f"out of bounds values: {wrong:g}")
        errors = document.get("errors")
        for error in filter(None, map(as_text, errors if isinstance(errors, list) else [])):
            test.readings.append(failure(None, error))
        if "start_time" in document and "out_of_bounds" not in document:
            test.readings.append(failure(None, _STOPPED))  # it closes its JSON even then
        yield test
    yield from [flat] if flat.readings else []


def _ranks(config: Record, devices: list[Record]) -> str:
    """The list has only the first rank of each process."""
    each = math.prod(optional_number(config.get(key)) or 1 for key in ("nthreads", "ngpus")) or 1
    last = optional_number(devices[-1].get("rank")) or len(devices) - 1
    return as_text((last // each + 1.0) * each)


def _is_set(flag: object) -> bool:
    return as_text(flag).lower() not in ("", "0", "0.0", "false")


def _from_csv(output: Output) -> list[_Test]:
    # Built with MPI, it writes the number of nodes under no heading.
    text = re.sub(r"(?<=collective)([,;\t] ?)(?=ranks\b)", r"\1nodes\1", output.text, count=100)
    columns, test = ("size", "inplace", "busbw"), _Test()
    rows = rows_under(output, columns, counts=["size"])
    if rows and rows[0].problem:
        rows = rows_under(structs.replace(output, text=text), columns, counts=["size"])
    for row in rows:
        test.add(row.place, row.cells, _is_set(row.cells.get("inplace")), row.problem)
    return [test] if rows else []


def _from_text(output: Output) -> list[_Test]:
    text = _TAG.sub("", output.text)
    text = _LOG.sub("", text) if "NCCL INFO" in text else text
    tests, header, places, unit = [_Test()], [], [False, True], "us"
    output = structs.replace(output, text=text)
    for number, line in output.lines():
        if start := _START.search(line):
            line = start[0]
            tests += [_Test()] if tests[-1].readings else []
        words = line.lstrip("#").split(maxsplit=100)
        test = tests[-1]
        test.hear(line)
        if _PLACES[0] in words or _PLACES[1] in words:
            places = [word == _PLACES[1] for word in words if word in _PLACES]
        elif "busbw" in words and words[0] in ("size", "bytes"):
            header, unit = [_RENAMED.get(w, w) for w in words], "ms" if "bytes" in words else "us"
        elif "(us)" in words:
            unit = "us"
        elif header and _is_row(line, words):
            place = f"{output.source}:{number}"
            for in_place, cells in zip(places, _halves(header, words), strict=False):
                whole = "wrong" in cells or "error" in cells
                problem = None if whole else incomplete(output, number, line)
                test.add(place, cells | {"time_unit": unit}, in_place, problem)
    if tests[-1].is_running and header:
        cut_off(output, "its table is not followed by 'Out of bounds values'")
    for test in tests[:-1]:
        if test.is_running:
            test.readings.append(failure(None, _STOPPED))
    return tests


def _is_row(line: str, words: list[str]) -> bool:
    """A failure's message may follow the first cells of the row that it ended."""
    begins = line[0].isdigit() and len(words) > 2 and "".join(words[:2]).isdigit()
    return begins and not _FAILURE.search(line)


def _halves(header: list[str], words: list[str]) -> Iterator[Record]:
    """A row's cells, once for each time in it. A collective without a redop leaves that blank."""
    if "redop" in header[: len(words)] and not words[header.index("redop")].isalpha():
        header = [name for name in header if name != "redop"]
    starts = [index for index, name in enumerate(header) if name in _TIMES]
    for start, end in zip(starts, [*starts[1:], len(header)], strict=False):
        shared = dict(zip(header[: starts[0]], words, strict=False))
        yield shared | dict(zip(header[start:end], words[start:end], strict=False))


FORMAT = Format(
    read=read,
    expects="its table, with the columns size, time, algbw and busbw",
    looks_like=(r"(?i)\balg_?bw\b",),
    metrics=("time", "busbw", "algbw", "cpu_time"),
    usual=("time", "busbw", "cpu_time"),
)
