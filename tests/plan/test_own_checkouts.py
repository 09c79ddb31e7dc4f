"""A side with a commit runs that commit's code, however it was built, cached or installed."""

import os
import shutil
import subprocess
import time
import venv
from pathlib import Path

import pytest
from repositories import commit, git, repository
from scripted import configure, shell

from steadybench.git import worktrees

AB = ("ab", "--max-pairs", 3, "--no-save", "--format", "json")
MAIN = '#include <stdio.h>\nint cost(void);\nint main(void) { printf("time: %d ms\\n", cost()); }\n'
COST = "#ifndef N\n#define N 1\n#endif\nint cost(void) {{ return {} * N; }}\n".format
MAKEFILE = "prog: main.c cost.c\n\t$(CC) $(CFLAGS) $(OWN) $^ -o $@\n"
PRINT = "import pkg.core; print('time:', pkg.core.COST, 'ms')"
FINDER = """
import importlib.util, sys
class Finder:
    def find_spec(name, path=None, target=None):
        if name == "pkg":
            return importlib.util.spec_from_file_location(name, {folder!r} + "/__init__.py")
sys.meta_path.insert({place}, Finder)
"""


@pytest.fixture
def repo(monkeypatch):
    path = repository("project")
    monkeypatch.chdir(path)
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    ignored = "*.so\nbuild/\n.venv/\n__pycache__/\n_version.py\n"
    files = {"main.c": MAIN, "cost.c": COST(1), "Makefile": MAKEFILE, ".gitignore": ignored}
    commit(path, **files)
    return path


def program(command="./prog", **keys):
    return shell("a", "", **keys) | {"command": command}


def row_of(cli, *flags):
    outcome = cli(*AB, "--base-ref", "main", *flags)
    assert outcome.out, outcome.err
    [row] = outcome.json["rows"]
    return row


def levels(cli, *flags):
    row = row_of(cli, *flags)
    return row["base"], row["new"], row["verdict"]


def sh(line):
    subprocess.run(line, shell=True, check=True, capture_output=True)


def write(name, text, mode=0o644):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)
    Path(name).chmod(mode)


def comment(number):
    write("cost.c", f"{COST(1)}// {number}\n")


def checkouts():
    return list(Path("../cache/steadybench/checkouts").glob("*/*/tree"))


@pytest.mark.parametrize("with_source", [False, True])
@pytest.mark.parametrize("changed", ["command", "CFLAGS", "OWN", "--env", "compiler"])
def test_a_cached_base_keeps_nothing_of_another_recipe(
    cli, repo, monkeypatch, changed, with_source
):
    for number in (9, 1):
        flag, flags, make = f"-DN={number}", (), "make"
        if changed == "command":
            make = f"make CFLAGS={flag}"
        elif changed == "--env":
            flags = ("--env", f"OWN={flag}")
        elif changed == "compiler":
            write("../bin/cc", f'#!/bin/sh\nexec gcc {flag} "$@"', 0o755)
            monkeypatch.setenv("PATH", str(repo.parent / "bin"), prepend=":")
        else:
            monkeypatch.setenv(changed, flag)
        if with_source:
            configure(program("{own}/prog"), more=f'[source.own]\ngit = "."\nbuild = ["{make}"]')
        else:
            configure(program(prepare=[make]))
        comment(number)
        assert levels(cli, *flags) == (number, number, "unchanged")


def test_the_same_recipe_is_built_once_and_hashes_are_of_what_was_built(cli, repo):
    configure(program(prepare=["make"]))
    write("cost.c", COST(2))
    found = cli(*AB, "--base-ref", "main").json
    assert any("sha256" in one for one in found["differences"])
    assert "unreadable" not in str(found["differences"])
    times = [(tree / "prog").stat().st_mtime_ns for tree in checkouts()]
    assert levels(cli) == (1, 2, "regressed")
    assert [(tree / "prog").stat().st_mtime_ns for tree in checkouts()] == times


def test_a_source_is_built_with_the_variables_that_it_may_read(cli, repo):
    configure(program("{own}/prog"), more='[source.own]\ngit = "."\nbuild = ["make"]')
    assert cli(*AB, "--new-env", "AT_RUN_TIME=1").json["rows"][0]["verdict"] == "unchanged"
    assert len(checkouts()) == 1
    assert cli(*AB, "--new-env", "OWN=-DN=2").json["rows"][0]["new"] == 2


