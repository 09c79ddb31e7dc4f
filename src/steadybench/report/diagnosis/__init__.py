"""Reports of `bisect`, `calibrate`, `doctor` and `profile`."""
