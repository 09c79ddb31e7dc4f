"""What the pull request bot adds to a comparison."""

from steadybench.model.notes import Note


class Bot(Note):
    HISTORY_INSTEAD = "compared with history, because {why}"
    SAME_COMMIT = "both sides are the pull request's commit, because {why}"
    NO_EARLIER_RUN = "there is no earlier run of {names} to compare with"
    NO_SOURCE = "no [source] in the config builds this repository, so the base could not be built"
    BASE_BROKEN = "the base, {commit:.10}, does not build"
    BASE_ABSENT = "the checkout lacks the commit that the pull request starts from"
