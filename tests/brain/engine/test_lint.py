"""The mistakes that children make in task and learner files, and correct files that look like them."""

from pathlib import Path

import pytest

from brain.new import examples
from brain.session import start_run
from brain.tasks import run_settings
from hw.support.errors import UserError

TASK = """NEAR = 20
STATES = ["near", "far"]
ACTIONS = [("forward", 200, 200), ("curve", 100, 200)]
MEMORY = {"turns": 0}
def state(step):
    if step.distance_cm < NEAR:
        return "near"
    return "far"
def reward(step):
    if step.bumped:
        return -5
    return 1
"""
LEARNER = """def learn(q, state, action, reward, next_state):
    target = reward + 0.9 * max(q[next_state])
    q[state][action] += 0.1 * (target - q[state][action])
"""
BUMPED, END = "if step.bumped:", "    return 1\n"


@pytest.fixture
def remarks(monkeypatch):
    said = []
    monkeypatch.setattr("brain.files.settings.say_once", said.append)
    return said


def settings_with(old, new):
    part, text = ("task", TASK) if old in TASK else ("learner", LEARNER)
    assert old in text
    Path("mine.py").write_text(text.replace(old, new), encoding="utf-8")
    return run_settings({part: "mine.py", "steps": 20, "seed": 1})


def added(text):
    return END, END + text


@pytest.mark.parametrize(
    ("change", "line", "fix"),
    [
        (('return "', 'print("near") # "'), 7, "Write: return 'near'"),
        (('return "far"', 'return print("far")'), 8, "Write: return 'far'"),
        (("return -5\n    return 1", "points = -5"), 9, "reward gives no answer"),
        (("return -5\n    return 1", "-5"), 11, "Write: return -5"),
        (("return -5", 'return "-5"'), 11, "without quotes"),
        (("return -5", "return -0,5"), 11, "Write: return -0.5"),
        (("return -5", "return reward"), 11, "Give it a value first"),
        ((BUMPED, 'if step.bumped == "True":'), 10, "Write: if step.bumped:"),
        ((BUMPED, 'if step.touching == "no":'), 10, "Write: if not step.touching:"),
        ((BUMPED, 'if step.distance_cm < "20":'), 10, "Write 20 without quotes"),
        ((BUMPED, 'if step.distance_cm == "near":'), 10, "Did you mean step.state?"),
        ((BUMPED, 'if step.action == "forward" or "curve":'), 10, "again: step.action == 'curve'"),
        ((BUMPED, 'if step.action != "forward" and "curve":'), 10, "again: step.action != 'curve'"),
        ((BUMPED, "if step.number == 1 or 2:"), 10, "again: step.number == 2"),
        ((BUMPED, 'if step.action == ("forward" or "curve"):'), 10, "step.action in ('forward', 'curve')"),
        ((BUMPED, 'if "forward":'), 10, "step.action == 'forward'"),
        ((BUMPED, 'if state == "near":'), 10, "Did you mean step.state?"),
        ((BUMPED, "if step.bumped():"), 10, "Leave out the brackets"),
        ((BUMPED, 'if step["bumped"]:'), 10, "Write step.bumped"),
        ((BUMPED, "if step.memory.turns:"), 10, 'Write step.memory["turns"]'),
        (('"near", "far"]', '"near" "far"]'), 7, "comma is missing beside it in line 2"),
        (("200), (", "200) ("), 3, "comma is missing"),
        (added("def close(step):\n    return True\ndef ended(step):\n    return close or False"), 16, "close(step)"),
        (added('def ended(step):\n    return step.bumped or "crashed"'), 14, "'crashed' alone asks nothing"),
        ((BUMPED, 'if step.action == "near":'), 10, "'near' is not in ACTIONS"),
        (added('def ended(step):\n    return "False"'), 14, "Write: return False"),
        (added('def policy(s):\n    return "foward"'), 14, "Did you mean 'forward'?"),
        (added('SCORES = {"hits": "fewer"}\ndef hits(s):\n    return s.bumpd'), 15, "Did you mean step.bumped?"),
        (added('SCORES = {"hits": "fewer"}\ndef hits(s):\n    print(s.bumped)'), 15, "Write: return s.bumped"),
        (("q[state][action] +=", "q[action][state] +="), 3, "The state comes first"),
        (("q, state, action", "q, action, state"), 1, "The order matters"),
        (("= reward +", '= (action == "forward") +'), 2, "action is a number"),
    ],
)
@pytest.mark.filterwarnings("ignore::SyntaxWarning")
def test_a_mistake_is_refused_before_the_run_with_its_line_and_fix(change, line, fix):
    with pytest.raises(UserError, match=f"^mine.py, line {line}: ") as refusal:
        settings_with(*change)
    assert fix in str(refusal.value)


