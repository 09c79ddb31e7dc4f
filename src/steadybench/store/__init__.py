"""Runs on disk and on a git branch."""
