"""Real repositories and builds. The benchmark prints a known time, so nothing here is timed."""

import shutil
from pathlib import Path

import pytest
from builders import result, run
from repositories import commit, git, repository, snapshot

from steadybench.model.run import Commit
from steadybench.store.cache import Cache
from steadybench.store.folder import Store
from steadybench.tasks.bisect import measuring as bisect

CONFIG = """
[source.runtime]
git = "runtime"
build = [["sh", "-c", "! grep -q typo times && cat times extra > built"]]

[[benchmark]]
name = "times"
command = ["cat", "{runtime}/built"]
format = "regex"
pattern = '(?P<label>[a-z]+): (?P<value>\\S+) (?P<unit>us)'
"""


def history(*copy_times):
    Path("steadybench.toml").write_text(CONFIG)
    path = repository("runtime")
    return [
        commit(path, f"Step {number}", times=f"copy: {time} us\nfill: 7 us\n", extra="")
        for number, time in enumerate(copy_times)
    ]


def nights(commits, levels, drivers):
    store = Store(Path(".steadybench"))
    for day in range(20):
        late = day >= 10
        copy = result("copy", levels[late] + day % 3 * 0.01, suite="times", benchmark="times")
        store.save(run(copy, day=day, commit=Commit(hash=commits[late]), driver=drivers[late]))


