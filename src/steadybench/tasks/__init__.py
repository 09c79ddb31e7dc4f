"""Whole jobs made of the lower layers."""
