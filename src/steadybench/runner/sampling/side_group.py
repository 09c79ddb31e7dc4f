"""The sides of benchmarks that one process on each side measures, round after round."""

import time
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

from msgspec import structs

from steadybench.formats.checks import prints_labels
from steadybench.model.benchmark import Benchmark
from steadybench.model.comparison import Method
from steadybench.model.errors import InputError
from steadybench.model.notes.building import Building
from steadybench.model.notes.checking import Checking
from steadybench.model.notes.measuring import Measuring, Pairing
from steadybench.model.result import Key, Result
from steadybench.runner.builds.own_code import OwnCode
from steadybench.runner.context import BASE, MeasureContext, Round, Sides, Wanted, planned_outcome
from steadybench.runner.observers.observer import Observer
from steadybench.runner.observers.rounds import MOST_TRACED
from steadybench.runner.oneshot.launching import is_timed
from steadybench.runner.sampling.device_health import DeviceHealth
from steadybench.runner.sampling.group_observers import GroupObservers
from steadybench.runner.sampling.paired_samples import PairedSamples, Series
from steadybench.runner.sampling.rounds import method_for, take_round
from steadybench.runner.serving.pool import Pool

# Launches on a throttled or shared GPU that are taken again. If it lasts longer, they are marked.
_RETAKES = 2
_IN_TURN = "alternate", "by-case"  # the methods that never have two sides alive at once
_MOST_BRIEF_LAUNCHES, _MOST_BRIEF_PROCESSES = 460, 81  # each is a look of the paired test
# Seconds for each row of a large suite, which its undecided rows share. It has more while over this
# share of them is undecided, since such a report is of little use.
_ROW_PATIENCE, _IF_MANY_ARE_OPEN, _MANY = 1.8, 3.0, 0.1
_SILENCE = 10.0  # seconds of a large suite's first round, after which it tells how far it is
_FINAL = Pairing.SEVERAL, Checking.UNFAIR  # failures that the other sides' company cannot cause
_EXPLAINING_SHARE = 0.25  # of the time that its rounds took
_DWARFS_A_LOG = 2.0  # seconds of a launch, beside which the dynamic loader's log costs nothing


