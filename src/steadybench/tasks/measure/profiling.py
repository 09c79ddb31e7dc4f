"""One benchmark under each observer that can tell of it, and a profile from each."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from datetime import UTC, datetime
from itertools import count
from typing import NamedTuple

from msgspec import Struct

from steadybench.formats.registry import format_named
from steadybench.judge.pairs.profiles import Attribution, attribute, leader_is_clear, tabulate
from steadybench.model.amounts import INSTRUCTIONS, NANOSECONDS
from steadybench.model.benchmark import Benchmark
from steadybench.model.profile import Profile, Source
from steadybench.model.result import Key
from steadybench.runner.builds.own_code import OwnCode
from steadybench.runner.context import MeasureContext
from steadybench.runner.errors import LaunchError
from steadybench.runner.observers.observer import Observation, Observer, Subject
from steadybench.runner.observers.perf import Perf
from steadybench.runner.observers.profiler import Profiler, StackSampler
from steadybench.runner.observers.python_stacks import PySpy, is_python_case
from steadybench.runner.observers.rounds import MOST_TRACED, counter, observed_round, tracer
from steadybench.runner.sampling.scheduler import USUAL_PAIRS, Limits, observe
from steadybench.runner.serving.pool import Pool
from steadybench.stats.paired import FEWEST_PAIRS, looks

Wanted = Callable[[Key], bool]
_BySide = dict[int, list[Observation]]


class ProfileOptions(Struct, frozen=True, kw_only=True):
    name: str
    variant: str | None = None  # the side of `ab` that is set against its base
    max_pairs: int = USUAL_PAIRS
    budget: float = 60.0  # seconds for each benchmark, after which it gets no further pair
    has_perf: bool = True
    graphs_only: bool = False  # one flame graph for each, and no table without one


class Unprofiled(NamedTuple):
    label: str
    error: LaunchError


class Way(NamedTuple):
    source: Source
    observer: Observer
    unit: str
    sampler: StackSampler | None = None


def ways_to_profile(
    benchmark: Benchmark, context: MeasureContext, options: ProfileOptions
) -> list[Way]:
    """The steadiest first."""
    ways = []
    if context.gpus.has_nvidia_files and not options.graphs_only:
        ways.append(Way("device", tracer(context, Pool()), NANOSECONDS))
    # The counts of a program that fills a time do not follow its speed.
    times_itself = format_named(benchmark.interpretation.format).times_itself
    if (how := context.settings.count) and not options.graphs_only and not times_itself:
        ways.append(Way("instructions", counter(how, context), INSTRUCTIONS))
    samplers: dict[Source, StackSampler] = {"python": PySpy()} if is_python_case(benchmark) else {}
    if options.has_perf and not (samplers and options.graphs_only):
        samplers["cpu"] = Perf(context.launcher)
    return ways + [
        Way(name, Profiler(one, context), one.unit, one) for name, one in samplers.items()
    ]


class Profiling:
    """`sides` is the benchmark alone, or its base and its new side."""

    def __init__(
        self, sides: Sequence[Benchmark], context: MeasureContext, options: ProfileOptions
    ) -> None:
        self._sides = {side: [one] for side, one in enumerate(sides)}
        self._context, self._options, self._new = context, options, sides[-1]
        self._own_code = OwnCode(self._sides, context.preparations)
        self._own_code.stop_watching()
        serve = len(sides) > 1 and all(
            one.serves and one.launch.slice is not False for one in sides
        )
        self._together = serve and not self._own_code.why_not_together()

    def profiles(self, way: Way, wanted: Wanted) -> Iterator[Profile | Unprofiled]:
        """One for each served case that all sides have, or else for the program as a whole."""
        if len({own[0].serves for own in self._sides.values()}) > 1:
            yield Unprofiled(self._new.name, LaunchError("only one side speaks the serve protocol"))
            return
        seen: dict[Key, _BySide] = defaultdict(lambda: defaultdict(list))
        with closing(way.observer):
            observe(self._rounds(way, wanted, seen), Limits(self._most(way)), lambda all_: all_[-1])
        for (_, label), sides in seen.items():
            if error := next(
                (one.error for own in sides.values() for one in own if one.error), None
            ):
                yield Unprofiled(label, error)
            elif len(sides) == len(self._sides) and (found := self._attributed(way, sides)).new:
                yield self._profile(way, sides[max(sides)], found)

    def _most(self, way: Way) -> int:
        least = self._context.settings.iterations or 1
        if len(self._sides) == 1:
            return least
        usual = self._options.max_pairs if way.sampler else MOST_TRACED
        return max(min(usual, self._options.max_pairs), least)

    def _rounds(self, way: Way, wanted: Wanted, seen: dict[Key, _BySide]) -> Iterator[bool]:
        """Each adds to `seen`, and says whether every subject has had enough."""
        done, seconds = set[Key](), defaultdict[Key, float](float)

        def is_wanted(subject: Subject) -> bool:
            is_whole = not (subject.case or subject.label)
            return subject.key not in done and (is_whole or wanted(subject.key))

        for number in count():
            started, order = time.monotonic(), sorted(self._sides, reverse=number % 2 == 1)
            taken = observed_round(
                way.observer,
                {side: self._sides[side] for side in order},
                is_wanted,
                self._context,
                self._own_code,
                together=self._together,
                ahead=self._most(way) - number,
            )
            for one in taken:
                seen[one.subject.key][one.subject.side].append(one)
                seconds[one.subject.key] += (time.monotonic() - started) / len(taken)
            done |= {
                key for key in seen.keys() - done if self._is_enough(way, seen[key], seconds[key])
            }
            yield done == seen.keys()

    def _is_enough(self, way: Way, sides: _BySide, seconds: float) -> bool:
        latest = [own[-1] for own in sides.values()]
        if len(sides) < len(self._sides) or any(one.error for one in latest):
            return True
        pairs, least = min(map(len, sides.values())), self._context.settings.iterations or 1
        if all(one.is_blank for one in latest) or (
            pairs >= FEWEST_PAIRS and seconds > self._options.budget
        ):
            return True
        if not way.sampler or len(sides) == 1 or pairs < least:
            return False
        is_look = pairs in looks(self._options.max_pairs)
        return is_look and leader_is_clear(self._attributed(way, sides).functions)

    def _attributed(self, way: Way, sides: _BySide) -> Attribution:
        new, base = sides[max(sides)], sides[0] if len(sides) > 1 else []
        if not way.sampler:
            return tabulate([one.amounts for one in new], [one.amounts for one in base])
        now, old = ([one.sampled for one in own if one.sampled] for own in (new, base))
        return attribute(now, old, in_lockstep=self._together)

    def _profile(self, way: Way, launches: Sequence[Observation], found: Attribution) -> Profile:
        subject = launches[0].subject
        per = "iteration" if subject.case else "launch"
        if format_named(self._new.interpretation.format).times_itself:
            per = "run of each kernel" if way.source == "device" else "iteration"
        return Profile(
            name=self._options.name,
            date=datetime.now(UTC),
            suite=self._new.suite,
            label=subject.key[1],
            variant=self._options.variant,
            source=way.source,
            unit=way.unit,
            per=per,
            launches=len(launches),
            notes=tuple(way.sampler.notes if way.sampler else ()),
            **found._asdict(),
        )
