import errno
import json
import os
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path

import pytest
from builders import result, run, steady
from hypothesis import given
from hypothesis import strategies as st
from msgspec import structs

from steadybench.model.benchmark import Benchmark
from steadybench.model.errors import InputError
from steadybench.model.run import Commit, Run
from steadybench.model.secrets import masked
from steadybench.store import files
from steadybench.store.baseline import baseline_for
from steadybench.store.entries import file_name, is_plausible
from steadybench.store.folder import Store
from steadybench.store.journal import Journal, unfinished


@pytest.fixture
def store():
    return Store(Path(".steadybench"))


def save(store, *runs):
    return [store.path_of(store.save(one)) for one in runs]


def compared(cli, *arguments):
    outcome = cli("compare", *arguments, "--format", "json")
    return outcome.code, outcome.json["rows"][0]


numbers = st.floats(allow_nan=False, allow_infinity=False)


@given(
    st.text(),
    numbers,
    st.text(),
    st.dictionaries(st.text(), st.text()),
    st.datetimes(timezones=st.just(UTC)).filter(is_plausible),
)
def test_any_run_comes_back_the_same_from_a_plain_file_name(text, value, unit, env, date):
    own = result(text, value, unit, env=env, command=(text,))
    one = run(own, id=text, machine=text, date=date, commit=Commit(hash=text))
    assert files.decode(files.encode(one), Run, Path()) == masked(one)
    assert set(file_name(one)) <= set("0123456789._-") | set(
        map(chr, [*range(65, 91), *range(97, 123)])
    )


def test_broken_files_are_named_passed_over_and_left_alone(cli, store):
    paths = save(store, *steady("a", 10, days=4), run(result("a", 10), name="pr", day=9))
    broken = {paths[1]: '{"results":[', paths[0].with_name("empty.json"): ""}
    for path, text in broken.items():
        path.write_text(text)
    outcome = cli("compare", "main", "pr")
    assert outcome.code == 0
    for path, text in broken.items():
        assert (outcome.err.count(path.name), path.read_text()) == (1, text)


@pytest.mark.parametrize("text", ["", '{"format":1,"name":', "[1]", '{"format":1}', "[" * 100_000])
def test_a_broken_new_run_is_an_error_and_no_older_one_stands_in(cli, store, text):
    paths = save(store, *steady("a", 10, days=2), *steady("a", 10, days=3, name="pr"))
    paths[-1].write_text(text)
    outcome = cli("compare", "main", "pr")
    assert (outcome.code, paths[-1].name in outcome.err) == (2, True)


def test_a_run_of_a_newer_format_says_to_upgrade(cli, store):
    [path] = save(store, run(result("a", 1)))
    path.write_text(json.dumps({"results": "anything", "format": 99}))
    outcome = cli("show", "main")
    assert (outcome.code, "format 99" in outcome.err, "upgrade" in outcome.err) == (2, True, True)


def test_a_file_past_the_limit_is_refused_unread(cli):
    with Path("huge.json").open("wb") as file:
        file.truncate(129 * 2**20)
    assert "limit of 128 MiB" in cli("show", "huge.json").err


def test_a_run_saved_again_by_an_editor_still_opens(store):
    [path] = save(store, run(result("μ", 1)))
    text = json.dumps(json.loads(path.read_text()), indent=2, sort_keys=True, ensure_ascii=False)
    path.write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert store.find("main") == run(result("μ", 1))


@pytest.mark.parametrize("zone", ["UTC", "Asia/Tokyo"])
def test_time_zones_do_not_change_the_order(cli, store, monkeypatch, request, zone):
    request.addfinalizer(lambda: (monkeypatch.undo(), time.tzset()))
    monkeypatch.setenv("TZ", zone)
    time.tzset()
    dates = {1: "2025-03-01T23:30:00-08:00", 2: "2025-03-02T08:00:00+02:00"}
    save(store, *(run(result("a", n), date=datetime.fromisoformat(d)) for n, d in dates.items()))
    shown = cli("show", "main", "--format", "json").json
    assert (shown["results"][0]["value"], shown["date"]) == (1, "2025-03-02T07:30:00Z")


def test_history_runs_in_commit_order(store):
    places = {"c": 3, "a": 1, "b": 2}
    runs = [
        run(day=d, commit=Commit(hash=h * 7, position=p)) for d, (h, p) in enumerate(places.items())
    ]
    save(store, *runs)
    assert [one.commit.hash[0] for one in store.runs("main")] == ["a", "b", "c"]
    assert baseline_for(store, "main", runs[2]).runs == [runs[1]]


def test_another_machines_many_runs_do_not_crowd_out_our_own(cli, store):
    own = [structs.replace(one, machine="Y") for one in steady("copy", 20, days=6)]
    other = [run(result("copy", 10), day=10 + day, machine="X") for day in range(40)]
    save(store, *own, *other)
    for machine, expected in (("Y", (0, "unchanged")), ("Z", (3, "incomparable"))):
        save(store, run(result("copy", 20), day=99, name=machine, machine=machine))
        code, row = compared(cli, "main", machine)
        assert (code, row["verdict"]) == expected
    assert compared(cli, "main", "Z", "--any-machine")[0] == 1


