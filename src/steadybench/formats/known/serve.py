"""A program that stays alive, and that the runner asks for one slice at a time."""

from steadybench.formats.traits import Format

FORMAT = Format(
    has_samples=True,
    prints_labels=lambda how: how.case is None,
    not_sliced="is measured in slices already",
)
