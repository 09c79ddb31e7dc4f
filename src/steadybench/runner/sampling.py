"""Launching benchmarks again and again, until their results are settled."""

from collections.abc import Iterator

from steadybench.model.benchmark import Benchmark
from steadybench.model.result import Key, Result
from steadybench.runner.health import Health
from steadybench.runner.lineup import Lineup
from steadybench.runner.meter import BASE, Meter
from steadybench.runner.tally import Tally

# Launches on a throttled or shared GPU that are taken again. After these, they are marked.
RETAKES = 2


def sample(
    lineup: Lineup, meter: Meter, health: Health
) -> Iterator[tuple[Benchmark, list[Result]]]:
    """Each benchmark of a lineup with its final results, as soon as it has them."""
    settings, scores = meter.settings, lineup.scores
    pending = {benchmark.key: benchmark for benchmark in lineup.benchmarks}

    def is_settled(owner: Key, tally: Tally) -> bool:
        enough = len(tally.samples) >= settings.least_launches
        return enough and tally.is_settled(pending[owner].criteria.spread or settings.spread)

    def wanted(key: Key, side: int = BASE) -> bool:
        owner, tally = scores[key].owner, scores[key].tallies.get(BASE, Tally())
        if owner not in pending or (owner, BASE) in lineup.broken or tally.stopped:
            return False
        return len(tally.samples) < settings.most_launches and not is_settled(owner, tally)

    def finished(owner: Key) -> Iterator[tuple[Benchmark, list[Result]]]:
        own = {key: score for key, score in scores.items() if score.owner == owner}
        if lineup.rounds >= settings.most_launches + RETAKES or not any(map(wanted, own)):
            results = [
                result
                for score in own.values()
                if (tally := score.tallies.get(BASE))
                if (result := score.result(BASE, settled=is_settled(owner, tally)))
            ]
            yield pending.pop(owner), results

    while pending:
        for benchmark in lineup.take(wanted, meter, health):
            if benchmark.interpretation.case is not None and benchmark.key in pending:
                yield from finished(benchmark.key)
        for owner in list(pending):
            yield from finished(owner)
