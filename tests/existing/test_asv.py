"""`--asv`. The labels and the version here are those that asv 0.6.6 stores for this suite."""

import json
from pathlib import Path

import pytest
from repositories import commit, git

from steadybench.model.errors import InputError
from steadybench.plan.existing_suites import asv_folder, suites_in

ONCE = ("--iterations", 1, "--iterations-stddev", 1, "--format", "json")
CONFIG = '{\n  // as asv writes it\n  "version": 1, "benchmark_dir": "speed",\n}'
EVERY_KIND = """
    import os
    from library import work, fixed, log

    def time_plain():
        work(2)

    class Sizes:
        params = ([1, 2.0], ["a", None])
        param_names = ["n"]

        def setup(self, n, kind):
            if n == 2 and kind is None:
                raise NotImplementedError("not both")
            fixed(100)
            self.data = [n]

        def teardown(self, n, kind):
            assert not self.data
            fixed(100)

        def time_pop(self, n, kind):
            work(self.data.pop())

    class Cached:
        def setup_cache(self):
            log("cache made")
            with open("size", "w") as file:
                file.write("3")
            return len(bytearray(200 * 2**20)) and 2

        def time_first(self, factor):
            with open("size") as file:
                work(factor * int(file.read()))

        def peakmem_array(self, factor):
            b"x" * (factor * 30 * 2**20)

    def track_count():
        return 1

    def time_fails():
        os.stat("/nothing/such")

    def _time_private():
        pass
"""
SORT = """
    from library import work

    class Sort:
        params = [10]
        param_names = ["n"]

        def setup(self, n):
            pass

        def time_it(self, n):
            work(n)
"""
VERSION = "65de04dda47a503a7bf0d1aef3a95c04ec1991c409fc9d2d4f5882497bf12744"


def test_each_kind_of_benchmark_has_the_outcome_that_asv_gives_it(cli, project):
    files = {"speed/__init__.py": "", "speed/all.py": EVERY_KIND, "speed/broken.py": "\n1 +"}
    project(files | {"asv.conf.json": CONFIG})
    found = cli("run", "--asv", ".", "--no-save", *ONCE)
    outcomes = {one["label"]: one["value"] or one["reason"] for one in found.json["results"]}
    assert 60 < outcomes.pop("all.Cached.peakmem_array") / 2**20 < 100
    assert outcomes.pop("all.time_fails").startswith("all.py:43: FileNotFoundError")
    assert outcomes == {
        "all.time_plain": 2000,
        "all.Sizes.time_pop n=1 param2=a": 1000,
        "all.Sizes.time_pop n=1 param2=None": 1000,
        "all.Sizes.time_pop n=2 param2=a": 2000,
        "all.Sizes.time_pop n=2 param2=None": "not both",
        "all.Cached.time_first": 6000,
        "all.track_count": "steadybench does not run asv's track_ benchmarks",
        "broken": "broken.py:2: SyntaxError: invalid syntax",
    }
    assert Path("../log").read_text() == "cache made\n"
    assert not Path("size").exists()


def test_a_peak_of_memory_is_not_that_of_the_process_that_started_it(cli, project):
    project({"speed/__init__.py": "def peakmem_nothing(): pass"})
    [result] = cli("run", "--asv", "speed", "--no-save", *ONCE).json["results"]
    assert result["value"] < 30 * 2**20


def test_an_imported_history_goes_on(cli, project):
    project({"speed/__init__.py": "", "speed/sort.py": SORT})
    (folder := Path("results/rig")).mkdir(parents=True)
    Path("results/benchmarks.json").write_text('{"sort.Sort.time_it": {"param_names": ["n"]}}')
    (folder / "machine.json").write_text("{}")
    for day in range(6):
        stored = {
            "version": 2,
            "commit_hash": f"{day:040x}",
            "env_name": "virtualenv-py3.11",
            "date": 1_700_000_000_000 + day * 86_400_000,
            "params": {"machine": "rig"},
            "result_columns": ["result", "params", "version"],
            "results": {"sort.Sort.time_it": [[5e-6 + day * 1e-9], [["10"]], VERSION]},
        }
        (folder / f"{day}.json").write_text(json.dumps(stored))
    assert cli("import", "results", "--from", "asv", "--save", "main").code == 0
    found = cli("run", "--asv", "speed", "--save", "main", "--compare", "main", *ONCE)
    assert [(row["label"], row["verdict"]) for row in found.json["rows"]] == [
        ("sort.Sort.time_it n=10", "regressed")
    ]


def test_a_suite_that_the_base_lacks_is_lent_to_it(cli, project):
    root = project({})
    git(root, "init", "--quiet", "--initial-branch=main")
    commit(root)
    project({"speed/__init__.py": "", "speed/sort.py": SORT, "asv.conf.json": CONFIG})
    assert suites_in(root) == [("--asv", ".")]
    Path("library.py").write_text(Path("library.py").read_text().replace("T = 1000", "T = 900"))
    found = cli("ab", "--asv", ".", "--base-ref", "main", "--max-pairs", 3, "--format", "json")
    [row] = found.json["rows"]
    assert (row["verdict"], row["method"], row["new"]) == (
        "improved",
        "lockstep",
        pytest.approx(9e3),
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "has neither asv.conf.json nor __init__.py"),
        ('{\n"version": }', "asv.conf.json: line 2"),
        ("[]", "not an object"),
        ("{}", "its benchmark_dir, 'benchmarks', is no folder"),
        (" " * 2**19, "over the limit"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_bad_config_gets_a_message(text, message):
    if text:
        Path("asv.conf.json").write_text(text)
    with pytest.raises(InputError, match=message):
        asv_folder(Path())


def test_the_rarer_rules_of_asv_hold_too(cli, project):
    suite = """
        import os
        from library import work, log, now

        class Timer:
            def setup(self):
                self.timer = lambda: 5e-9 * now[0]

            def time_own(self):
                work()

        class Fails:
            def setup(self):
                log("up")

            def teardown(self):
                log("down")

            def time_it(self):
                1 / 0

        def time_odd():
            pass
        time_odd.params = 5

        def time_variables():
            assert os.environ["ASV"] == "true"
            work(len(open(os.environ["ASV_CONF_DIR"] + "/data").read()))
    """
    config = '{"benchmark_dir": "deep/speed"}'
    project({"deep/speed/__init__.py": suite, "asv.conf.json": config, "data": "abc"})
    found = cli("run", "--asv", ".", "--no-save", *ONCE)
    outcomes = {one["label"]: one["value"] or one["reason"] for one in found.json["results"]}
    assert "ZeroDivisionError" in outcomes.pop("Fails.time_it")
    assert "not iterable" in outcomes.pop("time_odd")
    assert outcomes == {"Timer.time_own": pytest.approx(5000), "time_variables": 3000}
    assert Path("../log").read_text().split() == ["up", "down"]
