"""What the judge says of a row."""

from steadybench.model.notes import Note


class Judging(Note):
    UNSETTLED = "unsettled: its launches disagreed with each other"
    BEYOND_LIMIT = "{value} is beyond its limit of {limit}"
    OPEN_ON_BASELINE = "{name} itself has an open regression{size}, since {run}"
