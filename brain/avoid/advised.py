"""Advice on `avoid`: a word for each action, near an obstacle and far from one. A stretch of steps is an episode."""

from __future__ import annotations

from brain.advice import WORDS
from brain.advice.coach import EPISODES, Coach, episode_alpha, make_coach, record_episode, scale_table, word_factors
from brain.avoid.rules import STEPS, STRETCH, Score, Task, state_names
from brain.learners import learner_of
from brain.learners.agent import ALPHA, Agent
from hw.support.settings import Settings
from sim.rules import Floats, rule


def topics_of(settings: Settings) -> list[str]:
    return [f"{action} when {place}" for place in ("near", "far") for action in settings["actions"]]


def coach_for(settings: Settings, seed: int) -> Coach:
    words = [settings[table][action] for table in ("expert_near", "expert_far") for action in settings["actions"]]
    return make_coach(settings, seed, words, learner_of(settings).takes_advice)


def advice_factors(settings: Settings) -> list[float]:
    """Near means touching, or in the nearer half of the distance bins."""
    actions, bins = len(settings["actions"]), len(settings["distance_bins_cm"]) + 1

    def factor(topic: int, word: int, cell: int) -> float:
        state, action = divmod(cell, actions)
        near = state // bins % 2 or state % bins < bins // 2
        return settings["ui_multipliers"][WORDS[word]] if topic == (action if near else actions + action) else 1.0

    if not learner_of(settings).takes_advice:
        return [1.0]
    return word_factors(2 * actions, len(state_names(settings)) * actions, factor)


@rule
def follow_stretch(task: Task, agent: Agent, score: Score, coach: Coach) -> bool:
    """After each step: closes a stretch that has ended, and says whether it did."""
    if score.counts[STEPS] < (coach.counts[EPISODES] + 1) * task.stretch_steps:
        return False
    record_episode(coach, score.rewards[STRETCH])
    score.rewards[STRETCH] = 0.0
    agent.rates[ALPHA] = episode_alpha(coach)
    return True


@rule
def take_advice(agent: Agent, coach: Coach, factors: Floats) -> None:
    scale_table(agent, coach.words, factors)
    agent.rates[ALPHA] = episode_alpha(coach)
