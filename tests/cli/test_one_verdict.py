"""A stored run has one verdict, whichever command is asked, and whatever is cached."""

import json
import os
import shutil
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from builders import result, run, steady
from dashboard_scene import data, stored
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from msgspec import structs
from scripted import configure, reading, write_values

import steadybench
from steadybench.model.run import Commit
from steadybench.store.folder import Store

JSON = "--format", "json"
FIGURES = "verdict", "accepted", "change", "interval", "open_since", "open_change", "open_event"


def figures(rows):
    """By label. A cached history keeps its numbers to about twelve digits."""
    rounded = json.loads(json.dumps(rows), parse_float=lambda text: round(float(text), 9))
    return {row["label"]: [row[name] for name in FIGURES] for row in rounded}


def tonight(cli, commit="abcdef1", **launches):
    configure(*(reading(label, label, suite="suite") for label in launches))
    for label, values in launches.items():
        write_values(label, *values)
    return cli("run", "--save", "main", "--git-commit", commit, "--github-repo", "o/r", *JSON)


def agreed(cli):
    """The exit code and the rows of the last run, once every reader has given the same."""
    store = Store(Path(".steadybench"))
    *earlier, last = store.runs("main")
    compared = cli("compare", "main", "main", *JSON)
    rows = figures(compared.json["rows"])
    api = steadybench.compare(earlier, last, acceptances=store.acceptances())
    assert figures(api.to_json()["rows"]) == rows

    file = max(Path(".steadybench/runs/main").iterdir())
    where = "--results-dir", ".steadybench", "--compare-file", file
    to_hist = cli("to_hist", "--name", "main", *where, *JSON)
    assert (to_hist.code, figures(to_hist.json["rows"])) == (compared.code, rows)

    [status] = (s for s in cli("status", "main", *JSON).json["names"] if s["last"]["id"] == last.id)
    outcomes = Counter(row.outcome for row in api.rows)
    listed = figures([*status["regressed"], *status["improved"], *status["open"]])
    is_news = (r.label for r in api.rows if r.outcome in ("regressed", "improved") or r.open_since)
    assert listed == {label: rows[label] for label in is_news}
    assert all(status[word] == outcomes[word] for word in ("inconclusive", "noisy"))

    assert cli("dashboard", "--output-dir", "site").code == 0
    [entry] = (entry for entry in data("catalogue")["runs"] if entry["id"] == last.id)
    assert {word: n for word, n in entry["counts"].items() if word != "ok"} == outcomes
    return compared.code, rows


@st.composite
def histories(draw):
    """Two series with noise, steps, spikes and gaps; some nights on another machine or commit."""
    nights, rng = (
        draw(st.sampled_from([2, 7, 20, 45])),
        np.random.default_rng(draw(st.integers(0, 99))),
    )
    series = {}
    for label in "ab":
        values = 100 * rng.lognormal(0, draw(st.sampled_from([0, 0.005, 0.03])), nights)
        values[-draw(st.integers(1, nights)) :] *= draw(st.sampled_from([1, 1.05, 1.2]))
        values[rng.random(nights) < 0.05] *= 1.2
        series[label] = values.tolist()
    reruns = draw(st.integers(0, 2))
    return [
        run(
            *(result(k, v[day], "ms") for k, v in series.items() if rng.random() > 0.03),
            day=day,
            machine="other" if 0 < day < nights - 1 and rng.random() < 0.1 else "rig",
            commit=Commit(hash="abcdef1" if day >= nights - reruns else f"{day:07d}"),
        )
        for day in range(nights)
    ]


MEASUREMENTS = st.lists(st.sampled_from([80, 100, 105, 120]), min_size=1, max_size=3)


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(histories(), MEASUREMENTS, MEASUREMENTS, st.booleans())
def test_every_command_agrees_with_or_without_a_cache(cli, tmp_path, history, a, b, accepts):
    os.chdir(tempfile.mkdtemp(dir=tmp_path))
    stored(history)
    measured = tonight(cli, a=np.repeat(a, 3), b=np.repeat(b, 3))
    found = agreed(cli)
    assert found == (measured.code, figures(measured.json["rows"]))
    if accepts and (events := cli("changes", "main", *JSON).json["events"]):
        assert cli("changes", "main", "--accept", events[0]["id"], "--note", "known").code == 0
        found = agreed(cli)
    shutil.rmtree(tmp_path / "cache")
    assert agreed(cli) == found


def test_a_first_look_that_the_later_ones_contradict(cli):
    stored(steady("a", 100, "ms", days=7))
    measured = tonight(cli, a=[120, 120, 120, 80])
    [row] = measured.json["rows"]
    assert (row["verdict"], row["open_since"], row["new"]) == ("improved", None, 80)
    assert agreed(cli) == (0, figures([row]))


@pytest.mark.parametrize("label", ["a", "its own label"])
def test_a_crash_in_the_second_look_is_a_failure(cli, label):
    stored(steady(label, 100, "ms"))
    line = json.dumps({"label": label, "value": 90, "unit": "ms"})
    script = f"echo >> count; [ $(wc -l < count) -le 3 ] || kill -SEGV $$; echo '{line}'"
    configure({"name": "a", "suite": "suite", "command": ["sh", "-c", script], "format": "jsonl"})
    measured = cli("run", "--save", "main", *JSON)
    [row] = measured.json["rows"]
    assert (measured.code, row["verdict"], "SIGSEGV" in row["notes"][0]) == (3, "failed", True)
    assert agreed(cli)[0] == 3


