"""Small results folders with something for every view of the dashboard."""

import json
import tarfile
from datetime import timedelta
from pathlib import Path

from builders import START, failed, result, run
from msgspec import structs
from report_scenes import implementations

from steadybench import compare
from steadybench.dashboard.site import FOLDER
from steadybench.model.benchmark import Info
from steadybench.model.comparison import Comparison, Row
from steadybench.model.hardware import GpuState
from steadybench.model.profile import Frame, Function, Profile, Stack
from steadybench.model.rates import Work
from steadybench.model.run import Commit
from steadybench.store.folder import Store
from steadybench.store.profiles import save_profile

REPOSITORY = "https://git.example/team/runtime"
DAYS, STEP_DAY = 24, 12
SIZES = 1024, 128, 16384
MARKUP = '</script><img src="x" onerror="window.ran=1"><b>Fill<float></b> &amp; %{y}'
DEFAULT = Path(".steadybench")


def stored(runs):
    store = Store(DEFAULT)
    for each in runs:
        store.save(each)
    return store


def data(name, site="site"):
    script = Path(site, FOLDER, f"{name}.js").read_text()
    return json.loads(script.partition(",")[2].removesuffix(");\n"))


def commit(day):
    return Commit(hash=f"{day:02d}" * 20, repository=REPOSITORY)


def _results(day, slowed, submit=1.0):
    wobble = 1 + (day % 3 - 1) * 0.002

    def layer(name, value):
        info = Info(group="Submit", tags=(name, "submit"), notes="One queue.", range_min=0)
        fields = {
            "samples": (value * 0.99, value, value * 1.01),
            "command": ("./submit", "--api", name, "two words"),
            "env": {"QUEUE": "in-order"},
            "evidence": {"adapter": "level_zero_v2"},
            "gpu": GpuState(clock_mhz=1410),
        }
        return result(f"{name.lower()} submit", value * wobble, suite="api", info=info, **fields)

    return [
        layer("SYCL", 20 * submit * (1.3 if slowed else 1)),
        layer("UR", 15 * (1.2 if slowed else 1)),
        layer("L0", 10),
        result("copy", (150 if slowed else 100) * wobble, "GB/s", lower_is_better=False),
        result("erratic", 5 * wobble, info=Info(unstable="It has two modes.")),
    ]


def fill(root):
    """`main` steps at a new driver, and its last run has a failed and a missing benchmark."""
    store = Store(root)
    for day in range(DAYS):
        slowed, last = day >= STEP_DAY, day == DAYS - 1
        others = [failed("alloc", "out of memory", output="no room")] if last else []
        others += [] if last else [result("alloc", 7), result("retired", 3)]
        fields = {"driver": "2.0" if slowed else "1.0", "platform": {"cpu_info": "Test CPU"}}
        store.save(run(*_results(day, slowed), *others, day=day, commit=commit(day), **fields))
    results = [*_results(DAYS, True, submit=1.5), result("alloc", 7)]
    store.save(run(*results, day=DAYS, name="PR7", commit=commit(DAYS), baselines=("main",)))
    _save_ab(store, "PR7", "sycl submit", "api")
    return store


def fill_with_trouble(root):
    """A bad night after an old regression, a reference, Intel's files and a large A/B."""
    store = Store(root)
    for day in range(DAYS):
        store.save(run(*_troubled(day), day=day, name="nightly", commit=commit(day)))
        store.save(run(_referenced(day), day=day, name="pinned", commit=commit(day)))
    (root / "runs" / "nightly" / "cut.json").write_text('{"results":[')
    _save_intels(root / "results")
    _save_sweep(store)
    return store


