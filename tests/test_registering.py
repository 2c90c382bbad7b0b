"""A program registers a learner and a robot. Each runs in a process of its own, since a name stays registered."""

from pathlib import Path

import pytest

from tests.helpers import command

LEARNER = """
from brain.learners import Learner, register_learner
from brain.learners.agent import best_value
from brain.sweep.conduct import run_sweep
from brain.sweep.experiment import Experiment
from sim.rules import rule


@rule
def learn_by_averaging(agent, state, action, reward, next_state):
    cell = state * agent.actions + action
    target = reward + agent.gamma * best_value(agent, next_state)
    agent.q[cell] += (target - agent.q[cell]) / (agent.tries[cell] + 1)


register_learner("average", Learner(learn_by_averaging))
summary = run_sweep(Experiment({"runs": 10, "report": False, "vary": {"learner": ["random", "average"]}}))
random, average = summary["conditions"]
assert average["total_reward"] > random["total_reward"]
"""
ROBOT = """
from brain.session import start_run
from brain.tasks import run_settings
from hw.rover import Reading, Rover
from robot.backends import register_backend


class Treadmill(Rover):
    # It never gets anywhere, so it never hits anything.
    def __init__(self, settings):
        self.stopped = False

    def read(self):
        return Reading(False, False, 100, None, 0.0, 0.0, 7.5, "")

    def drive(self, left_mm_s, right_mm_s, seconds):
        return self.read()._replace(left_mm=left_mm_s * seconds, right_mm=right_mm_s * seconds)

    steer = drive

    def stop(self):
        self.stopped = True

    def allow(self):
        self.stopped = False


SETTINGS = EMULATOR_SETTINGS = ()
open_device = Treadmill
register_backend("treadmill", "rover", __name__)
outcome = start_run(run_settings({"backend": "treadmill", "steps": 100}))
assert outcome.summary["collisions"] == 0
"""


@pytest.mark.slow
@pytest.mark.parametrize("program", [LEARNER, ROBOT], ids=["learner", "robot"])
def test_what_a_program_registers_runs_by_its_name(program):
    Path("program.py").write_text(program, encoding="utf-8")
    done = command("program")
    assert done.returncode == 0, done.stderr