def test_no_note_decides_a_verdict(cli):
    history = steady("a", 100, "ms", days=20)
    history[5] = run(result("a", 150, "ms"), day=5)
    *earlier, _ = stored([*history, run(day=20)]).runs("main")
    assert tonight(cli, a=[150]).code == 1
    last = Store(Path(".steadybench")).find("main")
    [confirmed] = last.results

    def verdict(**fields):
        reworded = structs.replace(last, results=(structs.replace(confirmed, **fields),))
        return steadybench.compare(earlier, reworded).rows[0].verdict

    assert verdict(notes=()) == verdict(notes=("other words",)) == "regressed"
    said = ("a second measurement repeated it",)
    assert verdict(notes=said, measurements=()) == "inconclusive"


def test_an_acceptance_holds_everywhere(cli):
    stored(steady("a", 100, "ms"))
    [row] = tonight(cli, a=[120]).json["rows"]
    assert agreed(cli)[0] == 1
    cli("changes", "main", "--accept", row["open_event"], "--note", "checks its arguments")
    code, rows = agreed(cli)
    assert (code, rows["a"][:2], rows["a"][4]) == (0, ["regressed", True], None)
    assert cli("status", "main").out.startswith("No new regression")


def test_an_accepted_step_hides_no_earlier_one_that_is_open(cli):
    stored([*steady("a", 100, "ms", days=15), *steady("a", 110, "ms", days=30)[15:]])
    [row] = tonight(cli, a=[140]).json["rows"]
    cli("changes", "main", "--accept", row["open_event"], "--note", "checks its arguments")
    assert agreed(cli)[0] == 0
    assert len(cli("status", "main", *JSON).json["names"][0]["open"]) == 1


@pytest.mark.parametrize("harm", ["damaged", "unreadable"])
def test_runs_that_could_not_be_read_leave_nothing_in_the_cache(cli, monkeypatch, harm):
    stored([*steady("a", 100, days=30), *steady("a", 120, days=70)[30:]])
    old = {
        path: path.read_bytes() for path in sorted(Path(".steadybench/runs/main").iterdir())[:30]
    }

    def rewrite(change):
        for path, content in old.items():
            status = path.stat()
            path.write_bytes(change(content))
            os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))

    def still_open():
        return len(cli("status", "main", *JSON).json["names"][0]["open"])

    with monkeypatch.context() as patched:
        if harm == "damaged":
            rewrite(lambda content: b"x" * len(content))
        else:
            each, names = Store.each, {path.name for path in old}
            some = lambda entries: (entry for entry in entries if entry.file not in names)  # noqa: E731
            patched.setattr(
                Store, "each", lambda self, name, entries: each(self, name, some(entries))
            )
        assert still_open() == 0
    if harm == "damaged":
        rewrite(lambda content: content)
    assert still_open() == 1
    rewrite(
        lambda content: content.replace(b'"value":100.', b'"value":120.').replace(
            b'"value":99.93', b'"value":120.0'
        )
    )
    assert still_open() == 0


def test_a_result_that_the_second_look_lacks_has_failed(cli):
    stored(steady("x", 100, "ms"))
    x, y = (json.dumps({"label": label, "value": 90, "unit": "ms"}) for label in "xy")
    script = f"echo >> count; [ $(wc -l < count) -gt 3 ] || echo '{x}'; echo '{y}'"
    configure({"name": "a", "suite": "suite", "command": ["sh", "-c", script], "format": "jsonl"})
    measured = cli("run", "--save", "main", *JSON)
    assert (measured.code, [row["verdict"] for row in measured.json["rows"]]) == (
        3,
        ["failed", "new"],
    )


def test_one_look_beyond_a_limit_is_outvoted(cli):
    configure(reading("a", "a", limit=110))
    write_values("a", 120, 120, 120, 101)
    measured = cli("run", *JSON)
    assert (measured.code, measured.json["results"][0]["measurements"]) == (0, [120, 101, 101])


def test_status_tells_of_each_machine_that_shares_a_name(cli):
    stepped = [*steady("a", 100, days=15), *steady("a", 130, days=20)[15:]]
    others = [
        run(result("a", 50), day=day + 0.5, machine="other", id=f"o{day}") for day in range(20)
    ]
    stored([*stepped, *others])
    standings = cli("status", *JSON).json["names"]
    assert [(one["last"]["machine"], len(one["open"])) for one in standings] == [
        ("rig", 1),
        ("other", 0),
    ]
    assert cli("dashboard", "--output-dir", "site").code == 0
    assert data("overview")["totals"]["open"] == 1


def test_each_named_baseline_must_give_a_verdict(cli):
    stored([*steady("a", 100, "ms"), run(result("a", 100, "ms"), name="v1", machine="other")])
    configure(reading("a", "a", suite="suite"))
    write_values("a", 100)
    assert cli("run", "--compare", "main").code == 0
    assert cli("run", "--compare", "main", "--compare", "v1").code == 3
    where = "--results-dir", ".steadybench", "--compare-file", "main"
    assert cli("to_hist", "--name", "main", *where, "--cutoff", "20260101_000000").code == 3
