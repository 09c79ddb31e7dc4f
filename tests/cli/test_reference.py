"""Nights measured beside a pinned build, on a machine whose speed is scripted."""

import subprocess
from pathlib import Path

import pytest
from scripted import configure, shell

SCRIPT = 'echo "time: $(( $(cat {build}) * $(cat machine) )) ns"'


def pin(build, top='reference = "pinned"'):
    variants = f'[variant.pinned]\nvars = {{ build = "{build}" }}\n'
    configure(shell("a", SCRIPT), more=variants + '[variant.head]\nvars = { build = "head" }\n')
    file = Path("steadybench.toml")
    file.write_text(f"{top}\n{file.read_text()}")


@pytest.fixture
def night(cli):
    Path("v1").write_text("100")
    Path("v2").write_text("80")
    pin("v1")

    def run(head, machine, *flags):
        Path("head").write_text(str(head))
        Path("machine").write_text(str(machine))
        flags = "--variant", "head", "--save", "nightly", "--format", "json", *flags
        return cli("run", *flags)

    for machine in (100, 130, 90, 120, 100, 100, 100):
        assert run(100, machine).code == 0
    return run


def test_a_slow_machine_blames_no_commit(night):
    outcome = night(100, 150)
    [row], [result] = outcome.json["rows"], outcome.json["results"]
    assert (outcome.code, row["verdict"]) == (0, "unchanged")
    assert row["machine_change"] == pytest.approx(0.5)
    assert result["value"] == result["reference_value"] == pytest.approx(15000)


def test_a_fast_machine_hides_no_regression(night):
    outcome = night(105, 80)
    [row] = outcome.json["rows"]
    assert (outcome.code, row["verdict"]) == (1, "regressed")
    assert row["change"] == pytest.approx(0.05)


def test_a_ratio_beyond_the_threshold_is_not_unchanged_however_noisy_its_history(night):
    for head in (102, 98, 101, 98, 102, 99, 100):
        night(head, 100, "--no-confirm")
    assert night(103, 100).json["rows"][0]["verdict"] == "noisy"


def test_a_moved_pin_makes_no_step_and_hides_none(night, cli):
    pin("v2")
    for machine in (110, 95, 100):
        [row] = night(100, machine).json["rows"]
        assert (row["verdict"], row["change"]) == ("unchanged", pytest.approx(0, abs=1e-9))
    assert cli("changes", "--format", "json").json["changes"] == []
    pin("v1")
    [row] = night(110, 100).json["rows"]
    assert (row["verdict"], row["change"]) == ("regressed", pytest.approx(0.1))


def test_the_old_pin_is_measured_only_once_more(night):
    pin("v2")
    night(100, 100)
    Path("v1").unlink()
    outcome = night(100, 100)
    assert (outcome.code, outcome.json["rows"][0]["notes"]) == (0, [])


def test_a_reference_that_fails_fails_no_benchmark_and_is_named(night):
    Path("v1").unlink()
    [result] = night(100, 100).json["results"]
    assert (result["status"], result["reference_value"]) == ("ok", None)
    assert any("reference" in note for note in result["notes"])


def test_the_flags_choose_a_reference_or_none(night):
    assert night(100, 100, "--no-reference").json["results"][0]["reference_value"] is None
    pin("v2", top="")
    [result] = night(100, 100, "--reference", "pinned").json["results"]
    assert result["reference_value"] == pytest.approx(8000)
    assert "no [variant.nope]" in night(100, 100, "--reference", "nope").err


def test_variables_under_test_do_not_reach_the_reference(cli):
    configure(shell("a", 'echo "time: ${SLOW:-10} ms"'), more="[variant.pinned]")
    flags = "--reference", "pinned", "--env", "SLOW=20", "--format", "json"
    [result] = cli("run", *flags).json["results"]
    assert (result["value"], result["reference_value"]) == (20, pytest.approx(10))


def test_a_pin_by_commit_is_bridged_when_its_branch_moves(cli):
    def git(*words):
        identity = "-c", "user.name=test", "-c", "user.email=test@example.org"
        subprocess.run(["git", *identity, "-C", "code", *words], check=True, capture_output=True)

    def commit(time):
        Path("code/time").write_text(f"time: {time} ms")
        git("add", "time")
        git("commit", "--allow-empty", "-m", f"Take {time} ms")

    Path("code").mkdir()
    git("init")
    commit(20)
    git("branch", "stable")
    more = '[source.code]\ngit = "code"\n[variant.pinned]\nref = "stable"\n'
    configure(shell("a", "cat {code}/time"), more=more)
    found = []
    for moved in (False, False, True, False):
        commit(10)
        if moved:
            git("branch", "--force", "stable")
        found.append(cli("run", "--reference", "pinned", "--format", "json").json)
    assert [round(one["results"][0]["reference_value"]) for one in found] == [20, 20, 10, 10]
    assert [one["rows"][0]["change"] for one in found[1:]] == pytest.approx([0, 0, 0], abs=1e-9)


def test_quick_pairs_go_on_while_they_disagree_and_their_error_is_stored(cli):
    script = 'echo >> launches; echo "time: $((100 + $(wc -l < launches) % 5 * {swing})) ms"'
    variants = "[variant.pinned]\nvars = { swing = 0 }\n[variant.head]\nvars = { swing = 30 }"
    configure(shell("a", script), more=variants)
    flags = "--reference", "pinned", "--variant", "head", "--format", "json"
    [result] = cli("run", *flags).json["results"]
    assert (len(result["samples"]) > 20, result["settled"]) == (True, False)
    assert 0.02 < result["reference_error"] < 0.07
