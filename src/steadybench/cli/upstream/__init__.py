"""The commands, flags and files that stand in for upstream's scripts."""
