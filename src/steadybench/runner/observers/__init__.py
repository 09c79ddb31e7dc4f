"""Untimed launches that a counter, a tracer or a profiler watches."""
