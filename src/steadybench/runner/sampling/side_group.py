"""Benchmarks that one process on each side measures, round after round, by the best method."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing

from msgspec import structs

from steadybench.model.benchmark import Benchmark
from steadybench.model.comparison import Method
from steadybench.model.notes.measuring import Measuring, Pairing
from steadybench.model.progress import Progress
from steadybench.model.result import Key, Result
from steadybench.runner.context import MeasureContext, Round, Sides, Wanted, planned_outcome, serves
from steadybench.runner.oneshot.sliced import slicing_obstacle
from steadybench.runner.sampling.device_health import DeviceHealth
from steadybench.runner.sampling.paired_samples import PairedSamples
from steadybench.runner.sampling.rounds import take_round
from steadybench.runner.serving.pool import Pool


class SideGroup:
    """One side is a plain run. A side that lacks these benchmarks is not among `sides`."""

    def __init__(self, sides: Sides, *, method: str = "auto", retakes: int = 0) -> None:
        self.sides = sides
        self.scores: dict[Key, PairedSamples] = {}
        self.rounds = 0
        self.idle_rounds = 0  # those that give no evidence, as after a failure in a crowd
        self.broken: set[tuple[Key, int]] = set()  # benchmarks whose launch failed as a whole
        self.pool = Pool()
        self._retakes = retakes  # of launches on a throttled or shared GPU
        self.method = _method_for(sides, method)

    @property
    def benchmarks(self) -> list[Benchmark]:
        return list({one.key: one for group in self.sides.values() for one in group}.values())

    def take(
        self, wanted: Wanted, context: MeasureContext, health: DeviceHealth
    ) -> Iterator[Benchmark]:
        """One more round. It gives each benchmark as soon as its scores have been added to."""

        def open_(key: Key, side: int) -> bool:
            return key not in self.scores or (
                not self.scores[key].is_stopped(side) and wanted(key, side)
            )

        chances = [(k, side) for k in self.scores for side in self.sides if open_(k, side)]
        whole = True
        for taken in self._later(chances, open_, context) if self.scores else self._first(context):
            failure = next((result for result in taken.flat if result.status == "failed"), None)
            whole = whole and taken.has_absolute_value and failure is None
            if not self._is_void(taken, failure):
                self._add(taken, open_, context)
                yield taken.benchmark
                health.saw(taken)
        for key, side in chances if whole else ():
            self.scores[key].chances[side] += 1
        self.rounds += 1

    def close(self, context: MeasureContext, progress: Progress) -> None:
        self.pool.close()
        for problem in context.preparations.end(self.benchmarks):
            progress.warn(f"cleaning up failed: {problem}")

    def _is_void(self, taken: Round, failure: Result | None) -> bool:
        """Whether the method may be to blame, so that the round is taken again without it."""
        if failure and self.pool.crowded:
            self.pool.give_up()
            self.idle_rounds = self.rounds + 1
            if score := self.scores.get(failure.key):
                score.notes += (Measuring.CROWDED_OUT(reason=failure.reason),)
            return True
        return False

    def _first(self, context: MeasureContext) -> Iterator[Round]:
        """What gives no value beside the others is tried alone: they may not fit together."""
        notes: dict[Key, str] = {}
        for taken in self._round(self.sides, self.method, lambda key, side: True, context):
            stop = next((result for result in taken.flat if result.status != "ok"), None)
            apart = taken.method == "alternate" or len(self.sides) == 1
            if apart or (stop and Pairing.SEVERAL.is_kind_of(stop.reason)):
                yield taken
            elif stop:
                notes[stop.key] = Pairing.FELL_BACK(reason=stop.reason or "")
            elif taken.objection:
                notes[taken.benchmark.key] = taken.objection
            else:
                yield taken
        if not notes:
            return
        known = set(self.scores)
        yield from self._round(self.sides, "alternate", lambda key, side: key not in known, context)
        for key, score in self.scores.items():
            if key not in known and any(map(score.is_stopped, self.sides)):
                score.method = self.method
            elif key not in known and len(score.tallies) > 1:
                score.notes += (notes.get(key) or next(iter(notes.values())),)

    def _later(
        self, chances: list[tuple[Key, int]], wanted: Wanted, context: MeasureContext
    ) -> Iterator[Round]:
        sides: dict[Method, set[int]] = defaultdict(set)
        for key, side in chances:
            sides[self.scores[key].method].add(side)
        for method, chosen in sides.items():

            def own(key: Key, side: int, method: Method = method) -> bool:
                score = self.scores.get(key)
                return score is None or (score.method == method and wanted(key, side))

            yield from self._round(chosen, method, own, context)

    def _round(
        self, chosen: Iterable[int], method: Method, wanted: Wanted, context: MeasureContext
    ) -> Iterator[Round]:
        order = sorted(chosen, reverse=self.rounds % 2 == 1)
        sides = {side: self.sides[side] for side in order}
        with closing(take_round(sides, method, wanted, context, self.pool)) as rounds:
            yield from rounds

    def _add(self, taken: Round, wanted: Wanted, context: MeasureContext) -> None:
        by_key: dict[Key, dict[int, Result]] = defaultdict(dict)
        for side in sorted(taken.results, reverse=True):
            for result in self._with_failure_spread(taken, side):
                if len(self.sides) == 1 or wanted(result.key, side):
                    by_key[result.key][side] = result
        for key, results in by_key.items():
            if key not in self.scores:
                self.scores[key] = PairedSamples(taken.benchmark.key, taken.method, self.rounds + 1)
                self.scores[key].notes = context.preparations.notes.get(taken.benchmark.key, ())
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


def side_groups(
    sides: Sequence[Sequence[Benchmark]], *, method: str = "auto", retakes: int = 0
) -> list[SideGroup]:
    by_key = [{benchmark.key: benchmark for benchmark in side} for side in sides]
    groups: dict[object, dict[int, list[Benchmark]]] = {}
    for key in {key: None for side in by_key for key in side}:
        each = {number: side[key] for number, side in enumerate(by_key) if key in side}
        group = groups.setdefault(tuple((n, _process_of(one)) for n, one in each.items()), {})
        for number, benchmark in each.items():
            group.setdefault(number, []).append(benchmark)
    return [SideGroup(group, method=method, retakes=retakes) for group in groups.values()]


def _method_for(sides: Sides, asked: str) -> Method:
    """Programs that do not serve are alive at once only where the user has asked for slicing."""
    firsts = [group[0] for group in sides.values()]
    if len(sides) == 1 or asked == "alternate":
        return "alternate"
    if all(map(serves, sides.values())):
        return "lockstep"
    is_asked = asked == "sliced" or all(one.launch.slice for one in firsts)
    return "sliced" if is_asked and not slicing_obstacle(firsts) else "alternate"


def _process_of(benchmark: Benchmark) -> object:
    """Equal for benchmarks that one process can serve."""
    if benchmark.interpretation.case is None or planned_outcome(benchmark):
        return benchmark.key
    return repr(benchmark.launch)
