"""A module for each format, which ends in its `FORMAT`. Only the registry imports them."""
