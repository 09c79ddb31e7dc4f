"""Settings to a `Plan`: what will be launched, built and proved."""
