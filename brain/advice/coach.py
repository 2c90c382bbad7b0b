"""CQ(lambda)'s side of advice, as rules: when to ask, the scripted expert, and how words change a Q table."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from brain.advice import WORDS, Answer, Question
from brain.learners.agent import Agent
from brain.learners.q import bounded
from hw.support.config import config, setting, settings_in, shared
from hw.support.settings import Setting
from sim.rng import below, generator, uniform
from sim.rules import Floats, Ints, Variables, rule

SUCCESS_REWARD = Setting(
    "success_reward_threshold_R",
    25.0,
    "An episode that earns more than this is a success. In shake, the default follows the bag.",
)
ADVISOR = Setting(
    "advisor",
    "expert",
    "Whom a CQ learner asks; expert is scripted.",
    choices=("expert", "terminal", "console", "none"),
)


@config
class SuccessConfig(NamedTuple):
    success_reward_threshold_R: float = shared(SUCCESS_REWARD)
    performance_window_N: int = setting(15, "How many recent episodes the success rate covers.", 1, 10000)
    performance_threshold_Lambda: float = setting(0.65, "A CQ learner asks while its success rate is below this.", 0, 1)


@config
class CoachConfig(NamedTuple):
    advisor: str = shared(ADVISOR)
    success: SuccessConfig = SuccessConfig()
    force_no_human_first_k_episodes: int = setting(5, "A CQ learner tries this many episodes alone first.", 0, 10**6)
    max_human_interventions_per_run: int = setting(150, "A CQ learner takes advice at most this often.", 0, 10**9)
    alpha_sa_multiplier: float = setting(3.5, "cq-lambda learns this much faster in an advised episode.", 0, 100)
    ui_multipliers: dict[str, float] = setting(
        dict(zip(WORDS, (2.0, 1.25, 1.0, 0.75, 0.4))), "The factor that each word of advice puts on a value.", 0.01, 100
    )
    expert_error_rate: float = setting(
        0.03, "Chance that a word of the scripted expert is replaced by a random one.", 0, 1
    )


SETTINGS = settings_in(CoachConfig)
_WORD_COUNT = len(WORDS)


class Counts(Variables):
    episodes = 0  # that have ended
    advised = 0
    budget = 0
    settled = 0  # 1 once this episode's question has had its answer
    advised_now = 0  # 1 if that answer was advice


class Coach(NamedTuple):
    counts: Counts
    recent_rewards: Floats  # a ring of the last episodes
    words: Ints  # the latest advice
    rng: Ints
    expert_words: Ints
    expert_error_rate: float
    success_reward: float
    wanted_rate: float
    episodes_alone: int
    alpha: float
    advised_alpha: float


def make_coach(config: CoachConfig, alpha: float, seed: int, expert_words: Sequence[str], takes_advice: bool) -> Coach:
    asks = takes_advice and config.advisor != "none"
    counts = Counts()
    counts.budget = config.max_human_interventions_per_run if asks else 0
    return Coach(
        counts=counts,
        recent_rewards=[0.0] * config.success.performance_window_N,
        words=[0] * len(expert_words),
        rng=generator(seed, "expert"),
        expert_words=[WORDS.index(word) for word in expert_words],
        expert_error_rate=config.expert_error_rate,
        success_reward=config.success.success_reward_threshold_R,
        wanted_rate=config.success.performance_threshold_Lambda,
        episodes_alone=config.force_no_human_first_k_episodes,
        alpha=alpha,
        advised_alpha=min(1.0, alpha * config.alpha_sa_multiplier),
    )


def word_factors(topics: int, cells: int, factor: Callable[[int, int, int], float]) -> list[float]:
    """`factor(topic, word, cell)` for all three, flat, as `scale_table` reads them."""
    return [factor(topic, word, cell) for topic in range(topics) for word in range(len(WORDS)) for cell in range(cells)]


@rule
def success_rate(coach: Coach) -> float:
    """The published L_ave: of the last episodes, or 0 before the first."""
    known, successes = min(coach.counts.episodes, len(coach.recent_rewards)), 0
    for i in range(known):
        successes += coach.recent_rewards[i] > coach.success_reward
    return successes / max(known, 1)


@rule
def wants_advice(coach: Coach) -> bool:
    counts = coach.counts
    if counts.settled or counts.advised >= counts.budget or counts.episodes < coach.episodes_alone:
        return False
    return success_rate(coach) < coach.wanted_rate


@rule
def ask_expert(coach: Coach) -> None:
    for topic in range(len(coach.words)):
        errs = uniform(coach.rng) < coach.expert_error_rate
        coach.words[topic] = below(coach.rng, _WORD_COUNT) if errs else coach.expert_words[topic]
    _count_advice(coach)


@rule
def _count_advice(coach: Coach) -> None:
    coach.counts.advised += 1
    coach.counts.settled = coach.counts.advised_now = 1


@rule
def episode_alpha(coach: Coach) -> float:
    return coach.advised_alpha if coach.counts.advised_now else coach.alpha


@rule
def record_episode(coach: Coach, reward: float) -> None:
    coach.recent_rewards[coach.counts.episodes % len(coach.recent_rewards)] = reward
    coach.counts.episodes += 1
    coach.counts.settled = coach.counts.advised_now = 0


@rule
def scale_table(agent: Agent, words: Ints, factors: Floats) -> None:
    """As published, except that a negative value is divided, so that a word never does the opposite of what it says."""
    cells = len(agent.q)
    for cell in range(cells):
        factor = 1.0
        for topic in range(len(words)):
            factor *= factors[(topic * _WORD_COUNT + words[topic]) * cells + cell]
        value = agent.q[cell]
        agent.q[cell] = bounded(value * factor if value > 0.0 else value / factor)


def question_of(coach: Coach, topics: Sequence[str], evidence: Sequence[str], episodes_name: str) -> Question:
    ended, window = coach.counts.episodes, len(coach.recent_rewards)
    recent = [coach.recent_rewards[episode % window] for episode in range(max(0, ended - window), ended)]
    rate = success_rate(coach)
    reason = (
        f"Of my latest {episodes_name}, {round(rate * len(recent))} in {len(recent)} earned more than "
        f"{coach.success_reward:g}, and I aim for {coach.wanted_rate:.0%}. What should I do more or less of?"
    )
    return Question(reason, topics, recent, coach.success_reward, rate, coach.wanted_rate, evidence)


def hear(coach: Coach, answer: Answer) -> str:
    """Takes in an answer. Returns "advised" if `coach.words` are now new, else "skipped" or "stopped"."""
    coach.counts.settled = 1
    if answer.stop_asking:
        coach.counts.budget = 0
    if answer.advisor == "expert":
        ask_expert(coach)
    elif answer.words:
        coach.words[:] = answer.words
        _count_advice(coach)
    else:
        return "stopped" if answer.stop_asking else "skipped"
    return "advised"
