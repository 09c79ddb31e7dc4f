"""`--pytest`, under the real pytest and its real plugins."""

import subprocess
import sys
from pathlib import Path

import pytest
from repositories import commit, git

ONCE = ("--no-save", "--iterations", 1, "--iterations-stddev", 1, "--format", "json")
EVERY_KIND = """
    import pytest
    from library import work, fixed, log

    @pytest.fixture(scope="module")
    def table():
        log("table made")
        yield 3
        log("table dropped")

    @pytest.mark.parametrize("n", [1, 2])
    def test_sizes(benchmark, table, n):
        benchmark.extra_info["n"] = benchmark.group = n
        assert benchmark(work, n * table, answer=7) == 7
        assert benchmark.stats.stats.median == benchmark.stats["mean"] == n * table / 1e6

    def test_plain():
        log("no benchmark")

    def test_wrong(benchmark):
        assert benchmark(work, answer=1) == 2

    def test_raises(benchmark):
        benchmark(lambda: 1 / 0)

    @pytest.mark.skip(reason="no GPU")
    def test_marked(benchmark):
        benchmark(work)

    def test_skips_late(benchmark):
        benchmark(pytest.skip, "too late")

    @pytest.mark.xfail(reason="known")
    def test_known(benchmark):
        assert benchmark(work)

    def test_unused(benchmark):
        pass

    def test_pedantic(benchmark):
        held = []
        def setup():
            fixed(100)
            held.append([4])
            return (held[-1],), {}
        def teardown(data):
            fixed(100)
            held.remove(data)
        benchmark.pedantic(lambda data: work(data.pop()), setup=setup, teardown=teardown, rounds=5)
        assert not held

    def test_only_once(benchmark):
        data = [5]
        fixed(100)
        benchmark.pedantic(lambda: work(data.pop()), rounds=1, iterations=1)
        assert not data

    def test_sorts_in_place(benchmark):
        data = list(range(5000, 0, -1))
        benchmark(lambda: (data.sort(), fixed(8))[0])

    @pytest.fixture
    def leaky():
        yield
        raise OSError("left open")

    def test_tear_down(benchmark, leaky):
        benchmark(work)

    @pytest.mark.benchmark
    def test_whole():
        work(6)

    class TestGroup:
        def test_whole(self, codspeed_benchmark):
            codspeed_benchmark(work, 9)

    def test_counts_on_its_rounds(benchmark):
        sizes = [2] * 3
        benchmark.pedantic(lambda: work(sizes.pop()), rounds=3)

    def test_asks_late(request):
        request.getfixturevalue("benchmark")(function_to_benchmark=work)

    @pytest.fixture(scope="module")
    def server():
        yield
        raise OSError("still up")

    def test_last(benchmark, server):
        benchmark(work)
"""
TWO = """
    from library import work, fixed

    def test_work(benchmark):
        benchmark(work, 10)

    def test_fixed(benchmark):
        benchmark(fixed, 10)
"""


def outcomes(found):
    return {one["label"]: one["value"] or one["reason"] for one in found.json["results"]}


def test_each_kind_of_test_has_the_outcome_that_pytest_gives_it(cli, project):
    files = {"tests/test_all.py": EVERY_KIND, "tests/test_broken.py": "import nothing_such"}
    project(files | {"tests/test_other.py": "import pytest\npytest.importorskip('nothing_such')"})
    found = cli("run", "--pytest", "tests", *ONCE)
    assert outcomes(found) == {
        "test_sizes[1]": 3000,
        "test_sizes[2]": 6000,
        "test_wrong": "tests/test_all.py:21: assert 1 == 2",
        "test_raises": "tests/test_all.py:24: ZeroDivisionError: division by zero",
        "test_marked": "no GPU",
        "test_skips_late": "too late",
        "test_known": "it fails, as expected: known",
        "test_unused": "the test passes, but times nothing",
        "test_pedantic": 4000,
        "test_only_once": 5000,
        "test_sorts_in_place": 8000,
        "test_tear_down": "tests/test_all.py:65: OSError: left open",
        "tests/test_all.py::test_whole": 6000,
        "tests/test_all.py::TestGroup::test_whole": 9000,
        "test_counts_on_its_rounds": 2000,
        "test_asks_late": 1000,
        "test_last": "tests/test_all.py:88: OSError: still up",
        "tests/test_broken.py": "tests/test_broken.py:1: "
        "ModuleNotFoundError: No module named 'nothing_such'",
    }
    assert found.code == 3
    assert Path("../log").read_text().splitlines() == ["table made", "table dropped"]


@pytest.mark.parametrize(
    ("plugin", "options", "collector"),
    [
        (
            "pytest_benchmark.plugin",
            "--benchmark-skip --benchmark-save=a -p xdist.plugin -n2",
            "on",
        ),
        ("pytest_codspeed.plugin", "--strict-markers -W error", "off"),
    ],
)
def test_the_installed_plugin_keeps_its_options_and_its_ways(
    cli, project, plugin, options, collector
):
    wrapper = """
        import pytest, library
        @pytest.fixture
        def benchmark(benchmark):
            return lambda call, units: benchmark(call, 2 * units)
    """
    settings = f"[pytest]\naddopts = -p {plugin} {options}"
    project({"test_two.py": TWO, "conftest.py": wrapper, "pytest.ini": settings})
    found = cli("run", "--pytest", ".", "--filter", "test_two.py::test_w", *ONCE)
    assert outcomes(found) == {"test_work": 20_000}
    assert found.json["results"][0]["settings"]["collector"] == collector
    assert not [*Path().glob(".benchmarks/*"), *Path().glob(".codspeed")]


