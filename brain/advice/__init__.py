"""Advice in words: what a CQ learner asks when it does badly, and what an advisor answers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

WORDS = ("significantly_increase", "slightly_increase", "keep_current", "slightly_decrease", "significantly_decrease")
MUCH_MORE, MORE, KEEP, LESS, MUCH_LESS = range(5)


class Question(NamedTuple):
    reason: str  # why the learner asks, in a sentence or two
    topics: Sequence[str]  # the advisor gives one of WORDS for each
    recent_rewards: Sequence[float]  # of the last episodes, oldest first
    success_reward: float  # an episode that earns more is a success
    success_rate: float  # of those episodes; the learner asks while it is below `wanted_rate`
    wanted_rate: float


class Answer(NamedTuple):
    advisor: str
    words: Sequence[int] = ()  # indexes into WORDS, one for each topic; none to skip the question
    stop_asking: bool = False
    seconds: float = 0.0  # how long the advisor took
