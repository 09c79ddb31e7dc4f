"""One round under any observer. The observers are loaded only when they are needed."""

from collections.abc import Callable
from typing import Literal

from steadybench.runner.builds.own_code import OwnCode
from steadybench.runner.context import MeasureContext, Sides
from steadybench.runner.errors import LaunchError
from steadybench.runner.observers.observer import MeasuringObserver, Observation, Observer, Subject
from steadybench.runner.serving.pool import Pool

MOST_TRACED = 4  # launches of each side, where the trace only explains


def counter(how: Literal["hardware", "valgrind"], context: MeasureContext) -> MeasuringObserver:
    from steadybench.runner.observers.instruction_counts import InstructionCounter

    return InstructionCounter(how, context)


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
