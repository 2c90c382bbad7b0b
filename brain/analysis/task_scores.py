"""The scores of a `Task`, and when one of them means the same in two runs."""

from __future__ import annotations

import ast
import copy
import functools
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from brain.analysis.conditions import Condition, ResultSet
from brain.analysis.scores import UNEQUAL_LENGTHS, Score, Yardstick, yardstick_of
from brain.analysis.sources import Result
from brain.core.scores import BY_POINTS, MORE, OF_TRAVEL, title_of
from brain.core.settings import RunSettings, is_file
from brain.store.folder import read_record, stored_description
from brain.tasks import run_settings
from brain.tasks.catalogue import script_named
from hw.support.settings import Settings
from robot.backends import is_real

if TYPE_CHECKING:
    from brain.files.script import Script

NO_SCORES_ADVICE = "To compare rewards, give the task SCORES that count what the robot really did."
_MAX_TESTED = 3  # of a task's scores: each further test makes a real difference harder to show


def _definition(problem: str, *functions: str) -> Yardstick:
    """Alike in runs whose task defines these functions alike. A task file is read for this, but not run."""

    def read(settings: RunSettings) -> object:
        task = settings["task"]
        if is_file(task) and task not in settings.files.sources:
            return object()  # unknown, and so like no other
        script = script_named(task, settings.files)
        if script is None:
            return task, settings.get("rewards") if "reward" in functions else None
        statements, names = _behind(script, *functions)
        return statements, [settings.get(name.lower()) for name in names if name.isupper()]

    return Yardstick(read, problem)


@functools.lru_cache(256)
def _behind(script: Script, *functions: str) -> tuple[list[str], list[str]]:
    """The file's statements that can change what the functions give for a motion, and the names in them."""
    names = set(functions)
    while True:
        kept = [each for each in script.tree.body if _defines(each) & names]
        if "reward" not in names:
            kept = [_without_points(each) if each is script.functions.get("reward") else each for each in kept]
        read = {_name_read(node) for statement in kept for node in ast.walk(statement)} - {"", "step"}
        if read <= names:
            return list(map(ast.dump, kept)), sorted(names)
        names |= read


def _name_read(node: ast.AST) -> str:
    if isinstance(node, ast.Attribute):
        return {"state": "state", "last_state": "state", "memory": "MEMORY"}.get(node.attr, "")
    return node.id if isinstance(node, ast.Name) else ""


def _without_points(reward: ast.stmt) -> ast.stmt:
    """What `reward` notes in the memory can change a score, but the number that it returns cannot."""
    reward = copy.deepcopy(reward)
    for node in ast.walk(reward):
        if isinstance(node, ast.Return) and not any(isinstance(part, ast.Call) for part in ast.walk(node)):
            node.value = None
    return reward


def _defines(statement: ast.stmt) -> set[str]:
    """Every name that it might change. A function that touches `step.memory` might change MEMORY."""
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        nodes = list(ast.walk(statement))
        assigned = [name for node in nodes if isinstance(node, ast.Global) for name in node.names]
        remembers = any(isinstance(node, ast.Attribute) and node.attr == "memory" for node in nodes)
        return {statement.name, *assigned, *["MEMORY"] * remembers}
    parts = statement.targets if isinstance(statement, ast.Assign) else [statement]
    return {node.id for part in parts for node in ast.walk(part) if isinstance(node, ast.Name)}


def _duration_s(settings: Settings) -> object:
    """Unknown, and so like no other, in an older sweep whose step time was computed."""
    return round(settings["steps"] * settings["step_s"], 6) if "step_s" in settings else object()


def _score(name: str, more: bool, digits: int | None, *yardsticks: Yardstick, is_share: bool = False) -> Score:
    is_a_sum = not is_share and any(each.problem == UNEQUAL_LENGTHS for each in yardsticks)
    return Score(name, title_of(name), more, digits, yardsticks, True, is_share, is_a_sum)


