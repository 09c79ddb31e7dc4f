"""Variants measured against a base, as a comparison."""

from collections.abc import Sequence

from msgspec import structs

from steadybench.judge.causes import causes_in_pairs, spread_causes
from steadybench.judge.pairs.compare import PairRule, judge_pairs
from steadybench.model.comparison import JUDGED, Comparison, Row
from steadybench.model.notes.measuring import Pairing
from steadybench.model.paired import Paired
from steadybench.model.plan import Plan
from steadybench.model.progress import Progress
from steadybench.plan.differences import differences_between
from steadybench.plan.lost import lost_differences
from steadybench.runner.settings import Settings
from steadybench.tasks.measure.ab_stop_rule import AbOptions, Measured, measure_pairs
from steadybench.tasks.measure.measured_run import empty_run, stored, without_clashes


def measure_ab(
    plans: Sequence[Plan], settings: Settings, options: AbOptions, progress: Progress
) -> Comparison:
    """The first plan is the base."""
    for warning in differences_of(plans)[1]:
        progress.warn(warning)
    measured = _with_lost(plans, measure_pairs(plans, settings, options, progress))
    found = judged(plans, measured, settings, options)
    differences, same = differences_of(plans)  # now that `prepare` has built their programs
    return structs.replace(found, differences=differences, notes=(*found.notes, *same))


def _with_lost(plans: Sequence[Plan], measured: Measured) -> Measured:
    pairs = []
    for plan, own in zip(plans[1:], measured.pairs, strict=True):
        lost = lost_differences(plans[0], plan)
        notes = (lost.get(pair.new.benchmark_key, ()) if pair.new else () for pair in own)
        noted = zip(own, notes, strict=True)
        pairs.append([structs.replace(pair, notes=(*pair.notes, *more)) for pair, more in noted])
    return structs.replace(measured, pairs=pairs)


def differences_of(plans: Sequence[Plan]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """What differs from the base, and a note for each side in which nothing does."""
    differences, same = list[str](), list[str]()
    for plan, name in zip(plans[1:], side_names(plans)[1:], strict=True):
        prefix, found = f"{name}: " if len(plans) > 2 else "", differences_between(plans[0], plan)
        differences += (prefix + text for text in found)
        if not found:
            same.append(Pairing.SAME_AS_BASE(name=name) if prefix else Pairing.SAME_SIDES())
    return tuple(differences), tuple(same)


def side_names(plans: Sequence[Plan]) -> list[str]:
    return [
        p.variant.name or p.variant.ref or ("new" if n else "base") for n, p in enumerate(plans)
    ]


def judged(
    plans: Sequence[Plan], measured: Measured, settings: Settings, options: AbOptions
) -> Comparison:
    names, pairs = side_names(plans), [_distinct(own) for own in measured.pairs]
    bases = {pair.base.key: pair.base for own in pairs for pair in own if pair.base}
    results = [bases.values(), *([pair.new for pair in own if pair.new] for own in pairs)]
    base_run, run, *further = (
        structs.replace(
            empty_run(
                plan, settings, name=options.name if side else names[0], machine=options.machine
            ),
            variant=names[side],
            results=without_clashes(map(stored, results[side])),
        )
        for side, plan in enumerate(plans)
    )
    return Comparison(
        run=run,
        base_run=base_run,
        further_runs=tuple(further),
        rows=tuple(
            structs.replace(row, variant=name)
            for name, own in zip(names[1:], pairs, strict=True)
            for row in _explained_rows(own, measured.rule, names[0])
        ),
        threshold=options.threshold,
        notes=measured.notes,
    )


def _explained_rows(pairs: Sequence[Paired], rule: PairRule, baseline: str) -> list[Row]:
    rows = []
    for pair in pairs:
        row = judge_pairs(pair, rule, baseline)
        if pair.base and pair.new and row.verdict in JUDGED:
            row = structs.replace(row, causes=causes_in_pairs(pair.base, pair.new))
        rows.append(row)
    return spread_causes(rows, [pair.new for pair in pairs])


def _distinct(pairs: Sequence[Paired]) -> list[Paired]:
    """A label that two benchmarks print stays with the first. The second has failed."""
    named = without_clashes(side for pair in pairs if (side := pair.new or pair.base))
    return [
        pair if side in (pair.new, pair.base) else Paired(base=None, new=side)
        for pair, side in zip(pairs, named, strict=False)
    ]
