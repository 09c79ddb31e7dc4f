"""Comparisons and changes that between them use every part of a report, and a Markdown reader."""

import math
from datetime import timedelta
from html.parser import HTMLParser

from builders import START, failed, result, run
from markdown_it import MarkdownIt
from msgspec.structs import replace

from steadybench.judge.pairs.versus import versus_rows
from steadybench.model.benchmark import Info
from steadybench.model.change import Change, Changes, Event, Point
from steadybench.model.comparison import Comparison, Row
from steadybench.model.hardware import Device
from steadybench.model.implementation import Implementation, label_of
from steadybench.model.notes.judging import Doubt
from steadybench.model.rates import Work
from steadybench.model.result import Result

LONG = (
    "api_overhead_benchmark_{} SubmitKernel out of order with measure completion not using events"
)
COMPUTE = "Compute Benchmarks"
OTHER_VERSION = "the suite's version changed in the run before"
NOISY = Doubt.NOISY()
FEW_RUNS = Doubt.FEW_RUNS(runs="2 earlier runs", enough=5, name="main")


def row(label, base, new, verdict="unchanged", **fields):
    change = new / base - 1 if base and new is not None else None
    defaults = {"baseline": "main", "suite": "suite", "unit": "us", "change": change}
    if change is not None:
        defaults |= {"interval": (change - 0.015, change + 0.015), "resolution": 0.03}
    return Row(label=label, base=base, new=new, verdict=verdict, **(defaults | fields))


def noisy_rows(*bounds, note=NOISY):
    return [
        row(f"wild {n}", 10.0, 10.1, "noisy", interval=(-bound, bound / 2), notes=(note,))
        for n, bound in enumerate(bounds)
    ]


def comparison_of(rows, *others, **fields):
    measured = [result(r.label, r.new, r.unit, suite=r.suite) for r in rows if r.new is not None]
    return Comparison(run=run(*measured, *others), rows=tuple(rows), **fields)


def _layered(program, layer, value):
    return result(
        LONG.format(program),
        value,
        "μs",
        suite=COMPUTE,
        samples=(value * 0.99, value, value * 1.01),
        info=Info(group="SubmitKernel out of order", tags=(layer, "micro")),
        command=(f"/work/api_overhead_benchmark_{program}", "--test=SubmitKernel", "--csv"),
        env={"SYCL_UR_USE_LEVEL_ZERO_V2": "1"},
        output=f"SubmitKernel(api={program}),{value},[us]\n",
    )


def nightly_run():
    crash = {"exit_code": 134, "output": "starting\n\x1b[31mdevice lost\x1b[0m\n"}
    return run(
        _layered("sycl", "SYCL", 24.1),
        _layered("ur", "UR", 16.2),
        _layered("l0", "L0", 11.9),
        result("copy", 118.0, "GB/s", lower_is_better=False),
        result("Fill<float>", 5.3, settled=False, samples=(4.7, 5.3, 6.4)),
        result("page faults", 40.0, "count"),
        result("spin", 1500.0, "cycles"),
        result("fresh", 3.0, "ms", notes=("the GPU was throttled (power)",)),
        failed("graph 10", "aborted", **crash),
        failed("graph 32", "aborted", **crash),
        failed("triad", "timed out after 60 s"),
        Result(suite="suite", label="fp64", status="skipped", reason="the device lacks fp64"),
        name="PR_12",
        day=10,
        cpus=(2, 4, 5, 6),
        devices=(Device(backend="ur", name="Example GPU", driver="1.6.3"),),
        evidence={"adapter": "level_zero_v2"},
        notes=("cuda is absent: no libcuda.so.1",),
    )


def against_history():
    compute = {"suite": COMPUTE, "unit": "μs", "group": "SubmitKernel out of order"}
    compute["notes"] = (OTHER_VERSION,)
    rows = (
        row(LONG.format("sycl"), 20.0, 24.1, "regressed", **compute),
        row(LONG.format("ur"), 16.1, 16.2, **compute),
        row(LONG.format("l0"), 12.3, 11.9, "noisy", interval=(-0.14, 0.09), **compute),
        row("copy", 100.0, 118.0, "improved", unit="GB/s", lower_is_better=False),
        row("Fill<float>", 5.0, 5.3, "inconclusive", notes=("one more run would settle it",)),
        row("page faults", 0.0, 40.0, "regressed", unit="count"),
        row("spin", 1500.0, 1500.0, "incomparable", unit="cycles", base_unit="us", **NO_RATIO),
        row("fresh", None, 3.0, "new", unit="ms"),
        row("retired", 7.0, None, "missing"),
        *(row(label, 9.0, None, "failed") for label in ("graph 10", "graph 32", "triad")),
        row("fp64", 2.0, None, "skipped"),
    )
    return Comparison(run=nightly_run(), rows=rows, notes=("the driver was 1.6.2 before",))


