"""The tasks, and the settings of a run of one."""

from brain.tasks.catalogue import TASKS, spec_of
from brain.tasks.settings import robot_for, run_settings, with_deployed

__all__ = ["TASKS", "robot_for", "run_settings", "spec_of", "with_deployed"]
