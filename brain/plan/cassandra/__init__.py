"""Reads the .pomdp files of Cassandra's pomdp-solve, the format in which the field shares its problems.

Costs are negated, and a reward that depends on the observation is paid as its mean. Without `discount` a problem is
undiscounted, without `start` its start is uniform, and without `observations` it is an MDP. Chances that add up to
nearly 1 are rescaled. An episode lasts until the discount leaves a ten-thousandth, or 50 steps without a discount.
"""
