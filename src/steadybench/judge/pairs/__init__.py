"""Two variants that were measured in pairs."""
