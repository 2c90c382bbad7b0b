"""cq-bayes: learns how slow each swing is, and treats advice as evidence that may be wrong.

A swing's slowness is the logarithm of the typical time until an object falls. Slownesses are jointly Gaussian, and
swings that share an axis, a level or a speed are correlated, so one episode teaches about many. Each episode repeats
the swing with the lowest confidence bound. A resonance shows in no other swing, so the bound of a point never swung
to keeps falling until it is tried.

Advice is a noisy measurement of how much slower one axis is than the others. Only the latest answer counts, laid
over what experience says, so repeating an opinion adds nothing. It is trusted as far as experience agrees with it,
and it fades with age.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from brain.advice import WORDS
from brain.learners.agent import Agent
from brain.shake.episode import REWARD_PER_OBJECT, Episode, EpisodeParams
from brain.shake.moves import CENTRE, Moves
from brain.shake.swings import Swings, make_swings, show_value
from hw.arm import AXES
from sim.rng import uniform
from sim.rules import Floats, Ints, Variables, rule

# Prior standard deviations of slowness: shared by all swings; by an axis; a level; a speed; an axis at a level; none.
_SHARED, _BY_AXIS, _BY_LEVEL, _BY_SPEED, _BY_POINT, _ALONE = 2.0, 0.25, 0.18, 0.1, 0.3, 0.04
_PRIOR_SLOWNESS = math.log(10.0)
_GAIN_OF_WIDEST, _GAIN_OF_FASTEST = 0.2, 0.1  # a slight guess that shaking harder helps
_VARIANCE_PER_FALL = 0.5
_DEVIATIONS, _DEVIATIONS_PER_LOG_EPISODE = 0.6, 0.18  # how far the bound lies below the mean
_UNTRIED_EPISODES = 150.0  # in this many, an untried point's bound falls by 1
_TIE_BREAK = 1e-6
_ADVICE_VARIANCE = 0.015
_ADVICE_EPISODES = 40.0  # after this many, advice counts half
_ODDS_OF_WRONG_ADVICE = 0.2  # when experience agrees with it fully
_SLOWNESS_PER_LOG_MULTIPLIER = -0.5  # twice the rate of falls, if their hazard grows in step with time
_AXES = len(AXES)


class BayesState(Variables):
    swing = 0  # this episode's
    advised = 0  # 1 once it has been
    best_axis_when_asked = -1
    episodes = 0
    episodes_when_asked = 0
    trust = 0.0  # the chance that the advice is right


class Gaussian(NamedTuple):
    mean: Floats  # by swing
    covariance: Floats


class Memory(NamedTuple):
    swings: Swings
    now: BayesState
    experience: Gaussian
    belief: Gaussian  # experience with advice laid over it
    advice: Floats  # by axis: its advised slowness
    axes: Ints  # by swing
    word_slowness: Floats
    weights: Floats  # scratch, like the next
    gain: Floats


def make_memory(moves: Moves) -> Memory:
    swings, speeds = make_swings(moves), moves.config.swings.speed_bins
    actions = [moves.actions[out] for out in swings.outs]
    mean = [
        _PRIOR_SLOWNESS
        - _GAIN_OF_WIDEST * (action.level - 1) / max(1, moves.config.swings.axis_levels - 1)
        - _GAIN_OF_FASTEST * speeds.index(action.speed) / max(1, len(speeds) - 1)
        for action in actions
    ]
    covariance = [
        _SHARED**2
        + _BY_AXIS**2 * (a.axis == b.axis)
        + _BY_LEVEL**2 * (a.level == b.level)
        + _BY_SPEED**2 * (a.speed == b.speed)
        + _BY_POINT**2 * (a.point == b.point)
        + _ALONE**2 * (a == b)
        for a in actions
        for b in actions
    ]
    return Memory(
        swings=swings,
        now=BayesState(),
        experience=Gaussian(mean, covariance),
        belief=Gaussian(list(mean), list(covariance)),
        advice=[0.0] * _AXES,
        axes=[action.axis for action in actions],
        word_slowness=[
            _SLOWNESS_PER_LOG_MULTIPLIER * math.log(moves.config.coach.ui_multipliers[word]) for word in WORDS
        ],
        weights=[0.0] * len(actions),
        gain=[0.0] * len(actions),
    )


@rule
def begin(agent: Agent) -> None:
    memory, least = agent.memory, math.inf
    for swing in range(len(memory.axes)):
        bound = _bound(agent, swing) + _TIE_BREAK * uniform(agent.rng)
        if bound < least:
            least, memory.now.swing = bound, swing


@rule
def finish(params: EpisodeParams, agent: Agent, episode: Episode) -> None:
    """Measures the swing by the root mean square of its fall times; an object still inside adds its time so far."""
    memory, left, seconds = agent.memory, max(0, episode.now.objects_left), episode.now.seconds
    falls = max(0.5, params.objects - left)
    slowness = 0.5 * math.log(max(1e-6, episode.now.squared_fall_times + left * seconds * seconds) / falls)
    for swing in range(len(memory.axes)):
        memory.weights[swing] = 1.0 if swing == memory.now.swing else 0.0
    _kalman_update(memory, memory.experience, slowness, _VARIANCE_PER_FALL / falls)
    memory.now.episodes += 1
    _weigh_advice(memory)
    for swing in range(len(memory.axes)):
        # The reward for one object falling at the swing's typical time.
        show_value(agent, swing, REWARD_PER_OBJECT * math.exp(-_slowness(memory, swing, 0.0)))


@rule
def advice_is_useful(agent: Agent) -> bool:
    """True while another axis could be the best, unless the best axis is the same as when it last asked."""
    memory = agent.memory
    best = _best_swing(memory)
    if memory.axes[best] == memory.now.best_axis_when_asked:
        return False
    for swing in range(len(memory.axes)):
        if memory.axes[swing] != memory.axes[best] and _slowness(memory, swing, 2.0) < _slowness(memory, best, 0.0):
            return True
    return False


@rule
def take_advice(agent: Agent, words: Ints, factors: Floats) -> None:
    memory = agent.memory
    for axis in range(_AXES):
        memory.advice[axis] = 0.5 * (memory.word_slowness[words[axis]] + memory.word_slowness[words[_AXES + axis]])
    memory.now.advised, memory.now.episodes_when_asked = 1, memory.now.episodes
    _weigh_advice(memory)
    memory.now.best_axis_when_asked = memory.axes[_best_swing(memory)]


@rule
def _bound(agent: Agent, swing: int) -> float:
    memory, swings, episodes = agent.memory, agent.memory.swings, agent.memory.now.episodes
    bound = _slowness(memory, swing, _DEVIATIONS + _DEVIATIONS_PER_LOG_EPISODE * math.log(1.0 + episodes))
    for other in range(len(swings.outs)):
        if swings.out_states[other] == swings.out_states[swing] and agent.tries[CENTRE + swings.outs[other]]:
            return bound
    return bound - episodes / _UNTRIED_EPISODES


@rule
def _slowness(memory: Memory, swing: int, deviations_below: float) -> float:
    """A swing's slowness with and without the advice, weighted by the chance that the advice is right."""
    cell, trust = swing * (len(memory.axes) + 1), memory.now.trust
    alone = memory.experience.mean[swing] - deviations_below * math.sqrt(memory.experience.covariance[cell])
    advised = memory.belief.mean[swing] - deviations_below * math.sqrt(memory.belief.covariance[cell])
    return trust * advised + (1.0 - trust) * alone


