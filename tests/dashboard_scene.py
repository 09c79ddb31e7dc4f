"""A small results folder with something for every view of the dashboard."""

from datetime import timedelta

from builders import START, failed, result, run

from steadybench.model.benchmark import Info
from steadybench.model.comparison import Comparison, Row
from steadybench.model.hardware import GpuState
from steadybench.model.profile import Frame, Function, Profile, Stack
from steadybench.model.run import Commit
from steadybench.store.folder import Store
from steadybench.store.profiles import save_profile

REPOSITORY = "https://git.example/team/runtime"
DAYS, STEP_DAY = 24, 12
MARKUP = '</script><img src="x" onerror="window.ran=1"><b>Fill<float></b> &amp; %{y}'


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
    base, new = (
        run(result(label, value, suite=suite, command=(label,)), day=DAYS, name=name)
        for value in (26, 39)
    )
    measured = {"base": 26, "new": 39, "change": 0.5, "interval": (0.48, 0.52), "unit": "us"}
    how = {"pairs": 5, "method": "lockstep", "resolution": 0.02}
    row = Row(baseline="base", suite=suite, label=label, verdict="regressed", **measured, **how)
    store.save_comparison(Comparison(run=new, base_run=base, rows=(row,), differences=(label,)))
    function = Function(
        name=f"check {label}", module="libx.so", caller="main", new=39, base=26, gain=0.5,
        interval=(0.4, 0.6),
    )  # fmt: skip
    profile = Profile(
        name=name,
        date=START + timedelta(days=DAYS),
        suite=suite,
        label=label,
        unit="ns",
        per="iteration",
        launches=5,
        new=39,
        base=26,
        functions=(function,),
        frames=(Frame("main", "bench"), Frame(function.name, "libx.so")),
        stacks=(Stack((0, 1), 39, 26),),
    )
    save_profile(store, profile, "<svg/>")
