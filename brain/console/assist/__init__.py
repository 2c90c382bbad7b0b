"""The assisted worlds in a window."""
