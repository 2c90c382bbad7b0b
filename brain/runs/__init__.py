"""A run as it happens: the loop, the person beside it, and the logbook that can rebuild it."""
