"""The command's own duration, which the runner measures."""

from steadybench.formats.traits import Format

FORMAT = Format(has_samples=True, unit="s", prints_labels=lambda how: False, not_sliced=None)
