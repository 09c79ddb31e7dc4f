"""The untimed commands around a benchmark's launches: before the first, and after the last."""

from collections.abc import Sequence

from steadybench.model.benchmark import Benchmark
from steadybench.model.notes import Ending
from steadybench.model.result import Key, Result
from steadybench.runner import oneshot
from steadybench.runner.process import Child, Finished, Launcher, LaunchError
from steadybench.runner.settings import Settings


class Preparations:
    """What they start in the background, such as a server, lives until `end`."""

    def __init__(self, launcher: Launcher, settings: Settings) -> None:
        self._launcher, self._settings = launcher, settings
        self._failures: dict[object, Result | None] = {}
        self._children: dict[Key, list[Child]] = {}
        self._to_clean: dict[Key, Benchmark] = {}

    def failure(self, benchmark: Benchmark) -> Result | None:
        """Prepares it, unless that has been done. Sides that differ in nothing else share that."""
        launch = benchmark.launch
        self._to_clean.setdefault(benchmark.key, benchmark)
        identity = benchmark.key, launch.prepare, launch.cwd, tuple(launch.env.items())
        if identity not in self._failures:
            self._failures[identity] = self._prepare(benchmark)
        if self._failures[identity] is None and (identity, launch.command) not in self._failures:
            self._failures[identity, launch.command] = None
            for _ in range(launch.warmup):  # a failure will show again in a timed launch
                oneshot.launch(benchmark, self._launcher, self._settings.timeout_of(benchmark))
        return self._failures[identity]

    def end(self, benchmarks: Sequence[Benchmark]) -> list[str]:
        """Says what went wrong in cleaning up."""
        problems = []
        for key in (benchmark.key for benchmark in benchmarks):
            if benchmark := self._to_clean.pop(key, None):
                timeout = self._settings.timeout_of(benchmark)
                for command in benchmark.launch.cleanup:
                    done = oneshot.run_beside(benchmark, command, self._launcher, timeout)
                    problems += [f"{command[0]}: {done.problem}"] if done.problem else []
            for child in self._children.pop(key, ()):
                child.finish()
        return problems

    def _prepare(self, benchmark: Benchmark) -> Result | None:
        launch, timeout = benchmark.launch, self._settings.timeout_of(benchmark)
        for command in launch.prepare:
            try:
                child = self._launcher.start(command, env=launch.environment(), cwd=launch.cwd)
            except LaunchError as error:
                done = Finished(None, str(error))
            else:
                child.wait(timeout)
                if child.succeeded:
                    child.leave_running()
                    self._children.setdefault(benchmark.key, []).append(child)
                    continue
                done = child.finish(timeout)
            reason = Ending.UNPREPARED(program=command[0], problem=done.problem)
            return oneshot.failure(benchmark, reason, done)
        return None
