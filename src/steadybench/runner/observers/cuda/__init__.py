"""Tracing CUDA: the injected library, its files, and what they say that the device did."""
