"""Rewrites a user's functions as source that means the same to numba as they do to Python, or refuses them.

Every number, truth value and name becomes a float, so numba has no types to choose between. What each really is, its
`Kind`, is followed here instead. Where floats could part from Python's numbers, `brain.jit.exact` raises.
"""
