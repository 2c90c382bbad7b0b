"""Crawl forward with one arm."""

# The shoulder is on port A and the elbow on port B. Each turns from its end stop, at 0, to this many degrees.
SHOULDER = 50
ELBOW = 70
MEASURE = "wheel"  # a wheel that rolls along on port D, or "ultrasonic" for that sensor facing a wall behind
FREE_WHEEL_MM = 43.2
FAR_CM = 200  # from that wall; the robot is then put back
STEP_S = 0.6
STEPS = 400
GAMMA = 0.7  # a gait is three or four moves long
MODEL = "crawler"
MEDIUM_MOTORS = "D"

MOTORS = [("A", "joint", SHOULDER), ("B", "joint", ELBOW)]
if MEASURE == "wheel":
    MOTORS.append(("D", "free"))
elif MEASURE != "ultrasonic":
    raise ValueError('MEASURE must be "wheel" or "ultrasonic"')
SENSES = [] if MEASURE == "wheel" else ["range"]

# An action takes the arm to one of nine poses, and the state is the pose that it is nearest to.
ACTIONS = [
    (height + " " + reach, SHOULDER * i / 2, ELBOW * j / 2)
    for i, height in enumerate(["up", "level", "down"])
    for j, reach in enumerate(["out", "half", "in"])
]
STATES = [action[0] for action in ACTIONS]
MEMORY = {"place_cm": 0, "moved_cm": 0}
SCORES = {"total_reward": "more", "made_good_m": "more"}


def nearest(angle, travel):
    if angle < travel / 4:
        return 0
    return 1 if angle < travel * 3 / 4 else 2


def state(step):
    place_cm = step.d_deg * FREE_WHEEL_MM * 3.1416 / 3600 if MEASURE == "wheel" else step.ultrasonic_cm
    if place_cm < 255 or MEASURE == "wheel":  # 255 is a lost echo, which says nothing
        step.memory["moved_cm"] = place_cm - step.memory["place_cm"]
        step.memory["place_cm"] = place_cm
    else:
        step.memory["moved_cm"] = 0
    return 3 * nearest(step.a_deg, SHOULDER) + nearest(step.b_deg, ELBOW)


def reward(step):
    # No stroke is this long, so a person has moved the robot.
    return step.memory["moved_cm"] if abs(step.memory["moved_cm"]) < 25 else 0


def ended(step):
    return MEASURE == "ultrasonic" and step.memory["place_cm"] > FAR_CM


def policy(step):
    """The hand-written rival, for --learner rule: reach out, put the arm down, pull, and lift it."""
    if step.state == "down out":
        return "down in"
    return "up in" if step.state == "down in" else "down out"
