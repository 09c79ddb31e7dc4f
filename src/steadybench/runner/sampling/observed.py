"""A group's untimed launches: those that give its counts and device metrics, and its causes."""

from collections.abc import Callable, Sequence

from msgspec import structs

from steadybench.model.amounts import DEVICE_METRICS
from steadybench.model.result import Key
from steadybench.runner.builds.own_code import OwnCode
from steadybench.runner.context import MeasureContext, Round, Sides
from steadybench.runner.errors import LaunchError
from steadybench.runner.observers.observer import MeasuringObserver, Observation, Observer, Subject
from steadybench.runner.serving.pool import Pool


def observers_for(sides: Sides, context: MeasureContext, pool: Pool) -> list[MeasuringObserver]:
    """Those whose series were asked for."""
    observers: list[MeasuringObserver] = []
    if has_device_metrics(sides):
        observers.append(tracer(context, pool))
    if how := context.settings.count:
        from steadybench.runner.observers.instruction_counts import InstructionCounter

        observers.append(InstructionCounter(how, context))
    return observers


def has_device_metrics(sides: Sides) -> bool:
    chosen = (one.interpretation.metrics for own in sides.values() for one in own)
    return any(DEVICE_METRICS.keys() & metrics for metrics in chosen)


def tracer(context: MeasureContext, pool: Pool) -> MeasuringObserver:
    from steadybench.runner.observers.cuda.tracer import Tracer

    return Tracer(context, pool)


def observed_round(
    observer: Observer,
    sides: Sides,
    is_wanted: Callable[[Subject], bool],
    context: MeasureContext,
    own_code: OwnCode,
    *,
    together: bool,
    ahead: int = 1,
) -> list[Observation]:
    """Each side is prepared for its launch. Only `together` may several be alive at once."""
    if together and len(sides) > 1 and not any(context.obstacle(own[0]) for own in sides.values()):
        return list(observer.round(own_code.together(sides), is_wanted, ahead))
    seen: list[Observation] = []
    for side, own in sides.items():
        if stop := context.obstacle(own[0]):
            error = LaunchError(stop.reason or "", stop.status, stop.exit_code, stop.output)
            seen += (Observation(Subject(side, one), error=error) for one in own)
        else:
            alone = {side: own_code.alone(side, own)}
            seen += observer.round(alone, is_wanted, ahead if len(sides) == 1 else 1)
    return seen


def as_rounds(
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
