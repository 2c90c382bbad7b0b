"""Find the way through a maze, to the green cell."""

ARENA = """
+-+-+-+-+
|     |G|
+ +-+ + +
|   |   |
+-+ +-+-+
|>      |
+-+-+-+-+"""
EPISODE_STEPS = 100
SCORES = {"solved": "more", "collisions": "fewer"}
# A state is a cell, counted from the start, and the way that the robot faces: east, north, west or south.
STATES = [str(x) + "," + str(y) + " " + way for x in range(4) for y in range(3) for way in "ENWS"]
ACTIONS = [("forward", 40, "cm"), ("left", 90, "degrees"), ("right", -90, "degrees")]


def state(step):
    x, y = round(step.odometry_x_cm / 40) % 4, round(step.odometry_y_cm / 40) % 3
    return 12 * x + 4 * y + round(step.gyro_deg / 90) % 4  # once a file mentions the gyro, it steers every move


def solved(step):
    return step.colour == "green"


def reward(step):
    return 20 if solved(step) else -3 if step.bumped else -1


def policy(step):  # keep your right hand on the wall
    return "left" if step.bumped else "right" if step.action == "forward" else "forward"


ended = solved
