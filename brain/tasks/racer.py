"""Race along the edge of a dark line, with the tape on the robot's left. Pretrain it first."""

SPEED = 300
STEP_S = 0.07
LOST_MM = 320  # of driving or turning on the bare floor. Much more, and it would find the tape facing backwards
LOST_POINTS = -30
LAP_MM = 754  # one wheel rolls this much farther than the other in a lap: 2 pi times the distance between them
LEARNER = "q"
ALPHA = 0.02
GAMMA = 0.8
INITIAL_Q = 5.0
EPSILON_START = 0.0
ARENA = "oval"

STATES = [f"drift {drift}" for drift in range(-6, 7)]  # how far it is about to get to the right of the edge
TURNS = [240, 170, 110, 70, 35, 0, -35, -70, -110, -170, -240]  # to the left. The outer wheel keeps its full speed
NAMES = [f"left {turn}" if turn > 0 else f"right {-turn}" if turn else "forward" for turn in TURNS]
ACTIONS = [(name, SPEED - abs(turn) - turn, SPEED - abs(turn) + turn) for name, turn in zip(NAMES, TURNS)]
RECOVERY_MOVES = [("spin right", 60, -60)]
MEMORY = {"black": 100, "white": 1, "shade": 0, "bend": 0, "off_edge": 0, "floor_mm": 0}
MEMORY.update({"mm": 0, "seconds": 0, "clock": 0, "turned_mm": 0, "speed": 0, "laps": 0})
SCORES = {"millimetres_a_second": "more", "laps": "more", "endings": "fewer"}


def state(step):
    memory = step.memory
    count_travel(step)
    memory["white"] = max(memory["white"] - 0.01, step.light_percent - 2, 1)  # less the noise; it slowly forgets
    memory["black"] = min(memory["black"] + 0.01, step.light_percent + 2, 0.6 * memory["white"])
    shade = max(-1, min(1, 2 * (step.light_percent - memory["black"]) / (memory["white"] - memory["black"]) - 1))
    if step.number == 0:
        memory["shade"], memory["bend"], memory["floor_mm"] = shade, 0, 0
    moved_mm = max(step.left_mm, step.right_mm, abs(step.left_mm - step.right_mm))
    memory["floor_mm"] = memory["floor_mm"] + moved_mm if shade > 0.6 else 0
    last, memory["shade"] = memory["shade"], shade  # -1 on the tape, and 1 on the floor
    memory["off_edge"] = min(3, memory["off_edge"] + 1) if shade * last > 0.4 else 0
    memory["bend"] += 0.3 * ((step.right_mm - step.left_mm) / (2 * STEP_S) - memory["bend"])
    seen = shade * (2.4 + 0.55 * memory["off_edge"]) + 2.75 * (shade - last)
    steered = TURNS[NAMES.index(step.action)] if step.number > 0 else 0  # the wheels have yet to do most of that
    return max(0, min(12, round(6 + seen + memory["bend"] / 50 - steered / 73)))


def ended(step):
    return step.memory["floor_mm"] > LOST_MM


def reward(step):
    return LOST_POINTS if ended(step) else (step.left_mm + step.right_mm) / (2 * SPEED * STEP_S)


def recover(step):
    """It backs along its own path until it sees the tape, and then turns to the edge."""
    count_travel(step)
    if 2 * step.light_percent < step.memory["black"] + step.memory["white"]:
        step.memory["floor_mm"] = 0
        return "spin right"
    return "done" if step.memory["floor_mm"] == 0 else "retrace" if step.number < 70 else "help"


def count_travel(step):
    """A pause does not count."""
    before, step.memory["clock"] = step.memory["clock"], step.time_s or 0
    if step.number > 0:
        step.memory["seconds"] += step.time_s - before if before < step.memory["clock"] < before + 1 else STEP_S
        step.memory["mm"] += (step.left_mm + step.right_mm) / 2
        step.memory["turned_mm"] += step.right_mm - step.left_mm


def millimetres_a_second(step):
    """Scores are added up, so these two give what has changed."""
    before, step.memory["speed"] = step.memory["speed"], round(step.memory["mm"] / step.memory["seconds"])
    return step.memory["speed"] - before


def laps(step):
    """A lap is a whole turn, so one the wrong way round takes one away."""
    before, step.memory["laps"] = step.memory["laps"], int(abs(step.memory["turned_mm"]) / LAP_MM)
    return step.memory["laps"] - before
