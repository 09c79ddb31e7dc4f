"""The commit behind a change."""
