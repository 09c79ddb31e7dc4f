"""The flags of `time` that say how often each command is launched. They are hyperfine's."""

from dataclasses import dataclass
from typing import Annotated, Any

import typer
from msgspec import structs

from steadybench.cli.flags.measuring import Launching
from steadybench.machine.cpus import choose_cpus
from steadybench.model.errors import InputError
from steadybench.runner.settings import Settings
from steadybench.tasks.measure.ab_stop_rule import AbOptions

_PATIENCE = 5.0  # seconds for which short commands get more than the usual pairs
_LAUNCHES_ALONE, _ROUNDS_ALONE = 10, 10


def _count(*flags: str, text: str) -> Any:
    return typer.Option(*flags, metavar="N", min=1, max=10_000, help=text)


@dataclass(frozen=True)
class LaunchCount:
    runs: Annotated[int | None, _count("--runs", "-r", text="Exactly N launches.")] = None
    min_runs: Annotated[int | None, _count("--min-runs", "-m", text="At least N launches.")] = None
    max_runs: Annotated[int | None, _count("--max-runs", "-M", text="At most N launches.")] = None

    def applied_to(
        self, launching: Launching, how: AbOptions, *, alone: bool
    ) -> tuple[Settings, AbOptions]:
        least = _one_of(runs=self.runs, min_runs=self.min_runs, iterations=launching.iterations)
        most = _one_of(runs=self.runs, max_runs=self.max_runs, max_pairs=how.max_pairs)
        _one_of(runs=self.runs, budget=how.budget)
        if not alone:  # a budget ends pairs however few they are
            _one_of(min_runs=self.min_runs, budget=how.budget)
        if least and most and least > most:
            raise InputError(f"at least {least} launches contradicts at most {most}")
        if alone and how.method not in ("auto", "alternate"):
            raise InputError(f"--method {how.method} needs two commands")
        usual = min(_LAUNCHES_ALONE, most or _LAUNCHES_ALONE) if alone and not how.budget else None
        settings = structs.replace(
            launching.settings(),
            cpus=choose_cpus("all" if launching.cpus is None else launching.cpus),
            iterations=least or usual,
            rounds=_ROUNDS_ALONE,
            max_launches=most,
            budget=how.budget,
        )
        return settings, structs.replace(how, max_pairs=most, patience=_PATIENCE)


def _one_of(**flags: Any) -> Any:
    given = [name for name, value in flags.items() if value]
    if len(given) > 1:
        raise InputError(f"--{given[0]} contradicts --{given[1]}".replace("_", "-"))
    return flags[given[0]] if given else None
