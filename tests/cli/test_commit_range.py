"""`run --ref A..B`: a history from commits, with each change at its commit."""

import shlex
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import pytest
from repositories import commit, git, repository
from scripted import configure, shell

from steadybench.git.commits import dates_along
from steadybench.judge.changes.find import find_changes
from steadybench.model.result import Result
from steadybench.model.run import Commit, InRange, Run
from steadybench.plan.commit_range import CommitRange
from steadybench.store.folder import Store
from steadybench.tasks.measure import commit_range as task

START = datetime(2024, 1, 1, tzinfo=UTC)
QUICK = "--iterations", "2"


def project(*costs, build=None, others=()):
    """A commit for each cost. With `build` it is a [source], and else this folder."""
    folder = repository("lib" if build else ".")
    hashes = [commit(folder, f"change {n}", cost=f"{cost}\n") for n, cost in enumerate(costs)]
    work = 'read cost < {}cost; echo "time: $cost ms"'.format("{lib}/" if build else "")
    more = f'[source.lib]\ngit = "lib"\nbuild = [["sh", "-c", "{build}"]]\n' if build else ""
    configure(shell("work", work), *others, more=more)
    return hashes


def steps(document):
    found = (
        (c["before"]["commit"], c["after"]["commit"], c["verdict"]) for c in document["changes"]
    )
    return sorted(found)


def stored_commits():
    return [run.commit.hash for run in Store(Path(".steadybench")).runs("local")]


def test_changes_at_the_second_and_the_last_commit_are_found_and_stored(cli):
    c = project(10, 8, 8, 9, others=[shell("gone", "exit 4")])
    done = cli("run", "--ref", f"{c[0]}..", *QUICK)
    assert done.code == 1, done.err
    assert "1 of 1 benchmark changed, at 2 places." in done.out
    assert f"At {c[1][:10]}" in done.out and f"At {c[3][:10]}" in done.out
    assert "bisect" not in done.out
    assert "gone: failed: exit status 4" in done.out  # and not "when it was measured again"
    changes = cli("changes", "--format", "json").json
    assert steps(changes) == sorted([(c[0], c[1], "improved"), (c[2], c[3], "regressed")])
    assert not any(change["unconfirmed"] for change in changes["changes"])

    again = cli("run", "--ref", f"{c[0]}..main", *QUICK, "--format", "json").json
    assert (again["measured_now"], again["changes"]) == (0, changes["changes"])
    assert "### At" in cli("run", "--ref", f"{c[0]}..", *QUICK, "--format", "markdown").out
    assert cli("dashboard").code == 0


def test_a_sample_names_two_commits_and_a_finer_one_fills_in_after_an_interruption(
    cli, monkeypatch
):
    c = project(10, 10, 10, 7, 7, build="true")
    ref = "--ref", f"lib:{c[0]}..{c[4]}", *QUICK
    coarse = cli("run", *ref, "--commits", 3)
    assert f"Between {c[2][:10]} and {c[4][:10]} (2 commits" in coarse.out
    [command] = (shlex.split(line) for line in coarse.out.splitlines() if "bisect" in line)
    assert command == ["steadybench", "bisect", f"lib:{c[2][:10]}", f"lib:{c[4][:10]}", *QUICK]

    def interrupted(plan, *arguments, measure=task.measure_plan, **keys):
        if plan.commit.hash == c[3]:
            raise KeyboardInterrupt
        return measure(plan, *arguments, **keys)

    with monkeypatch.context() as patched:
        patched.setattr(task, "measure_plan", interrupted)
        assert "the same command" in cli("run", *ref).err
    fine = cli("run", *ref, "--format", "json").json
    assert (fine["measured_now"], steps(fine)) == (1, [(c[2], c[3], "improved")])
    assert stored_commits() == c


def test_commits_that_do_not_build_are_passed_over_and_the_cache_keeps_the_reference(
    cli, monkeypatch
):
    monkeypatch.setenv("STEADYBENCH_CACHE_GB", "0")
    c = project(10, "broken", 10, "broken", build="! grep broken cost")
    done = cli("run", "--ref", f"{c[0]}..{c[3]}", *QUICK)
    assert done.code == 0 and "No change found in 1 benchmark." in done.out
    assert f"beside {c[2][:10]}" in done.out and done.out.count("Not measured") == 2
    assert done.err.count(f"Building lib at {c[2][:12]}") == 1
    assert len(list(Path("cache/steadybench/checkouts").glob("*/*-*"))) == 2
    assert stored_commits() == [c[0], c[2]]


