"""Benchmarks that one process on each side measures, round after round, by the best method."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing

from msgspec import structs

from steadybench.model.benchmark import Benchmark
from steadybench.model.comparison import Method
from steadybench.model.notes.measuring import Pairing
from steadybench.model.result import Key, Result
from steadybench.runner.health import Health
from steadybench.runner.meter import Meter, Round, Sides, Wanted, serves, verdict_in_advance
from steadybench.runner.rounds import take_round
from steadybench.runner.score import Score


class Lineup:
    """One side is a plain run. A side that lacks these benchmarks is not among `sides`."""

    def __init__(self, sides: Sides, *, together: bool = True, retakes: int = 0) -> None:
        self.sides = sides
        self.method = _method_for(sides) if together else "alternate"
        self.scores: dict[Key, Score] = {}
        self.rounds = 0
        self.broken: set[tuple[Key, int]] = set()  # benchmarks whose launch failed as a whole
        self._retakes = retakes  # of launches on a throttled or shared GPU

    @property
    def benchmarks(self) -> list[Benchmark]:
        return list({one.key: one for group in self.sides.values() for one in group}.values())

    def take(self, wanted: Wanted, meter: Meter, health: Health) -> Iterator[Benchmark]:
        """One more round. It gives each benchmark as soon as its scores have been added to."""

        def open_(key: Key, side: int) -> bool:
            return key not in self.scores or (
                not self.scores[key].is_stopped(side) and wanted(key, side)
            )

        chances = [(k, side) for k in self.scores for side in self.sides if open_(k, side)]
        for key, side in chances:
            self.scores[key].had_chance(side)
        rounds = self._later(chances, open_, meter) if self.scores else self._first(meter)
        for taken in rounds:
            self._add(taken, open_)
            yield taken.benchmark
            health.saw(taken)
        self.rounds += 1

    def _first(self, meter: Meter) -> Iterator[Round]:
        """What gives no value beside the others is tried alone: they may not fit together."""
        reasons: dict[Key, str] = {}
        for taken in self._round(self.sides, self.method, lambda key, side: True, meter):
            stop = next((result for result in taken.flat if result.status != "ok"), None)
            apart = taken.method == "alternate" or len(self.sides) == 1
            if stop is None or apart or Pairing.SEVERAL.says(stop.reason):
                yield taken
            else:
                reasons[stop.key] = stop.reason or ""
        if not reasons:
            return
        known = set(self.scores)
        yield from self._round(self.sides, "alternate", lambda key, side: key not in known, meter)
        for key, score in self.scores.items():
            if key not in known and any(map(score.is_stopped, self.sides)):
                score.method = self.method
            elif key not in known and len(score.tallies) > 1:
                reason = reasons.get(key) or next(iter(reasons.values()))
                score.notes += (Pairing.FELL_BACK(reason=reason),)

    def _later(
        self, chances: list[tuple[Key, int]], wanted: Wanted, meter: Meter
    ) -> Iterator[Round]:
        sides: dict[Method, set[int]] = defaultdict(set)
        for key, side in chances:
            sides[self.scores[key].method].add(side)
        for method, chosen in sides.items():

            def own(key: Key, side: int, method: Method = method) -> bool:
                score = self.scores.get(key)
                return score is None or (score.method == method and wanted(key, side))

            yield from self._round(chosen, method, own, meter)

    def _round(
        self, chosen: Iterable[int], method: Method, wanted: Wanted, meter: Meter
    ) -> Iterator[Round]:
        order = sorted(chosen, reverse=self.rounds % 2 == 1)
        sides = {side: self.sides[side] for side in order}
        with closing(take_round(sides, method, wanted, meter)) as rounds:
            yield from rounds

    def _add(self, taken: Round, wanted: Wanted) -> None:
        by_key: dict[Key, dict[int, Result]] = defaultdict(dict)
        for side in sorted(taken.results, reverse=True):
            for result in self._with_failure_spread(taken, side):
                if len(self.sides) == 1 or wanted(result.key, side):
                    by_key[result.key][side] = result
        for key, results in by_key.items():
            if key not in self.scores:
                self.scores[key] = Score(taken.benchmark.key, taken.method, self.rounds + 1)
            score = self.scores[key]
            disturbed = any(r.gpu and r.gpu.disturbance for r in results.values())
            sound = not self.broken and all(r.status == "ok" for r in results.values())
            if disturbed and sound and score.retakes < self._retakes:
                score.retakes += 1
            else:
                score.add(results, taken)

    def _with_failure_spread(self, taken: Round, side: int) -> list[Result]:
        """A launch that failed as a whole says so last. Each known result that it lacks failed."""
        owner, results = taken.benchmark.key, taken.results[side]
        if not results or results[-1].status != "failed" or results[-1].key != owner:
            return results
        *given, failure = results
        self.broken.add((owner, side))
        known = [key for key, score in self.scores.items() if score.owner == owner]
        known += (result.key for result in taken.flat if result.key != owner or result.value)
        spread = [
            failure
            if key == owner
            else structs.replace(failure, suite=key[0], label=key[1], benchmark=owner[1])
            for key in dict.fromkeys(known)
            if key not in {result.key for result in given}
        ]
        return [*given, *(spread or [failure])]


def lineups_of(
    sides: Sequence[Sequence[Benchmark]], *, together: bool = True, retakes: int = 0
) -> list[Lineup]:
    by_key = [{benchmark.key: benchmark for benchmark in side} for side in sides]
    groups: dict[object, dict[int, list[Benchmark]]] = {}
    for key in {key: None for side in by_key for key in side}:
        each = {number: side[key] for number, side in enumerate(by_key) if key in side}
        group = groups.setdefault(tuple((n, _process_of(one)) for n, one in each.items()), {})
        for number, benchmark in each.items():
            group.setdefault(number, []).append(benchmark)
    return [Lineup(group, together=together, retakes=retakes) for group in groups.values()]


def _process_of(benchmark: Benchmark) -> object:
    """Equal for benchmarks that one process can serve."""
    if benchmark.interpretation.case is None or verdict_in_advance(benchmark):
        return benchmark.key
    return repr(benchmark.launch)


def _method_for(sides: Sides) -> Method:
    if len(sides) < 2:
        return "alternate"
    if all(map(serves, sides.values())):
        return "lockstep"
    firsts = [group[0] for group in sides.values()]
    files = [(b.launch.cwd, b.interpretation.output) for b in firsts if b.interpretation.output]
    sliceable = all(one.launch.slice for one in firsts) and len(set(files)) == len(files)
    return "sliced" if sliceable else "alternate"
