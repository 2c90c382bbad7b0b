"""A task and a learner put together: as a trial on any robot, or as whole simulated runs."""
