"""Notes on whether the sides gave the same answer."""

from steadybench.model.notes.kind import NoteKind

_WAY_OUT = "; if that is meant, give --no-check"


class Checking(NoteKind):
    UNEQUAL = "its {what} is {new}, where the base's is {base}" + _WAY_OUT
    OTHER = "its {what} is not the base's, though both are {both}" + _WAY_OUT
    OFF_BY = "its {what} is {error:.3g}% off the base's by norm, past {tolerance:g}%" + _WAY_OUT
    INTEGERS_OFF = (
        "its {what} has other integers than the base's, {error:.3g}% off by norm" + _WAY_OUT
    )
    STANDS_STILL = "its {what} never changes, where the base's does from call to call" + _WAY_OUT
    SOMETIMES = "in {count} of {launches} launches {reason}"
    AGAINST_REFERENCE = "with the reference as its base, {reason}"

    UNCHECKED = "its {what} is not checked: {reason}"
    NOTHING = "the call returns nothing"
    OPAQUE = "{kind} cannot be compared"
    BASE_VARIES = "the base does not agree with itself"
    ONE_LAUNCH = "the sides differ, but one pair cannot show whether the base agrees with itself"
    CHANCE = "the sides differ in {count} of {launches} launches, which chance could explain"
    RANDOM = "the call draws random numbers, which could explain that the sides differ"
    SAME_BUFFER = "it is in the same buffer as the first's, which may hold an earlier result"
    NEARLY_ZERO = "the sides differ, but so near 0 that it may be rounding"

    OTHER_CLOCK = "the base is timed by the {old}'s clock, and the new side by the {new}'s"
    OTHER_CODE = "the benchmark's own code differs between the sides"
    UNFAIR = "{reason}"  # as the program words it
    BEYOND_PEAK = (
        "its bytes make {rate:,.0f} GB/s from a cold cache, and its GPU's memory cannot move over "
        "{peak:,.0f}: it skips work, or bytes= is too high"
    )
    ONLY_FIRST = (
        "only its first call does any work, and that is slower ({base} → {new}); "
        "if it uses its input up, make that in the call"
    )
    FIRST_NO_FASTER = (
        "its first call is no faster ({base} → {new}): only repeated calls gain, as from a cache"
    )
