"""A thin module per command: arguments in, text and exit code out."""
