"""Upstream's habits: its files, its checks and its names."""
