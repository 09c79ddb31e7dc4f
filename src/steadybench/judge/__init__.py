"""Runs to comparisons and changes. No I/O."""
