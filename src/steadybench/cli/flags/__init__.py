"""Flags that several commands take, and how they become settings."""
