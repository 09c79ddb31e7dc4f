"""Benchmarks for GPU runtimes, with verdicts that can be trusted."""
