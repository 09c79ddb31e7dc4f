"""Launching, sampling, lockstep and profiling."""
