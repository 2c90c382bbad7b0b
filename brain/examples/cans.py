"""Push the cans out of the ring."""

# The range sensor finds a can, and the colour sensor the ring's black tape. A can at the bumper as the tape
# passes beneath is one pushed out, as far as the robot can tell.

SPEED = 160
HELD_CM = 12
SEEN_CM = 60

ARENA = "cans"
EPISODE_STEPS = 150  # the cans are then stood up again
STEPS = 3000
# Only the simulator knows how many are really out. That is a score, and the robot never learns from it.
SCORES = {"cans_out": "more"}

STATES = ["nothing", "can ahead", "can held", "tape", "left the tape"]
ACTIONS = [("forward", SPEED, SPEED), ("look round", -SPEED / 3, SPEED / 3), ("back", -1.5 * SPEED, -SPEED)]


def state(step):
    if step.light_percent < 40:
        return "tape"
    if step.last_state == "tape":
        return "left the tape"
    if step.distance_cm < HELD_CM:
        return "can held"
    return "can ahead" if step.distance_cm < SEEN_CM else "nothing"


def reward(step):
    if ended(step):
        return -10
    if step.action == "back":
        return 0 if "tape" in step.last_state else -1  # it cannot see what is behind it
    if step.action == "look round":
        return 0
    if step.last_state == "can held":
        return 10 if step.state == "tape" else 1
    return 0.3 if step.last_state == "can ahead" else 0


def ended(step):
    """It is leaving the ring, or has left it and met a wall. A can is too light to keep the bumper pressed."""
    return step.touching or (step.last_state == "tape" and step.action != "back")


def policy(step):
    """The hand-written rival, for --learner rule."""
    if step.state in ("tape", "left the tape"):
        return "back"
    return "look round" if step.state == "nothing" else "forward"
