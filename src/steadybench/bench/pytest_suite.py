"""Serves the tests that were written for pytest-benchmark or pytest-codspeed, under pytest.

A test runs as usual until it calls its fixture. Requests are answered from inside that call, and
the last one only when the test is over, so that its assertions and its tear-down count.
"""

# Importing pathlib would slow every launch.
# ruff: noqa: PTH105, PTH110, PTH118, PTH123
from __future__ import annotations

import json
import os
from types import ModuleType

import pytest

from steadybench.bench import harness, seeds
from steadybench.bench.cases import Case, Skipped
from steadybench.bench.channel import Channel, Request
from steadybench.bench.pytest_fixture import BenchmarkFixture
from steadybench.bench.pytest_items import (
    TestFailedError,
    listed,
    listed_file,
    may_hold_some,
    raise_unless_passed,
    version_of,
)
from steadybench.bench.pytest_options import override, plugin_session
from steadybench.bench.running import RunningCase

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Generator, Sequence
    from typing import Any

_FIXTURES, _MARKS = ("benchmark", "codspeed_benchmark"), ("codspeed_benchmark", "benchmark")
_NO_BENCHMARK = "it has no test with a `benchmark` fixture or mark"
_ALL_DESELECTED = (
    "pytest's options deselect all of its benchmarks; choose others, as with "
    "--env PYTEST_ADDOPTS='-m benchmark'"
)


class _WholeTest(harness.HarnessCall):
    """Each call runs a test as it is written, and takes as long as that test's timed call did."""

    def __init__(self, run: Callable[[], float], *, collects: bool) -> None:
        self._spent = 0.0

        def call() -> None:
            self._spent += run()

        super().__init__(call, gc=True)
        self.now, self.wait = lambda: self._spent, False
        self.settings[harness.SET_UP] = harness.FOR_EACH_CALL
        self.settings["collector"] = "on" if collects else "off"  # during the timed call


