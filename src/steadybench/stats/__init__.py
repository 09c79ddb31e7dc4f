"""Pure functions on arrays: noise, paired tests, steps."""
