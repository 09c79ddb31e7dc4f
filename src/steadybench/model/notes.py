"""Every kind of note and reason that is stored with a result or a verdict, with its wording.

Stored files and the API hold them as text. Code that must know a kind asks it, with `says`.
"""

import re
from enum import Enum
from functools import cached_property
from string import Formatter


class Note(Enum):
    """A member's value is its wording, as `str.format` takes it."""

    _value_: str

    def __call__(self, **facts: object) -> str:
        return self._value_.format(**facts)

    def says(self, text: str | None) -> bool:
        """Whether `text` is a note of this kind, which others may have added to."""
        return text is not None and self._pattern.match(text) is not None

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        parts = Formatter().parse(self._value_)
        words = (re.escape(text) + ("" if name is None else ".*?") for text, name, *_ in parts)
        return re.compile("".join(words), re.DOTALL)


class Planning(Note):
    BACKEND_ABSENT = "{backend} is not measured: {why}"
    BACKEND_UNUSABLE = "{backend} is not usable: {why}"
    NO_COUNTERS = "CPU count cases are left out: {why}"
    SUITE_ABSENT = "{suite} is absent: {why}"
    CASE_ABSENT = "{case} is not built: no {program}"
    NOT_BUILT = "not built: no {program}"
    UNVERIFIED = "what serves the benchmarks is unverified: {why}"
    HELD_BACK = "held back until driver {wanted}; this one is {found}"
    MISSING_SHARDS = "missing shard {absent} of {count}"
    IN_NO_SHARD = "no shard measured it: the shards had different configs or histories"
    IN_TWO_SHARDS = (
        "shards {one} and {other} both measured {label}: they had different configs or histories"
    )
    JOB_LOST = "Slurm job {job} gave no results: {why}"


class Ending(Note):
    """Why a process gave nothing."""

    TIMEOUT = "timeout after {seconds:g} s"
    ENDLESS = "stopped after printing more than {gibibytes} GiB"
    STOPPED = "stopped"
    KILLED = "killed by {signal}"
    EXIT_STATUS = "exit status {code}"
    UNPREPARED = "its preparation by {program} failed: {problem}"
    COMMAND_FAILED = "{program}, which runs {when} each launch, failed: {problem}"
    NOT_MEASURED = "not measured: {why}"


class Serving(Note):
    """How a program broke the serve protocol."""

    SILENT = "{problem}, waiting for {awaited} (is each line flushed?)"
    GONE = "{problem} before printing {awaited}"
    MALFORMED = "its list of cases is malformed: {error}"
    EMPTY = "its list of cases is empty"
    NAMESAKES = "two of its cases are labelled {label!r}"
    UNLISTED = "the program does not list the case {label!r}"
    UNASKED = "printed {line!r:.80}, an answer to no request"
    NO_ANSWER = "printed {line!r:.80} in place of {awaited}, which is {form}"
    TOO_LONG = "printed a line of more than the limit of {mebibytes} MiB"
    LAST_LINE = "{reason}; it last printed {line!r:.80}"
    NOT_FINITE = "answered {line!r:.80}, which is not a finite number"


class Measuring(Note):
    CUT = "it printed over {mebibytes} MiB, of which only the start and the end were read"
    GAPS = "only {seen} of {launches} launches printed it"
    FEW_SAMPLES = "there were too few {what} for its {metric}, which needs {needed}"
    CROWDED_OUT = "a launch failed while others waited beside it, and was repeated alone: {reason}"
    SKIPPED_LATER = "skipped after a launch that gave a value: {reason}"
    UNIT_CHANGED = "its unit changed from {old!r} to {new!r} between launches"
    CLASH = (
        "{other!r} also gives a result {label!r} in suite {suite!r}; "
        "give one of them another `suite` or `label`"
    )
    SELF_TIMED = "the count follows the speed, unless the program's iterations are fixed"
    UNHEALTHY = "device unhealthy: {name} had passed, and now fails: {reason}"
    EXITED_ON_FAILURE = "--exit-on-failure stopped the run at {name}"
    CROWDED = (
        "other processes took {share:.0%} of the benchmarks' CPUs, which can pass for a change; "
        "`steadybench ab` cancels such noise"
    )


class Pairing(Note):
    """Of sides that are measured against each other."""

    SAME_SIDES = "nothing differs between the two sides, so any change is noise"
    FELL_BACK = "fell back to alternating: the two sides do not run together ({reason})"
    NOT_SLICED = "not sliced: it waits, watches the clock or uses several cores"
    SEVERAL = (
        "`slice` needs a program that gives one result, since two sides with several drift apart"
    )
    FAILED_SLICED = "a launch failed in slices beside its twin, and was repeated alone: {reason}"
    OVERWRITTEN = (
        "each side's `prepare` wrote another {program}, and all ran the last; "
        "if their builds should differ, give each a path of its own with `vars`"
    )
    OUT_OF_TIME = "--budget ran out after {pairs}"
    BASE_SIDE = "base side: {note}"
    FAILED_ON = "it failed on the {side} side"
    SPLIT = "in {count} of {pairs} pairs the new side was about {change:+.0%} off the others"
    MEAN_MOVED = "the mean moved {change:+.0%} against the median: look for rare slow calls"
    MEAN_UNSURE = "the mean may have moved {change:+.0%} against the median; more pairs would tell"
    NO_CONVERSION = "{old} does not convert to {new}"
    MEMORY = "peak memory {old:.1f} → {new:.1f} MiB (--metric max_rss would judge it)"
    TOO_FEW = "{pairs} cannot show the noise; allow at least {least} with --max-pairs and --budget"
    NEEDS_TIME = "stopped after {pairs} pairs; a larger --budget would settle it"
    NEEDS_PAIRS = "not settled by {pairs} pairs; try --max-pairs {more}"