class _Session:
    """A pytest plugin, which takes the place of the two that it is named after."""

    def __init__(self, path: str, channel: Channel) -> None:
        self._path, self._as_written = path, False
        self._channel, self.problem = channel, "pytest stopped before it ran a test"
        self._installed: set[str] = set()
        self._uncollected: list[Any] = []  # reports of files that failed, or skipped themselves
        self._reports: list[Any] = []
        self._has_deselected = False
        self._fixture: BenchmarkFixture | None = None
        self._request: Request | None = None  # the one that awaits its answer
        self._seen: dict[str, object] | None = None
        scratch = harness.scratch_folder()
        self._index = scratch and os.path.join(scratch, "files.json")
        self._files: set[str] | None = None  # those with benchmarks, as an earlier process found
        if self._index and os.path.exists(self._index):
            with open(self._index) as file:
                self._files = set(json.load(file))

    @pytest.hookimpl(hookwrapper=True)
    def pytest_load_initial_conftests(self, early_config: Any) -> Generator[None, None, None]:
        override(early_config.known_args_namespace)
        harness.offer_project(self._path, str(early_config.rootpath))
        yield

    @pytest.hookimpl(hookwrapper=True)
    def pytest_cmdline_main(self, config: Any) -> Generator[None, None, None]:
        """The plugins have declared their options and hooks by now, which projects may name."""
        override(config.option)
        for plugin in config.pluginmanager.get_plugins():
            name = getattr(plugin, "__name__", "")
            if name in ("pytest_benchmark.plugin", "pytest_codspeed.plugin"):
                self._installed.add(name.partition(".")[0])
                known_as = config.pluginmanager.get_name(plugin)
                config.pluginmanager.unregister(plugin)
                config.pluginmanager.register(ModuleType("stand-in"), known_as)  # for `hasplugin`
        if "pytest_benchmark" in self._installed:
            config._benchmarksession = plugin_session(config)
        config.pluginmanager.register(_Fixtures(self))
        for mark in _MARKS:
            config.addinivalue_line("markers", f"{mark}: measured by steadybench")
        yield

    @pytest.hookimpl(optionalhook=True, tryfirst=True)
    def pytest_timeout_set_timer(self) -> bool:
        """pytest-timeout would count the other sides' turns. The runner has a timeout."""
        return True

    @pytest.hookimpl(tryfirst=True)
    def pytest_ignore_collect(self, collection_path: Any) -> bool | None:
        is_plain = collection_path.suffix == ".py" and collection_path.name != "__init__.py"
        is_known = self._files is not None and str(collection_path) not in self._files
        return True if is_plain and is_known else None

    def pytest_collectreport(self, report: Any) -> None:
        if not report.passed:
            self._uncollected.append(report)

    def pytest_deselected(self, items: Sequence[Any]) -> None:
        self._has_deselected |= any(map(self._is_benchmark, items))

    def pytest_runtest_logreport(self, report: Any) -> None:
        self._reports.append(report)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: Any) -> bool:
        items = list({one.nodeid: one for one in session.items if self._is_benchmark(one)}.values())
        root = session.config.rootpath
        lost = {root / one.nodeid.partition("::")[0]: one for one in self._uncollected}
        lost = {path: one for path, one in lost.items() if one.failed or may_hold_some(path)}
        if not (items or lost):
            self.problem = _ALL_DESELECTED if self._has_deselected else _NO_BENCHMARK
            return True
        self.problem = ""
        if self._index and self._files is None:
            with open(f"{self._index}.{os.getpid()}", "w") as file:
                json.dump([*{str(one.path) for one in items}, *map(str, lost)], file)
            os.replace(file.name, self._index)
        reports = list(lost.values())
        self._channel.list_cases([*listed(items), *map(listed_file, reports)])
        self._serve(items, reports)
        return True

    def _is_benchmark(self, item: Any) -> bool:
        """For pytest-benchmark a mark only holds options. pytest-codspeed times a marked test."""
        marks = () if self._installed == {"pytest_benchmark"} else _MARKS
        return _has_fixture(item) or any(map(item.get_closest_marker, marks))

    def fixture_for(self, item: Any, *, by_codspeed: bool = False) -> BenchmarkFixture:
        by_codspeed = by_codspeed or self._installed == {"pytest_codspeed"}
        self._fixture = BenchmarkFixture(
            item, self._measure, by_codspeed=by_codspeed, as_written=self._as_written
        )
        return self._fixture

    def _serve(self, items: Sequence[Any], lost: Sequence[Any]) -> None:
        while True:
            self._request = self._request or self._channel.receive()
            if self._request is None:
                return
            request, self._seen = self._request, None
            answer: dict[str, object] = {"ended": True}
            try:
                if request.index >= len(items) and "end" not in request.words:
                    raise_unless_passed(lost[request.index - len(items)])
                elif "end" not in request.words:
                    following = [*items, None][request.index + 1]
                    answer.update(self._served(items[request.index], following))
            except Skipped as reason:
                answer = {"skip": str(reason)}
            except TestFailedError as error:
                answer = {"error": str(error)}
            if self._request and self._request.index == request.index:
                self._channel.send(answer)
                self._request = None

    def _served(self, item: Any, following: Any) -> dict[str, object]:
        try:
            single = self._run(item, following)
        except TestFailedError:
            if not (self._fixture and self._fixture.is_pedantic):
                raise
            single = self._run(item, item.parent, as_written=True)  # it may count on its rounds
        if single is not None and self._seen is None and self._fixture:

            def again() -> float:
                return self._run(item, item.parent, as_written=True) or 0.0

            self._measure(_WholeTest(again, collects=self._fixture.collects))
        if self._seen is None:
            raise Skipped("the test passes, but times nothing")
        return {**self._seen, "code": version_of(item)}

    def _run(self, item: Any, following: Any, *, as_written: bool = False) -> float | None:
        """One test, with its fixtures. Gives the time of a call, if it made only its own rounds."""
        self._reports, self._fixture, self._as_written = [], None, as_written
        seeds.seed_all()
        try:
            # The test before this one may not have known that this one would follow.
            item.session._setupstate.teardown_exact(item)
        except Exception as error:
            raise TestFailedError(f"a fixture before it failed to end: {error!r}") from None
        if not _has_fixture(item):
            whole = type(item).runtest.__get__(item)
            item.runtest = lambda: self.fixture_for(item, by_codspeed=True)(whole)
        item.ihook.pytest_runtest_protocol(item=item, nextitem=following)
        for report in sorted(self._reports, key=lambda one: not one.failed):
            raise_unless_passed(report)
        return self._fixture and self._fixture.own_time

    def _measure(self, timed: harness.HarnessCall) -> tuple[object, Sequence[float]]:
        first = self._request
        assert first
        timed.settings["process"] = "shared"
        running = RunningCase(Case(lambda: timed, {}), checking="check" in first.words)
        if self._seen is not None:  # a plugin runs the test again, since it failed
            running.begin()
            return running.result, [1.0]
        request: Request | None = first
        while request and request.index == first.index and "end" not in request.words:
            self._channel.send(running.answer(request))
            request = self._request = self._channel.receive()
        self._seen = running.end()
        return running.result, running.latest_values


class _Fixtures:
    """Registered after the plugins, whose fixtures these hide. A project's own hide these."""

    def __init__(self, session: _Session) -> None:
        self._session = session

    @pytest.fixture
    def benchmark(self, request: Any) -> BenchmarkFixture:
        return self._session.fixture_for(request.node)

    @pytest.fixture
    def codspeed_benchmark(self, request: Any) -> BenchmarkFixture:
        return self._session.fixture_for(request.node, by_codspeed=True)

    @pytest.fixture
    def benchmark_weave(self, benchmark: BenchmarkFixture) -> Callable[..., None]:
        return benchmark.weave


def _has_fixture(item: Any) -> bool:
    names = [*getattr(item, "fixturenames", ())]
    code = getattr(getattr(item, "function", None), "__code__", None)
    if code and "getfixturevalue" in code.co_names:
        names += (one for one in code.co_consts if isinstance(one, str))
    return any(name in names for name in _FIXTURES)


def serve(path: str, channel: Channel) -> str | int:
    if int(pytest.__version__.partition(".")[0]) < 7:
        return f"pytest 7 or later is needed, and this is {pytest.__version__}"
    session = _Session(path, channel)
    pytest.main([path, "--quiet", "--override-ini=faulthandler_timeout=0"], plugins=[session])
    return session.problem or 0
