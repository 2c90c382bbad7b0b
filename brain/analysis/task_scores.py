"""The scores of a `Task`, and when two runs earn their points by the same rules."""

from __future__ import annotations

import ast
import functools
from typing import TYPE_CHECKING

from brain.analysis.conditions import Condition, ResultSet
from brain.analysis.scores import Score, Yardstick, yardstick_of
from brain.core.settings import RunSettings, is_file
from brain.tasks.catalogue import script_named
from hw.support.settings import Settings

if TYPE_CHECKING:
    from brain.files.script import Script


def _reward_rules(settings: RunSettings) -> object:
    """A task file is read for this, but not run."""
    task = settings["task"]
    if is_file(task) and task not in settings.files.sources:
        return object()  # unknown, and so like no other
    script = script_named(task, settings.files)
    if script is None:
        return task, settings.get("rewards")
    statements, names = _behind_the_reward(script)
    return statements, [settings.get(name.lower()) for name in names if name.isupper()]


@functools.lru_cache(64)
def _behind_the_reward(script: Script) -> tuple[list[str], list[str]]:
    """The file's statements that can change what `reward` gives for a motion, and the names in them."""
    names, kept = {"reward", "ended"}, set()
    while True:
        found = {each for each in script.tree.body if each not in kept and _defines(each) & names}
        if not found:
            return [ast.dump(each) for each in script.tree.body if each in kept], sorted(names)
        kept |= found
        for node in (node for statement in found for node in ast.walk(statement)):
            if isinstance(node, ast.Name) and node.id != "step":
                names.add(node.id)
            elif isinstance(node, ast.Attribute) and node.attr in ("state", "last_state", "memory"):
                names |= {"state", "MEMORY"}


def _defines(statement: ast.stmt) -> set[str]:
    """Of anything but a function or a plain assignment, every name that it might change."""
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return {statement.name}
    parts = statement.targets if isinstance(statement, ast.Assign) else [statement]
    return {node.id for part in parts for node in ast.walk(part) if isinstance(node, ast.Name)}


def _duration_s(settings: Settings) -> object:
    """Unknown, and so like no other, in an older sweep whose step time was computed."""
    return round(settings["steps"] * settings["step_s"], 6) if "step_s" in settings else object()


_RULES = Yardstick(_reward_rules, "the points are given by different rules")
_STEPS = yardstick_of("the runs are not equally long", "steps")
_TIME = Yardstick(_duration_s, "the runs are not equally long")

POINTS = Score("total_reward", "Total points", True, 0, (_RULES, _STEPS))
FINAL_POINTS = Score("mean_reward_last_100", "Points a step, at the end", True, 2, (_RULES,))
BUMPS = Score("collisions", "Bumps", False, 0, (_STEPS,))
TRAVEL = Score("made_good_m", "Metres travelled", True, 1, (_TIME,), optional=True)
BUMPS_A_METRE = Score("collisions_per_m", "Bumps a metre", False, 2, optional=True)
FLOOR = Score("floor_covered", "Floor visited", True, 0, (_TIME,), optional=True, is_share=True)
CONFINED = Score("confined", "Ended stuck", False, 0, optional=True, is_share=True)
ENDINGS = Score("endings", "Fresh starts", False, 0, (_RULES, _STEPS), optional=True)
ALL = (POINTS, FINAL_POINTS, BUMPS, TRAVEL, BUMPS_A_METRE, FLOOR, CONFINED, ENDINGS)
COMPARED = (POINTS, BUMPS, TRAVEL, FINAL_POINTS)
MEANINGS = (
    "Points a step, at the end: the average reward of the last 100 steps.",
    "Metres travelled: the straight line from where the robot was to where it is 5 seconds later, added up. Spinning "
    "and shuffling add nothing. A real robot works it out from its wheels.",
    "Floor visited: the share of the arena's 25 cm squares that it entered. Only a simulator knows this.",
    "Ended stuck: in its last 100 seconds it stayed within a few of those squares.",
    "No choice of rewards can fake those three, or the bumps.",
)


def best_first(data: ResultSet) -> tuple[list[Condition], str]:
    """By the first score that means the same in all conditions; and a sentence that says so."""
    conditions = data.finished or list(data.results)
    if not data.problem(POINTS, conditions):
        return data.ranked(POINTS), "The most points come first."
    reason = f"Total points cannot be compared here, because {data.problem(POINTS, conditions)}."
    if not data.problem(FINAL_POINTS, conditions):
        return data.ranked(FINAL_POINTS), f"{reason} The most points a step come first."
    score = BUMPS_A_METRE if all(data.values(condition, BUMPS_A_METRE) for condition in conditions) else BUMPS
    ranking = sorted(
        data.ranked(score), key=lambda each: (each.stopped_at is not None, data.mean(each, CONFINED) > 0.5)
    )
    return ranking, f"{reason} The fewest {score.title.lower()} come first, but robots that mostly got stuck come last."
