"""Turns a running task file into a `Task`."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable, Mapping, Sequence
from numbers import Real
from typing import TYPE_CHECKING, Any

from brain.advice import KEEP, MUCH_MORE, WORDS
from brain.core.bodies import Body, MotorsBody, RoverBody, manoeuvre_values
from brain.core.policy import Rule
from brain.core.recovery import ANSWERS
from brain.core.scores import BUILT_IN
from brain.core.senses import fields_read
from brain.core.task import MAX_CELLS, TOO_MANY_CELLS, Advice, Task
from brain.files.program import Program, hint
from brain.files.scores import known_on, scores_in, tallied_in
from hw.senses import FIELDS, ODOMETRY
from hw.support.errors import UserError
from hw.support.settings import Settings, fold

if TYPE_CHECKING:
    from brain.core.senses import TaskStep

MAX_REWARD = 1e9
_MAX_NAME_LENGTH = 60
_MAX_TOPICS = 18  # of advice, which a person answers one by one
_UNITS = {"cm": (10.0, 0.0), "mm": (1.0, 0.0), "degrees": (0.0, 1.0), "deg": (0.0, 1.0)}  # in mm and in degrees
_EXAMPLES = {
    "STATES": '["near", "far"]',
    "RECOVERY_MOVES": '[("back", -100, -100)]',
    "ACTIONS": '[("forward", 200, 200), ("spin", -100, 100)]',
}


def task_in(program: Program, order: Mapping[str, Any] | None = None, robot: Settings | None = None) -> Task:
    """`order` is an earlier description of this task. Names from a set, or on Python 3.5 from a dictionary, come in
    another order in each process, and would scramble a table that goes from one to the next.
    """
    script, order = program.script, order or {}
    if len(_listed(program, "STATES")) * len(_listed(program, "ACTIONS")) > MAX_CELLS:
        raise script.mistake(script.line_of("STATES"), TOO_MANY_CELLS)
    listed_states = _names(program, "STATES", _listed(program, "STATES"))
    states = _in_order(listed_states, order.get("states", ()))
    values_of = _actions(program, "ACTIONS", order.get("actions", ()))
    actions, motor_values = [name for name, _ in values_of], [values for _, values in values_of]
    earlier_moves = [name for name, _ in order.get("recovery_moves", ())]
    recovery_moves = _actions(program, "RECOVERY_MOVES", earlier_moves) if "RECOVERY_MOVES" in program.names else []
    scores = known_on(robot or {}, program, scores_in(program))
    return Task(
        title=script.title,
        states=states,
        actions=actions,
        motor_values=motor_values,
        state=_checked_state(program, listed_states, states),
        reward=_checked_number(program, "reward") if _means_to_reward(program) else None,
        scores=scores,
        score=_scoring(program, [name for name, _ in scores if name not in BUILT_IN]),
        ended=_checked_ending(program) if "ended" in program.names else None,
        tallied=tallied_in(program, scores),
        body=_body(program),
        advice=_advice(program, states, actions),
        memory=_memory(program),
        file=script.name,
        recover=_checked_recovery(program, actions, recovery_moves) if "recover" in program.names else None,
        recovery_moves=recovery_moves,
        blame_action=lambda action: str(
            script.mistake(script.line_of("ACTIONS" if action in actions else "RECOVERY_MOVES"), f"The action {action}")
        ),
    )


def rule_in(program: Program, task: Task) -> Rule:
    function, index_of = program.function("policy", "step"), {name: index for index, name in enumerate(task.actions)}

    def choose(step: TaskStep) -> int:
        answer = program.call(function, step)
        if isinstance(answer, str) and answer in index_of:
            return index_of[answer]
        fix = hint(answer, task.actions, " Did you mean {!r}?") if isinstance(answer, str) else ""
        usual = f" Every way through it must end with return and one of {', '.join(map(repr, task.actions)):.200}."
        raise program.bad_answer(function, step, f"policy gave {answer!r:.80}, which is no action.{fix or usual}")

    return Rule(choose, _memory(program), program.script.name)


def _means_to_reward(program: Program) -> bool:
    """A misspelt name is a mistake, and no task for a teacher."""
    return "reward" in program.names or bool(hint("reward", program.script.functions))


def _memory(program: Program) -> dict[str, Any]:
    script, memory = program.script, program.names.get("MEMORY", {})
    if not (isinstance(memory, dict) and _is_json(memory)):
        raise script.mistake(script.line_of("MEMORY"), 'MEMORY names numbers, words or lists, like {"turns": 0}.')
    return memory


def is_number(value: Any) -> bool:
    return isinstance(value, Real) and abs(value) <= sys.float_info.max  # type: ignore[operator]


def _is_json(value: object) -> bool:
    try:
        return json.loads(json.dumps(value)) == value
    except (TypeError, ValueError):
        return False


def _in_order(names: list[str], earlier: Sequence[str]) -> list[str]:
    return list(earlier) if sorted(earlier) == sorted(names) else names


def _body(program: Program) -> Body:
    script, listed = program.script, program.names.get("SENSES")
    if script.body == "arm":
        from brain.files.arm import ArmBody

        return ArmBody(script.names_used())
    senses = [sense for sense in FIELDS if sense in map(fold, listed)] if isinstance(listed, (list, tuple)) else None
    fields = fields_read(script.names_used(), senses)
    if "MOTORS" in script.lines:
        if FIELDS[ODOMETRY][0] in fields:
            problem = "Odometry is for the rover. A body with its own MOTORS has their angles, like step.a_deg."
            raise script.mistake(script.line_of("MOTORS"), problem)
        return MotorsBody(fields, _ports(program))
    if callable(program.names.get("MODEL")):
        raise script.mistake(script.line_of("MODEL"), "A MODEL is for a body with its own MOTORS.")
    return RoverBody(fields)


def _ports(program: Program) -> list[str]:
    from hw.motors import parse_motors

    try:
        return [port for port, *_ in parse_motors(program.names["MOTORS"])]
    except UserError as error:
        raise program.script.mistake(program.script.line_of("MOTORS"), str(error)) from None


def _listed(program: Program, constant: str) -> Sequence[Any]:
    items = program.names.get(constant)
    if not isinstance(items, (list, tuple, range)) or not items:
        wanted = f"It needs a list like {constant} = {_EXAMPLES[constant]}."
        misspelt = hint(constant, filter(str.isupper, program.names), " Rename {}.") if items is None else ""
        raise program.script.mistake(program.script.line_of(constant), wanted + misspelt)
    return items


def _names(program: Program, constant: str, items: Sequence[Any]) -> list[str]:
    line, seen = program.script.line_of(constant), set()
    for name in items:
        if not (isinstance(name, str) and name.strip() and name.isprintable() and len(name) <= _MAX_NAME_LENGTH):
            wanted = f"a word or a few in quotes, of at most {_MAX_NAME_LENGTH} letters"
            raise program.script.mistake(line, f"{name!r:.80} in {constant} is not a name, which is {wanted}.")
        if fold(name) in seen or (constant, fold(name)) == ("ACTIONS", "state"):
            raise program.script.mistake(line, f"The name {name!r} in {constant} is taken already. Choose another.")
        seen.add(fold(name))
    return list(items)


def _actions(program: Program, constant: str, earlier: Sequence[str]) -> list[tuple[str, tuple[float, ...]]]:
    items = _listed(program, constant)
    listed = [_motor_values(program, constant, item) for item in items]
    names = _names(program, constant, [item[0] for item in items])
    values = dict(zip(names, listed))
    return [(name, values[name]) for name in _in_order(names, earlier)]


def _motor_values(program: Program, constant: str, item: Any) -> tuple[float, ...]:
    values = item[1:] if isinstance(item, (list, tuple)) else ()
    are_numbers = bool(values) and all(map(is_number, values))
    if program.script.body == "arm":
        from brain.files.arm import ACTION_FORM, action_values

        wanted, move = ACTION_FORM, len(values) < 5 and all(map(is_number, values[:3]))
        found = move and action_values(values[:3], *values[3:])
        if found:
            return found
    elif "MOTORS" in program.script.lines:
        if are_numbers:
            return tuple(map(float, values))
        wanted = 'must be a name and a number for each motor, like ("forward", 200, 200)'
    elif len(values) == 2 and are_numbers:
        return tuple(map(float, values))
    elif len(values) == 2 and is_number(values[0]) and values[0] and fold(values[1]) in _UNITS:
        mm, degrees = _UNITS[fold(values[1])]
        return manoeuvre_values(float(mm * values[0]), float(degrees * values[0]))
    else:
        wanted = (
            'needs two speeds after its name, for the left and the right wheel, like ("forward", 200, 200), '
            'or a distance or an angle other than 0, like ("ahead", 30, "cm") or ("left", 90, "degrees")'
        )
    raise program.script.mistake(program.script.line_of(constant), f"{item!r:.80} in {constant} {wanted}.")


def _checked_state(program: Program, listed: list[str], states: list[str]) -> Callable[[TaskStep], int]:
    function = program.function("state", "step")
    index_of: dict[Any, int] = {name: index for index, name in enumerate(states)}
    index_of.update({place: index_of[name] for place, name in enumerate(listed)})

    def state(step: TaskStep) -> int:
        answer = program.call(function, step)
        try:
            return index_of[answer]
        except (KeyError, TypeError):
            raise program.bad_answer(function, step, not_a_state(answer, states)) from None

    return state


def not_a_state(answer: Any, states: Sequence[str]) -> str:
    if answer is None:
        return "state gave no answer here. Every way through it must end with return and one of STATES."
    fix = hint(answer, states, " Did you mean {!r}?") if isinstance(answer, str) else ""
    usual = f" Add it there, or return one of its names, or a number from 0 to {len(states) - 1}."
    return f"state gave {answer!r:.80}, which is not in STATES.{fix or usual}"


def _scoring(program: Program, names: list[str]) -> Callable[[TaskStep, list[float]], None] | None:
    functions = [_checked_number(program, name) if callable(program.names.get(name)) else None for name in names]

    def score(step: TaskStep, values: list[float]) -> None:
        values[:] = [function(step) if function else 0.0 for function in functions]

    return score if names else None


def _checked_number(program: Program, name: str) -> Callable[[TaskStep], float]:
    function = program.function(name, "step")

    def number(step: TaskStep) -> float:
        answer = program.call(function, step)
        if (type(answer) in (int, float) or isinstance(answer, Real)) and -MAX_REWARD <= answer <= MAX_REWARD:
            return float(answer) + 0.0  # never -0.0, as when compiled
        fix = "Every way through it must end with return and a number"
        if answer is not None:
            fix = f"It must be a number from {-MAX_REWARD:,.0f} to {MAX_REWARD:,.0f}"
        raise program.bad_answer(function, step, f"{name} gave {answer!r:.80}. {fix}.")

    return number


def _checked_ending(program: Program) -> Callable[[TaskStep], bool]:
    function = program.function("ended", "step")

    def ended(step: TaskStep) -> bool:
        return program.call(bool, program.call(function, step))

    return ended


def _checked_recovery(program: Program, actions: list[str], moves: Sequence[Any]) -> Callable[[TaskStep], int]:
    function, script = program.function("recover", "step"), program.script
    answers = [*ANSWERS, *actions, *[name for name, _ in moves]]
    if "ended" not in program.names and "EPISODE_STEPS" not in program.names:
        raise script.mistake(script.line_of("recover"), "recover is called after an ending. Add def ended(step):")
    for name in answers:
        if answers.count(name) > 1:
            raise script.mistake(script.line_of("recover"), f"To recover, {name!r} would mean two things. Rename one.")

    def recover(step: TaskStep) -> int:
        answer = program.call(function, step)
        if answer == "retrace" and script.body != "rover":
            raise program.bad_answer(function, step, "Only the rover can retrace. Name moves in RECOVERY_MOVES.")
        if answer not in answers:
            raise program.bad_answer(function, step, f"recover gave {answer!r:.80}. It may give {', '.join(answers)}.")
        return answers.index(answer)

    return recover


def _advice(program: Program, states: list[str], actions: list[str]) -> Advice:
    """About the states that the scripted EXPERT knows, or else about each, or if those are too many about all."""
    expert = program.names.get("EXPERT", {})
    if not (isinstance(expert, dict) and all(state in states and best in actions for state, best in expert.items())):
        wanted = f"EXPERT gives some of STATES their best of ACTIONS, like {{{states[0]!r}: {actions[0]!r}}}."
        raise program.script.mistake(program.script.line_of("EXPERT"), wanted)
    if not expert and len(states) * len(actions) > _MAX_TOPICS:
        return Advice(["anywhere"], [0] * len(states), ())
    places = [state for state in states if state in expert or not expert]
    words = [WORDS[MUCH_MORE if expert[state] == action else KEEP] for state in places if expert for action in actions]
    place_of = [places.index(state) if state in places else -1 for state in states]
    return Advice([f"at {state}" for state in places], place_of, words)
