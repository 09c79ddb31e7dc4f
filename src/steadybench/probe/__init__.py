"""The built-in suite: a program of its own, always run as a child."""
