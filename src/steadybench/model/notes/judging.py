"""Notes on how a row got its verdict."""

from steadybench.model.notes.kind import NoteKind


class Doubt(NoteKind):
    """Why a row is inconclusive or noisy, and what would settle it."""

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
    SCATTER = (
        "its launches disagree more than usual; another run, or `steadybench ab`, would settle it"
    )


class Judging(NoteKind):
    UNSETTLED = "unsettled: its launches disagreed with each other"
    BEYOND_LIMIT = "{value} is beyond its limit of {limit}"
    UNSTEADY = "{name} was at {level}, but {run} gave {value}"
    MEAN_JUDGED = (
        "its mean is {mean:+.0%} off the first's, and its median {median:+.0%}: look for rare slow "
        "calls. The speed-up is that of the means."
    )
    MEAN_SHOWN = (
        "its mean moved by {mean:+.1%} and its median by {median:+.1%}: "
        "look for rare slow calls. The row shows the mean"
    )
    OF_MEAN = "rare slow calls: the mean moved, more than the median"
    OPEN_ON_BASELINE = "{name} itself has an open regression{size}{steps}, since {run}"
    STILL_REGRESSED = "it is set against the level before {run}, where its commit regressed"

    NO_EARLIER_VALUE = "{name} has no value for it ({status}: {reason})"
    OTHER_UNIT = "{old} does not convert to {new}"
    OTHER_MACHINE = (
        "{name} has it from {old} but not from {new}; --any-machine compares all the same"
    )
    HOST_COST = "a host cost, measured with no GPU, is only compared with its like ({difference})"
    OTHER_DEVICE = "{difference}; --any-machine compares all the same"
    OTHER_ARGUMENTS = "{difference}; --any-arguments compares all the same"
    OTHER_SETTINGS = "{name} has it only with other settings: {difference}"
    RENAMED = (
        "{old} and {new} have the same command; if it was renamed, `steadybench amend rename` "
        "or `former_labels` in the config file continues its history"
    )

    MEASURED_AGAIN = "measured again: {values}"
    FAILED_AGAIN = "when it was measured again: {why}"
    NOT_GIVEN = "the program did not print it"
    ACCEPTED = "accepted: {note}"


class PairJudging(NoteKind):
    BASE_SIDE = "base side: {note}"
    FAILED_ON = "it failed on the {side} side"
    SPLIT = "in {count} of {pairs} pairs the new side was about {change:+.0%} off the others"
    TOO_FEW = "{pairs} cannot show the noise; allow at least {least} with --max-pairs and --budget"
    NEEDS_TIME = "stopped after {pairs} pairs; a larger --budget would settle it"
    NEEDS_PROCESSES = "not settled by its processes ({pairs}); --budget allows more"
    NEEDS_BUDGET = "not settled by its rounds ({pairs}); a larger budget allows more"
    UNSEEN = (
        "one process cannot tell a change of under {margin:.1%} from its own luck; "
        "`steadybench run` takes several"
    )
    NEEDS_PAIRS = "not settled by {pairs} pairs; try --max-pairs {more}"
