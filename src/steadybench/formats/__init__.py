"""Text to results, a module per format."""
