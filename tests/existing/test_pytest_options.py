"""A project's options for pytest, and the rest of what pytest-benchmark offers a test."""

from pathlib import Path

import pytest

ONCE = ("--no-save", "--iterations", 1, "--iterations-stddev", 1, "--format", "json")
PLAIN = """
    import pytest
    from library import work

    @pytest.mark.benchmark
    def test_work(benchmark):
        benchmark(work)
"""
INTERFACE = """
    import gc, sys, types, pytest
    from library import work, fixed, now

    def test_statistics(benchmark, request):
        benchmark.extra_info["n"] = 1
        benchmark(work)
        stats = benchmark.stats
        assert stats.get("absent", 7) == 7 and stats["extra_info"] == {"n": 1}
        assert stats.name == "test_statistics" and stats.stats.outliers.endswith(";0")
        assert stats.as_dict()["stats"]["hd15iqr"] == stats.stats.as_dict()["max"]
        assert not (benchmark.has_error or request.config._benchmarksession.disabled)

    def test_weaves(benchmark_weave):
        assert callable(benchmark_weave)

    @pytest.mark.benchmark(disable_gc=True)
    def test_one_call_without_the_collector(benchmark):
        benchmark.pedantic(lambda: work(9 if gc.isenabled() else 2))
        assert gc.isenabled()

    def test_no_rounds(benchmark):
        benchmark.pedantic(work, rounds=0)

    def test_one_call_on_a_gpu(benchmark, monkeypatch):
        queued = [50]  # by the set-up
        cuda = types.SimpleNamespace(
            is_initialized=lambda: True, device_count=lambda: 1, memory_reserved=lambda index: 1,
            synchronize=lambda index: [fixed(queued.pop()) for _ in queued[:]],
        )
        torch = types.SimpleNamespace(cuda=cuda, version=types.SimpleNamespace(cuda=None))
        monkeypatch.setitem(sys.modules, "torch", torch)
        benchmark.pedantic(queued.append, args=[3])
"""


def outcomes(cli, project, options, files):
    project({"pytest.ini": f"[pytest]\naddopts = -p pytest_benchmark.plugin {options}", **files})
    found = cli("run", "--pytest", ".", *ONCE)
    return {one["label"]: one["value"] or one["reason"] for one in found.json["results"]}


def test_the_fixtures_whole_interface(cli, project):
    found = outcomes(cli, project, "", {"test_all.py": INTERFACE})
    assert "rounds and iterations must be 1 or more" in found.pop("test_no_rounds")
    assert found == {
        "test_statistics": 1000,
        "test_weaves": "the test passes, but times nothing",
        "test_one_call_without_the_collector": 2000,
        "test_one_call_on_a_gpu": 3000,
    }


def test_the_projects_timer_is_used(cli, project, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path.cwd()))
    clock = "import library\ndef slow(): return 5e-9 * library.now[0]"
    files = {"test_a.py": PLAIN, "clock.py": clock}
    found = outcomes(cli, project, "--benchmark-timer=clock.slow", files)
    assert found == {"test_work": pytest.approx(5000)}


def test_options_that_skip_benchmarks_or_stop_at_a_failure_are_turned_off(cli, project):
    files = {"test_a.py": "1 / 0", "test_b.py": PLAIN}
    files[".pytest_cache/v/cache/lastfailed"] = '{"test_a.py": true}'
    options = "-x --lf --sw -m 'not benchmark' --strict-config -p no:faulthandler"
    found = outcomes(cli, project, options, files)
    assert (list(found), found["test_work"]) == (["test_work", "test_a.py"], 1000)


def test_options_that_deselect_every_benchmark_are_named(cli, project):
    [reason] = outcomes(cli, project, "-m 'slow and not benchmark'", {"test_a.py": PLAIN}).values()
    assert "pytest's options deselect all of its benchmarks" in reason