@pytest.mark.parametrize("prepare", ["make", "sh -c '[ -e prog ] || make'"])
def test_stale_products_of_the_working_tree_are_not_measured(cli, repo, prepare):
    configure(program(prepare=[prepare]))
    write("build-tree/CMakeCache.txt", str(repo))
    assert cli("run", "--no-save").code == 0
    write("cost.c", COST(2))
    assert levels(cli) == (1, 2, "regressed")
    assert not any((tree / "build-tree").exists() for tree in checkouts())


def test_a_file_saved_during_the_checkout_poisons_nothing(cli, repo, monkeypatch):
    configure(program(prepare=["make"]))
    levels(cli)
    write("cost.c", COST(2))
    with monkeypatch.context() as patch:
        check_out = worktrees.check_out
        patch.setattr(worktrees, "check_out", lambda *a: (check_out(*a), write("cost.c", COST(3))))
        assert levels(cli)[1] == 3
    write("cost.c", COST(2))
    assert levels(cli)[1] == 2


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_edits_that_git_is_told_to_overlook_count(cli, repo, flag):
    configure(program(prepare=["make"]))
    commit(repo)
    git(repo, "update-index", flag, "cost.c", "main.c")
    assert levels(cli) == (1, 1, "unchanged")
    write("cost.c", COST(2))
    assert levels(cli) == (1, 2, "regressed")


def test_the_cache_is_bounded(cli, repo, monkeypatch):
    configure(shell("a", "echo time: $(cat ms) ms"))
    commit(repo, ms="1")
    for ms in "2345":
        time.sleep(0.06)
        write("ms", ms)
        levels(cli)
    assert sorted((tree / "ms").read_text() for tree in checkouts()) == ["1", "4", "5"]
    Path("data").write_bytes(os.urandom(2_000_000))
    monkeypatch.setenv("STEADYBENCH_CACHE_GB", "0.003")
    for ms in "67":
        time.sleep(0.06)
        write("ms", ms)
        assert levels(cli)[1] == int(ms)
    assert sum((tree / "data").exists() for tree in checkouts()) == 1
    monkeypatch.setenv("STEADYBENCH_CACHE_GB", "lots")
    assert "takes a number of gigabytes" in cli(*AB, "--base-ref", "main").err


@pytest.fixture
def site(repo):
    """Of a virtual environment inside the repository, whose package is under python/."""
    venv.create(".venv")
    write("python/pkg/__init__.py", "from . import _version")
    write("python/pkg/_version.py", "")
    write("python/pkg/core.py", "COST = 1")
    write("bench.py", PRINT)
    configure(program([str(repo / ".venv/bin/python"), "bench.py"]))
    commit(repo)
    write("python/pkg/core.py", "COST = 5")
    return next(Path(".venv/lib").glob("*/site-packages")).absolute()


@pytest.mark.parametrize(
    "how", ["path", "last finder", "first finder", "link", "PYTHONPATH", "namespace", "sys.path"]
)
def test_an_editable_install_of_any_kind(cli, repo, site, monkeypatch, how):
    folder = str(repo / "python/pkg")
    if how == "namespace":
        Path("python/pkg/__init__.py").unlink()
        git(repo, "commit", "-m", "namespace", "python/pkg/__init__.py")
    if how in ("path", "namespace"):
        write(site / "pkg.pth", str(repo / "python"))
    elif how == "link":
        (site / "pkg").symlink_to(folder)
    elif how == "PYTHONPATH":
        monkeypatch.setenv("PYTHONPATH", str(repo / "python"))
    elif how == "sys.path":
        write("bench.py", f"import sys; sys.path.insert(0, '{repo}/python'); {PRINT}")
        git(repo, "commit", "-m", "path", "bench.py")
    else:
        write(site / "finder.py", FINDER.format(folder=folder, place=0 if "first" in how else 9))
        write(site / "pkg.pth", "import finder")
    assert levels(cli) == (1, 5, "regressed")
    write("python/pkg/core.py", "COST = 1  # only a comment")
    assert [levels(cli), levels(cli)] == [(1, 1, "unchanged")] * 2


