"""The benchmark of record. It trains the agents, plays all controllers, and writes the results page."""
