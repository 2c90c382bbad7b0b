"""The avoid world: the EV3 and its Q table."""