def test_an_edit_is_judged_in_lockstep_and_an_unfair_one_is_not(cli, project):
    lazy = "\n    def test_lazy(benchmark):\n        benchmark(lambda: (fixed(), [1, 2])[1])"
    lost = "\n    def test_lost(benchmark):\n        benchmark(fixed)"
    root = project({"tests/test_two.py": TWO + lazy + lost})
    git(root, "init", "--quiet", "--initial-branch=main")
    commit(root)
    hint = cli("ab", "--base-ref", "main")
    assert (hint.code, "add --pytest tests/test_two.py" in hint.err) == (2, True)

    assert "is empty" in cli("ab", "--pytest", "tests", "--base-ref", "").err

    library, tests = Path("library.py"), Path("tests/test_two.py")
    library.write_text(library.read_text().replace("COST = 1000", "COST = 1050"))
    edited = (
        tests.read_text().replace("[1, 2]", "iter([1, 2])").replace("fixed, 10", "fixed, 2 * 5")
    )
    edited = edited.replace("benchmark(fixed)", "__import__('pytest').skip()")
    tests.write_text(edited.replace("benchmark(fixed,", "len('a') and benchmark(fixed,"))
    found = cli(
        "ab", "--pytest", "tests", "--base-ref", "main", "--max-pairs", 3, "--format", "json"
    )
    rows = {row["label"]: row for row in found.json["rows"]}
    assert {label: (row["verdict"], row["method"]) for label, row in rows.items()} == {
        "test_work": ("regressed", "lockstep"),
        "test_fixed": ("unchanged", "lockstep"),
        "test_lazy": ("failed", "lockstep"),
        "test_lost": ("missing", "lockstep"),
    }
    assert rows["test_work"]["change"] == pytest.approx(0.05)
    assert rows["test_work"]["notes"] == []
    assert rows["test_fixed"]["notes"] == ["the benchmark's own code differs between the sides"]
    assert "1 of 4 rows finished after 2 pairs; up to 0:0" in found.err


def environment(name, *paths):
    """A virtual environment that sees pytest, and these folders. Gives its own packages' folder."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", name], check=True)
    [packages] = Path(name).absolute().glob("lib/*/site-packages")
    ours = Path(pytest.__file__).parents[1]
    (packages / "paths.pth").write_text("\n".join(map(str, (*paths, ours))))
    return packages


def change_of_work(found):
    return next(row["change"] for row in found.json["rows"] if row["label"] == "test_work")


def test_a_module_that_pytest_rewrites_comes_from_the_sides_checkout(cli, project):
    root = project({"tests/test_two.py": TWO, "pytest.ini": "[pytest]\npython_files = *.py"})
    Path("lib").mkdir()
    library = Path("library.py").rename("lib/library.py")
    git(root, "init", "--quiet", "--initial-branch=main")
    commit(root)
    library.write_text(library.read_text().replace("COST = 1000", "COST = 2000"))
    environment("../editable", root / "lib")
    sides = "--base-ref", "main", "--python", "../editable"
    found = cli("ab", "--pytest", "tests", *sides, "--max-pairs", 1, "--format", "json")
    assert change_of_work(found) == pytest.approx(1)


def test_two_environments_each_run_their_installed_version(cli, project):
    project({"tests/test_two.py": TWO, "tests/__init__.py": ""})
    for name, cost in ("../old", 1000), ("../new", 3000):
        text = Path("library.py").read_text().replace("COST = 1000", f"COST = {cost}")
        (environment(name) / "library.py").write_text(text)
    sides = "--base-python", "../old", "--new-python", "../new"
    found = cli("ab", "--pytest", "tests", *sides, "--max-pairs", 1, "--format", "json")
    assert change_of_work(found) == pytest.approx(2)


def test_one_tests_memory_is_not_the_next_ones(cli, project):
    keeps = "\n    def test_keeps(benchmark, kept=[]):\n        kept.append(b'x' * 2**27)"
    project({"test_two.py": keeps + "\n        benchmark(fixed)" + TWO})
    found = outcomes(cli("run", "--pytest", ".", "--metric", "max_rss", *ONCE))
    assert found["test_keeps"] > 128 > found["test_work"]


def test_what_cannot_be_measured_gets_a_message(cli, project):
    project({"test_plain.py": "def test_plain(): pass", "cases.py": ""})
    assert "no test with a `benchmark` fixture" in cli("run", "--pytest", ".", *ONCE).out
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", "bare"], check=True)
    assert "has no pytest; install it" in cli("run", "--pytest", ".", "--python", "bare", *ONCE).out
    for others in (["cases.py"], ["--pytest", "."], ["--asv", "."]):
        refused = cli("run", "--pytest", ".", *others)
        assert (refused.code, "give one FILE.py, --pytest" in refused.err) == (2, True)
