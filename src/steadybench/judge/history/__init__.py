"""One run against the runs before it."""
