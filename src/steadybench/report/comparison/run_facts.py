"""The named lines at the head of a report: run, machine, devices, versions, method and notes."""

from collections.abc import Iterator, Mapping, Sequence
from shlex import quote

from steadybench.model.comparison import Comparison
from steadybench.model.hardware import WITHOUT_GPU, Device
from steadybench.model.metrics import median
from steadybench.model.result import COUNTED_BY, TRACED_BY, Result
from steadybench.model.run import Run
from steadybench.model.versions import LIBRARIES, versions_in
from steadybench.report.comparison.clocks import clock_fact
from steadybench.report.comparison.layer_overheads import needs_adapter
from steadybench.report.output import formatting

Fact = tuple[str, str]


def facts(comparison: Comparison) -> list[Fact]:
    run, base = comparison.run, comparison.base_run
    found = [("Run", _origin(run)), *_subject(run)]
    if base and not comparison.of_commands:
        found.append(("Base", _origin(base)))
        found += [(f"Base {k.lower()}", v) for k, v in _subject(base) if (k, v) not in found]
        found += [
            (f"{side.variant} {k.lower()}", v)
            for side in comparison.further_runs
            for k, v in _subject(side)
            if (k, v) not in _subject(run)
        ]
        found += [("Differs", text) for text in comparison.all_differences]
    found += _timing(comparison.results)
    rows = (*comparison.versus, *comparison.rows)
    if methods := sorted({row.method for row in rows if row.method}):
        found.append(("Method", ", ".join(methods)))
    if rows:
        found.append(("Threshold", _thresholds(comparison)))
    if moves := [row.machine_change for row in comparison.rows if row.machine_change is not None]:
        found.append(
            ("Machine", f"the reference moved by {formatting.percent(median(moves))} (median)")
        )
    sides = (*comparison.new_runs, *([base] if base else ()))
    notes = (*(note for side in sides for note in side.notes), *comparison.notes)
    return found + [("Note", note) for note in dict.fromkeys(notes)]


def _thresholds(comparison: Comparison) -> str:
    counts = {one.threshold for one in comparison.results if COUNTED_BY in one.evidence}
    finest = min(filter(None, counts), default=comparison.threshold)
    own = f"; of instructions, {finest * 100:.2g}%" * (finest != comparison.threshold)
    if any(one.threshold == 0 and TRACED_BY in one.evidence for one in comparison.results):
        own += "; of launches and waits, 0"
    return f"{comparison.threshold * 100:g}%{own}"


def _timing(results: Sequence[Result]) -> Iterator[Fact]:
    if versions := versions_in(results):
        yield "Versions", ", ".join(f"{name} {version}" for name, version in versions.items())
    if rates := [one.gpu.clock_mhz for one in results if one.gpu and one.gpu.clock_mhz]:
        yield "GPU speed", " to ".join(map(str, sorted({min(rates), max(rates)}))) + " MHz"
    if clock := clock_fact(results):
        yield "Clock", clock


def assignments(env: Mapping[str, str]) -> str:
    return " ".join(f"{name}={quote(text)}" for name, text in env.items())


def _origin(run: Run) -> str:
    parts = [run.name, formatting.instant(run.date), f"on {run.former_machine or run.machine}"]
    if run.commit:
        dirty = " with uncommitted changes" if run.commit.dirty else ""
        parts.append(f"commit {formatting.short_hash(run.commit.hash)}{dirty}")
    if run.cpus:
        parts.append(f"CPU set {_ranges(run.cpus)}")
    if run.shard:
        parts.append(f"shard {run.shard.index} of {run.shard.count}")
    return ", ".join(parts)


def _ranges(numbers: tuple[int, ...]) -> str:
    members = set(numbers)
    firsts = sorted(n for n in members if n - 1 not in members)
    lasts = sorted(n for n in members if n + 1 not in members)
    return ",".join(f"{a}-{b}" if a < b else f"{a}" for a, b in zip(firsts, lasts, strict=True))


def _subject(run: Run) -> list[Fact]:
    found = [("Device", _device(device)) for device in run.devices]
    used = {result.device for result in run.results} - {"", *(one.name for one in run.devices)}
    found += [("Device", name) for name in sorted(used)]
    if run.driver and not any(device.driver == run.driver for device in run.devices):
        found.append(("Driver", run.driver))
    if run.env:
        found.append(("Variables", assignments(run.env)))
    return found + _evidence(run)


def _device(device: Device) -> str:
    details = [device.platform, device.driver and f"driver {device.driver}"]
    return ", ".join([f"{device.backend}: {device.name}", *filter(None, details)])


def _evidence(run: Run) -> list[Fact]:
    """The adapters and libraries that served the run, less those that have lines of their own."""
    pairs = dict.fromkeys(run.evidence.items())
    for result in run.results:
        named = (*LIBRARIES, "device", "address") if result.device else LIBRARIES
        pairs |= dict.fromkeys(
            p for p in result.evidence.items() if p[0] not in (*named, TRACED_BY)
        )
    names = {device.name for device in run.devices} | {d.platform for d in run.devices}
    by_kind: dict[str, list[str]] = {}
    for kind, text in pairs:
        if kind == WITHOUT_GPU:
            by_kind.setdefault("No GPU", []).append(
                f"as {text}; no kernel or copy executed, and their results are unchecked"
            )
        elif text not in names:
            by_kind.setdefault(kind.replace("_", " ").capitalize(), []).append(text)
    if not pairs and not run.devices and any(map(needs_adapter, run.results)):
        return [("Adapter", "unverified")]
    return [(kind, ", ".join(texts)) for kind, texts in by_kind.items()]
