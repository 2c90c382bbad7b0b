"""The SCORES of a task file."""

from __future__ import annotations

from collections.abc import Sequence

from brain.core.bodies import POSE_COLUMNS
from brain.core.scores import BUILT_IN, BY_POINTS, BY_TEACHING, FEWER, MORE, Score
from brain.core.tallies import columns_of, is_simulated_here
from brain.files.program import Program, hint
from hw.senses import SENSED
from hw.support.cli import say_once
from hw.support.settings import Settings, fold
from sim.rigid import TALLIES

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
    usual = _usual(program)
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


def tallied_in(program: Program, scores: Sequence[Score]) -> list[str]:
    """A function of the file comes before the simulator's count of the same name."""
    return [name for name, _ in scores if name in TALLIES and not callable(program.names.get(name))]


def known_on(robot: Settings, program: Program, scores: list[Score]) -> list[Score]:
    """Without those that only rigid bodies can count, if this robot is not in a simulator of ours."""
    tallied = tallied_in(program, scores)
    if not tallied or columns_of(robot):
        return scores
    if is_simulated_here(robot):
        problem = f'The score {tallied[0]} is counted only in 3d. Add PHYSICS = "3d", or def {tallied[0]}(step):'
        raise program.script.mistake(program.script.line_of("SCORES"), problem)
    say_once(f"Only the simulator knows {' and '.join(tallied)}, so this robot's runs have no such score.")
    return [score for score in scores if score.name not in tallied] or list(_usual(program))


def _usual(program: Program) -> Sequence[Score]:
    return BY_POINTS if "reward" in program.names else BY_TEACHING


def _problem_with(program: Program, name: str) -> str:
    is_own = callable(program.names.get(name))
    if name.lower() in _TAKEN or (is_own and name in BUILT_IN) or name.upper() in program.script.literals:
        return f"The name {name} is taken. Give the score and its function another."
    if name in _NEEDS and _NEEDS[name] not in program.names:
        return f"The score {name} needs {_NEEDS[name]}. Add that, or leave the score out."
    if not (is_own or name in BUILT_IN or name in TALLIES):
        fix = hint(name, [*program.script.functions, *BUILT_IN, *TALLIES]) or f" Add def {name}(step):"
        return f"SCORES names {name!r:.60}, which is no function of this file and no built-in score.{fix}"
    return ""
