"""The traced launches after a group's timed ones, from which the causes of a change are found."""

from contextlib import closing

from steadybench.model.amounts import DEVICE_TIME
from steadybench.model.benchmark import BUILTIN_SUITE
from steadybench.model.notes.observing import Explaining
from steadybench.model.result import Key
from steadybench.runner.context import MeasureContext
from steadybench.runner.observers.observer import Subject
from steadybench.runner.sampling.observed import has_device_metrics, tracer
from steadybench.runner.sampling.side_group import SideGroup

MOST_TRACED = 4  # launches of each side
_TIME_SHARE = 0.25  # of what the timed launches took


def may_be_traced(group: SideGroup, context: MeasureContext) -> bool:
    """Device metrics bring their own traces. The built-in suite's kernels never change."""
    is_builtin = any(suite == BUILTIN_SUITE for suite, _ in group.benchmarks)
    return context.settings.explain and not (is_builtin or has_device_metrics(group.sides))


def explain(
    group: SideGroup, context: MeasureContext, spare: float = 0.0, most: int = MOST_TRACED
) -> None:
    """If it used an NVIDIA GPU. It may take `spare` seconds, however quick the timing was.

    Whatever goes wrong here is a note, and the verdicts stand.
    """
    if not (
        may_be_traced(group, context) and group.benchmarks.keys() & context.gpu_use.nvidia_users
    ):
        return
    serves = all(one.serves for one in group.benchmarks.values())
    affordable = int(group.rounds * max(_TIME_SHARE, spare / group.seconds))
    # A whole launch needs a second, to show that its counts repeat.
    rounds, done = min(max(affordable, 1 if serves else 2), most), set[Key]()

    def is_wanted(subject: Subject) -> bool:
        return subject.key not in done and bool(group.explained_by(subject))

    group.pool.close()
    with closing(tracer(context, group.pool)) as observer:
        for left in range(rounds, 0, -1):
            seen = group.observe(observer, is_wanted, left)
            for one in seen:
                for samples in group.explained_by(one.subject) if one.error else ():
                    assert one.error
                    samples.add_note(one.subject.side, Explaining.NO_TRACE(reason=one.error.reason))
            busy = {one.subject.key for one in seen if one.amounts.get(DEVICE_TIME, True)}
            done |= {one.subject.key for one in seen if one.error or one.subject.key not in busy}
            if all(one.subject.key in done for one in seen):
                break
