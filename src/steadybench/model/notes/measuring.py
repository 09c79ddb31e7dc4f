"""Notes on how a measurement went."""

from steadybench.model.notes.kind import NoteKind


class Ending(NoteKind):
    """Why a process gave nothing."""

    TIMEOUT = "timeout after {seconds:g} s"
    ENDLESS = "stopped after printing more than {gibibytes} GiB"
    STOPPED = "stopped"
    KILLED = "killed by {signal}"
    EXIT_STATUS = "exit status {code}"
    UNPREPARED = "its preparation by {program} failed: {problem}"
    COMMAND_FAILED = "{program}, which runs {when} each launch, failed: {problem}"
    NOT_MEASURED = "not measured: {why}"


class Serving(NoteKind):
    """How a program broke the serve protocol."""

    SILENT = "{problem}, waiting for {awaited} (is each line flushed?)"
    GONE = "{problem} before printing {awaited}"
    MALFORMED = "its list of cases is malformed: {error}"
    EMPTY = "its list of cases is empty"
    NAMESAKES = "two of its cases are labelled {label!r}"
    UNLISTED = "the program does not list the case {label!r}"
    IMPLEMENTATIONS = "its implementations are not known in time; call bench.versus in its own file"
    UNASKED = "printed {line!r:.80}, an answer to no request"
    NO_ANSWER = "printed {line!r:.80} in place of {awaited}, which is {form}"
    TOO_LONG = "printed a line of more than the limit of {mebibytes} MiB"
    LAST_LINE = "{reason}; it last printed {line!r:.80}"
    LAST_WORDS = "{reason}: {line:.200}"
    NOT_FINITE = "answered {line!r:.80}, which is not a finite number"


class Measuring(NoteKind):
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
    BURST = (
        "a long run is {share:.0%} slower than a burst, as when a GPU reaches its power limit; "
        "this is the long run's time"
    )
    CROWDED = (
        "other processes took {share:.0%} of the benchmarks' CPUs, which can pass for a change; "
        "`steadybench ab` cancels such noise"
    )
    OVER_QUOTA = (
        "a quota of {cpus:g} CPUs paused the benchmarks in {share:.0%} of its periods, which can "
        "pass for a change; limit the job by a set of CPUs, or give --cpus no more than that"
    )


class Pairing(NoteKind):
    """Of sides that are measured against each other."""

    SAME_SIDES = "nothing differs between the two sides, so any change is noise"
    SAME_AS_BASE = "{name}: nothing differs between the two sides, so any change is noise"
    FELL_BACK = "fell back to alternating: the two sides do not run together ({reason})"
    NOT_SLICED = "not sliced: it waits, uses several cores or ends within a few slices"
    TRY_SLICED = (
        "if it computes on one core, and its sides share no file that they write, "
        "--method sliced cancels more noise"
    )
    SEVERAL = (
        "`slice` needs a program that gives one result, since two sides with several drift apart"
    )
    OUT_OF_TIME = "--budget ran out after {pairs}"


class Interpreting(NoteKind):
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