NO_RATIO = {"change": None, "interval": None, "resolution": None}


def side_by_side():
    paired = {"baseline": "base", "method": "lockstep", "pairs": 4}
    rows = [
        row("opencl SubmitKernel in order", 9.1, 10.0, "regressed", **paired),
        row("build", 2.0, 2.01, unit="s", **(paired | {"method": "alternate", "pairs": 20})),
        row("graph", None, 4.0, "failed", baseline="base"),
    ]
    base = run(failed("graph", "exit status 1", exit_code=1), name="base")
    return comparison_of(rows, base_run=base, differences=("KERNELS: 10 against 11",))


def implementations(case, times, *, sweep="", parameters=None, scatter=0.002, **fields):
    """The results of one case. A time that is text is the reason for which that one failed."""
    first, own = next(iter(times)), parameters or {}
    label = " ".join([case, *(f"{name}={value}" for name, value in own.items())])
    made = []
    for name, time in times.items():
        is_paired = name != first and not any(isinstance(t, str) for t in (time, times[first]))
        shifts = (scatter * step for step in (-1, 0, 1) * 2) if is_paired else ()
        ratios = tuple(math.log(time / times[first]) + shift for shift in shifts)
        known = fields | {"parameters": own | {"impl": name}, "sweep": sweep or case}
        known["implementation"] = Implementation(
            name=name, first=first, case=label, log_ratios=ratios
        )
        known.setdefault("settings", {"clock": "host"})
        if isinstance(time, str):
            made.append(failed(label_of(label, name), time, **known))
        else:
            made.append(result(label_of(label, name), time, samples=(time,) * 6, **known))
    return made


def versus_of(*results, **fields):
    return Comparison(run=run(*results), versus=versus_rows(results, 0.02), **fields)


def softmax_sweep():
    """On a GPU. PyTorch wins at the smallest size, and the two are level at the next."""
    times = {256: (12.1, 14.6), 1024: (21.0, 21.05), 4096: (98.0, 54.4), 16384: (1540.0, 550.0)}
    results = []
    for n, (torch, mine) in times.items():
        work = Work(bytes=2 * 4096 * n * 4, peak_bandwidth=3.352e12)
        own = implementations(
            "softmax", {"torch": torch, "mine": mine}, parameters={"n": n}, work=work
        )
        results += (replace(one, device_time=one.value - 7) for one in own)
    return versus_of(*results)


def history_changes(count=12):
    def event(identifier, day, sizes, cause, **fields):
        def point(offset, level=10.0):
            date = START + timedelta(days=day + offset)
            return Point(commit=f"{day + offset:02d}ab" * 10, date=date, level=level)

        common = {"name": "main", "machine": "rig", "suite": "suite", "unit": "us", "cause": cause}
        changes = tuple(
            Change(
                label=f"case {number}",
                before=point(0),
                after=point(1, 10 * (1 + size)),
                change=size,
                verdict="regressed" if size > 0 else "improved",
                event=identifier,
                **(common | fields),
            )
            for number, size in enumerate(sizes)
        )
        ends = {"before": point(0), "after": point(1)}
        return Event(id=identifier, name="main", cause=cause, changes=changes, **ends)

    wide = event("a1b2c3", 20, [0.5 / n for n in range(1, count + 1)], "driver 1.6.2 to 1.6.3")
    meant = event("d4e5f6", 40, [0.2, -0.1], "", open=False, accepted="new checks")
    return Changes(events=(wide, meant))


class Page(HTMLParser):
    """What GitHub's flavour of Markdown makes of a text: its tags, table rows and words."""

    def __init__(self, markdown):
        super().__init__()
        self.tags, self.rows, self.text, self._open = set(), [], "", []
        self.feed(MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(markdown))
        assert not self._open, f"left open: {self._open}"

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        if tag != "br":
            self._open.append(tag)
        if tag == "tr":
            self.rows.append([])
        if tag in ("td", "th"):
            self.rows[-1].append("")

    def handle_endtag(self, tag):
        assert tag == "br" or self._open.pop() == tag

    def handle_data(self, data):
        data = data.replace("\u2060", "")
        self.text += data
        if {"td", "th"} & set(self._open):
            self.rows[-1][-1] += data
