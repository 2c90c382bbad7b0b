"""Pump a swing with your legs."""

import math

# The robot sits on a swing. A motor on port A kicks its legs out, and a gyro on its side feels the swing.
KICK = 60
ROPE_M = 0.6
STEP_S = 0.2
STEPS = 600

MOTORS = [("A", "joint", KICK)]
STATES = ["behind, going back", "behind, going forward", "ahead, going back", "ahead, going forward"]
ACTIONS = [("legs in", 0), ("legs out", KICK)]
WORLD = {"angle": 0.0, "rate": 0.0}


def state(step):
    return 2 * (step.gyro_deg > 0) + (step.gyro_deg_s > 0)


def reward(step):
    """The swing's energy: a part in its height, and a part in its speed."""
    return (step.gyro_deg**2 + step.gyro_deg_s**2 * ROPE_M / 9.81) / 100


def pendulum(world, seconds):
    """Tandem turns the motors, and calls this every 0.02 s. Legs that are out move the robot's weight forward."""
    lean = 0.03 * math.sin(math.radians(world["a_deg"])) / ROPE_M
    world["rate"] -= (9.81 / ROPE_M * math.sin(world["angle"] + lean) + 0.4 * world["rate"]) * seconds
    world["angle"] += world["rate"] * seconds
    world["gyro_deg"], world["gyro_deg_s"] = math.degrees(world["angle"]), math.degrees(world["rate"])


MODEL = pendulum
