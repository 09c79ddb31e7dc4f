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
    NOT_FINITE = "answered {line!r:.80}, which is not a finite number"


class Measuring(Note):
    CUT = "it printed over {mebibytes} MiB, of which only the start and the end were read"
    GAPS = "only {seen} of {launches} launches printed it"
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
    SEVERAL = (
        "`slice` needs a program that gives one result, since two sides with several drift apart"
    )
    OUT_OF_TIME = "--budget ran out after {pairs}"
    BASE_SIDE = "base side: {note}"
    MEAN_MOVED = "the mean moved {change:+.0%} against the median: look for rare slow calls"
    TOO_FEW = "{pairs} cannot show the noise; allow at least {least} with --max-pairs and --budget"
    NEEDS_TIME = "stopped after {pairs} pairs; a larger --budget would settle it"
    NEEDS_PAIRS = "not settled by {pairs} pairs; try --max-pairs {more}"
