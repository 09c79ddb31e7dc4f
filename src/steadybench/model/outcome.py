"""Which outcomes set the exit code."""

from collections.abc import Iterable

from steadybench.model.comparison import Comparison
from steadybench.model.errors import ExitCode, InputError, nearest

_CONDITIONS = {
    "regression": ("regressed", ExitCode.REGRESSION),
    "inconclusive": ("inconclusive", ExitCode.REGRESSION),
    "noisy": ("noisy", ExitCode.REGRESSION),
    "open": ("open", ExitCode.REGRESSION),
    "incomparable": ("incomparable", ExitCode.REGRESSION),
    "failure": ("failed", ExitCode.FAILURE),
    "missing": ("missing", ExitCode.FAILURE),
}


class FailPolicy:
    """The meaning of `--fail-on`."""

    def __init__(self, text: str = "regression,failure,missing") -> None:
        words = [word.strip().lower() for word in text.split(",")]
        for word in words:
            if word != "none" and word not in _CONDITIONS:
                choices = [*_CONDITIONS, "none"]
                raise InputError(
                    f"--fail-on takes {', '.join(choices)}, not {word!r}{nearest(word, choices)}"
                )
        self._codes = dict(_CONDITIONS[word] for word in words if word != "none")

    def code_for(self, outcomes: Iterable[str]) -> ExitCode:
        """The highest code that any of these verdicts or statuses calls for."""
        return max((self._codes.get(word, ExitCode.OK) for word in outcomes), default=ExitCode.OK)

    def code(self, comparison: Comparison) -> ExitCode:
        """A run that measured nothing fails under every policy but `none`."""
        if self._codes and comparison.measured_nothing:
            return ExitCode.FAILURE
        outcomes: set[str] = {row.verdict for row in comparison.rows}
        outcomes |= {result.status for run in comparison.new_runs for result in run.results}
        if any(row.is_open for row in comparison.rows):
            outcomes.add("open")
        if comparison.judged_nothing and comparison.run.shard is None:
            outcomes.add("incomparable")
        return self.code_for(outcomes)
