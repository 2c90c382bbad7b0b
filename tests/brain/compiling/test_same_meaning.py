"""A compiled file gives what the interpreter gives, or raises so that it is interpreted, or is refused."""

import contextlib
import random
import re
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

import numba
import numpy as np
import pytest

from brain.engine.simulator import simulator_for
from brain.files.learner import learner_in
from brain.files.program import Program
from brain.files.script import Script
from brain.files.task import task_in
from brain.files.translate import NotCompilable, compilable_learner, compilable_task
from brain.jit.compiler import compile_rule
from brain.tasks import run_settings
from hw.senses import COLOURS
from tests.brain.compiling.random_files import HEAD, random_learner, random_task

FALLS_BACK = (IndexError, ValueError, ArithmeticError)  # on these, a run is made again by the interpreter
TRIES = 40


class Step(NamedTuple):
    bumped: bool
    gyro_deg: int
    left_mm: float
    number: int
    colour: Any
    action: Any
    state: Any
    memory: Any
    constants: Any


class AgentWithRows(NamedTuple):
    memory: Any


def program_of(text):
    return Program(Script("mine.py", text), {})


def task_with(body, name="reward", more=""):
    functions = {"state": "return 0", "reward": "return 0", "ended": "return False", name: body}
    lines = [f"def {each}(step):\n    " + text.replace("\n", "\n    ") for each, text in functions.items()]
    return HEAD + "\n".join(lines) + "\n" + more


def compare_task(text, name="reward", tries=TRIES):
    """Asserts that the interpreter agrees with each answer of the translated rule, and returns how many it gave."""
    program, chance = program_of(text), random.Random(1)
    task = task_in(program)
    translated, labels = compilable_task(program, task)
    first_memory = np.array(list(task.memory.values()), float)
    rule, answers = compile_rule(getattr(translated, name)), 0
    memory, array = dict(task.memory), first_memory.copy()
    for number in range(tries):
        left_mm = chance.choice([0.0, 2.5, chance.uniform(-1, 1), chance.uniform(-90, 90)])
        sensed = chance.random() < 0.5, chance.randint(-4, 4), left_mm, number
        colour, action, state = (chance.randrange(2) for _ in range(3))
        codes = colour, labels.actions[action], state
        try:
            answer = rule(Step(*sensed, *codes, array, labels.constants))
        except FALLS_BACK:
            memory, array = dict(task.memory), first_memory.copy()
            continue
        names = COLOURS[colour], task.actions[action], task.states[state]
        assert answer == getattr(task, name)(Step(*sensed, *names, memory, None)), text
        assert list(map(comparable, array.tolist())) == list(map(comparable, memory.values())), text
        answers += 1
    return answers


def compare_learner(text):
    program, chance = program_of(text), random.Random(1)
    learner = learner_in(program)
    translated, constants = compilable_learner(program, learner)
    rule, answers = compile_rule(translated.learn), 0
    for _ in range(TRIES):
        agent = SimpleNamespace(q=[chance.choice([0.0, chance.uniform(-9, 9)]) for _ in range(6)], actions=2)
        agent.choice = SimpleNamespace(by_teacher=False)
        rows = np.array(agent.q).reshape(3, 2)
        transition = chance.randrange(3), chance.randrange(2), chance.uniform(-2, 2), chance.randrange(3)
        try:
            rule(AgentWithRows((rows, constants)), *transition)
        except FALLS_BACK:
            continue
        learner.learn(agent, *transition)
        assert rows.ravel().tolist() == agent.q, text
        answers += 1
    return answers


def comparable(number):
    return "nan" if number != number else number


def share_answered(compare, texts):
    answers = 0
    for text in texts:
        with contextlib.suppress(NotCompilable):
            answers += compare(text)
    return answers / (TRIES * len(texts))


SEEDS = [range(10), *[pytest.param(range(first, first + 100), marks=pytest.mark.slow) for first in (10, 110)]]


@pytest.mark.parametrize("seeds", SEEDS)
def test_random_tasks_mean_the_same_when_compiled(seeds):
    assert share_answered(compare_task, list(map(random_task, seeds))) > 0.2


@pytest.mark.parametrize("seeds", SEEDS)
def test_random_learners_mean_the_same_when_compiled(seeds):
    assert share_answered(compare_learner, list(map(random_learner, seeds))) > 0.2


@pytest.mark.parametrize(
    ("name", "body"),
    [
        ("reward", "return 2 ** -step.number + step.left_mm ** 2 + (step.bumped + True) + (step.gyro_deg or 0.5)"),
        ("reward", "return max(math.nan, 1) != max(1, math.nan) < round(step.number / 2) + -step.number // 7 % -3"),
        ("ended", "if step.bumped:\n    return True"),
    ],
)
def test_what_python_can_work_out_needs_no_interpreter(name, body):
    assert compare_task(task_with(body, name), name=name) == TRIES


def test_a_sense_that_is_not_read_raises_only_where_it_is_reached():
    assert compare_task(task_with("return step.number < 10 or step.light_percent", more="SENSES = ['gyro']")) == 10


def test_a_square_has_python_s_last_digit():
    assert compare_task(task_with("return step.left_mm ** 2"), tries=10_000) == 10_000


@pytest.mark.parametrize(
    ("name", "body"),
    [
        ("reward", "if step.number < 10:\n    return 1"),
        ("reward", "return (BIG + step.number // 10 * BIG) % 2"),
        ("reward", "return math.sqrt(9 - step.number) > 3"),
        ("reward", "return 10 ** (step.number // 10 * 400) > 0"),
        ("state", "return step.number // 5"),
        ("state", "return 0.5 if step.number >= 10 else 1.0"),
        ("state", "return 'near' if step.number < 10 else step.action"),
        ("recover", "return 'help' if step.number < 10 else 'near'"),
    ],
)
def test_what_goes_wrong_from_the_tenth_step_on_raises_from_then_on(name, body):
    assert compare_task(task_with(body, name), name=name) == 10


