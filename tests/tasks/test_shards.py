from datetime import timedelta

import pytest
from builders import START, result, run
from hypothesis import given
from hypothesis import strategies as st

from steadybench.model.benchmark import Benchmark
from steadybench.model.errors import InputError
from steadybench.model.plan import Plan
from steadybench.model.run import Commit, Selection, Shard
from steadybench.store.folder import Store
from steadybench.tasks.cluster.shards import merge, parse_shard, shard_of

SECONDS = {"a": 9.0, "b": 5.0, "c": 4.0, "d": 1.0, "e": 1.0}


def part(seconds, index, count, history=(), day=0, **fields):
    """What `run --shard` would store."""
    benchmarks = tuple(
        Benchmark(suite="suite", name=name).changed(command=("x",)) for name in seconds
    )
    whole = Plan(benchmarks=benchmarks, selection=Selection(left_out=(("suite", "slow"),)))
    plan = shard_of(whole, Shard(index, count), history)
    results = [result(one.name, 1.0, seconds=seconds[one.name]) for one in plan.benchmarks]
    own = {"shard": Shard(index, count), "machine": f"host{index}", "id": f"d{day}s{index}"}
    return run(*results, day=day, selection=plan.selection, **(own | fields))


def night(seconds, count, history=(), **fields):
    return [part(seconds, index, count, history, **fields) for index in range(1, count + 1)]


def labels(shards):
    return [{one.label for one in shard.results} for shard in shards]


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / ".steadybench")


@pytest.mark.parametrize("text", ["0/2", "3/2", "1", "1/0", "-1/2", "1/2/3", "a/b", "1/9999"])
def test_bad_shards(text):
    with pytest.raises(InputError, match="I/N"):
        parse_shard(text)


@given(st.dictionaries(st.text(min_size=1), st.floats(0.01, 100), min_size=1), st.integers(1, 6))
def test_every_benchmark_runs_once_and_loads_differ_by_one_benchmark_at_most(seconds, count):
    history = night(seconds, 1)
    shards = night(seconds, count, history)
    assert sorted(label for own in labels(shards) for label in own) == sorted(seconds)
    loads = [sum(one.seconds for one in shard.results) for shard in shards]
    assert max(loads) - min(loads) <= max(seconds.values()) + 1e-6
    assert labels(night(dict(reversed(seconds.items())), count, history)) == labels(shards)


def test_benchmarks_stay_put_when_durations_change_and_others_come_and_go():
    history = night(SECONDS, 1)
    history.append(merge(night(SECONDS, 2, history)))
    assert labels(night(SECONDS, 2, history)) == [{"a", "d"}, {"b", "c", "e"}]
    changed = {"a": 1.0, "b": 50.0, "c": 40.0, "d": 1.0}
    for _ in range(5):
        history.append(merge(night(changed, 2, history)))
    assert labels(night(changed | {"0": 1.0}, 2, history)) == [{"0", "a", "d"}, {"b", "c"}]


def test_a_merged_run_is_whole_and_keeps_each_results_host():
    merged = merge(night(SECONDS, 2))
    hosts = {one.label: merged.machine_of(one) for one in merged.results}
    assert hosts == {"a": "host1", "b": "host2", "c": "host1", "d": "host2", "e": "host1"}
    assert (merged.shard, merged.selection) == (None, Selection(left_out=(("suite", "slow"),)))


def test_shards_that_disagreed_on_the_split_cannot_hide_a_benchmark():
    merged = merge([part(SECONDS, 1, 2, night(SECONDS, 1)), part(SECONDS, 2, 2)])
    assert {one.label for one in merged.results if one.status == "failed"} == {"c", "e"}


def test_strangers_do_not_merge():
    first = part(SECONDS, 1, 2)
    for other, message in [
        (part(SECONDS, 2, 2, day=1), "different commits"),
        (part(SECONDS, 2, 3), "different numbers of shards"),
        (first, "given 2 times"),
        (run(), "not a shard"),
    ]:
        with pytest.raises(InputError, match=message):
            merge([first, other])


def test_merge_fails_and_stores_nothing_until_every_shard_is_there(cli, store):
    first, second, third = night(SECONDS, 3)
    store.save(first)
    store.save(third)
    outcome = cli("merge", "main", "--format", "json")
    lost = {one["label"]: one["reason"] for one in outcome.json["results"] if one["reason"]}
    assert (outcome.code, lost) == (3, dict.fromkeys("be", "missing shard 2 of 3"))
    assert store.runs("main") == []
    store.save(second)
    assert cli("merge", "main").code == 0
    assert labels(store.runs("main")) == [set(SECONDS)]
    again = cli("merge", "main")
    assert (again.code, len(store.runs("main"))) == (2, 1)


def test_a_missing_shard_fails_even_if_it_had_no_work(cli, store):
    store.save(part({"a": 1.0}, 1, 2))
    assert cli("merge", "main").code == 3


@pytest.mark.parametrize(("hours", "merged_before"), [(24, False), (1, True)])
def test_an_earlier_shard_of_the_same_commit_is_no_stand_in(cli, store, hours, merged_before):
    for shard in night(SECONDS, 2):
        store.save(shard)
    if merged_before:
        assert cli("merge", "main").code == 0
    store.save(part(SECONDS, 1, 2, id="later", date=START + timedelta(hours=hours)))
    assert cli("merge", "main").code == 3


def test_partial_stores_the_gap_as_failures(cli, store):
    store.save(part(SECONDS, 1, 2))
    assert cli("merge", "main", "--partial").code == 3
    [stored] = store.runs("main")
    assert [one.label for one in stored.results if one.status == "failed"] == ["b", "d"]


def test_files_from_other_machines_merge_and_are_judged(cli, store, tmp_path):
    elsewhere = Store(tmp_path / "artifacts")
    for day in range(2):
        shards = night(SECONDS, 2, day=day, commit=Commit(hash="abcdef0"))
        paths = [elsewhere.path_of(elsewhere.save(shard)) for shard in shards]
        outcome = cli("merge", *paths, "--save", "nightly", "--format", "json")
    assert [row["verdict"] for row in outcome.json["rows"]] == ["noisy"] * 5
    assert (outcome.code, len(store.runs("nightly"))) == (0, 2)