def test_a_comparison_opens_only_its_window(store, monkeypatch):
    save(store, *steady("a", 10, days=100))
    opened, read = [], files.read_run
    monkeypatch.setattr(
        files, "read_run", lambda path, *rest: opened.append(path) or read(path, *rest)
    )
    baseline = baseline_for(store, "main", run(name="pr", day=60.5))
    assert ([one.id for one in baseline.runs], len(opened)) == (
        [f"day{n}" for n in range(31, 61)],
        30,
    )


def test_with_no_older_run_the_oldest_serve_with_a_note(cli, store):
    save(store, *steady("a", 10, days=3), run(result("a", 10), name="old", day=-5))
    assert "oldest runs" in cli("compare", "main", "old").out


def test_compare_type_and_max_choose_the_level(cli, store):
    save(
        store,
        *(run(result("a", v), day=d) for d, v in enumerate([99, 10, 11, 18])),
        run(result("a", 12), name="pr", day=9),
    )
    levels = {
        kind: compared(cli, "main", "pr", "--compare-type", kind, "--compare-max", 3)[1]["base"]
        for kind in ("latest", "average", "median")
    }
    assert levels == pytest.approx({"latest": 18, "average": 13, "median": 11})


def test_either_side_may_be_a_file(cli, store):
    old, new = save(store, run(result("a", 10)), run(result("a", 30), name="pr", day=1))
    Path("shown.json").write_text(cli("show", "pr", "--format", "json").out)
    for sides in ((old, new), ("main", "shown.json"), (old, "pr")):
        code, row = compared(cli, *sides)
        assert (code, row["change"]) == (1, 2)


@pytest.mark.parametrize(
    ("sides", "words"),
    [
        (("mian", "main"), "did you mean 'main'"),
        (("main", "main"), "no other readable run"),
        (("main", "main@abcdef"), "is of commit abcdef"),
        (("main", "main@0"), "at least 4 digits"),
        (("absent.json", "main"), "absent.json: No such file"),
    ],
)
def test_what_is_not_stored_is_named(cli, store, sides, words):
    save(store, run(result("a", 1)))
    outcome = cli("compare", *sides)
    assert (outcome.code, words in outcome.err) == (2, True)


def test_upstreams_files_are_read_in_place_beside_ours(cli, store):
    folder = store.root / "results"
    folder.mkdir(parents=True)
    entry = {"label": "a", "value": 10, "unit": "μs", "suite": "suite", "command": [], "env": {}}
    for file in ("main_20240101_000000.json", "7_main.json"):
        (folder / file).write_text(json.dumps(json.dumps({"results": [entry], "hostname": "rig"})))
    (folder / "empty").touch()
    save(store, run(result("a", 20)))
    assert (store.names(), len(store.runs("main"))) == (["main"], 3)
    assert compared(cli, "main", "main")[0] == 1


def test_eight_writers_at_once_lose_nothing(store):
    same = run(result("a", 1), id="")
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda _: Store(store.root).save(same), range(8)))
    assert len(store.runs("main")) == 8


def test_a_write_that_fails_leaves_nothing_behind_and_names_the_file(store, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=r"No space left.*runs/main/2025"):
        store.save(run(result("a", 1)))
    assert not list((store.root / "runs/main").iterdir())


class TestJournal:
    first = Benchmark(suite="suite", name="a").changed(command=("a",))
    second = Benchmark(suite="suite", name="b").changed(command=("b",))

    def abandoned(self, store):
        journal = Journal.begin(store, run())
        journal.record(self.first, [result("a", 1)])
        journal.close()
        return unfinished(store, "main")[0]

    def test_a_torn_last_line_costs_only_its_benchmark(self, store):
        with self.abandoned(store).open("ab") as file:
            file.write(b'{"format":1,"bench')
        journal = Journal.resume(store, run())
        journal.record(self.second, [result("b", 2)])
        journal.close()
        journal = Journal.resume(store, run())
        assert [journal.results_of(one)[0].value for one in (self.first, self.second)] == [1, 2]

    def test_an_edited_benchmark_is_measured_again(self, store):
        self.abandoned(store)
        assert Journal.resume(store, run()).results_of(self.first.changed(command=("c",))) is None

    def test_another_commit_is_never_mixed_in(self, store):
        self.abandoned(store)
        with pytest.raises(InputError, match="another commit"):
            Journal.resume(store, run(day=1))

    def test_a_live_run_and_another_machines_are_left_alone(self, store):
        self.abandoned(store)
        live = Journal.resume(store, run())
        assert Journal.resume(store, run()) is None
        live.close()
        assert Journal.resume(store, run(machine="other")) is None

    def test_a_run_that_was_stored_is_not_resumed(self, store):
        self.abandoned(store)
        journal = Journal.resume(store, run())
        store.save(journal.header)
        journal.close()
        assert (Journal.resume(store, run()), unfinished(store, "main")) == (None, [])