def test_a_file_of_cases_and_modules_that_one_side_lacks(cli, repo, site):
    write(site / "pkg.pth", str(repo / "python"))
    write("python/pkg/old.py", "")
    git(repo, "add", "python/pkg/old.py")
    git(repo, "commit", "-m", "old")
    Path("python/pkg/old.py").rename("python/pkg/new.py")
    write(
        "cases.py",
        "from steadybench import bench\nimport pkg.core\n"
        "try:\n    import pkg.new as one\nexcept ImportError:\n    import pkg.old as one\n"
        "@bench.case(n=[f'{one.__name__}{pkg.core.COST}'])\ndef size(n):\n    return int\n",
    )
    rows = cli("ab", "cases.py", "--base-ref", "main", "--python", ".venv", *AB[3:]).json["rows"]
    verdicts = {row["label"]: row["verdict"] for row in rows}
    assert verdicts == {"size n=pkg.old1": "missing", "size n=pkg.new5": "new"}


def test_the_users_own_sitecustomize_still_runs(cli, repo, site):
    write(site / "pkg.pth", str(repo / "python"))
    write(site / "sitecustomize.py", "import pkg.core; pkg.core.COST *= 10")
    assert levels(cli) == (10, 50, "regressed")


def test_a_python_that_cannot_be_redirected_is_not_unchanged(cli, repo, site):
    write(site / "pkg.pth", str(repo / "python"))
    configure(program([str(repo / ".venv/bin/python"), "-I", "bench.py"]))
    row = row_of(cli)
    assert (row["verdict"], "ignored PYTHONPATH" in row["notes"][0]) == ("inconclusive", True)


def test_a_package_that_is_installed_as_a_copy(cli, repo, site):
    sh(f"cp -r python/pkg {site}")
    row = row_of(cli)
    assert (row["verdict"], f"installed {site}/pkg" in row["notes"][0]) == ("inconclusive", True)
    git(repo, "checkout", "python")
    write("tools/release.py", "print()")
    assert levels(cli) == (5, 5, "unchanged")


def test_an_extension_of_the_working_tree_serves_only_while_its_sources_are_the_same(
    cli, repo, site
):
    write(site / "pkg.pth", str(repo / "python"))
    write("ext.c", "void *PyInit__ext(void) { return 0; }")
    sh("cc -shared ext.c -o python/pkg/_ext.so")
    write("python/pkg/__init__.py", "try: from . import _ext\nexcept SystemError: pass")
    git(repo, "add", "ext.c", "python/pkg/__init__.py")
    git(repo, "commit", "-m", "extension")
    assert levels(cli) == (1, 5, "regressed")
    write("ext.c", "void *PyInit__ext(void) { return 0; } // only a comment")
    assert levels(cli) == (1, 5, "regressed")
    write("ext.c", "void *PyInit__ext(void) { return 0 * 1; }")
    row = row_of(cli)
    assert (row["verdict"], "loads python/pkg/_ext.so" in row["notes"][0]) == ("failed", True)


LIBRARY = "mkdir -p build && cc -shared cost.c -o build/libcost.so"


@pytest.mark.parametrize("through", ["LD_LIBRARY_PATH", "env", "rpath", "PATH"])
def test_search_paths_into_the_working_tree_lead_to_the_checkout(cli, repo, monkeypatch, through):
    link, keys = "cc main.c -Lbuild -lcost -o build/prog", {"command": "build/prog"}
    if through == "LD_LIBRARY_PATH":
        monkeypatch.setenv(through, f"/absent:{repo}/build")
    elif through == "env":
        keys["env"] = {"LD_LIBRARY_PATH": f"{repo}/build"}
    elif through == "rpath":
        link += f" -Wl,-rpath,{repo}/build"
    else:
        link, keys = "cc main.c cost.c -o build/prog", {"command": "prog"}
        monkeypatch.setenv(through, f"{repo}/build", prepend=":")
    configure(program(prepare=[["sh", "-c", f"{LIBRARY} && {link}"]], **keys))
    write("cost.c", COST(5))
    sh(f"{LIBRARY} && {link}")
    assert levels(cli) == (1, 5, "regressed")


@pytest.mark.parametrize("own_library", ["true", LIBRARY])
@pytest.mark.parametrize("kind", ["regex", "wall"])
def test_a_side_that_loads_the_working_trees_library_is_not_judged(cli, repo, own_library, kind):
    link = f"cc main.c -L{repo}/build -lcost -Wl,-rpath,{repo}/build -o prog"
    entry = program(["sh", "-c", "./prog"], prepare=["sh link.sh"])
    configure(entry if kind == "regex" else {k: entry[k] for k in ("name", "command", "prepare")})
    commit(repo, **{"link.sh": f"{own_library}; {link}"})
    write("cost.c", COST(5))
    sh(LIBRARY)
    row = row_of(cli)
    assert row["verdict"] == "failed"
    assert any("loads build/libcost.so from the working tree" in note for note in row["notes"])