_RULES = _definition("the points are given by different rules", "reward", "ended")
_ENDING = _definition("episodes end by different rules", "ended")
_TIME_LIMIT = yardstick_of("the time limits differ", "episode_steps")
_STEPS = yardstick_of(UNEQUAL_LENGTHS, "steps")
_TIME = Yardstick(_duration_s, UNEQUAL_LENGTHS)

POINTS = _score("total_reward", True, None, _RULES, _STEPS)._replace(optional=False)
FINAL_POINTS = _score("mean_reward_last_100", True, 2, _RULES)._replace(optional=False)
EPISODE_POINTS = _score("reward_per_episode", True, None, _RULES, _TIME_LIMIT)._replace(title="Points an episode")
CONFINED = _score("confined", False, 0, is_share=True)
_OF_EPISODES = (
    _score("endings", False, None, _ENDING, _STEPS),
    _score("time_outs", False, None, _ENDING, _TIME_LIMIT, _STEPS),
    _score("calls_for_help", False, None, _ENDING, _STEPS),
)
_OF_TEACHING = (
    _score("as_taught", True, None, _STEPS),
    _score("presses", False, None, _STEPS),
    _score("questions", False, None, _STEPS),
    _score("teaching_s", False, 0, _STEPS),
)
ALL = (
    POINTS,
    FINAL_POINTS,
    _score("collisions", False, None, _STEPS),
    _score("made_good_m", True, 1, _TIME),
    _score("collisions_per_m", False, 2),
    _score("floor_covered", True, 0, _TIME, is_share=True),
    CONFINED,
    *_OF_EPISODES,
    EPISODE_POINTS,
    *_OF_TEACHING,
)
_MEANINGS = {
    "total_reward": "the rewards of all the steps, added up.",
    "mean_reward_last_100": "the average reward of the last 100 steps.",
    "reward_per_episode": "its points, divided by the episodes that it finished.",
    "collisions": "the steps in which it ran into something.",
    "made_good_m": "the straight line from where the robot was to where it is 5 seconds later, added up. Spinning "
    "and shuffling add nothing. A real robot goes by odometry: it counts its wheels' turns, even if they slip.",
    "collisions_per_m": "its bumps, divided by the metres that it travelled.",
    "floor_covered": "the share of the arena's 25 cm squares that it entered. Only a simulator knows this.",
    "confined": "in its last 100 seconds it stayed within a few squares of 25 cm.",
    "endings": "the episodes that came to an ending, good or bad.",
    "time_outs": "the episodes that reached their time limit.",
    "calls_for_help": "the times that it needed a person to put it back.",
    "as_taught": "the steps in which it did, by itself, what it was sure that its teacher wants.",
    "presses": "the teacher's corrections, answers, and presses of good and bad.",
    "questions": "the times that it stood and asked its teacher what to do.",
    "teaching_s": "how long the teacher was at work, answers included.",
}


class TaskScores(NamedTuple):
    asked: Sequence[Score]  # the task's SCORES, with the headline first
    points: Sequence[Score] = (POINTS, FINAL_POINTS)  # none for a task without a reward

    @property
    def shown(self) -> list[Score]:
        """With those that are true of any task."""
        return _each_once([*self.asked, *self.points, *_OF_EPISODES, *_OF_TEACHING])

    @property
    def tested(self) -> list[Score]:
        """Those that get verdicts."""
        return _each_once([*self.asked[:_MAX_TESTED], *self.points])

    def asks_for(self, name: str) -> bool:
        return any(score.name == name for score in self.asked)


class Ranking(NamedTuple):
    conditions: list[Condition]  # best first
    score: Score  # the headline, or else the first that means the same in all conditions
    explanation: str


def scores_in(folders: Sequence[Path]) -> TaskScores:
    """Those that the folders' tasks list."""
    body = next((read_record(folder).get("body") for folder in folders), None)
    rewarded = any((stored_description(folder) or {}).get("rewarded", True) for folder in folders)
    real = any(is_real(read_record(folder)) for folder in folders)
    return scores_listed((pair for folder in folders for pair in _listed_in(folder)), body, rewarded, real)