@pytest.mark.parametrize(
    ("change", "line", "fix"),
    [
        ((BUMPED, "if step.bumped == true:"), 10, "Python spells it True"),
        ((BUMPED, "if random.random() < 0.1:"), 10, "Add import random"),
        ((BUMPED, "if step.distance_cm ^ 2 > 9:"), 10, "write **"),
        ((BUMPED, "if state() == 1:"), 10, "Write step between its brackets"),
        (("q[state][action] +=", "q[state, action] +="), 3, "Write q[state][action]"),
        (("max(q[next_state])", "q(next_state, 0)"), 2, "square brackets, like q[state][action]"),
        (("max(q[next_state])", "q[next_state]"), 2, "max(q[next_state])"),
        (("max(q[next_state])", "max(q[next_state][action])"), 2, "A row is like q[next_state]"),
        (("target = reward +", "gain = 1; target = gain(reward) +"), 2, "To multiply"),
    ],
)
def test_a_mistake_that_shows_in_the_first_step_gets_its_line_and_fix(change, line, fix):
    with pytest.raises(UserError, match=f"^mine.py, line {line}: ") as refusal:
        start_run(settings_with(*change), "run")
    assert fix in str(refusal.value)


@pytest.mark.parametrize(
    ("change", "line", "fix"),
    [
        (('"far"]', '"far", "stuck"]'), 5, "state never returns 'stuck'"),
        (('return "near"\n    return "far"', 'seen = "far"\n    return seen'), 5, "state never returns 'near'"),
        (('    return "far"', '    if step.distance_cm < 9:\n        return 0\n    return "far"'), 8, "line 6 catches"),
        (("step.distance_cm < NEAR", "NEAR > step.distance_cm > 40"), 6, "no distance_cm fits"),
        ((BUMPED, "if step.distance_cm < 10 and step.distance_cm > 40:"), 10, "no distance_cm fits"),
        ((BUMPED, "if step.ir_percent > 200:"), 10, "goes from 0 to 100"),
        (("return -5", "print(-5)"), 11, "Write: return -5"),
        (("return -5", "reward = -5"), 11, "write return before"),
        (("return -5", 'step.memory["turns"] == 0'), 11, "use a single ="),
        (("return -5", 'step.memory["turns"] + 1'), 11, "step.memory['turns'] = step.memory['turns'] + 1"),
        (("return -5", 'step.memory["truns"] = 0'), 11, "Did you mean 'turns'?"),
        (added("    return 2"), 13, "never reached"),
        (added("def reward(step):\n    return 2"), 9, "The reward in line 13 replaces"),
        (added("def ended(step):\n    print(step.bumped)"), 14, "Write: return step.bumped"),
        (added("steps = 50"), 13, "in capitals: STEPS"),
        (added("EPISODE_STEP = 50"), 13, "Did you mean EPISODE_STEPS?"),
        (("q[state][action] +=", "value ="), 1, "never changes the table"),
    ],
)
def test_a_likely_mistake_gets_one_remark(remarks, change, line, fix):
    settings_with(*change)
    assert [remark.partition(": ")[0] for remark in remarks] == [f"mine.py, line {line}"]
    assert fix in remarks[0]