@pytest.mark.parametrize(
    ("body", "why"),
    [
        ("return len(step.action)", "it uses a name as a list"),
        ("return step.memory['hit'] is True", "it uses step.memory['hit'] is True"),
        ("return round(step.left_mm, 2)", "it uses round(step.left_mm, 2)"),
        ("return step.action < 'go'", "it uses a name as a number"),
        ("return 1 if step.state else 0", "it uses a name as a number"),
        ("return 'left' in step.action", "it uses a name as a list"),
        ("return WHOLES[step.number / 1]", "it uses what may be a fraction as a whole number"),
        ("x = WHOLES[step.memory['count']]; step.memory['count'] = 1.0; return x", "may be a fraction"),
        ("return 1 if step.bumped else 'near'", "it mixes a name and a whole number"),
        ("x = x + 1; return x", "x may have no value here"),
        ("WHOLES[0] += 1; return 0", "it changes WHOLES[0]"),
        ("return math.hypot(1, 2)", "it uses math.hypot(1, 2)"),
        ("return 9007199254740993 % 2", "it uses 9007199254740993"),
        ("return reward(step)", "reward calls itself"),
        ("return state(step, 1)", "state is not given one value for each parameter"),
        ("return 1 if state(step=step) else 0", "it uses state(step=step)"),
        ("return max(WHOLES[1:])", "it uses WHOLES[1:]"),
        ("return abs(1)", "it uses abs(1)"),
    ],
)
def test_what_could_differ_is_refused_with_its_line(body, why):
    program = program_of(task_with(body, more="abs = lambda number: 7"))
    with pytest.raises(NotCompilable, match=f"^mine.py, line 10: .*{re.escape(why)}"):
        compilable_task(program, task_in(program))


@pytest.mark.parametrize(
    ("more", "why"),
    [
        ("MEMORY = {'count': 10 ** 400}", "MEMORY holds more than plain numbers"),
        ("def other():\n    global HALF\ndef reward(step):\n    return HALF", "HALF is a global variable"),
        ("reward = lambda step: 1", "reward is not a plain def"),
        ("def reward(step):\n    return 'near'", "reward may give the wrong kind of answer"),
        ("def reward(step):\n    return " + "1 + " * 250 + "1", "nested too deeply"),
    ],
    ids=range(5),
)
def test_a_file_is_judged_by_what_it_really_defines(more, why):
    program = program_of(task_with("return 0", more=more))
    with pytest.raises(NotCompilable, match=why):
        compilable_task(program, task_in(program))


def test_other_values_of_constants_give_the_same_rules():
    text = task_with("return NEAR * (step.action == LIKED) + sum(LISTED)")
    constants = "NEAR, LIKED, LISTED = 20, 'forward', [1]", "NEAR, LIKED, LISTED = 0.5, 'other', [2, 3]"
    programs = [program_of(text + each) for each in constants]
    (first, labels), (second, other_labels) = (compilable_task(program, task_in(program)) for program in programs)
    assert first.reward is second.reward
    assert numba.typeof(labels.constants) == numba.typeof(other_labels.constants)


FULL_LEARNER = """from brain.learners import Learner
from brain.learners.agent import best_value
from sim.rng import below
from sim.rules import rule
from typing import NamedTuple
class Kept(NamedTuple):
    visits: list
def make_memory(settings, shape):
    return Kept([0] * len(shape.open_actions))
@rule
def choose(agent, state):
    agent.choice.explored = True
    return below(agent.rng, agent.actions)
def learn(agent, state, action, reward, next_state):
    agent.memory.visits[state] += 1
    agent.rates.alpha = 2 ** -(max(agent.memory.visits) // 200)
    cell = state * agent.actions + action
    agent.q[cell] += agent.rates.alpha * (reward + agent.gamma * best_value(agent, next_state) - agent.q[cell])
LEARNER = Learner(learn, choose, make_memory)
"""


@pytest.mark.slow
def test_a_full_learner_with_a_memory_is_compiled_and_learns_the_same():
    Path("mine.py").write_text(FULL_LEARNER, encoding="utf-8")
    simulator = simulator_for(run_settings({"learner": "mine.py", "seed": 1}))
    compiled, interpreted = (
        simulator.numbers_of(simulator.play(each, 2, 1000, False)).tolist() for each in (True, False)
    )
    assert list(compiled) == interpreted


def test_a_full_learner_that_keeps_a_fraction_among_whole_numbers_raises():
    program = program_of(
        FULL_LEARNER + "def begin(agent):\n    agent.memory[0] += 0.5\nLEARNER = Learner(learn, begin_episode=begin)"
    )
    begin = compile_rule(compilable_learner(program, learner_in(program)).learner.begin_episode)
    with pytest.raises(ValueError, match="fraction"):
        begin(AgentWithRows(np.array([0])))


@pytest.mark.parametrize(
    ("text", "why"),
    [
        (FULL_LEARNER.replace("+= 1", "+= reward is True"), "line 15: it uses reward is True"),
        ("def learn(q, s, a, r, n):\n    if r > 99:\n        return 0", "line 3: learn returns something"),
        ("def learn(q, s, a, r, n):\n    q[s] = q[n]", "line 2: it changes q"),
        ("def learn(q, s, a, r, n):\n    copy = q[s][:]", "line 2: it uses"),
    ],
    ids=range(4),
)
def test_a_learner_is_held_to_the_same(text, why):
    program = program_of(text)
    with pytest.raises(NotCompilable, match=why):
        compilable_learner(program, learner_in(program))
