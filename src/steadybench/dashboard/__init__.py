"""Runs and changes as a static site."""
