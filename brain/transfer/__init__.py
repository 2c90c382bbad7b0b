"""Sim-to-real: makes simulated experience read like a real robot's logs, and retrains a policy on it."""
