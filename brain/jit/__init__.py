"""Compiling rules with numba."""