@rule
def _best_swing(memory: Memory) -> int:
    best = 0
    for swing in range(len(memory.axes)):
        if _slowness(memory, swing, 0.0) < _slowness(memory, best, 0.0):
            best = swing
    return best


@rule
def _weigh_advice(memory: Memory) -> None:
    if not memory.now.advised:
        return
    count, advice = len(memory.axes), memory.advice
    for i in range(count):
        memory.belief.mean[i] = memory.experience.mean[i]
    for i in range(count * count):
        memory.belief.covariance[i] = memory.experience.covariance[i]
    age = (memory.now.episodes - memory.now.episodes_when_asked) / _ADVICE_EPISODES
    variance, chi_squared = _ADVICE_VARIANCE * (1.0 + age * age), 0.0
    for axis in range(_AXES):
        for swing in range(count):
            memory.weights[swing] = ((_AXES if memory.axes[swing] == axis else 0) - 1) / count
        contrast = advice[axis] - (advice[0] + advice[1] + advice[2]) / _AXES
        chi_squared += _kalman_update(memory, memory.belief, contrast, variance)
    likelihood = math.exp(-0.5 * chi_squared)
    memory.now.trust = likelihood / (likelihood + _ODDS_OF_WRONG_ADVICE)


@rule
def _kalman_update(memory: Memory, belief: Gaussian, value: float, variance: float) -> float:
    """The sum of slownesses times `memory.weights` was measured as `value`.

    Returns the squared error of the prediction, in variances.
    """
    count, weights, gain = len(memory.axes), memory.weights, memory.gain
    for i in range(count):
        gain[i] = 0.0
        for j in range(count):
            gain[i] += belief.covariance[i * count + j] * weights[j]
        variance += weights[i] * gain[i]
        value -= weights[i] * belief.mean[i]
    for i in range(count):
        belief.mean[i] += gain[i] * value / variance
        for j in range(count):
            belief.covariance[i * count + j] -= gain[i] * gain[j] / variance
    return value * value / variance
