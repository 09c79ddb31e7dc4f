"""Settings to a `Plan`: what will be launched, built and proved. The way in is `planning`."""
