"""One results folder whose histories each had another kind of bad night."""

from datetime import timedelta

from builders import START, failed, result, run
from dashboard_scene import commit, profile
from msgspec import structs

from steadybench.model.amendment import Exclusion
from steadybench.model.benchmark import Info
from steadybench.model.change import Acceptance
from steadybench.model.comparison import Comparison, Row
from steadybench.model.hardware import WITHOUT_GPU
from steadybench.model.run import InRange
from steadybench.store.folder import Store
from steadybench.store.profiles import save_profile

DAYS = 24
LAST = DAYS - 1
EXCLUDED_DAY = 2
WAIT = "SubmitKernel in order with completion"


def fill(root):
    store = Store(root)
    nightly = {"steps": _steps, "layers": _layers, "lossy": _lossy, "pinned": _pinned}
    for name, results_of in (nightly | {"accepted": _accepted, "dead": _dead}).items():
        for day in range(DAYS):
            store.save(run(*results_of(day), day=day, name=name, commit=commit(day)))
    store.save(run(*_only_in_pr(), day=DAYS, name="PR1", baselines=("layers",)))
    _save_host_costs(store)
    _save_range(store)
    _save_comparisons(store)

    at, keys = START + timedelta(days=LAST), (("suite", "checked"),)
    store.accept(Acceptance(name="accepted", at=at, benchmarks=keys, note="agreed", date=at))
    entry = store.entries("steps")[EXCLUDED_DAY]
    store.amend(Exclusion(name="steps", file=entry.file, at=entry.date), "the <b>fan</b> broke")
    return store


def _level(day, value, steps=None):
    """`steps` has the factor that comes on each of some days."""
    for first, factor in (steps or {}).items():
        value *= factor if day >= first else 1
    return value * (1 + (day % 3 - 1) * 0.001)


def _steps(day):
    """`twice` has the greatest open regression, and was better last night than ever since."""
    titled = Info(display_name="Fresh <b>title</b>")
    return [
        result("twice (a+b)", _level(day, 10, {8: 1.1, 16: 5, LAST: 0.8})),
        *(result(f"once {n}", _level(day, 10, {12: 1.3 + n / 10})) for n in range(7)),
        result("fresh", _level(day, 10, {LAST: 2}), info=titled),
    ]


def _member(label, value, group="Submit", **fields):
    return result(label, value, suite="api", info=Info(group=group), **fields)


def _layers(day):
    """UR is absent for two days in the middle. It is again at the end, and then fails."""
    ur = [] if day in (9, 10, LAST - 1, LAST) else [_member("ur submit", 15)]
    if day == LAST:
        ur = [failed("ur submit", "no adapter", suite="api", info=Info(group="Submit"))]
    waits = [
        _member(f"{layer} SubmitKernel in order with measure completion not using events", 9, WAIT)
        for layer in ("sycl", "l0")
    ]
    return [
        _member("sycl submit", _level(day, 20, {LAST: 1.5})),
        *ur,
        _member("l0 submit", 10),
        *waits[: 1 if day == LAST else 2],
        *(result(f"{layer} graph", 5, suite="api") for layer in ("sycl", "l0")),
        result("loner", 5, suite="api"),
    ]


def _only_in_pr():
    return _member("sycl submit", 21), _member("new a", 1, "New"), _member("new b", 2, "New")


def _lossy(day):
    return [result(f"case {n}", _level(day, 5)) for n in range(2 if day == LAST else 20)]


def _dead(day):
    return [failed("dead") if day == LAST else result("dead", _level(day, 5))]


def _accepted(day):
    return [result("checked", _level(day, 10, {LAST: 1.5}))]


def _pinned(day):
    """The machine is slower by a quarter on the last day."""
    machine = 1.25 if day == LAST else 1
    return [
        _member(f"{layer} copy", value * machine, "Copy", reference_value=8 * machine,
                reference_line="v1")
        for layer, value in (("sycl", 20), ("l0", 12))
    ]  # fmt: skip


def _save_host_costs(store):
    evidence = {WITHOUT_GPU: "pvc"}
    results = [_member(f"{layer} submit", 3, evidence=evidence) for layer in ("ur", "l0")]
    store.save(run(*results, day=LAST, name="hostly", evidence=evidence, baselines=("layers",)))


def _save_range(store):
    """Twelve commits, of which a rebase gave the third to the eleventh one second."""
    measured = InRange(measured=START + timedelta(days=100), setup="")
    for n in range(12):
        value = 10 * (1.2 if n >= 4 else 1) * (2 if n >= 8 else 1)
        pinned = {"reference_value": 10, "reference_error": 0.002, "reference_line": "pin"}
        parse = result("parse", value, measurements=(value, value), **pinned)
        date = START + timedelta(days=min(n, 2) + (n == 11), microseconds=n)
        at = structs.replace(commit(n + 10), position=n)
        store.save(run(parse, name="range", id=f"c{n}", date=date, commit=at, in_range=measured))


def _save_comparisons(store):
    """Three sides with profiles. Then the same name again with none, and with a failure."""

    def side(variant, day, *results):
        return run(*results, day=day, name="sides", variant=variant)

    def row(variant, verdict, **figures):
        named = {"baseline": "plain", "suite": "suite", "label": "fresh", "variant": variant}
        return Row(verdict=verdict, unit="us", **(named | figures))

    def profiled(variant, source="cpu"):
        plain = profile("sides", "fresh", "suite")
        blamed, other = plain.functions
        functions = structs.replace(blamed, name=f"{variant}_work"), structs.replace(other, new=5)
        own = structs.replace(plain, variant=variant, source=source, functions=functions)
        return save_profile(store, own, "<svg/>")

    for day, new, verdict in ((DAYS, 39, "regressed"), (DAYS + 1, 26, "unchanged")):
        crash = failed("once 0", "exit status 9", output="it ran out of memory")
        sides = [side(variant, day, result("fresh", new), crash) for variant in ("a", "b")]
        rows = [row(variant, verdict, base=26, new=new, change=new / 26 - 1) for variant in "ab"]
        profiles = (profiled("a"), profiled("b"), profiled("b", "python")) if day == DAYS else ()
        store.save_comparison(
            Comparison(
                run=sides[0],
                further_runs=(sides[1],),
                base_run=side("plain", day, result("fresh", 26), result("once 0", 1)),
                rows=(*rows, row("a", "failed", label="once 0")),
                profiles=profiles,
            )
        )