def _troubled(day):
    def stepped(label, value, first_day, factor, unit="μs", **fields):
        level = value * (factor if day >= first_day else 1)
        return result(label, level * (1 + (day % 3 - 1) * 0.002), unit, **fields)

    last = DAYS - 1
    erratic = Info(unstable="It has two modes.", notes="Set `QUEUE=1` first.")
    return [
        *(stepped(f"old {number}", 10, 6, 1.3) for number in range(9)),
        stepped("lone", 10, STEP_DAY, 2, info=erratic),
        stepped("up by 60%", 10, last, 1.6),
        stepped("halved", 100, last, 0.45, "GB/s", lower_is_better=False),
        stepped("doubled", 10, last, 2),
        stepped("quicker", 10, last, 0.55),
        stepped("worst", 22, last, 45),
        stepped("slow", 23656, 0, 1, "us"),
        stepped("rescaled", 1.5, 0, 1, "ms") if day == last else stepped("rescaled", 1500, 0, 1),
        stepped("recounted", 1500, 0, 1, "cycles" if day == last else "us"),
        failed("broken", "exit status 7") if day == last else stepped("broken", 1, 0, 1),
    ]


def _referenced(day):
    """The machine slows by half for the last four runs; the code by a tenth, earlier."""
    machine = 1.5 if day >= DAYS - 4 else 1
    own = (1.1 if day >= STEP_DAY else 1) * (1 + (day % 3 - 1) * 0.002)
    return result("kernel", 10 * own * machine, reference_value=8 * machine, reference_line="v1")


def _save_intels(folder):
    entries = [
        {
            "label": f"graph_api_benchmark_{layer} SubmitGraph{events} "
            f"numKernels:4 ioq {ioq} measureCompletion 0",
            "suite": "Compute Benchmarks",
            "explicit_group": "SubmitGraph 4",
            "value": value + ioq,
            "unit": "μs",
        }
        for layer, value in (("sycl", 30), ("ur", 20), ("l0", 10))
        for events in ("", " with events")
        for ioq in (0, 1)
    ]
    folder.mkdir()
    (folder / "Baseline_20250101_000000.json").write_text(json.dumps({"results": entries}))


def _save_sweep(store):
    """Three sides over SIZES, and enough other benchmarks to need a second page."""

    def side(variant, cost):
        swept = [
            result(f"copy {size}", cost(size), parameters={"size": size}, sweep="copy")
            for size in SIZES
        ]
        others = [result(f"case {number}", 5) for number in range(110)]
        return run(*swept, *others, day=DAYS, name="sides", variant=variant)

    def row(old, new, variant):
        change = new.value / old.value - 1
        verdict = "regressed" if change > 0 else "improved" if change else "unchanged"
        same = {name: getattr(new, name) for name in ("suite", "label", "parameters", "sweep")}
        return Row(
            baseline="plain", variant=variant, verdict=verdict, unit="us", base=old.value,
            new=new.value, change=change, interval=(change - 0.01, change + 0.01), **same,
        )  # fmt: skip

    base = side("plain", lambda size: size / 8)
    others = side("pooled", lambda size: 64 + size / 32), side("checked", lambda size: size / 4)
    rows = tuple(
        row(*pair, other.variant)
        for other in others
        for pair in zip(base.results, other.results, strict=True)
    )
    store.save_comparison(
        Comparison(run=others[0], further_runs=others[1:], base_run=base, rows=rows)
    )


def fill_with_markup(root):
    """Every text that a user or a program can choose holds MARKUP."""
    store = Store(root)
    for day in range(DAYS):
        text = MARKUP + ("!" if day >= STEP_DAY else "")
        results = [
            result(
                f"={layer} {MARKUP}",
                (20 if day >= STEP_DAY else 10) + day % 2 / 100,
                unit=MARKUP,
                suite=MARKUP,
                command=("bench", MARKUP),
                env={MARKUP: MARKUP},
                notes=(MARKUP,),
                info=Info(
                    group=MARKUP,
                    tags=(layer, MARKUP),
                    notes=MARKUP,
                    description=MARKUP,
                    suite_url="javascript:window.ran=1",
                ),
            )
            for layer in ("SYCL", "UR")
        ]
        at = Commit(hash=MARKUP + str(day), repository="javascript:window.ran=1//a/b")
        fields = {"machine": MARKUP, "driver": text, "platform": {MARKUP: MARKUP}, "commit": at}
        store.save(run(*results, failed(MARKUP, MARKUP, output=MARKUP), day=day, **fields))
    _save_ab(store, "ab", MARKUP, MARKUP)
    return store


