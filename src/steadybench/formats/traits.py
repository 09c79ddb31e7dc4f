"""What a format says of itself."""

from collections.abc import Callable, Iterable
from pathlib import Path

from msgspec import Struct

from steadybench.formats.case_flags import CaseFlags
from steadybench.formats.reading import Output, Reading, Snapshot
from steadybench.model.benchmark import Interpretation
from steadybench.model.metrics import statistic


class Format(Struct, frozen=True, kw_only=True):
    read: Callable[[Output, Interpretation], Iterable[Reading]] = lambda output, how: ()
    expects: str = ""  # ends the sentence "no results; expected ..."
    looks_like: tuple[str, ...] = ()  # regexes, any of which finds a file of this format

    metrics: tuple[str, ...] = ()  # that `read` knows by name
    any_metric: bool = False  # the program names its own, such as counters
    # Where `read` gives all its figures at once, each under its `metric`: those that are kept if
    # none is chosen. With `any_metric`, all are. The first of `metrics` keeps the label.
    usual: tuple[str, ...] = ()
    has_samples: bool = False  # so any statistic of them is a metric too

    keys: tuple[str, ...] = ()  # of the config keys that only some formats take
    needs: tuple[str, ...] = ()  # of those
    problem: Callable[[Interpretation], str | None] = lambda how: None  # with the first of them
    unit: str | None = None  # where it measures one kind of quantity only
    prints_labels: Callable[[Interpretation], bool] = lambda how: True
    case_flags: CaseFlags | None = None
    lists_cases: tuple[str, ...] = ()  # arguments that make it print only its cases' names

    history: Callable[[Output], list[Snapshot]] | None = None  # of a file that holds many runs
    files_in: Callable[[Path], list[Path]] | None = None  # of a history that is a folder

    separate: bool = True  # a result that was printed stands, even if the program fails later
    on_stderr: bool = False  # standard error is read too, if standard output has no result
    times_itself: bool = False  # it repeats its work for a time, and not a number of times
    # Why it cannot be frozen and thawed from outside. A whole run's time or a mean includes that.
    not_sliced: str | None = "would count the time that the program is frozen"

    def reads(self, metric: str) -> bool:
        """Whether `read` takes this metric from the output."""
        return metric in self.metrics or (self.any_metric and not statistic(metric))
