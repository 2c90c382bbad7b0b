"""Follow the edge of a dark line."""

# The robot keeps the tape on its left. Start it with the colour sensor over the tape's right edge.
SPEED = 300
GENTLE = 0.46  # the inner wheel's share of the speed, in a gentle turn and in a hard one
HARD = 0.15
DARK = 0.4  # these two are shares of the way from the darkest that it has seen to the brightest
BRIGHT = 0.74
LEAST_CONTRAST = 8  # a smaller difference is only noise
PALE = 0.8  # above this share of the brightest it is floor, even if the darkest so far was only the tape's edge
LONG_STEPS = 8  # on the floor
LOST_STEPS = 17
PAST_STEPS = 5  # on the tape's wrong side count as on the tape; after that it is lost
SWERVE = 0.27  # a clear turn: one wheel rolls farther than the other by this share of a step at full speed
TURN_MM = 754  # one wheel rolls this much farther than the other in a whole turn
ASTRAY_DEG = 125  # if it finds the tape again turned farther than this, it would follow it backwards
SETTLE = 0.7  # of its turn is remembered after a step along the tape
BESIDE = 0.9  # of the edge's points, for a step on the floor just beside it
FAR_POINTS = -1.2  # for a step on the floor after LONG_STEPS
LOST_POINTS = -4
STEP_S = 0.1
STEPS = 2400
GAMMA = 0.8
LAMBDA = 0.8
ARENA = "oval"

STATES = ["tape", "edge", "floor", "floor for long"]
ACTIONS = [
    ("hard left", SPEED * HARD, SPEED),
    ("left", SPEED * GENTLE, SPEED),
    ("forward", SPEED * 0.8, SPEED * 0.8),
    ("right", SPEED, SPEED * GENTLE),
    ("hard right", SPEED, SPEED * HARD),
]
RECOVERY_MOVES = [("spin left", -60, 60), ("spin right", 60, -60)]
MEMORY = {"darkest": 100, "brightest": 0, "floor_steps": 0, "on_tape": 0, "crossed": 0, "found": 0, "astray": 0}
SCORES = {"total_reward": "more", "made_good_m": "more", "calls_for_help": "fewer"}


def beneath(step):
    """Sensors, tapes and floors differ fourfold, so it goes by what it has seen itself."""
    step.memory["darkest"] = min(step.memory["darkest"], step.light_percent)
    step.memory["brightest"] = max(step.memory["brightest"], step.light_percent)
    contrast = step.memory["brightest"] - step.memory["darkest"]
    above_darkest = step.light_percent - step.memory["darkest"]
    pale = step.light_percent > PALE * step.memory["brightest"]
    if pale or contrast < LEAST_CONTRAST or above_darkest > BRIGHT * contrast:
        return "floor"
    return "tape" if above_darkest < DARK * contrast else "edge"


def note_turn(step):
    """The tape looks the same both ways, so only the wheels can tell that the robot has turned round."""
    if step.number > 0:
        turned_deg = 360 * (step.right_mm - step.left_mm) / TURN_MM
        step.memory["astray"] = (step.memory["astray"] + turned_deg + 180) % 360 - 180


def state(step):
    if step.number == 0:
        step.memory["floor_steps"] = step.memory["on_tape"] = step.memory["crossed"] = step.memory["found"] = 0
    note_turn(step)
    place = beneath(step)
    if place != "floor":
        if step.number > LOST_STEPS:  # before that it may only be crossing the tape
            step.memory["astray"] *= SETTLE
        step.memory["floor_steps"] = 0
        if place == "tape":
            step.memory["on_tape"], step.memory["crossed"] = 1, 0
        return place
    # A robot that leaves the tape without a clear turn to the right has come out on the wrong side.
    if step.memory["on_tape"] and step.left_mm - step.right_mm < 1.5 + SWERVE * SPEED * STEP_S:
        step.memory["crossed"] = 1
    step.memory["on_tape"] = 0
    step.memory["floor_steps"] += 1
    if step.memory["crossed"] and step.memory["floor_steps"] <= PAST_STEPS:
        return "tape"
    return "floor" if step.memory["floor_steps"] < LONG_STEPS else "floor for long"


def ended(step):
    return step.memory["floor_steps"] >= (PAST_STEPS + 1 if step.memory["crossed"] else LOST_STEPS)


def reward(step):
    if ended(step):
        return LOST_POINTS
    if step.state == "floor for long":
        return FAR_POINTS
    if step.state == "tape":
        return 0
    pace = (step.left_mm + step.right_mm) / (2 * SPEED * STEP_S)
    points = (2 + pace) / 3
    return points if step.state == "edge" else points * BESIDE


def recover(step):
    """It backs along its own path until it sees the tape, or else looks left and right. Then it turns to the edge."""
    note_turn(step)
    place = beneath(step)
    if place == "tape":
        step.memory["found"] = 1
    if step.memory["found"]:
        if step.number >= 150 or abs(step.memory["astray"]) > ASTRAY_DEG:
            return ask_for_help(step)
        return "spin right" if place == "tape" else "done"
    if step.number < 2 * LOST_STEPS + 6:
        return "retrace"
    if step.number < 2 * LOST_STEPS + 20:
        return "spin left"
    return "spin right" if step.number < 2 * LOST_STEPS + 100 else ask_for_help(step)


def ask_for_help(step):
    """A person will lift it, and the sensor then sees nothing like the floor."""
    step.memory["darkest"], step.memory["brightest"], step.memory["astray"] = 100, 0, 0
    return "help"


def policy(step):
    """The hand-written rival, for --learner rule."""
    if step.state == "floor for long":
        return "hard left"
    return "left" if step.state == "floor" else "right"
