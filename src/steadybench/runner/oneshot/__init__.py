"""Programs that run to their end at each launch."""