def scores_listed(
    pairs: Iterable[Sequence[str]], body: str | None = None, rewarded: bool = True, real: bool = False
) -> TaskScores:
    """From each score's name, and whether more or fewer is better.

    Gymnasium judges by episodes: CartPole gives a point for every step, however soon the pole falls.
    """
    pairs = [(EPISODE_POINTS.name, MORE), *pairs] if body == "none" else pairs
    asked = _each_once(_named(name)._replace(higher_is_better=better == MORE) for name, better in pairs)
    asked = [score._replace(title=title_of(score.name, real)) if score.name in OF_TRAVEL else score for score in asked]
    return TaskScores(asked) if rewarded else TaskScores(asked, ())


def add_episode_points(scores: dict[str, Any]) -> None:
    """To a run's stored scores, from which it follows. A run that finished no episode has made part of one."""
    episodes = scores.get("endings", 0) + scores.get("time_outs", 0)
    scores[EPISODE_POINTS.name] = scores[POINTS.name] / max(1, episodes)


def rewards_depend_on(settings: RunSettings, names: Iterable[str]) -> bool:
    others = settings | {name.partition(".")[0]: None for name in names}
    return _RULES.read(settings) != _RULES.read(others)


def meaning_of(score: Score) -> str:
    own = f"what the task's function {score.name} gave at each step, added up."
    return f"{score.title}: {_MEANINGS.get(score.name, own)}"


MEANINGS = tuple(map(meaning_of, ALL[1:7]))  # of the standard test drive's scores, after the first


def best_first(data: ResultSet, scores: TaskScores) -> Ranking:
    """By the first score that means the same in all conditions. The next ones settle a tie."""
    conditions, tested = data.finished or list(data.results), data.known(scores.tested)
    headline, fair = tested[0], [score for score in tested if not data.problem(score, conditions)]
    ranking = data.ranked(*fair)
    if headline in fair:
        return Ranking(ranking, headline, f"They are ranked by {headline.in_words}.")
    reason = f"“{headline.title}” cannot be compared here, because {data.problem(headline, conditions)}."
    if not fair:
        advice = f" {NO_SCORES_ADVICE}" * (list(scores.asked) == [POINTS])
        return Ranking(ranking, headline, f"{reason} So they are not ranked.{advice}")
    order = f"{reason} They are ranked by {fair[0].in_words}"
    if not scores.asks_for(CONFINED.name):
        return Ranking(ranking, fair[0], order + ".")
    ranking.sort(key=lambda each: (each.stopped_at is not None, data.mean(each, CONFINED) > 0.5))
    return Ranking(ranking, fair[0], order + ", but robots that mostly got stuck come last.")


def typical_run(data: ResultSet, ranking: Ranking) -> tuple[Condition, Result]:
    """The median run of the best condition that learns, since a hand-written rule has no table to show."""
    best = next((each for each in ranking.conditions if not data.is_rule(each)), ranking.conditions[0])
    name = ranking.score.name
    results = sorted(data.results[best], key=lambda run: (run.scores.get(name, 0.0), run.scores[POINTS.name]))
    return best, results[len(results) // 2]


def _listed_in(folder: Path) -> Sequence[Sequence[str]]:
    """Formats 1 to 3 kept no description, and their task files had no SCORES."""
    description, task = stored_description(folder), read_record(folder)["task"]
    if not (description or is_file(task)):
        description = run_settings({"task": task}).description
    return (description or {}).get("scores", BY_POINTS)


def _named(name: str) -> Score:
    own = _score(name, True, None, _definition("it is counted by different rules", name), _STEPS)
    return next((score for score in ALL if score.name == name), own)


def _each_once(scores: Iterable[Score]) -> list[Score]:
    by_name: dict[str, Score] = {}
    for score in scores:
        by_name.setdefault(score.name, score)
    return list(by_name.values())
