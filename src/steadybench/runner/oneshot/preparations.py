"""The untimed commands around a benchmark's launches: before the first, and after the last.

A side is launched only while all is as its own preparation left it. Files are changed over, by
the `Workshop`. What is no file, such as a server, is ended and prepared again for each turn.
"""

import time
from collections.abc import Iterable, Mapping

from steadybench.model.benchmark import Benchmark
from steadybench.model.notes.measuring import Ending
from steadybench.model.result import Key, Result
from steadybench.runner.builds.build import Build, Builds
from steadybench.runner.builds.workshop import Workshop
from steadybench.runner.oneshot import launching
from steadybench.runner.process.child import Child
from steadybench.runner.process.launcher import Launcher
from steadybench.runner.settings import Settings


class Preparations:
    """What they start in the background, such as a server, lives until `end`."""

    def __init__(self, launcher: Launcher, settings: Settings) -> None:
        self._launcher, self._settings = launcher, settings
        self.workshop = Workshop()
        self.seconds = 0.0  # that they have taken
        self.builds: dict[Key, Builds] = {}
        self._are_apart = False  # some benchmark's sides are prepared differently
        self._ready: dict[Build, Result | None] = {}  # those that stand, with any failure
        self._warm: set[tuple[Build, tuple[str, ...]]] = set()
        self._children: dict[Build, list[Child]] = {}
        self._problems: list[str] = []

    def expect(self, benchmarks: Iterable[Mapping[int, Benchmark]]) -> None:
        """All of a job's, each with its sides, before any is prepared."""
        every = [Builds(sides) for sides in benchmarks]
        self.builds |= {one.key: one for one in every}
        self._are_apart = any(one.differ for one in every)
        for one in every if self._are_apart else ():
            for build in one.sides.values():
                self.workshop.keep_apart(build)

    def builds_of(self, benchmark: Benchmark) -> Builds:
        if benchmark.key not in self.builds:
            self.builds[benchmark.key] = Builds({0: benchmark})
        return self.builds[benchmark.key]

    def failure(self, benchmark: Benchmark) -> Result | None:
        """Makes all ready for that side's launch. Sides that are prepared alike share the work."""
        builds = self.builds_of(benchmark)
        build = builds.of(benchmark)
        if not (self._are_apart or builds.has_each_its_turn):
            build = builds.base
        takes_over = builds.latest not in (None, build)
        if takes_over and (builds.exclude_each_other or self._spoils(builds, build)):
            self._undo(builds.sides.values())
        self.show(build)
        if build not in self._ready:
            started = time.perf_counter()
            self._ready[build] = self._prepare(build, builds)
            self.seconds += time.perf_counter() - started
        builds.latest, launch = build, benchmark.launch
        if self._ready[build] is None and (build, launch.command) not in self._warm:
            self._warm.add((build, launch.command))
            for _ in range(launch.warmup):  # a failure will show again in a timed launch
                launching.launch(benchmark, self._launcher, self._settings.timeout_of(benchmark))
        return self._ready[build]

    def end(self, benchmarks: Iterable[Key]) -> list[str]:
        """Says what went wrong in cleaning up."""
        for key in self.builds.keys() & benchmarks:
            self._undo(self.builds[key].sides.values())
        problems, self._problems = self._problems, []
        return problems

    def close(self) -> None:
        for build in list(self._children):
            self._end_children(build)
        self.workshop.close()

    def _spoils(self, builds: Builds, build: Build) -> bool:
        """Whether commands that share their files need the set-up again, as when one uses it up."""
        if self._are_apart or builds.latest is None:
            return False
        if not builds.latest.is_as_left or build not in builds.begun:
            return True
        self._ready.setdefault(build, self._ready.pop(builds.latest, None))
        build.inherit(builds.latest)
        self._children[build] = self._children.pop(builds.latest, [])
        return False

    def show(self, build: Build) -> None:
        if self._are_apart:
            self.workshop.files.show(build.side)

    def _undo(self, builds: Iterable[Build]) -> None:
        for build in [one for one in builds if one in self._ready]:
            del self._ready[build]
            self._warm = {one for one in self._warm if one[0] is not build}
            benchmark = build.benchmark
            for command in benchmark.launch.cleanup:
                self.show(build)
                timeout = self._settings.timeout_of(benchmark)
                done = launching.run_beside(benchmark, command, self._launcher, timeout)
                self._problems += [f"{command[0]}: {done.problem}"] if done.problem else []
            self._end_children(build)

    def _end_children(self, build: Build) -> None:
        for child in self._children.pop(build, ()):
            child.finish()

    def _prepare(self, build: Build, builds: Builds) -> Result | None:
        builds.begun.add(build)
        if not build.benchmark.launch.prepare:
            return None
        # Two benchmarks' servers might want the same port.
        self._undo(one for one, children in list(self._children.items()) if children)
        self.show(build)
        with self.workshop.watching(build, builds):
            failure = self._run(build)
        build.leaves_processes = bool(self._children.get(build))
        self._undo(one for one in list(self._ready) if build.overwrites(one))
        self.show(build)
        return failure

    def _run(self, build: Build) -> Result | None:
        benchmark = build.benchmark
        launch, timeout = benchmark.launch, self._settings.timeout_of(benchmark)
        for command in launch.prepare:
            done = launching.start_beside(benchmark, command, self._launcher, timeout)
            if isinstance(done, Child):
                self._children.setdefault(build, []).append(done)
            elif done.problem:
                reason = Ending.UNPREPARED(program=command[0], problem=done.problem)
                return launching.failure(benchmark, reason, done)
        return None
