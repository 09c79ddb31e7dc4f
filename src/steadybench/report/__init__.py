"""Runs, comparisons and changes as text, Markdown, JSON and CSV. No I/O."""
