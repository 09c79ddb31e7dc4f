"""The examples of one's own code, run as their pages say."""

import os
import shlex
import shutil
import venv
from pathlib import Path

import numpy as np
import pytest
from repositories import commit, git, repository

EXAMPLES = Path(__file__).parents[2] / "examples"


def enter(example):
    shutil.copytree(EXAMPLES / example, example, ignore=shutil.ignore_patterns("numpy[12]", ".st*"))
    os.chdir(example)


def command_in_readme(start):
    lines = (line.removeprefix("$ ") for line in Path("README.md").read_text().splitlines())
    [line] = [line for line in lines if line.startswith(f"steadybench {start}")]
    return [*shlex.split(line)[1:], "--format=json"]


@pytest.mark.parametrize(
    "file",
    [
        *("python/sort.py", "python/numpy_sort.py", "python/attention.py", "python/kernels.py"),
        *("c/fill.c", "cpp/sum.cpp", "cuda/scale.cu", "sycl/submit.cpp"),
    ],
)
def test_each_has_at_most_ten_lines(file):
    assert sum(bool(line.strip()) for line in (EXAMPLES / file).read_text().splitlines()) <= 10


def test_the_notebook_shows_a_table_and_a_plot_and_refuses_a_wrong_answer(monkeypatch):
    import nbclient
    import nbformat

    monkeypatch.setenv("IPYTHONDIR", str(Path("ipython").absolute()))
    monkeypatch.setenv("JUPYTER_DATA_DIR", "jupyter")
    notebook = nbformat.read(EXAMPLES / "python/which_is_faster.ipynb", as_version=4)
    cells = (one for one in nbclient.execute(notebook).cells if one.cell_type == "code")
    table, data, wrong = (one.outputs[-1]["data"] for one in cells)
    assert "<table" in table["text/html"] and '<img src="data:image/svg' in table["text/html"]
    assert "items/s" in table["text/plain"]
    assert "'argsort': 'regressed'" in data["text/plain"]
    assert wrong["text/plain"].startswith("half failed")


def test_two_gzip_levels(cli):
    enter("gzip")
    Path("numbers.txt").write_text("".join(f"{number}\n" for number in range(1, 200_001)))
    [row] = cli(*command_in_readme("time")).json["rows"]
    assert (row["variant"], row["verdict"]) == ("gzip -6 -c numbers.txt", "regressed")


@pytest.mark.usefixtures("brief_long_runs")
def test_two_environments_with_numpy_and_without_steadybench(cli):
    enter("python")
    for name in ("numpy1", "numpy2"):
        venv.create(name, symlinks=True)
        [packages] = Path(name).glob("lib/*/site-packages")
        for part in Path(np.__file__).parents[1].glob("numpy*"):
            (packages / part.name).symlink_to(part)
    slower = "sort = numpy.sort; numpy.sort = lambda data: [sort(data) for _ in range(5)][0]"
    (packages / "sitecustomize.py").write_text(f"import numpy; {slower}")
    done = cli(*command_in_readme("ab numpy_sort.py"))
    assert [(row["label"], row["verdict"], row["method"]) for row in done.json["rows"]] == [
        ("sort dtype=int32", "regressed", "lockstep"),
        ("sort dtype=float64", "regressed", "lockstep"),
    ]


@pytest.mark.skipif(not shutil.which("c++"), reason="needs c++")
@pytest.mark.usefixtures("brief_long_runs")
def test_a_cpp_function_before_and_after_an_uncommitted_edit(cli):
    enter("cpp")
    commit(repository("."))
    source = Path("sum.cpp")
    source.write_text(source.read_text().replace("end(), 0)", "end(), 0.0f)"))
    done = cli(*command_in_readme("ab"))
    assert [(row["label"], row["verdict"]) for row in done.json["rows"]] == [
        ("sum n=1000", "regressed"),
        ("sum n=100000", "regressed"),
    ]
    assert git(".", "status", "--short") == "M sum.cpp"
