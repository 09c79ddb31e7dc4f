"""The table of the functions or kernels that cost most or, with two sides, slowed most."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from steadybench.model.profile import Function, Profile
from steadybench.model.text import counted
from steadybench.model.units import format_value
from steadybench.report.comparison.causes import amount_texts, short_function
from steadybench.report.output import json_csv
from steadybench.report.output.markup import (
    COMMENT_LIMIT,
    Part,
    Piece,
    Tier,
    code,
    fit,
    prose,
    table,
    table_row,
)
from steadybench.report.output.terminal import Line, Screen

ROWS_SHOWN = 10
_RESULTS_FOLDER = "the results folder (.steadybench by default)"
_LEAST_GAIN = 0.0001  # of the whole; one more variable costs the dynamic loader less
_SCALES = {
    "ns": {1e9: "s", 1e6: "ms", 1e3: "μs"},
    "cycles": {1e9: "Gcycles", 1e6: "Mcycles", 1e3: "kcycles"},
    "instr": {1e9: "G instr", 1e6: "M instr"},
}
_WHOLES = {
    "cpu": "CPU time in native code",
    "python": "Time in Python, slowed by the profiler,",
    "device": "Time of all kernels and copies",
    "instructions": "Instructions",
}
_CSV_COLUMNS = (
    "suite label name module caller unit per base new gain interval_low interval_high "
    "source kind base_count new_count"
)


def render_profiles(profiles: Sequence[Profile], style: str, results_dir: Path) -> str:
    match style:
        case "json":
            entries = [p.to_json() | {"graph": str(results_dir / p.graph)} for p in profiles]
            return json_csv.strict_json({"profiles": entries})
        case "csv":
            return json_csv.table_csv(_CSV_COLUMNS.split(), _records(profiles))
        case "markdown":
            return fit([profile_markdown(profile) for profile in profiles], COMMENT_LIMIT)
    screen = Screen.of_standard_output()
    return "\n\n".join("\n".join(profile_text(p, screen, results_dir)) for p in profiles) + "\n"


def profile_text(profile: Profile, screen: Screen, results_dir: Path | None = None) -> list[str]:
    header, rows = function_table(profile)
    lines = [
        Line(
            [*numbers, name + f" ({module})" * bool(module) + f" ← {caller}" * bool(caller)],
            _colour(f),
        )
        for f, (name, module, caller, *numbers) in zip(shown(profile), rows, strict=True)
    ]
    columns = [
        *(title.lower() for title in header[3:]),
        "function (module) ← caller" if profile.is_sampled else header[0].lower(),
    ]
    graph = results_dir / profile.graph if results_dir else f"{profile.graph} in {_RESULTS_FOLDER}"
    return [
        *screen.paragraph(f"{profile.label}: {answer(profile)}", "bold"),
        *screen.paragraph(summary(profile)),
        *screen.table(columns, lines, ">" * len(header[3:])),
        *(line for note in profile.notes for line in screen.paragraph(note, "dim")),
        *(screen.paragraph(f"Flame graph: {graph}") if profile.graph else ()),
    ]


def profile_markdown(profile: Profile) -> Part:
    header, rows = function_table(profile)
    cells = ([*(name and code(name[:300]) for name in row[:3]), *row[3:]] for row in rows)
    pieces = (Piece(table_row(row), Tier.NEWS, "rows of profiles") for row in cells)
    words = " ".join([answer(profile), summary(profile), *profile.notes])
    title = f"### Profile of {code(profile.label, in_table=False)}\n\n{prose(words)}\n\n"
    return table(header, "<<<" + ">" * len(header[3:]), pieces, title)


def answer(profile: Profile) -> str:
    """One sentence. A function is blamed only where its interval is wholly above zero."""
    if profile.base is None:
        return "".join(
            f"{short_function(first.name)} costs most, {first.new / profile.new:.1%} of the whole."
            for first in profile.functions[:1]
        )
    slower = next((function for function in profile.functions if _colour(function) == "red"), None)
    if slower is None:
        what = "kernel or copy" if profile.source == "device" else "function"
        return f"No {what} is slower beyond noise."
    gain = _share(slower.gain or 0.0, profile).removeprefix("+")
    name, first = short_function(slower.name), short_function(profile.functions[0].name)
    if slower is profile.functions[0]:
        return f"{name} slowed most, by {gain} of the base's whole cost."
    return f"{name} slowed by {gain} of the base's whole cost; {first} may have more."


def summary(profile: Profile) -> str:
    what = "CPU cycles" if profile.unit == "cycles" else _WHOLES[profile.source]
    sides = f" ({profile.sides})" if profile.sides else ""
    whole = cost_text(profile.new, profile)
    if profile.base is None:
        return f"{what} per {profile.per}: {whole}{sides}."
    both = f"{cost_text(profile.base, profile)} → {whole}"
    return f"{what} per {profile.per}: {both}, from {counted(profile.launches, 'pair')}{sides}."


def shown(profile: Profile) -> list[Function]:
    """The first functions, and after them those that surely lost: their work may have moved."""
    if profile.source == "device":
        return list(profile.functions)
    first, rest = profile.functions[:ROWS_SHOWN], profile.functions[ROWS_SHOWN:]
    return [*first, *[function for function in rest if _colour(function) == "green"][-3:]]


def function_table(profile: Profile) -> tuple[list[str], list[list[str]]]:
    """A header and rows of plain text. The first three columns are names, the rest numbers."""

    is_pair = profile.base is not None or any(f.base is not None for f in profile.functions)
    is_counted = any(function.new_count is not None for function in profile.functions)

    def numbers(function: Function) -> list[str]:
        amounts = (function.base or 0.0, function.new)[not is_pair :]
        counts = (function.base_count, function.new_count)[not is_pair :]
        count = " → ".join(dict.fromkeys(amount_texts("calls", *counts)))
        last = [count * (function.new_count is not None)] * is_counted
        if function.unit:
            return [*[""] * len(amounts), *amount_texts(function.unit, *amounts), *last]
        shares = [f"{function.new / profile.new:.1%}"] if not is_pair else _gain(function, profile)
        return [*shares, *(cost_text(amount, profile) for amount in amounts), *last]

    titles = ["Slower by", "Interval", "Base", "New"] if is_pair else ["Share", "Cost"]
    rows = [
        [short_function(f.name), f.module or _kind(f), short_function(f.caller), *numbers(f)]
        for f in shown(profile)
    ]
    names = ["Name", "Kind"] if profile.source == "device" else ["Function", "Module"]
    return [*names, "Caller", *titles, *["Count"] * is_counted], rows


def _kind(function: Function) -> str:
    if function.kind == "function":
        return ""
    return function.unit if function.kind == "call" else function.kind


def _gain(function: Function, profile: Profile) -> list[str]:
    if function.gain is None or function.interval is None:
        return ["", ""]
    low, high = (_share(end, profile) for end in function.interval)
    is_exact = function.interval[0] == function.interval[1]
    return [_share(function.gain, profile), "exact" if is_exact else f"{low} to {high}"]


def _share(fraction: float, profile: Profile) -> str:
    return f"{fraction:+z.{1 if profile.is_sampled else 2}%}"


def cost_text(cost: float, profile: Profile) -> str:
    """In the one unit that suits the profile's whole cost, so that a column can be scanned."""
    scales = _SCALES.get(profile.unit, {})
    scale = next((size for size in scales if size <= profile.new), 1.0)
    return format_value(round(cost / scale, 3), scales.get(scale, profile.unit))


def _colour(function: Function) -> str:
    low, high = function.interval or (0.0, 0.0)
    if abs(function.gain or 0.0) < _LEAST_GAIN:
        return ""
    return "red" if low > 0 else "green" if high < 0 else ""


def _records(profiles: Sequence[Profile]) -> Iterator[dict[str, object]]:
    for profile in map(Profile.to_json, profiles):
        for function in profile["functions"]:
            ends = zip(("interval_low", "interval_high"), function["interval"] or (), strict=False)
            yield profile | function | dict(ends) | {"unit": function["unit"] or profile["unit"]}
