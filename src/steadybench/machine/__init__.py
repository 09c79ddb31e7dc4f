"""Facts about the host, its devices, drivers and counters."""