@pytest.mark.parametrize(
    "change",
    [
        ('return "near"', 'print("near")\n        return "near"'),
        ('return "near"', "return 0"),
        ('return "near"', "return STATES[0]"),
        ('return "near"', 'seen = "ne"\n        seen += "ar"\n        return seen'),
        ('return "far"', 'return step.bumped == 1 and "near" or "far"'),
        ("return -5", 'print("ouch")'),
        ("return -5", 'step.memory["hits"] = step.memory.get("hits", 0) + 1'),
        ("return -5", "state = step.state\n        return state == 'near'"),
        (BUMPED, 'if step.action == "forward" or step.action == "curve":'),
        (BUMPED, "if step.bumped == True or step.colour is None:"),
        (BUMPED, "if step.distance_cm < 10 or step.distance_cm > 40:"),
        (BUMPED, "if step.distance_cm < 40:\n        step.memory['turns'] = 0\n    if step.distance_cm < 10:"),
        (BUMPED, "if step.distance_cm < 40:\n        return 0\n    if step.distance_cm <= 40:"),
        (BUMPED, "if step.distance_cm < 40 and step.bumped:\n        return 0\n    if step.distance_cm < 10:"),
        added('def ended(step):\n    return step.bumped and "crashed"'),
        added('def ended(step):\n    return step.distance_cm < 5 and "too near"'),
        added(
            'if NEAR > 50:\n    ACTIONS.append(("back", -9, -9))\ndef ended(step):\n    return step.action == "back"'
        ),
        ('    return "far"', '    return "stuck" if NEAR > 50 else "far"\nSTATES += ["stuck"] if NEAR > 50 else []'),
        added('SCORES = {"hits": "fewer"}\nEPISODE_STEPS = 9\ndef hits(step):\n    return step.bumped'),
        added('def policy(step):\n    return "curve" if step.state == "near" else "forward"'),
        ("q[state][action] +=", "row = q[state]\n    row[action] +="),
    ],
)
def test_a_correct_file_that_looks_like_a_mistake_gets_no_word(remarks, change):
    settings_with(*change)
    assert remarks == []


def rule_settings(condition):
    Path("task.py").write_text(TASK, encoding="utf-8")
    Path("rule.py").write_text(f'def policy(step):\n    return "curve" if {condition} else "forward"', encoding="utf-8")
    return run_settings({"task": "task.py", "learner": "rule.py"})


def test_a_rules_own_file_is_checked_too():
    with pytest.raises(UserError, match="^rule.py, line 2: .*Write: if step.bumped:"):
        rule_settings('step.bumped == "True"')


def test_a_rule_is_checked_against_the_names_of_its_task():
    with pytest.raises(UserError, match="^rule.py, line 2: 'naer' is not in STATES. Did you mean 'near'"):
        rule_settings('step.state == "naer"')


def test_a_rule_may_use_the_names_and_the_memory_of_its_task(remarks):
    rule_settings('step.state == "near" or step.action == "curve" or step.memory["turns"]')
    assert remarks == []


@pytest.mark.parametrize("example", sorted(set(examples()) - {"backend"}))
def test_no_shipped_example_gets_a_remark(remarks, example):
    text = examples()[example].read_text(encoding="utf-8")
    Path("mine.py").write_text(text, encoding="utf-8")
    run_settings({"task" if "STATES" in text else "learner": "mine.py"})
    assert remarks == []


@pytest.mark.parametrize("part", ["task", "learner", "backend"])
def test_a_files_name_without_its_ending_is_noticed(part):
    Path("mine.py").write_text(TASK, encoding="utf-8")
    with pytest.raises(UserError, match=f"Give --{part} mine.py$"):
        run_settings({part: "mine"})
