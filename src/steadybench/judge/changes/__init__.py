"""Where a whole history changed, and which regressions are still open."""