def test_others_libraries_and_ignored_data_in_the_repository_are_no_fault(cli, repo):
    write("build/data", "")
    sh("echo 'int other;' | cc -shared -xc - -o build/libother.so")
    link = f"cc main.c cost.c -Wl,--no-as-needed {repo}/build/libother.so -o prog"
    configure(program(["./prog", f"{repo}/build/data"], prepare=[link]))
    write("cost.c", COST("1 * 1"))
    assert levels(cli) == (1, 1, "unchanged")


@pytest.mark.parametrize("command", ["prog", "sh run.sh", "prog README"])
def test_a_program_on_the_path_is_never_unchanged_by_its_source(cli, repo, monkeypatch, command):
    sh("mkdir ../bin && cc main.c cost.c -o ../bin/prog")
    monkeypatch.setenv("PATH", str(repo.parent / "bin"), prepend=":")
    configure(program(command))
    commit(repo, **{"run.sh": "prog", "README": ""})
    write("README", "words")
    comment(1)
    assert levels(cli) == (1, 1, "unchanged")
    write("cost.c", COST(5))
    row = row_of(cli)
    assert (row["verdict"], "cost.c differs" in row["notes"][0]) == ("inconclusive", True)


def test_an_installed_library_in_place_of_the_one_that_was_built(cli, repo):
    sh("mkdir ../lib && cc -shared cost.c -o ../lib/libcost.so")
    link = f"cc main.c -Lbuild -lcost -Wl,-rpath,{repo.parent}/lib -o prog"
    configure(program(prepare=[["sh", "-c", f"{LIBRARY} && {link}"]]))
    write("cost.c", COST(5))
    row = row_of(cli)
    assert (row["verdict"], "load the installed" in row["notes"][0]) == ("inconclusive", True)


def test_commits_that_install_to_one_place(cli, repo, tmp_path):
    commit(repo, Makefile=f"{MAKEFILE}install: prog\n\tcp prog {tmp_path}/installed\n")
    write("../run", f"#!/bin/sh\n{tmp_path}/installed", 0o755)
    configure(program(f"{tmp_path}/run", prepare=["make install"]))
    write("cost.c", COST(5))
    assert levels(cli) == (1, 5, "regressed")


def test_a_program_that_is_built_here_from_a_sources_files(cli, repo, monkeypatch):
    write("../harness/main.c", MAIN)
    monkeypatch.chdir("../harness")
    entry = program(prepare=["cc main.c {own}/cost.c -o prog"])
    configure(entry, more=f'[source.own]\ngit = "{repo}"')
    for cost, outcome in [("1 * 1", (1, 1, "unchanged")), (5, (1, 5, "regressed"))]:
        write(repo / "cost.c", COST(cost))
        assert levels(cli) == outcome


def test_cmake_reads_each_sides_flags(cli, repo):
    if not shutil.which("cmake"):
        pytest.skip("needs CMake")
    write(
        "CMakeLists.txt",
        "project(p C)\nadd_library(c0st SHARED cost.c)\n"
        "add_executable(prog main.c)\ntarget_link_libraries(prog c0st)",
    )
    configure(program("build/prog", prepare=["cmake -B build", "cmake --build build"]))
    assert cli("run", "--no-save").code == 0
    [row] = cli(*AB, "--new-env", "CFLAGS=-DN=2").json["rows"]
    assert (row["base"], row["new"]) == (1, 2)


def test_a_reference_that_runs_the_subjects_code_is_not_used(cli, repo, site):
    sh(f"cp -r python/pkg {site}")
    Path("steadybench.toml").write_text(
        Path("steadybench.toml").read_text() + '[variant.pinned]\nref = "main~1"'
    )
    commit(repo)
    flags = ("run", "--ref", "main", "--reference", "pinned", "--no-save", "--format", "json")
    [result] = cli(*flags).json["results"]
    assert (result["reference_value"], "the installed" in result["notes"][0]) == (None, True)
    sh(f"rm -r {site}/pkg")
    write(site / "pkg.pth", str(repo / "python"))
    assert cli(*flags).json["results"][0]["reference_value"] == pytest.approx(1)


def test_bisect_through_an_editable_install(cli, repo, site):
    write(site / "pkg.pth", str(repo / "python"))
    slow = commit(repo)
    commit(repo, README="")
    assert cli("bisect", "main~2", "main", "--format", "json").json["culprit"] == slow
