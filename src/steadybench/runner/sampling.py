"""Launching benchmarks again and again, until their results are settled."""

from collections.abc import Iterator, Sequence
from contextlib import closing

from msgspec import structs

from steadybench.model.benchmark import Benchmark
from steadybench.model.result import Key, Result
from steadybench.runner.health import Health
from steadybench.runner.meter import Meter, Reading
from steadybench.runner.settings import Settings
from steadybench.runner.tally import Tally, whole_failure, with_failure_spread

# Launches on a throttled or shared GPU that are taken again. After these, they are marked.
_RETAKES = 2


class _Ledger:
    """The tallies of one benchmark."""

    def __init__(self, benchmark: Benchmark, settings: Settings) -> None:
        self.benchmark = benchmark
        self._settings = settings
        self._tallies: dict[Key, Tally] = {}
        self._retakes: dict[Key, int] = {}
        self._broke = False

    def add(self, results: Sequence[Result]) -> None:
        if whole_failure(self.benchmark, results):
            self._broke = True
            labels = (label for _, label in self._tallies)
            results = with_failure_spread(self.benchmark, results, labels)
        for result in results:
            retakes = self._retakes.get(result.key, 0)
            disturbed = result.status == "ok" and result.gpu and result.gpu.disturbance
            if disturbed and retakes < _RETAKES and not self._broke:
                self._retakes[result.key] = retakes + 1
            else:
                self._tallies.setdefault(result.key, Tally()).add(result)

    def wants(self, key: Key) -> bool:
        tally = self._tallies.get(key)
        if tally is None:
            return True
        if tally.stopped or len(tally.samples) >= self._settings.most_launches:
            return False
        return not self._is_settled(tally)

    def is_finished(self, launches: int) -> bool:
        if self._broke or launches >= self._settings.most_launches + _RETAKES:
            return True
        return not any(map(self.wants, {**self._retakes, **self._tallies}))

    def results(self) -> list[Result]:
        results = [
            tally.result(settled=self._is_settled(tally)) for tally in self._tallies.values()
        ]
        if self.benchmark.interpretation.format == "serve":
            return results
        most = max((len(result.samples) for result in results), default=0)
        return [_noting_gaps(result, most) for result in results]

    def _is_settled(self, tally: Tally) -> bool:
        enough = len(tally.samples) >= self._settings.least_launches
        return enough and tally.is_settled(self.benchmark.criteria.spread or self._settings.spread)


def sample(group: Sequence[Benchmark], meter: Meter, health: Health) -> Iterator[Reading]:
    """Each benchmark of a group with its final results, as soon as it has them."""
    pending = {benchmark.key: _Ledger(benchmark, meter.settings) for benchmark in group}
    launches = 0

    def wanted(key: Key) -> bool:
        # In a group of several, each benchmark is one case that is labelled by its name.
        return (pending.get(key) or next(iter(pending.values()))).wants(key)

    while pending:
        launches += 1
        benchmarks = [ledger.benchmark for ledger in pending.values()]
        with closing(meter.launch(benchmarks, wanted)) as readings:
            for benchmark, results in readings:
                ledger = pending[benchmark.key]
                ledger.add(results)
                whole = (
                    benchmark.interpretation.format != "serve"
                    or benchmark.interpretation.case is not None
                )
                if whole and ledger.is_finished(launches):
                    yield Reading(benchmark, pending.pop(benchmark.key).results())
                health.saw(benchmark, results)
        for key in [key for key, ledger in pending.items() if ledger.is_finished(launches)]:
            ledger = pending.pop(key)
            yield Reading(ledger.benchmark, ledger.results())


def _noting_gaps(result: Result, launches: int) -> Result:
    if result.status != "ok" or len(result.samples) == launches:
        return result
    note = f"only {len(result.samples)} of {launches} launches printed it"
    return structs.replace(result, notes=(*result.notes, note))
