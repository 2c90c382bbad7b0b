"""COMCTS: Monte-Carlo tree search that learns, with regression trees, which observations to tell apart."""
