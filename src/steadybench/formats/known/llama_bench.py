"""llama.cpp's llama-bench, with `--output` csv, json, jsonl or md."""

import re
from bisect import bisect
from collections.abc import Iterator
from pathlib import PureWindowsPath

from msgspec import structs

from steadybench.formats.identity import pooled, subject, told_apart, typed
from steadybench.formats.json_text import find_objects
from steadybench.formats.limits import check_results
from steadybench.formats.numbers import as_text, number_in, optional_number
from steadybench.formats.reading import (
    Output,
    Reading,
    Record,
    attempt,
    failure,
    samples_of,
)
from steadybench.formats.tables import TableRow, pipe_rows, rows_under
from steadybench.formats.traits import Format
from steadybench.model.benchmark import Interpretation
from steadybench.model.errors import FormatError

_VALUE = "avg_ts"
_COUNTS = ("n_prompt", "n_gen", "n_depth", "n_batch", "n_ubatch")
_NOT_A_SETTING = re.compile(r"test_time|(?:avg|stddev|samples)_(?:ns|ts)|t/s|phase")
_NOT_CHOSEN = re.compile(r"build.*|[cg]pu_info|model.*|size|params|test|n_(?:prompt|gen|depth)")
# What its flags can sweep, with the values that it has had by default. That of the threads
# depends on the machine, so a label always names them.
_DEFAULTS = {
    "n_batch": "2048",
    "n_ubatch": "512",
    "n_threads": "",
    "cpu_mask": "0x0",
    "poll": "50",
    "type_k": "f16",
    "type_v": "f16",
    "n_gpu_layers": "99 -1",
    "split_mode": "layer",
    "flash_attn": "0 -1 auto",
    "devices": "auto",
    "tensor_split": "0.00 0",
    "tensor_buft_overrides": "none",
    "use_mmap": "1",
    **dict.fromkeys(("cpu_strict", "n_cpu_moe", "main_gpu", "no_kv_offload", "embeddings"), "0"),
    **dict.fromkeys(("use_direct_io", "no_op_offload", "no_host", "fit_target"), "0"),
}
_IN_MARKDOWN = {
    "threads": "n_threads",
    "ngl": "n_gpu_layers",
    "sm": "split_mode",
    "fa": "flash_attn",
    "nkvo": "no_kv_offload",
    "mmap": "use_mmap",
    "dio": "use_direct_io",
    "dev": "devices",
    "ts": "tensor_split",
    "ot": "tensor_buft_overrides",
    "embd": "embeddings",
    "nopo": "no_op_offload",
    "noh": "no_host",
    "fitt": "fit_target",
    "backend": "backends",
}
_BUILD = re.compile(r"build: (\S++).*")


def read(output: Output, how: Interpretation) -> list[Reading]:
    """A test is labelled by its model and name, and by its settings that are not the defaults."""
    rows, ending = _json_rows(output)
    rows = rows or rows_under(output, ("n_prompt", _VALUE), counts=_COUNTS)
    rows = rows or list(_markdown_rows(output))
    check_results(len(rows), output.source)
    bare = [
        attempt(_label(row.cells), row.place, _reading, row, fields=_fields(row)) for row in rows
    ]
    facts = [{k: v for k, v in r.fields.items() if not _NOT_A_SETTING.fullmatch(k)} for r in bare]
    # Labels used to name only the settings that differed within one output.
    former = told_apart(bare, [{k: v for k, v in one.items() if k != "build"} for one in facts])
    readings = list(map(_identified, bare, facts, former))
    return pooled(told_apart(readings, facts)) + ending


def _identified(reading: Reading, facts: dict[str, str], former: Reading) -> Reading:
    settings = {
        _IN_MARKDOWN.get(key, key): {"true": "1", "false": "0"}.get(value.lower(), value)
        for key, value in facts.items()
        if key and not _NOT_CHOSEN.fullmatch(key)
    }
    settings = {key: str(value) for key, value in typed(settings).items()}
    parameters = {
        key: settings[key]
        for key, defaults in _DEFAULTS.items()
        if key in settings and settings[key] not in defaults.split()
    }
    case = subject(reading.label or "", parameters, settings=settings)
    return structs.replace(
        reading,
        label=reading.label and case.label,
        parameters=case.parameters,
        sweep=case.sweep,
        settings=settings,
        device=facts.get("gpu_info") or facts.get("cpu_info", ""),
        former_labels=(former.label,) if former.label else (),
    )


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
    """The build is named under its table. A table without "t/s" is another program's."""
    builds = [(n, found[1]) for n, line in output.lines() if (found := _BUILD.fullmatch(line))]
    for pipe_row in pipe_rows(output):
        row = pipe_row.named(output.source)
        if "t/s" in row.headings:
            speed, _, deviation = re.sub(r"\+/?-", "±", row.cells.get("t/s", "")).partition("±")
            after = bisect(builds, (pipe_row.number, ""))
            build = {"build": builds[after][1]} if after < len(builds) else {}
            yield row._replace(cells=row.cells | build | {_VALUE: speed, "stddev_ts": deviation})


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


FORMAT = Format(
    read=read,
    looks_like=(r"\bavg_ts\b|\| *+t/s *+\|",),
    has_samples=True,
    expects="tests, with --output csv, json, jsonl or md",
)