def _save_ab(store, name, label, suite):
    launch = {"suite": suite, "command": (label,)}
    base, new = (
        run(result(label, v, samples=(v - 1, v, v + 1), **launch), day=DAYS, name=name)
        for v in (26, 39)
    )
    measured = {"base": 26, "new": 39, "change": 0.5, "interval": (0.48, 0.52), "unit": "us"}
    how = {"pairs": 5, "method": "lockstep", "resolution": 0.02}
    row = Row(baseline="base", suite=suite, label=label, verdict="regressed", **measured, **how)
    differs = label, f"commit {commit(0).hash} → {commit(1).hash}"
    profiles = (save_profile(store, profile(name, label, suite), "<svg/>"),)
    store.save_comparison(
        Comparison(run=new, base_run=base, rows=(row,), differences=differs, profiles=profiles)
    )


def profile(name, label, suite):
    function = Function(
        name=f"check {label}", module="libx.so", caller="main", new=39, base=26, gain=0.5,
        interval=(0.4, 0.6),
    )  # fmt: skip
    return Profile(
        name=name,
        date=START + timedelta(days=DAYS),
        suite=suite,
        label=label,
        unit="ns",
        per="iteration",
        launches=5,
        new=39,
        base=26,
        functions=(function, structs.replace(function, name="parse", new=1, base=1, gain=0.0)),
        frames=(Frame("main", "bench"), Frame(function.name, "libx.so")),
        stacks=(Stack((0, 1), 39, 26),),
    )


def unpack(archive, root):
    with tarfile.open(archive) as files:
        files.extractall(root, filter="data")
    return Store(root)


def softmax(day, faster=1.0):
    """On a GPU. `mine` loses at the smallest size, ties at the next, and fails at the greatest."""
    times = {256: (12, 15), 1024: (21, 21.01), 4096: (140, 50 / faster), 16384: (1540, "no room")}
    wobble, results = 1 + (day % 3 - 1) * 0.0005, []
    for n, both in times.items():
        torch, mine = (time if isinstance(time, str) else time * wobble for time in both)
        work = Work(bytes=32_000 * n, peak_bandwidth=3.2e12)
        own = implementations(
            "softmax", {"torch": torch, "mine": mine}, parameters={"n": n}, work=work
        )
        results += (structs.replace(r, device_time=r.value and r.value - 7) for r in own)
    return results


def fill_with_implementations(root):
    """`mine` gets twice as fast at one size on the last day. An A/B has the same two days."""
    store = Store(root)

    def others():
        timed = {"settings": {"clock": "device"}, "host_time": 110.0, "work": Work(flops=4e9)}
        swept = {"sweep": "fill", "work": Work(items=1e3)}
        return [
            *implementations(MARKUP, {MARKUP: 100, "2": 25, "1": 300}, **timed),
            *(result(f"fill n={n}", n, parameters={"n": n}, **swept) for n in (2, 4)),
        ]

    for day in range(7):
        store.save(run(*softmax(day, 0.5 if day < 6 else 1), *others(), day=day))
    base, new = (
        run(*softmax(1, faster), name="tuned", variant=variant)
        for variant, faster in (("old", 0.5), ("new", 1))
    )
    rows = compare([base], new, level="latest").rows
    rows = tuple(structs.replace(row, baseline="old", variant="new") for row in rows)
    store.save_comparison(Comparison(run=new, base_run=base, rows=rows))
    return store
