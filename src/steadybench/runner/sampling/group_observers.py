"""A group's untimed launches: those that give counts and device metrics, and those that explain."""

import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import closing

from msgspec import structs

from steadybench.model.amounts import DEVICE_TIME
from steadybench.model.benchmark import BUILTIN_SUITE
from steadybench.model.notes.observing import Explaining
from steadybench.model.result import Key
from steadybench.runner.builds.own_code import OwnCode
from steadybench.runner.context import MeasureContext, Round, Sides, Wanted
from steadybench.runner.observers.observer import MeasuringObserver, Observation, Observer, Subject
from steadybench.runner.observers.rounds import counter, observed_round, tracer
from steadybench.runner.sampling.paired_samples import PairedSamples
from steadybench.runner.serving.pool import Pool


class GroupObservers:
    def __init__(
        self,
        sides: Sides,
        samples_of: Mapping[Key, Sequence[PairedSamples]],
        context: MeasureContext,
        own_code: OwnCode,
        pool: Pool,
    ) -> None:
        """`samples_of` is the group's own, by benchmark, and grows as it is measured."""
        self._sides, self._samples_of, self._context = sides, samples_of, context
        self._own_code, self._pool, self._rounds = own_code, pool, 0
        self._benchmarks = [one for own in sides.values() for one in own]
        self.has_device_metrics = any(one.interpretation.traced_metrics for one in self._benchmarks)
        self.measuring = [tracer(context, pool)] if self.has_device_metrics else []
        self.measuring += [counter(how, context)] if (how := context.settings.count) else []

    @property
    def may_explain(self) -> bool:
        """Device metrics bring their own traces. The built-in suite's kernels never change."""
        is_builtin = any(one.suite == BUILTIN_SUITE for one in self._benchmarks)
        return self._context.settings.explain and not (is_builtin or self.has_device_metrics)

    @property
    def has_used_nvidia(self) -> bool:
        return any(one.key in self._context.gpu_use.nvidia_users for one in self._benchmarks)

    def measure(
        self, observer: MeasuringObserver, wanted: Wanted, ahead: int, *, together: bool
    ) -> Iterator[Round]:
        """A round of its series, unless the timed launches have failed on all sides."""

        def is_wanted(subject: Subject) -> bool:
            is_timed = bool(subject.benchmark.interpretation.timed_metrics)
            alive = (self._explained_by(subject._replace(side=side)) for side in self._sides)
            is_alive = not is_timed or any(not one.observer for own in alive for one in own)
            return is_alive and any(wanted(key, subject.side) for key in observer.keys(subject))

        started = time.perf_counter()
        seen = self._round(observer, is_wanted, ahead, together)
        seen = [one for one in seen if not one.error or is_wanted(one.subject)]
        yield from _as_rounds(observer, seen, time.perf_counter() - started)
        for one in (one for one in seen if not one.error):
            own = self._with_keys(one.subject, observer.keys(one.subject))
            for samples in self._explained_by(one.subject) if observer.explains_time else own:
                samples.add_amounts(one.subject.side, one.amounts)

    def explain(self, rounds: int, most: int, *, together: bool) -> None:
        """What varies from call to call gets the `most` rounds. Whatever goes wrong is a note."""
        done, varying = set[Key](), set[Key]()

        def is_wanted(subject: Subject) -> bool:
            return subject.key not in done and any(map(is_traced, self._explained_by(subject)))

        def is_traced(samples: PairedSamples) -> bool:
            """Implementations that took turns are not: that would double the wait for them."""
            named = (one.implementation for one in samples.sides.values())
            return len(self._sides) > 1 or not any(named)

        self._pool.close()
        if not any(is_traced(one) for own in self._samples_of.values() for one in own):
            return
        with closing(tracer(self._context, self._pool)) as observer:
            for number in range(most):
                seen = self._round(
                    observer, is_wanted, (most if varying else rounds) - number, together
                )
                for one in seen:
                    self._keep(one, Explaining.NO_TRACE)
                varying |= {one.subject.key for one in seen if one.varies}
                busy = {one.subject.key for one in seen if one.amounts.get(DEVICE_TIME, True)}
                going_on = busy if number + 1 < rounds else varying
                done |= {
                    one.subject.key for one in seen if one.error or one.subject.key not in going_on
                }
                if all(one.subject.key in done for one in seen):
                    break

    def count_calls(self, keys: Collection[Key], *, together: bool) -> None:
        """For these results. A second launch shows which counts do not repeat."""
        from steadybench.runner.observers.call_counts import CallCounter, differing_only

        def is_wanted(subject: Subject) -> bool:
            return any(one.key in keys for one in self._explained_by(subject))

        self._pool.close()
        with closing(CallCounter(self._context, self._pool)) as observer:
            for ahead in 2, 1:
                for one in differing_only(self._round(observer, is_wanted, ahead, together)):
                    self._keep(one, Explaining.NO_CALLS)

    def close(self) -> None:
        for observer in self.measuring:
            observer.close()

    def _round(
        self, observer: Observer, is_wanted: Callable[[Subject], bool], ahead: int, together: bool
    ) -> list[Observation]:
        self._rounds += 1
        sides = dict(sorted(self._sides.items(), reverse=self._rounds % 2 == 0))
        context, own_code = self._context, self._own_code
        return observed_round(
            observer, sides, is_wanted, context, own_code, together=together, ahead=ahead
        )

    def _keep(self, seen: Observation, on_error: Explaining) -> None:
        for samples in self._explained_by(seen.subject):
            if seen.error:
                samples.add_note(seen.subject.side, on_error(reason=seen.error.reason))
            else:
                samples.add_amounts(seen.subject.side, seen.amounts)

    def _explained_by(self, subject: Subject) -> list[PairedSamples]:
        """The results with values that its trace bears on. Counts have amounts of their own."""
        own = self._samples_of[subject.benchmark.key]
        if case := subject.case:
            metrics = subject.benchmark.interpretation.metrics or [""]
            own = self._with_keys(subject, {case.blank(metric).key for metric in metrics})
        return [one for one in own if one.has_value(subject.side) and not one.is_counted]

    def _with_keys(self, subject: Subject, keys: Collection[Key]) -> list[PairedSamples]:
        return [one for one in self._samples_of[subject.benchmark.key] if one.key in keys]


def _as_rounds(
    observer: MeasuringObserver, seen: Sequence[Observation], seconds: float
) -> list[Round]:
    """One for each subject. Its results share the `seconds` that all of this took."""
    rounds: dict[Key, Round] = {}
    for one in seen:
        (side, benchmark, *_), results = one.subject, observer.results(one)
        share = seconds / len(seen) / max(len(results), 1)
        taken = rounds.get(one.subject.key, Round(benchmark, {}))
        taken.results[side] = [structs.replace(result, seconds=share) for result in results]
        reports = {(result.key, side): one.report for result in results if one.report}
        rounds[one.subject.key] = taken._replace(reports={**taken.reports, **reports})
    return list(rounds.values())
