"""What a run folder holds, and how each released format of it is read."""
