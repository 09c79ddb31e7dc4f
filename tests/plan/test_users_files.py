"""Keeping the sides' builds apart loses nothing that is the user's."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from scripted import configure, shell, spawn, wait_for

TWICE = ("--new-env", "OPT=2")
READ = "echo time: $(cat data) ms"
WRITE = "echo ${OPT:-1} > data"
USER = 'sh "$(printenv USER_SCRIPT)"'  # stands for another program: no word names what it writes


@pytest.fixture(autouse=True)
def _project(tmp_path, monkeypatch, _own_folder_and_machine):
    (tmp_path / "project").mkdir()
    monkeypatch.chdir("project")
    monkeypatch.setenv("USER_SCRIPT", str(tmp_path / "user"))


def prepared(prepare, command=READ):
    configure(shell("a", command, prepare=[["sh", "-c", prepare]]))


def row_of(cli, *flags):
    [row] = cli("ab", "--max-pairs", 5, "--format", "json", "--no-save", *flags).json["rows"]
    return row


def levels(cli, *flags):
    row = row_of(cli, *flags)
    return row["base"], row["new"]


def git(*arguments):
    command = ["git", "-c", "user.name=a", "-c", "user.email=a@b", *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def test_no_edit_is_lost_or_hidden(cli):
    files = ["prog.c", "notes.md", "table.csv", "draft.py", "paper/text.tex"]
    for name in files[:3]:
        Path(name).touch()
    appending = (f"echo // >> {name}" for name in ["../count", *files])
    Path("../user").write_text("\n".join(["mkdir -p paper", *appending]))
    prepared(f"cc -c prog.c; {USER}; {WRITE}", f"{USER}; {READ}")
    assert levels(cli, *TWICE) == (1, 2)
    assert {Path(name).read_text() for name in files} == {Path("../count").read_text()}


def test_a_document_that_is_saved_costs_no_further_build(cli):
    Path("../user").write_text("echo more >> README.md")
    prepared(f"{USER}; {WRITE}")
    assert (levels(cli, *TWICE), Path("README.md").read_text()) == ((1, 2), "more\n" * 2)


def test_a_file_that_is_begun_during_a_build_is_part_of_the_working_tree(cli):
    prepared(f"{USER}; {WRITE}", "echo time: $(cat *.txt | wc -l) ms")
    Path("old.txt").write_text("\n")
    git("init", "-q"), git("add", "."), git("commit", "-qm", "a")
    Path("../user").write_text("echo > new.txt")
    cli("run", "--no-save")
    Path("../user").write_text("")
    assert levels(cli, "--base-ref", "HEAD") == (1, 2)


def test_a_preparation_may_check_out_a_branch(cli):
    prepared("git checkout -q $BRANCH")
    git("init", "-q")
    for ms in "123":
        git("checkout", "-qb", f"b{ms}")
        Path("data").write_text(ms)
        git("add", "."), git("commit", "-qm", ms)
    assert levels(cli, "--base-env", "BRANCH=b1", "--new-env", "BRANCH=b2") == (1, 2)
    assert git("status", "--porcelain", "--untracked-files=no") == ""


def test_a_patch_is_one_sides_own(cli):
    Path("cost.sh").write_text("echo time: 1 ms\n")
    patch = "--- a/cost.sh\n+++ b/cost.sh\n@@ -1 +1 @@\n-echo time: 1 ms\n+echo time: 2 ms\n"
    Path("slow.patch").write_text(patch)
    prepared('touch built; [ -z "$OPT" ] || git apply slow.patch', "sh cost.sh")
    assert levels(cli, *TWICE) == (1, 2)


def test_a_file_that_nothing_names_is_written_again_for_each_turn(cli):
    Path("../user").write_text("echo ${OPT:-1} > n.txt")
    prepared(USER, "echo time: $(cat *.txt) ms")
    assert levels(cli, *TWICE) == (1, 2)


def test_and_if_only_one_side_writes_it_nothing_is_certified(cli):
    Path("n.txt").write_text("1")
    Path("../user").write_text("echo 1 > n.txt")
    prepared(f'[ -z "$OPT" ] || {USER}', "echo time: $(cat *.txt) ms")
    row = row_of(cli, *TWICE)
    assert (row["verdict"], "n.txt changed while" in row["notes"][0]) == ("inconclusive", True)


def test_what_a_killed_job_had_taken_away_comes_back(cli):
    waiting = '[ -z "$OPT" ] || { touch ../waiting; sleep 300; }'
    prepared(f'{WRITE}; [ -n "$OPT" ] || echo dear > fetched', f"{waiting}; {READ}")
    with spawn("ab", *TWICE) as process:
        wait_for(Path("../waiting").exists)
        process.send_signal(signal.SIGKILL)
    assert not Path("fetched").exists()
    assert cli("time", "true", "--runs", 1).code == 0
    assert Path("fetched").read_text() == "dear\n"
    assert not list(Path("../cache/steadybench/sides").iterdir())


def test_nothing_is_copied_to_a_cache_on_another_file_system(cli, monkeypatch):
    if not os.access("/dev/shm", os.W_OK) or Path("/dev/shm").stat().st_dev == Path().stat().st_dev:
        pytest.skip("needs a second file system")
    prepared(f"{WRITE}; ln data link", f"[ data -ef link ] && {READ}")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as cache:
        monkeypatch.setenv("XDG_CACHE_HOME", cache)
        assert levels(cli, *TWICE) == (1, 2)


def test_results_in_a_prepared_folder_outlast_a_change_of_recipe(cli):
    prepared(f"mkdir -p results; {WRITE}", f"echo >> results/all.csv; {READ}")
    for opt in "12":
        cli("run", "--no-save", "--iterations", 1, "--env", f"OPT={opt}")
        assert len(Path("results/all.csv").read_text()) == int(opt)


@pytest.mark.parametrize("was_there", [False, True])
def test_a_product_in_a_read_only_folder(was_there):
    if was_there:
        Path("out").mkdir()
    prepare = "mkdir -p out; chmod u+w out; echo ${OPT:-1} > out/data; chmod a-w out"
    prepared(prepare, "echo time: $(cat out/data) ms")
    as_a_user = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    if as_a_user and (not shutil.which("setpriv") or subprocess.call([*as_a_user, "true"])):
        pytest.skip("root may write anywhere")
    command = [*as_a_user, sys.executable, "-m", "steadybench", "ab", *TWICE, "--max-pairs", "3"]
    assert "2.00x slower" in subprocess.run(command, capture_output=True, text=True).stdout
    assert (Path("out/data").read_text(), Path("out").stat().st_mode & 0o222) == ("1\n", 0)
    assert not list(Path("../cache/steadybench/sides").iterdir())
