"""Rounds of launches: when to take another, and what they have given."""
