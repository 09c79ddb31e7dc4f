"""Which outcomes set the exit code."""

from collections.abc import Iterable, Sequence

from steadybench.model.comparison import JUDGED, Comparison
from steadybench.model.errors import ExitCode, InputError, nearest

_CONDITIONS = {
    "regression": ("regressed", ExitCode.REGRESSION),
    "inconclusive": ("inconclusive", ExitCode.REGRESSION),
    "noisy": ("noisy", ExitCode.REGRESSION),
    "open": ("open", ExitCode.REGRESSION),
    "incomparable": ("incomparable", ExitCode.REGRESSION),
    "slower": ("slower", ExitCode.REGRESSION),  # an implementation, than its case's first
    "failure": ("failed", ExitCode.FAILURE),
    "missing": ("missing", ExitCode.FAILURE),
}


DEFAULT_FAIL_ON = "regression,failure,missing"
FAIL_ON_WORDS = (*_CONDITIONS, "none")


def compared_nothing(comparison: Comparison, named: Sequence[str]) -> bool:
    """Whether a baseline was `named`, and yet none of its rows has a verdict.

    The first run of a name may name itself, and the first after an upgrade has nothing to be
    compared with. A shard's run is judged when it is merged.
    """
    run = comparison.run
    is_first = set(named) == {run.name} and not any(row.baseline for row in comparison.rows)
    judged = {row.baseline for row in comparison.rows if row.verdict in JUDGED or row.starts_anew}
    has_none = not judged or any(row.baseline in {*named} - judged for row in comparison.rows)
    return bool(named) and has_none and not is_first and run.shard is None


class FailPolicy:
    """The meaning of `--fail-on`."""

    def __init__(self, text: str = DEFAULT_FAIL_ON) -> None:
        words = [word.strip().lower() for word in text.split(",")]
        for word in words:
            if word not in FAIL_ON_WORDS:
                choices, hint = ", ".join(FAIL_ON_WORDS), nearest(word, FAIL_ON_WORDS)
                raise InputError(f"--fail-on takes {choices}, not {word!r}{hint}")
        self._codes = dict(_CONDITIONS[word] for word in words if word != "none")

    def code_for(self, outcomes: Iterable[str]) -> ExitCode:
        """The highest code that any of these verdicts or statuses calls for."""
        return max((self._codes.get(word, ExitCode.OK) for word in outcomes), default=ExitCode.OK)

    def code(self, comparison: Comparison, named: Sequence[str] = ()) -> ExitCode:
        """`named` are the baselines that the user asked for.

        A run that measured nothing, or could not be compared with them, is no check of anything.
        So it fails under every policy but `none`.
        """
        if self._codes and (comparison.measured_nothing or compared_nothing(comparison, named)):
            return ExitCode.FAILURE
        outcomes: set[str] = {row.outcome for row in comparison.rows}
        outcomes |= {result.status for run in comparison.new_runs for result in run.results}
        if any(row.is_open for row in comparison.rows):
            outcomes.add("open")
        if any(row.verdict == "regressed" for row in comparison.versus):
            outcomes.add("slower")
        if comparison.judged_nothing and comparison.run.shard is None:
            outcomes.add("incomparable")
        return self.code_for(outcomes)
