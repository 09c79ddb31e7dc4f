"""Reports of one run or comparison, as `run`, `ab`, `time`, `compare` and `show` print them."""
