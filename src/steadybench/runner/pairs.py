"""Pairs of processes, one of each variant, by the best method that a benchmark allows."""

from collections.abc import Iterator, Sequence
from contextlib import closing

from msgspec import structs

from steadybench.model.benchmark import Benchmark
from steadybench.model.comparison import Method, Paired
from steadybench.model.result import Key, Result
from steadybench.runner import lockstep, oneshot
from steadybench.runner.health import Health
from steadybench.runner.lockstep import Sides
from steadybench.runner.meter import Meter, Wanted, process_of
from steadybench.runner.tally import Tally, with_failure_spread

_SEVERAL = "`slice` needs a program that gives one result, since two sides with several drift apart"


class PairTally:
    """The pairs of one result. Only a pair with both values adds a sample to either side."""

    def __init__(self, first: Paired) -> None:
        self._method, self.notes = first.method, first.notes
        self._sides = [None if side is None else Tally() for side in (first.base, first.new)]
        self._log_ratios: list[float] = []
        self.mean_shares: list[tuple[float, float]] = []  # mean / median of each side, by pair
        self._add(first)

    def add(self, pair: Paired) -> None:
        sides = (pair.base, pair.new)
        if all(sides) or any(side and side.status != "ok" for side in sides):
            self._add(pair)

    def paired(self) -> Paired:
        base, new = (tally.result() if tally else None for tally in self._sides)
        whole = new is not None and len(self._log_ratios) == len(new.samples)
        ratios = tuple(self._log_ratios) if whole else ()
        return Paired(base=base, new=new, log_ratios=ratios, method=self._method, notes=self.notes)

    def _add(self, pair: Paired) -> None:
        base, new = pair.base, pair.new
        for tally, result in zip(self._sides, (base, new), strict=True):
            if tally and result:
                tally.add(result)
        self._log_ratios += pair.log_ratios
        if base and new and base.mean and new.mean and base.value and new.value:
            self.mean_shares.append((base.mean / base.value, new.mean / new.value))


