"""Learn a trick."""

# There is no reward here, so the robot knows nothing but what you teach it.
# Try it:  tandem run --task THIS_FILE.py --view
# Make it flee from a wall, or creep up to one and dance. On a real robot, your hand can be the wall.

CLOSE = 15
NEAR = 30
FAR = 55
SPEED = 200
STEP_S = 0.4  # slow enough for you to see each move

STATES = ["touched", "close", "near", "far", "nothing there"]
ACTIONS = [
    ("forward", SPEED, SPEED),
    ("back", -SPEED, -SPEED),
    ("left", -SPEED / 2, SPEED / 2),
    ("right", SPEED / 2, -SPEED / 2),
    ("stay", 0, 0),
]


def state(step):
    if step.bumped or step.touching:
        return "touched"
    if step.distance_cm < NEAR:
        return "close" if step.distance_cm < CLOSE else "near"
    return "far" if step.distance_cm < FAR else "nothing there"


def policy(step):
    """One trick, which --teacher rule teaches in your place: shy away from everything."""
    if step.state == "touched" or step.state == "close":
        return "back"
    return "right" if step.state == "near" else "forward"
