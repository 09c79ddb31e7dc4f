"""The cases of benchmarks that share one serving program, which is restarted if it dies."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from msgspec import structs

from steadybench.formats.interpret import interpreted
from steadybench.formats.reading import Reading
from steadybench.model.benchmark import Benchmark, Launch
from steadybench.model.errors import FormatError
from steadybench.model.implementation import PARAMETER, Implementation, label_of
from steadybench.model.metrics import without_metric
from steadybench.model.notes.measuring import Serving
from steadybench.model.result import Key, Result
from steadybench.model.selection import selects
from steadybench.runner.errors import LaunchError
from steadybench.runner.process.launcher import Launcher
from steadybench.runner.serving.listed_case import ListedCase
from steadybench.runner.serving.protocol import CaseHandle, Server


class ServedCase(NamedTuple):
    """A case, as the benchmark that wants it reports it: a result for each of its metrics."""

    benchmark: Benchmark
    listed: ListedCase
    implementation: str = ""  # one of those that are listed

    @property
    def metrics(self) -> tuple[str, ...]:
        """Those that are timed."""
        return tuple(one or "median" for one in self.benchmark.interpretation.timed_metrics)

    @property
    def key(self) -> Key:
        return self.blank().key

    @property
    def blanks(self) -> list[Result]:
        return list(map(self.blank, self.metrics))

    @property
    def is_selected(self) -> bool:
        return selects(self.benchmark.interpretation.keep, self.blank())

    @property
    def is_first(self) -> bool:
        return self.listed.implementations[:1] == (self.implementation,)

    @property
    def may_take_turns(self) -> bool:
        """With its other implementations. A tail or a peak of memory needs a process of its own."""
        return self.metrics == ("median",) and not self.listed.once

    def implemented(self, names: Sequence[str]) -> list["ServedCase"]:
        listed = structs.replace(self.listed, implementations=tuple(names))
        return [ServedCase(self.benchmark, listed, name) for name in names]

    def shares_set_up(self, other: "ServedCase") -> bool:
        return self.listed.label == other.listed.label and self.benchmark is other.benchmark

    def blank(self, metric: str = "") -> Result:
        """A result before anything is known of it; by default the first."""
        return self.result(Reading(status="skipped", metric=metric))

    def result(self, reading: Reading) -> Result:
        case, whole = self.listed, self.benchmark.interpretation.case is not None
        known = {} if reading.unit else {"unit": case.unit, "lower_is_better": case.lower_is_better}
        reading = structs.replace(
            reading,
            label=None if whole else case.label,
            parameters=case.parameters,
            sweep=case.sweep,
            former_labels=case.former_labels,
            metric=reading.metric if self.benchmark.interpretation.metrics else "",
            **known,
        )
        result = interpreted(self.benchmark, reading, "its list of cases")
        return self._of_implementation(result) if self.implementation else result

    def _of_implementation(self, whole: Result) -> Result:
        name, has_metrics = self.implementation, bool(self.benchmark.interpretation.metrics)

        def own(label: str) -> str:
            stem = without_metric(label) if has_metrics else label
            return label_of(stem, name) + label.removeprefix(stem)

        shown = whole.info.display_name
        return structs.replace(
            whole,
            label=own(whole.label),
            benchmark=whole.benchmark_key[1],
            former_labels=tuple(map(own, whole.former_labels)),
            info=structs.replace(whole.info, display_name=shown and own(shown)),
            parameters={**whole.parameters, PARAMETER: name},
            sweep=whole.sweep or whole.label,
            implementation=Implementation(
                name=name, first=self.listed.implementations[0], case=whole.label
            ),
        )


class ServingProgram:
    def __init__(
        self, benchmarks: Sequence[Benchmark], launch: Launch, launcher: Launcher, timeout: float
    ) -> None:
        self.benchmarks, self._launch = benchmarks, launch
        self._launcher, self._timeout = launcher, timeout
        self.server: Server | None = None  # the latest, which may have ended
        self._error: LaunchError | None = None  # of a start; trying again for each case is slow

    def start(self) -> None:
        """Returns at once, so that programs can start side by side."""
        if not self._error and not (self.server and self.server.is_alive):
            try:
                self.server = Server(self._launch, self._launcher, self._timeout)
            except LaunchError as error:
                self._error = error

    def cases(self) -> list[ServedCase]:
        """As it lists them, whatever the filter. `Implementations` gives the wanted ones."""
        listed, cases = self.ready().cases, {}
        for benchmark in self.benchmarks:
            how = benchmark.interpretation
            labels = listed if how.case is None else [how.case]
            for own in (
                listed[label].listed if label in listed else ListedCase(label) for label in labels
            ):
                case = ServedCase(benchmark, own)
                try:
                    cases[case.key] = case
                except FormatError as error:
                    raise LaunchError(str(error)) from None
        return list(cases.values())

    def handle(self, case: ServedCase) -> CaseHandle:
        if handle := self.ready().cases.get(case.listed.label):
            return handle._replace(implementation=case.implementation)
        raise LaunchError(Serving.UNLISTED(label=case.listed.label))

    def close(self) -> None:
        close_all([self])

    def ready(self) -> Server:
        self.start()
        try:
            if self.server and not self._error and self.server.cases:
                return self.server
        except LaunchError as error:
            self._error = error
        assert self._error
        raise self._error


def close_all(programs: Collection[ServingProgram]) -> None:
    """All are told to exit before any is waited for, so that they do it side by side."""
    servers = [one.server for one in programs if one.server and one.server.is_alive]
    for server in servers:
        server.child.thaw()
        server.child.close_input()
    for server in servers:
        server.await_exit()
