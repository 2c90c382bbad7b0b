"""COMCTS: Monte-Carlo tree search that learns, with regression trees, which observations to tell apart.

The parameter values are Tandem's own, and three defaults differ from the published form:

split_test   per-action, not pooled. Listening pays the same whatever was heard, so pooled returns hide the split.
on_split     recall, not deletion. A split leaf's simulations are replayed into its halves.
rollout      belief, not random. A simulation that carries a belief shows what information is worth.
"""
