"""Untimed launches that a counter or a profiler watches."""