class Referring(Note):
    """Of the reference that is measured beside a run."""

    NO_VALUE = "its reference gave no value: {why}"
    MOVED = "the reference has moved, and was measured against the one before"
    NOT_BRIDGED = "the reference has moved, and its history starts anew: {why}"
    SHARED_PROGRAM = (
        "{program} has changed, and the reference runs it too: "
        "what that changes is put down to the machine"
    )


class Interpreting(Note):
    DIRECTION_ASSUMED = "lower is taken to be better; set lower_is_better to say which is"
    NOT_UTF8 = "{text} is not UTF-8 text"
    TOO_LARGE = "the value is too large to be a finite number"
    MEDIAN_OF_MATCHES = "the median of {count} matches of the pattern"
    PROBLEMS_SKIPPED = "{skipped} of {count} problems were skipped"
    COUNTER_NOT_FINITE = "the counter {name} is not a finite number"
    NOT_VERIFIED = "its result was not verified"
    LIMIT_UNIT = "its limit is in {limit!r}, which does not convert into its unit {unit!r}"
    NO_SAMPLES = "the output has no single timings to take the {metric} of"
    IMPOSSIBLE = "{value} cannot have been measured"
    OTHER_LABEL = "on the new side it is {label!r}"
    NO_FIGURE = "the output has no {metric} for it"
    FEW_DIGITS = "it is printed with too few digits to show a change under {change:.0%}"


class Doubt(Note):
    """Why a row is inconclusive, and what would settle it."""

    FEW_RUNS = (
        "{runs} cannot show its noise; "
        "{enough} runs of {name}, or `steadybench ab`, would settle it"
    )
    NOISE = "unusual, but noise could explain it; another run, or `steadybench ab`, would settle it"
    SPIKES = (
        "unusual, but {name} itself went about as far in {runs}; "
        "another run, or `steadybench ab`, would settle it"
    )
    HABIT = "far from its level, as {name} itself was in {runs}; `steadybench ab` would settle it"
    REVISITED = (
        "as in the last runs of {name}, but it has come back from there before; "
        "more runs of {name}, or `steadybench ab`, would settle it"
    )
    VAGUE = (
        "it is too noisy from run to run to rule out a change; "
        "`steadybench ab`, or runs with --reference, would settle it"
    )
    LOOSE_RATIO = (
        "its pairs with the reference disagree too much to rule out a change; "
        "another run, or `steadybench ab`, would settle it"
    )
    MEAN = "its mean moved by {change:+.1%}; another run, or `steadybench ab`, would settle it"


class Judging(Note):
    UNSETTLED = "unsettled: its launches disagreed with each other"
    BEYOND_LIMIT = "{value} is beyond its limit of {limit}"
    UNSTEADY = "{name} was at {level}, but {run} gave {value}"
    SLOW_CALLS = (
        "its mean is {ratio:.2f} times its median, and was {low:.2f} to {high:.2f} times: "
        "rare slow calls have changed"
    )
    MEAN_REGRESSED = "its mean moved by {change:+.1%}"
    OF_MEAN = "rare slow calls: the mean moved, more than the median"
    OPEN_ON_BASELINE = "{name} itself has an open regression{size}, since {run}"
    STILL_REGRESSED = "it repeats what {run} gave"

    NO_EARLIER_VALUE = "{name} has no value for it ({status}: {reason})"
    OTHER_UNIT = "{old} does not convert to {new}"
    OTHER_MACHINE = (
        "{name} has it from {old} but not from {new}; --any-machine compares all the same"
    )
    OTHER_DEVICE = "{difference}; --any-machine compares all the same"
    OTHER_ARGUMENTS = "{difference}; --any-arguments compares all the same"
    OTHER_SETTINGS = "{name} has it only with other settings: {difference}"
    RENAMED = (
        "{old} and {new} have the same command; if it was renamed, `steadybench amend rename` "
        "or `former_labels` in the config file continues its history"
    )

    NO_SECOND_VALUE = "a second measurement gave no value: {why}"
    MEASURED_AGAIN = "measured again: {values}"
    UNSURE_AGAIN = "measured again: {values}; `steadybench ab` would settle it"
    ERRATIC = "measured again: {values}; it is erratic"
    DID_NOT_REPEAT = "a first measurement of {value} did not repeat"
    REPEATED = "a second measurement repeated it"


class Bot(Note):
    HISTORY_INSTEAD = "compared with history, because {why}"
    SAME_COMMIT = "both sides are the pull request's commit, because {why}"
    NO_EARLIER_RUN = "there is no earlier run of {names} to compare with"
    NO_SOURCE = "no [source] in the config builds this repository, so the base could not be built"
    BASE_BROKEN = "the base, {commit:.10}, does not build"
    BASE_ABSENT = "the checkout lacks the commit that the pull request starts from"
