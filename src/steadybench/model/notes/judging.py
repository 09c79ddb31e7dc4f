"""Notes on how a row got its verdict."""

from steadybench.model.notes.kind import NoteKind


class Doubt(NoteKind):
    """Why a row is inconclusive, and what would settle it."""

    FEW_RUNS = (
        "{runs} cannot show its noise; "
        "{enough} runs of {name}, or `steadybench ab`, would settle it"
    )
    NOISY = (
        "it is too noisy from run to run to rule out a change; "
        "`steadybench ab`, or runs with --reference, would settle it"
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
    LOOSE_RATIO = (
        "its pairs with the reference disagree too much to rule out a change; "
        "another run, or `steadybench ab`, would settle it"
    )
    MEAN = "its mean moved by {change:+.1%}; another run, or `steadybench ab`, would settle it"


class Judging(NoteKind):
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


class PairJudging(NoteKind):
    BASE_SIDE = "base side: {note}"
    FAILED_ON = "it failed on the {side} side"
    SPLIT = "in {count} of {pairs} pairs the new side was about {change:+.0%} off the others"
    MEAN_MOVED = "the mean moved {change:+.0%} against the median: look for rare slow calls"
    MEAN_UNSURE = "the mean may have moved {change:+.0%} against the median; more pairs would tell"
    NO_CONVERSION = "{old} does not convert to {new}"
    TOO_FEW = "{pairs} cannot show the noise; allow at least {least} with --max-pairs and --budget"
    NEEDS_TIME = "stopped after {pairs} pairs; a larger --budget would settle it"
    NEEDS_PAIRS = "not settled by {pairs} pairs; try --max-pairs {more}"