class SideGroup:
    """What the scheduler takes rounds of. A side that lacks these benchmarks is left out."""

    def __init__(
        self,
        sides: Sides,
        asked: str,
        context: MeasureContext,
        health: DeviceHealth,
        retakes: int,
    ) -> None:
        self.sides, self.rounds, self.pool = sides, 0, Pool()
        self._seconds = 0.0  # that its rounds have taken, builds aside
        self._undecided = 0  # rows, before the latest round
        self.benchmarks = {one.key: one for own in sides.values() for one in own}
        self.samples: dict[Key, PairedSamples] = {}  # by result
        self.samples_of: dict[Key, list[PairedSamples]] = defaultdict(list)  # by benchmark
        self._method, self._context, self._health = method_for(sides, asked), context, health
        self._asked, self._own_code = asked, OwnCode(sides, context.preparations)
        self._notes: tuple[str, ...] = ()  # for all its results
        self._most_retakes, self._retakes = retakes, Counter[Key]()
        self.observers = GroupObservers(sides, self.samples_of, context, self._own_code, self.pool)

    @property
    def title(self) -> str:
        (_, first), *others = self.benchmarks
        return f"{first} and {len(others)} more" if others else first

    @property
    def has_spares(self) -> bool:
        return self.pool.has_spares

    @property
    def most_brief(self) -> int:
        """The rounds that may be worth taking of it; 0 unless it is measured briefly."""
        if self._method == "by-case":
            return _MOST_BRIEF_LAUNCHES
        return _MOST_BRIEF_PROCESSES * any(one.launch.brief for one in self.benchmarks.values())

    @property
    def patience_left(self) -> float:
        rows = len(self.samples) * (len(self.sides) - 1) if self.most_brief else 0
        each = _IF_MANY_ARE_OPEN if self._undecided > _MANY * rows else _ROW_PATIENCE
        return each * rows - self._seconds

    def open_series(self, benchmark: Key) -> list[Series]:
        alive = (samples for samples in self.samples_of[benchmark] if samples.is_open(BASE))
        return [Series(one, side) for one in alive for side in self.sides if one.is_open(side)]

    def take_round(self, wanted: Collection[Series], ahead: int) -> Iterator[Key]:
        """The base is launched for every series that is wanted, and new results are welcome."""
        asked = {Series(one, s) for one, side in wanted for s in (BASE, side) if s in self.sides}
        known, is_whole, started = dict(self.samples), True, time.perf_counter()
        told, preparing = started, self._context.preparations.seconds

        def is_wanted(key: Key, side: int) -> bool:
            return key not in known or (known[key], side) in asked

        self.rounds += 1
        self._undecided = sum(side != BASE for _, side in wanted)
        if self.rounds == 1:
            self._settle_method()
        self.pool.ahead = ahead if self._method == "lockstep" else 1
        for taken in self._later_round(asked, is_wanted) if known else self._first_round():
            is_whole = is_whole and taken.failure is None
            self._add(taken, is_wanted)
            if taken.benchmark.interpretation.case is not None and not self.observers.measuring:
                yield taken.benchmark.key  # this was all of it
            self._health.saw(taken)
            if self.most_brief and not known and time.perf_counter() > told + _SILENCE:
                told = time.perf_counter()
                self._context.progress.say(f"first pair: {len(self.samples)} results so far")
        for observer in self.observers.measuring:
            if known and not any(one.samples.observer is observer for one in asked):
                continue
            if not observer.explains_time:  # a log's variables move the heap, and so a count
                self._own_code.stop_watching()
            for taken in self.observers.measure(
                observer, is_wanted, ahead, together=self._together
            ):
                is_whole = is_whole and taken.failure is None
                self._add(self._own_code.as_planned(taken), is_wanted, observer)
        for samples, side in asked if is_whole else ():
            samples.chances[side] += 1
        if self.rounds == 1:
            self._check_own_code()
        preparing = (self._context.preparations.seconds - preparing) * (self.rounds == 1)
        self._seconds += time.perf_counter() - started - preparing

    def explain(self, spare: float = 0.0, most: int = MOST_TRACED) -> None:
        """Traces it, if it used an NVIDIA GPU: for its share of the time, or `spare` seconds."""
        if not (self.observers.may_explain and self.observers.has_used_nvidia):
            return
        # A case's many calls tell more than a whole launch, which needs a second to show its noise.
        serves = all(one.serves for one in self.benchmarks.values())
        least, spare = (1, spare / 2) if serves else (2, spare)
        affordable = int(self.rounds * max(_EXPLAINING_SHARE, spare / self._seconds))
        self.observers.explain(min(max(affordable, least), most), most, together=self._together)

    def count_calls(self, keys: Collection[Key]) -> None:
        """For these results, unless a trace of an NVIDIA GPU tells more."""
        if not self.observers.has_used_nvidia:
            self.observers.count_calls(keys, together=self._together)

    def close(self) -> None:
        self.pool.close()
        self.observers.close()
        for problem in self._context.preparations.end(self.benchmarks):
            self._context.progress.warn(f"cleaning up failed: {problem}")

    @property
    def _together(self) -> bool:
        """Whether its sides have been alive at once for all that was timed."""
        timed = (one.method for one in self.samples.values() if not one.observer)
        return {self._method, *timed} == {"lockstep"}

    def _settle_method(self) -> None:
        """What the sides' preparations leave behind may keep them from being alive at once."""
        if len(self.sides) == 1 or self._method in _IN_TURN:
            return
        if note := self._own_code.why_not_together():
            if self._asked != "auto":
                raise InputError(f"--method {self._asked} cannot measure {self.title!r}: {note}")
            self._method, self._notes = "alternate", (Building.ALTERNATES(reason=note),)

    def _check_own_code(self) -> None:
        self._own_code.stop_watching()
        for side in self.sides:
            fault, lost = self._own_code.fault(side), self._own_code.lost(side)
            had_no_gpu = self._own_code.had_no_gpu(side)
            for samples in self.samples.values():
                samples.side_notes[side] = lost
                samples.had_no_gpu |= bool(had_no_gpu)
                if had_no_gpu is False:
                    samples.add_note(side, Building.DRIVER_UNUSED())
                if fault and (result := samples.result(side)):
                    failed = structs.replace(
                        result, status="failed", value=None, reason=fault, seconds=0.0
                    )
                    samples.sides[side].add(failed)

    def _first_round(self) -> Iterator[Round]:
        """What gives no value beside the other sides is tried alone: they may not fit together."""
        notes: dict[Key, str] = {}
        if not any(one.interpretation.timed_metrics for one in self.benchmarks.values()):
            return
        for taken in self._launch(self.sides, self._method, lambda key, side: True):
            stop = next((result for result in taken.flat if result.status != "ok"), None)
            was_alone = taken.method in _IN_TURN or len(self.sides) == 1
            if stop and not was_alone and not any(one.is_kind_of(stop.reason) for one in _FINAL):
                notes[stop.key] = Pairing.FELL_BACK(reason=stop.reason or "")
            elif taken.objection and not stop:
                notes[taken.benchmark.key] = taken.objection
            else:
                yield taken
        if not notes:
            return
        known = set(self.samples)
        yield from self._launch(self.sides, "alternate", lambda key, side: key not in known)
        for key in self.samples.keys() - known:
            samples = self.samples[key]
            if not all(map(samples.is_open, self.sides)):  # so the company was not to blame
                samples.method = self._method
            elif len(samples.sides) > 1:
                samples.notes += (notes.get(key) or next(iter(notes.values())),)

    def _later_round(self, asked: Collection[Series], wanted: Wanted) -> Iterator[Round]:
        """Each result keeps the method that worked for it in the first round."""
        asked = [one for one in asked if not one.samples.observer]
        for method in sorted({samples.method for samples, _ in asked}):

            def is_own(key: Key, side: int, method: Method = method) -> bool:
                samples = self.samples.get(key)
                return samples is None or (samples.method == method and wanted(key, side))

            sides = {side for samples, side in asked if samples.method == method}
            yield from self._launch(sides, method, is_own)

    def _launch(self, chosen: Iterable[int], method: Method, wanted: Wanted) -> Iterator[Round]:
        order = sorted(chosen, reverse=self.rounds % 2 == 0)
        sides = {side: self.sides[side] for side in order}
        context, own_code = self._context, self._own_code
        rounds = take_round(sides, method, wanted, context, own_code, self.pool, self._must_repeat)
        return map(own_code.as_planned, rounds)

    def _must_repeat(self, taken: Round) -> bool:
        """A failure may be due to the pool's other processes, and a value to the GPU's state."""
        if (failure := taken.failure) and taken.method == "lockstep" and self.pool.is_crowded:
            self.pool.give_up()
            if samples := self.samples.get(failure.key):
                samples.notes += (Measuring.CROWDED_OUT(reason=failure.reason),)
            return True
        if is_timed(taken.benchmark) and self._own_code.stop_watching():
            return not failure and min(one.seconds for one in taken.flat) < _DWARFS_A_LOG
        disturbed = [one.key for one in taken.flat if one.gpu and one.gpu.may_pass]
        if failure or not disturbed:
            return False
        self._retakes[disturbed[0]] += 1
        return self._retakes[disturbed[0]] <= self._most_retakes

    def _add(self, taken: Round, wanted: Wanted, observer: Observer | None = None) -> None:
        by_key: dict[Key, dict[int, Result]] = defaultdict(dict)
        for side in sorted(taken.results, reverse=True):
            for result in self._with_failure_spread(taken, side, observer):
                if len(self.sides) == 1 or wanted(result.key, side):
                    by_key[result.key][side] = result
        for key, results in by_key.items():
            if key not in self.samples:
                benchmark, siblings = taken.benchmark, self.samples_of[taken.benchmark.key]
                # A program's amounts are its launches', however many results it prints.
                is_further = siblings and prints_labels(benchmark) and not benchmark.serves
                self.samples[key] = PairedSamples(
                    key,
                    benchmark,
                    taken.method,
                    self.rounds,
                    self._notes,
                    observer,
                    keeps_amounts=self._context.settings.explain
                    and bool(observer or not is_further),
                )
                siblings.append(self.samples[key])
            self.samples[key].add(results, taken)

    def _with_failure_spread(
        self, taken: Round, side: int, observer: Observer | None
    ) -> list[Result]:
        """A launch that failed as a whole says so last. Each known result that it lacks failed."""
        owner, results = taken.benchmark.key, taken.results[side]
        if not results or results[-1].status != "failed" or results[-1].key != owner:
            return results
        *given, failure = results
        own = (key for key, samples in self.samples.items() if samples.observer is observer)
        known = [key for key in own if self.samples[key].benchmark.key == owner]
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
    sides: Sequence[Sequence[Benchmark]], context: MeasureContext, method: str = "auto"
) -> list[SideGroup]:
    """Benchmarks are matched between the sides by their key. `method` is that of `--method`."""
    by_key = [{benchmark.key: benchmark for benchmark in side} for side in sides]
    groups: dict[object, dict[int, list[Benchmark]]] = {}
    for key in {key: None for side in by_key for key in side}:
        each = {number: side[key] for number, side in enumerate(by_key) if key in side}
        group = groups.setdefault(tuple((n, _process_of(one)) for n, one in each.items()), {})
        for number, benchmark in each.items():
            group.setdefault(number, []).append(benchmark)
    context.preparations.expect({n: own[0] for n, own in g.items()} for g in groups.values())
    # Several sides meet the same disturbance of the GPU, which their ratio cancels.
    health, retakes = DeviceHealth(context), _RETAKES if len(sides) == 1 else 0
    return [SideGroup(g, method, context, health, retakes) for g in groups.values()]


def _process_of(benchmark: Benchmark) -> object:
    """Equal for benchmarks that one process can serve."""
    if benchmark.interpretation.case is None or planned_outcome(benchmark):
        return benchmark.key
    return repr(benchmark.launch)