def test_against_a_reference_only_the_codes_step_is_an_event_to_bisect(cli):
    commits = history(100, 100, 110, 110)
    store = Store(Path(".steadybench"))
    for day in range(30):
        machine = (1, 2, 3)[day // 10]
        value = machine * ((110 if day >= 20 else 100) + day % 3 * 0.01)
        pinned = {"reference_value": 50.0 * machine, "reference_line": "v1"}
        copy = result("copy", value, suite="times", benchmark="times", **pinned)
        store.save(run(copy, day=day, commit=Commit(hash=commits[(0, 1, 3)[day // 10]])))
    [event] = cli("changes", "main", "--format", "json").json["events"]
    assert event["after"]["commit"] == commits[3]
    outcome = cli("bisect", "--event", event["id"], "--format", "json")
    assert outcome.json["culprit"] == commits[2]
    assert "the reference also got 1.50x slower" in outcome.err


def test_it_steps_over_what_cannot_be_built_or_read_and_confirms_the_culprit(cli):
    commits = history(100, 100, 100, "typo", "nan", 100, 105, 105)
    before = snapshot(Path("runtime"))
    outcome = cli("bisect", commits[0], "main", "--filter", "copy", "--format", "json")
    found, last = outcome.json, outcome.json["steps"][-1]
    assert (outcome.code, found["culprit"]) == (1, commits[6])
    assert (last["purpose"], last["base"], last["commit"]) == ("confirm", commits[5], commits[6])
    assert found["rows"][0]["change"] == pytest.approx(0.05)
    assert "does not build" in outcome.err
    assert snapshot(Path("runtime")) == before


def test_commits_that_hide_the_culprit_are_listed(cli):
    commits = history(100, "typo", 200)
    outcome = cli("bisect", "main~2")
    assert "No single culprit" in outcome.out
    assert f"{commits[1][:10]} Step 1\n{commits[2][:10]} Step 2" in outcome.out


def test_equal_ends_put_the_cause_outside_the_code(cli):
    commits = history(100, 100, 100)
    nights([commits[0], commits[2]], [100, 120], ["25.1", "25.2"])
    outcome = cli("bisect", "main~2", "main")
    assert outcome.code == 0
    assert "the cause is outside the code" in outcome.out
    assert "driver 25.1 → 25.2" in outcome.out


def test_an_event_gives_the_ends_and_the_benchmarks(cli):
    commits = history(100, 100, 120, 120)
    nights([commits[0][:9], commits[3][:9]], [100, 120], ["25.1", "25.1"])
    [event] = cli("changes", "--format", "json").json["events"]
    found = cli("bisect", "--event", event["id"], "--format", "json").json
    assert (found["culprit"], [row["label"] for row in found["ends"]]) == (commits[2], ["copy"])
    assert "there is no event" in cli("bisect", "--event", "nothing").err


def test_an_event_within_one_commit_needs_no_build(cli):
    nights(["abcdef0"] * 2, [100, 120], ["25.1", "25.2"])
    [event] = cli("changes", "--format", "json").json["events"]
    found = cli("bisect", "--event", event["id"], "--format", "json").json
    assert (found["culprit"], found["causes"]) == (None, ["driver 25.1 → 25.2"])


def test_it_follows_a_merge_into_its_branch(cli):
    [start], path = history(100), Path("runtime")
    git(path, "switch", "--quiet", "-c", "side")
    side = [commit(path, times=f"copy: {time} us\nfill: 7 us\n") for time in (100, 150, 150)]
    git(path, "switch", "--quiet", "main")
    commit(path, extra="other: 1 us\n")
    git(path, "merge", "--quiet", "--no-edit", "side")
    found = cli("bisect", start, "main", "--format", "json").json
    assert found["culprit"] == side[1]
    assert git(path, "rev-parse", "main")[:10] in found["notes"][0]


@pytest.mark.parametrize(("flags", "measured_again"), [((), 0), (("--restart",), 2)])
def test_it_resumes_where_it_was_interrupted(cli, monkeypatch, flags, measured_again):
    commits, calls, measure = history(100, 100, 100, 110, 110), [], bisect.measure_ab

    def interrupted_once(*arguments):
        calls.append(arguments)
        if len(calls) == 3:
            raise KeyboardInterrupt
        return measure(*arguments)

    monkeypatch.setattr(bisect, "measure_ab", interrupted_once)
    assert cli("bisect", "main~4", "main").code == 130
    found = cli("bisect", "main~4", "main", "--format", "json", *flags).json
    assert found["culprit"] == commits[3]
    assert len(calls) == len(found["steps"]) + 1 + measured_again
    assert not Path(".steadybench").exists()  # where a results branch could plant answers
    assert "Resuming" not in cli("bisect", "main~4", "main").err


def test_a_shallow_clone_says_how_to_deepen_it(cli):
    commits = history(*[100] * 6)
    origin = Path(shutil.move("runtime", "origin")).absolute()
    git(".", "clone", "--quiet", "--depth=1", origin.as_uri(), "runtime")
    outcome = cli("bisect", "HEAD~5", "HEAD")
    assert (outcome.code, outcome.out) == (2, "")
    assert all(text in outcome.err for text in ("HEAD~5", "shallow", "git fetch --unshallow"))
    git("runtime", "fetch", "--quiet", "--depth=1", "origin", commits[0])
    assert "shallow" in cli("bisect", commits[0], "HEAD").err


def test_an_end_that_does_not_build_or_run_is_not_a_verdict(cli):
    history(100, "nan", "typo")
    outcome = cli("bisect", "main~2", "main")
    assert (outcome.code, "does not build" in outcome.err) == (2, True)
    outcome = cli("bisect", "main~2", "main~1", "--format", "json")
    assert (outcome.code, outcome.json["outcome"]) == (3, "undecided")


@pytest.mark.parametrize(("style", "text"), [("markdown", r"\<b\>"), ("csv", ",true,")])
def test_other_formats(cli, style, text):
    history(100)
    commit(Path("runtime"), "Use <b> \x1b[31m", times="copy: 200 us\nfill: 7 us\n")
    printed = cli("bisect", "main~1", "main", "--format", style).out
    assert text in printed
    assert "\x1b" not in printed


def test_refs_work_for_ab_and_run(cli):
    commits = history(100, 150)
    rows = cli("ab", "--base-ref", "main~1", "--new-ref", "HEAD", "--format", "json").json["rows"]
    assert {row["label"]: row["verdict"] for row in rows} == {
        "copy": "regressed",
        "fill": "unchanged",
    }
    old = cli("run", "--ref", "main~1", "--save", "old", "--format", "json")
    assert old.json["commit"]["hash"] == commits[0]
    assert cli("run", "--compare", "old").code == 1


def test_its_record_holds_no_secret_and_outlasts_a_rotation(cli, monkeypatch):
    commits = history(100, 100, 200, 200)
    Path("steadybench.toml").write_text(CONFIG.replace('"times"', '"times --token abc123"'))
    measure = bisect._Bench._measure

    def interrupted(self, question):
        if self._answers:
            raise KeyboardInterrupt
        return measure(self, question)

    with monkeypatch.context() as patch:
        patch.setattr(bisect._Bench, "_measure", interrupted)
        cli("bisect", commits[0], "main", "--env", "HF_TOKEN=abc123")
    [record] = Cache(Path(".steadybench")).folder.iterdir()
    assert b"abc123" not in record.read_bytes()
    outcome = cli("bisect", commits[0], "main", "--env", "HF_TOKEN=def456", "--format", "json")
    assert "Resuming after 1" in outcome.err and outcome.json["culprit"] == commits[2]
    assert "def456" not in outcome.out + outcome.err
