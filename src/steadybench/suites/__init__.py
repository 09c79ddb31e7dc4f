"""Which benchmarks exist: the config file's and upstream's, as data."""