def test_older_commits_come_before_a_stored_run_and_the_users_reference_is_obeyed(cli):
    c = project(10, 5, 5)
    with Path("steadybench.toml").open("a") as config:
        print(f'[variant.pinned]\nref = "{c[0]}"', file=config)
    cli("run", *QUICK)
    found = cli(
        "run", "--ref", f"{c[0]}..{c[1]}", "--reference", "pinned", *QUICK, "--format", "json"
    )
    assert found.json["references"] == ["pinned"]
    [series] = cli("history", "work", "--format", "json").json["series"]
    assert [point["commit"] for point in series["points"]] == c
    [standing] = cli("status", "--format", "json").json["names"]
    assert (standing["last"]["commit"], standing["before"]["commit"]) == (c[2], c[1])


def test_bad_ranges_and_flags_get_one_message(cli):
    old, new = project(1, 1)
    for words, message in {
        f"--ref {old}...{new}": "two dots",
        f"--ref {new}..": "is empty",
        f"--ref {new}..{old}": "give the older commit first",
        "--ref nowhere..": "has no commit 'nowhere'",
        f"--ref {old}.. --no-save": "--no-save cannot be used with a range",
        f"--ref {old}.. --shard 1/2": "--shard cannot be used with a range",
        f"--ref {old}.. --filter absent": "no commit could be measured",
        "--commits 5": "--commits needs a range",
    }.items():
        done = cli("run", *words.split())
        assert (done.code, message in done.err) == (2, True), done.err


def test_dates_follow_gits_order_whatever_the_range():
    folder, line = repository("lib"), []
    tree = git(folder, "write-tree")
    for seconds in 5000, 5000, 4000, 99_999_999_999, 6000:
        who = f"a <a@invalid> {seconds} +0000"
        text = f"tree {tree}\n" + "".join(f"parent {one}\n" for one in line[-1:])
        text += f"author {who}\ncommitter {who}\n\nchange\n"
        line.append(git(folder, "hash-object", "-t", "commit", "-w", "--stdin", stdin=text))
    dates = dates_along(folder, line)
    assert [round(date.timestamp()) for date in dates] == [5000, 5000, 5000, 5000, 6000]
    assert dates == sorted(set(dates)) and dates_along(folder, line[2:]) == dates[2:]


def test_a_sample_is_even_and_a_finer_one_keeps_what_is_stored():
    commits = CommitRange(Path(), "", {str(n): START for n in range(101)})
    coarse = commits.sample(5, ())
    assert coarse == ["0", "25", "50", "75", "100"] == commits.sample(5, coarse[:2])
    fine = commits.sample(12, coarse)
    assert len({*fine}) == 12 and {*coarse} < {*fine} and commits.sample(12, fine) == fine


def history(rows, error=0.003, again=True):
    """A run for each row of ratios, on a machine whose speed is never the same."""
    runs = []
    for n, row in enumerate(rows):
        machine = 1 + n * 7 % 5 / 10
        results = (
            Result(
                suite="s",
                label=f"b{at}",
                value=ratio * machine,
                reference_value=machine,
                reference_error=error,
                reference_line="pin",
                measurements=(ratio * machine,) * 2 * again,
            )
            for at, ratio in enumerate(np.atleast_1d(row).tolist())
        )
        runs.append(
            Run(
                name="main",
                id=str(n),
                date=START + timedelta(days=n),
                machine="rig",
                results=tuple(results),
                commit=Commit(hash=str(n), position=n),
                in_range=InRange(measured=START, setup=""),
            )
        )
    return runs


def places(runs):
    changes = find_changes(runs).changes
    return sorted((int(c.before.commit), int(c.after.commit), c.unconfirmed) for c in changes)


@pytest.mark.parametrize("error", [0.003, 0.03])
def test_noise_makes_no_step(error):
    rows = np.exp(np.random.default_rng(1).normal(0, error, (16, 100)))
    assert places(history(rows, error, again=False)) == []


def test_neighbouring_steps_are_told_apart_and_one_that_is_undone_is_not_open():
    runs = history([1, 1, 1, 1.05, 1, 1, 0.9, 0.8, 0.8, 0.8])
    assert places(runs) == [(2, 3, False), (3, 4, False), (5, 6, False), (6, 7, False)]
    assert find_changes(runs).open_regressions == []


def test_a_level_that_was_measured_once_is_unconfirmed():
    runs = history([1, 1, 1, 1.2], again=False)
    assert places(runs) == [(2, 3, True)] and find_changes(runs).open_regressions == []


def test_a_commit_that_fits_both_levels_widens_the_step():
    assert places(history([1] * 6 + [1.015] + [1.03] * 6)) == [(5, 7, False)]


def test_a_commit_that_is_measured_anew_has_only_its_latest_value():
    first, second = history([1, 1, 1]), history([2, 2, 2])
    assert places([run for both in zip(first, second, strict=True) for run in both]) == []
