"""Tasks, learners, the run loop, run folders, sweeps, reports and the operator console."""
