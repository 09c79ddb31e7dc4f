"""The jobs that launch benchmarks: `run`, `ab`, `time`, `calibrate` and `profile`."""
