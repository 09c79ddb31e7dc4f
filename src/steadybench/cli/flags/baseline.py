"""The flags that choose a baseline."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated

import typer

from steadybench.cli.flags import shared
from steadybench.model.comparison import DEFAULT_THRESHOLD, WINDOW
from steadybench.tasks.history.compare import Rules

_UPSTREAM_WINDOW = 10


class CompareType(StrEnum):
    AUTO = "auto"
    LATEST = "latest"
    AVERAGE = "average"
    MEDIAN = "median"


@dataclass(frozen=True)
class BaselineFlags:
    """How the baseline is chosen."""

    # --epsilon is upstream's former name for it.
    threshold: Annotated[float, shared.threshold("--threshold", "--epsilon")] = DEFAULT_THRESHOLD
    compare_type: Annotated[
        CompareType,
        typer.Option(
            case_sensitive=False,
            help="The baseline's level. auto: the median of its latest runs since its last step.",
        ),
    ] = CompareType.AUTO
    compare_max: Annotated[
        int | None,
        typer.Option(
            metavar="N", min=1, help="The most baseline runs. Default: 30; 10 for average, median."
        ),
    ] = None
    any_machine: Annotated[
        bool, typer.Option("--any-machine", help="Compare with other machines' runs too.")
    ] = False
    any_arguments: Annotated[
        bool, typer.Option("--any-arguments", help="Compare even where arguments differ.")
    ] = False
    remote: shared.Remote = None
    branch: shared.Branch = shared.DEFAULT_BRANCH

    def rules(self) -> Rules:
        over_window = self.compare_type in (CompareType.AVERAGE, CompareType.MEDIAN)
        return Rules(
            threshold=self.threshold,
            level=self.compare_type.value,
            window=self.compare_max or (_UPSTREAM_WINDOW if over_window else WINDOW),
            any_machine=self.any_machine,
            any_arguments=self.any_arguments,
        )
