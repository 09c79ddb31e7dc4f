"""The flags that name a run and its baselines."""

from dataclasses import dataclass
from typing import Annotated

import typer

from steadybench.model.run import Run
from steadybench.store.folder import Store
from steadybench.store.names import check_name
from steadybench.suites.targets import target_of

EXPERIMENT = "experiment"
_LOCAL = "local"
_THIS_RUN = "This PR"  # upstream's name for it


@dataclass(frozen=True)
class Naming:
    save: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="The run's name. Default: local; experiment if a flag changes what is under test.",
        ),
    ] = None
    no_save: Annotated[bool, typer.Option("--no-save", help="Store nothing.")] = False
    compare: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A baseline; repeatable. Default: the run's own name."),
    ] = None
    relative_perf: Annotated[
        str, typer.Option(metavar="NAME", help="Judge this stored run, in place of the new one.")
    ] = _THIS_RUN

    def names(
        self, store: Store, target: str | None, *, is_experiment: bool
    ) -> tuple[str, tuple[str, ...]]:
        """The run's name and those of its baselines."""
        suffix = f"_{target_of(target).suffix}" if target else ""

        def suffixed(name: str) -> str:
            return name.removesuffix(suffix) + suffix

        default = EXPERIMENT if is_experiment else _LOCAL
        name = check_name(suffixed(default if self.save is None else self.save))
        if not self.compare:
            return name, (name if self.save else suffixed(_LOCAL),)
        chosen = [
            suffixed(n) if store.has(suffixed(n)) or suffixed(n) == name else n
            for n in self.compare
        ]
        for baseline in chosen:
            if "@" in baseline or store.is_file(baseline):
                store.find(baseline)
            elif baseline != name:  # its own name may well be new
                store.require(baseline)
        return name, tuple(dict.fromkeys(chosen))

    def judged(self, store: Store, name: str) -> Run | None:
        """The stored run that the report is about, unless it is about the new one."""
        return None if self.relative_perf in (_THIS_RUN, name) else store.find(self.relative_perf)


def had_compare_flag(run: Run) -> bool:
    """Whether its baselines are other than the one that it would have had by default."""
    is_experiment = run.name.startswith(EXPERIMENT)
    default = run.name.replace(EXPERIMENT, _LOCAL, 1) if is_experiment else run.name
    return run.baselines not in ((default,), (run.name,))
