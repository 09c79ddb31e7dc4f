"""What is said of a result when a program's output is read."""

from steadybench.model.notes import Note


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
