"""Sim-to-real: makes simulated experience resemble a real robot's logs, and trains a policy on it.

For a task, `fit` fits the model's settings. For the saw of `cutting`, `pipeline` translates the simulated readings.
"""
