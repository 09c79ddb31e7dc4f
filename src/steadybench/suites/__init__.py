"""Which benchmarks exist: the config file's and those of Intel's scripts, as data."""
