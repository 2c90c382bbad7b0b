"""The SCORES of a task file."""

from __future__ import annotations

from brain.core.bodies import POSE_COLUMNS
from brain.core.scores import BUILT_IN, BY_POINTS, BY_TEACHING, FEWER, MORE, Score
from brain.files.program import Program, hint
from hw.senses import SENSED
from hw.support.settings import fold

MAX_SCORES = 12
# A score's name is a key of summary.json and a column of results.csv and of steps.csv, where these are taken.
_TAKEN = (
    *("task", "backend", "learner", "seed", "steps", "finished", "folder", "interventions", "test_drive", "run"),
    *("step", "state", "action", "by", "epsilon", "reward", "next_state", "explored", "ended", "cut_off"),
    *("policy", "recover", "learn", "score", *SENSED, *POSE_COLUMNS),
)
_WORDS = {MORE: MORE, "higher": MORE, FEWER: FEWER, "less": FEWER, "lower": FEWER}
_NEEDS = {"endings": "ended", "time_outs": "EPISODE_STEPS", "calls_for_help": "recover", "total_reward": "reward"}


def scores_in(program: Program) -> list[Score]:
    usual = BY_POINTS if "reward" in program.names else BY_TEACHING
    script, listed = program.script, program.names.get("SCORES", dict(usual))
    line = script.line_of("SCORES")
    if not (isinstance(listed, dict) and 0 < len(listed) <= MAX_SCORES and all(isinstance(n, str) for n in listed)):
        raise script.mistake(
            line, f'SCORES names up to {MAX_SCORES} functions, like {{"parked": "more", "crashed": "fewer"}}.'
        )
    for name, better in listed.items():
        problem = _problem_with(program, name)
        if not problem and fold(better) not in _WORDS:
            problem = f'Say whether "more" or "fewer" of {name} is better, not {better!r:.40}.'
        if problem:
            raise script.mistake(line, problem)
    # On Python 3.5 a dictionary has no order, so the file's own words say which is the headline.
    written = script.keys_of("SCORES")
    names = next(order for order in (written, [name for name, _ in usual], listed) if set(order) == set(listed))
    return [Score(name, _WORDS[fold(listed[name])]) for name in names]


def _problem_with(program: Program, name: str) -> str:
    is_own = callable(program.names.get(name))
    if name.lower() in _TAKEN or (is_own and name in BUILT_IN) or name.upper() in program.script.literals:
        return f"The name {name} is taken. Give the score and its function another."
    if name in _NEEDS and _NEEDS[name] not in program.names:
        return f"The score {name} needs {_NEEDS[name]}. Add that, or leave the score out."
    if not (is_own or name in BUILT_IN):
        fix = hint(name, [*program.script.functions, *BUILT_IN]) or f" Add def {name}(step):"
        return f"SCORES names {name!r:.60}, which is no function of this file and no built-in score.{fix}"
    return ""