class Couple:
    """Benchmarks that one process on each side measures. A side that lacks them is empty."""

    def __init__(self, sides: Sides, *, together: bool) -> None:
        self.sides = sides
        self.tallies: dict[Key, PairTally] = {}
        self.pairs = 0
        self._method = method_for(sides) if together else "alternate"
        self._apart: set[Key] = set()  # results that fell back to alternating

    def take_pair(self, wanted: Wanted, meter: Meter, health: Health) -> None:
        order = (1, 0) if self.pairs % 2 else (0, 1)
        blocked = any(meter.obstacles(side) for side in self.sides if side)
        if blocked or self._method == "alternate":
            self._add(self._alternate(order, wanted, meter, health))
        elif self.pairs == 0:
            self._first_pair(meter, health)
        else:
            if any(wanted(key) for key in self.tallies if key not in self._apart):
                together = self._together(
                    order, lambda k: k not in self._apart and wanted(k), meter
                )
                self._add(self._watched(together, health))
            if apart := set(filter(wanted, self._apart)):
                self._add(self._alternate(order, apart.__contains__, meter, health))
        self.pairs += 1

    def _first_pair(self, meter: Meter, health: Health) -> None:
        """What gives no value beside its partner is tried alone: the two may not fit together."""
        reasons: dict[Key, str] = {}
        for pair in self._watched(self._together((0, 1), lambda key: True, meter), health):
            stopped = [side for side in (pair.base, pair.new) if side and side.status != "ok"]
            if stopped and stopped[0].reason != _SEVERAL:
                reasons[stopped[0].key] = stopped[0].reason or ""
            else:
                self._add([pair])
        if not reasons:
            return
        for pair in self._alternate((0, 1), lambda key: key not in self.tallies, meter, health):
            key = key_of(pair)
            if all(side and side.status == "ok" for side in (pair.base, pair.new)):
                reason = reasons.get(key) or next(iter(reasons.values()))
                note = f"fell back to alternating: the two sides do not run together ({reason})"
                pair = structs.replace(pair, notes=(note,))
                self._apart.add(key)
            self._add([pair])

    def _together(self, order: Sequence[int], wanted: Wanted, meter: Meter) -> Iterator[Paired]:
        if self._method == "lockstep":
            for pair in lockstep.in_lockstep(self.sides, order, wanted, meter):
                whole = key_of(pair) not in self.tallies and self.pairs
                sides = [[side] if side else [] for side in (pair.base, pair.new)]
                yield from self._matched(sides, "lockstep") if whole else [pair]
            return
        sides = lockstep.sliced(self.sides, order, meter)
        if any(sum(result.status == "ok" for result in side) > 1 for side in sides):
            sides = [[oneshot.failure(side[0], _SEVERAL)] for side in self.sides]
        yield from self._matched(sides, "sliced")

    def _alternate(
        self, order: Sequence[int], wanted: Wanted, meter: Meter, health: Health
    ) -> list[Paired]:
        results: list[list[Result]] = [[], []]
        for side in (side for side in order if self.sides[side]):
            with closing(meter.launch(self.sides[side], wanted)) as readings:
                for reading in readings:
                    results[side] += reading.results
                    health.saw(*reading)
        return [pair for pair in self._matched(results, "alternate") if wanted(key_of(pair))]

    def _matched(self, sides: Sequence[list[Result]], method: Method) -> list[Paired]:
        """By label. A side that failed as a whole has failed in each label of the other."""
        by_key = []
        for own, other, benchmarks in zip(sides, sides[::-1], self.sides, strict=True):
            if len(benchmarks) == 1:
                known = [key[1] for key in self.tallies] + [result.label for result in other]
                own = with_failure_spread(benchmarks[0], own, known)
            by_key.append({result.key: result for result in own})
        base, new = by_key
        return [Paired(base=base.get(key), new=new.get(key), method=method) for key in new | base]

    def _watched(self, pairs: Iterator[Paired], health: Health) -> Iterator[Paired]:
        by_key = {benchmark.key: benchmark for benchmark in self.sides[0]}
        for pair in pairs:
            yield pair
            result = pair.base or pair.new
            if result and (benchmark := by_key.get(result.benchmark_key)):
                health.saw(benchmark, [result])

    def _add(self, pairs: Iterator[Paired] | Sequence[Paired]) -> None:
        for pair in pairs:
            if tally := self.tallies.get(key_of(pair)):
                tally.add(pair)
            else:
                self.tallies[key_of(pair)] = PairTally(pair)


def couples_of(
    base: Sequence[Benchmark], new: Sequence[Benchmark], *, together: bool
) -> list[Couple]:
    by_key = [{benchmark.key: benchmark for benchmark in side} for side in (base, new)]
    groups: dict[object, tuple[list[Benchmark], list[Benchmark]]] = {}
    for key in by_key[1] | by_key[0]:
        both = [side.get(key) for side in by_key]
        group = groups.setdefault(tuple(one and process_of(one) for one in both), ([], []))
        for side, benchmark in zip(group, both, strict=True):
            side += [benchmark] if benchmark else []
    return [Couple(sides, together=together) for sides in groups.values()]


def method_for(sides: Sides) -> Method:
    base, new = sides
    if not base or not new:
        return "alternate"
    if base[0].interpretation.format == new[0].interpretation.format == "serve":
        return "lockstep"
    same_file = base[0].interpretation.output and (
        base[0].launch.cwd,
        base[0].interpretation.output,
    ) == (new[0].launch.cwd, new[0].interpretation.output)
    return (
        "sliced" if base[0].launch.slice and new[0].launch.slice and not same_file else "alternate"
    )


def key_of(pair: Paired) -> Key:
    result = pair.new or pair.base
    assert result
    return result.key
