"""Race along the edge of a dark line, with the tape on the robot's left. Pretrain it first."""

SPEED = 300
STEP_S = 0.07
LOST_MM = 320  # of driving or turning on the bare floor. Much more, and it would find the tape facing backwards
LOST_POINTS = -60
LAP_MM = 754  # one wheel rolls this much farther than the other in a lap: 2 pi times the distance between them
LEARNER = "q"
ALPHA = 0.01
EPSILON_START = 0.0
ARENA = "oval"
STATES = [f"drift {drift}" for drift in range(-6, 7)]  # how far it is about to get to the right of the edge
TURNS = [240, 170, 110, 70, 35, 0, -35, -70, -110, -170, -240]  # to the left. The outer wheel keeps its full speed
NAMES = [f"left {turn}" if turn > 0 else f"right {-turn}" if turn else "forward" for turn in TURNS]
ACTIONS = [(name, SPEED - abs(turn) - turn, SPEED - abs(turn) + turn) for name, turn in zip(NAMES, TURNS)]
RECOVERY_MOVES = [("spin", 60, -60)]
MEMORY = {"black": 100, "white": 1, "off": 0, "bend": 0, "floor_mm": 0}  # for driving, and then for the scores
MEMORY.update({"mm": 0, "turned_mm": 0, "seconds": 0, "clock": 0, "speed": 0, "laps": 0})
SCORES = {"millimetres_a_second": "more", "laps": "more", "endings": "fewer"}


def state(step):
    memory, turned_mm, clock = step.memory, step.right_mm - step.left_mm, step.time_s or 0
    memory["seconds"] += clock - memory["clock"] if 0 < clock - memory["clock"] < 1 else STEP_S  # but not a pause
    memory["clock"] = clock
    memory["mm"] += (step.left_mm + step.right_mm) / 2
    memory["turned_mm"] += turned_mm
    memory["white"] = max(memory["white"] - 0.01, step.light_percent - 2, 1)  # the brightest lately, less noise
    memory["black"] = min(memory["black"] + 0.01, step.light_percent + 2, 0.6 * memory["white"])
    shade = max(-1, min(1, 2 * (step.light_percent - memory["black"]) / (memory["white"] - memory["black"]) - 1))
    moved_mm = max(step.left_mm, step.right_mm, abs(turned_mm))
    memory["floor_mm"] = memory["floor_mm"] + moved_mm if shade > 0.6 and step.number else 0
    was_off, memory["off"] = memory["off"], shade + shade**3  # off the edge: from -2 on the tape to 2 on the floor
    memory["bend"] += 0.65 * (turned_mm / (2 * STEP_S) - memory["bend"])  # how it has been turning
    steered = TURNS[NAMES.index(step.action)] if step.number else 0  # the wheels have yet to do most of this
    return max(0, min(12, round(5.9 + 2.65 * memory["off"] - 1.45 * was_off + memory["bend"] / 28 - steered / 48)))


def ended(step):
    return step.memory["floor_mm"] > LOST_MM


def reward(step):
    return LOST_POINTS if ended(step) else (step.left_mm + step.right_mm) / (2 * SPEED * STEP_S)


def recover(step):
    was_dark = step.memory["off"] < 0  # it backs along its own path until it sees the tape, and spins to the edge
    state(step)
    return "spin" if step.memory["off"] < 0 else "done" if was_dark else "retrace" if step.number < 70 else "help"


def millimetres_a_second(step):
    before, step.memory["speed"] = step.memory["speed"], round(step.memory["mm"] / step.memory["seconds"])
    return step.memory["speed"] - before  # only what has changed, since scores are added up


def laps(step):
    before, step.memory["laps"] = step.memory["laps"], int(abs(step.memory["turned_mm"]) / LAP_MM)
    return step.memory["laps"] - before  # a lap is a whole turn, so one the wrong way round takes one away
