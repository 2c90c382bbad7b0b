"""bandit: the plain baseline. It tries each swing once, then goes by a confidence bound (UCB), and takes no advice."""

from __future__ import annotations

import math
from typing import NamedTuple

from brain.learners.agent import Agent
from brain.shake.episode import REWARD_PER_OBJECT, Episode, EpisodeParams
from brain.shake.moves import Moves
from brain.shake.swings import Swings, make_swings, show_value
from sim.rng import uniform
from sim.rules import Floats, Ints, Variables, rule

_EXPLORATION = 0.15


class BanditState(Variables):
    swing = 0  # this episode's
    episodes = 0


class Memory(NamedTuple):
    swings: Swings
    now: BanditState
    tries: Ints  # by swing
    means: Floats  # of the logarithm of the seconds for each object


def make_memory(moves: Moves) -> Memory:
    swings = make_swings(moves)
    return Memory(swings, BanditState(), [0] * len(swings.outs), [0.0] * len(swings.outs))


@rule
def begin(agent: Agent) -> None:
    memory, least = agent.memory, math.inf
    for swing in range(len(memory.tries)):
        if memory.tries[swing]:
            bound = memory.means[swing] - _EXPLORATION * math.sqrt(math.log(memory.now.episodes) / memory.tries[swing])
        else:
            bound = uniform(agent.rng) - 1e3  # first, in a random order
        if bound < least:
            least, memory.now.swing = bound, swing


@rule
def finish(params: EpisodeParams, agent: Agent, episode: Episode) -> None:
    memory, swing = agent.memory, agent.memory.now.swing
    falls = max(0.5, params.objects - episode.now.objects_left)
    memory.now.episodes += 1
    memory.tries[swing] += 1
    slowness = math.log(max(1e-3, episode.now.seconds) / falls)
    memory.means[swing] += (slowness - memory.means[swing]) / memory.tries[swing]
    show_value(agent, swing, REWARD_PER_OBJECT * math.exp(-memory.means[swing]) / params.objects)
