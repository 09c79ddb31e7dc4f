"""What the runner says of a launch, a result or a run."""

from steadybench.model.notes import Note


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
