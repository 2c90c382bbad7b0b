from random import Random

import numpy as np
import pytest

from brain.engine.simulator import simulator_for
from brain.learners import LEARNERS
from brain.learners.agent import AgentConfig, Shape, make_agent
from brain.tasks import run_settings
from hw.support.config import fill

LEARNER = LEARNERS["q-replay"]


def agent_for(states, actions, ends=False, **given):
    settings, shape = run_settings(given), Shape(actions, [range(actions)] * states, ends=ends)
    return make_agent(fill(AgentConfig, settings), False, 1, shape, LEARNER.make_memory(settings, shape))


def actions_in_a_corridor(reward_of, slip=0.0, steps=400):
    """Six places. Action 1 leads on, and from the last to the prize; action 0 leads back."""
    agent, state, rng, made = agent_for(6, 2), 0, Random(1), []
    for _ in range(steps):
        action = LEARNER.choose(agent, state)
        onwards = action == 1 and rng.random() >= slip
        points = 8 if onwards and state == 5 else 0
        last_state, state = state, (state + 1) % 6 if onwards else max(0, state - 1)
        LEARNER.learn(agent, last_state, action, reward_of(points), state)
        made.append(action)
    return made


def test_a_value_is_the_mean_return_and_an_ending_is_worth_nothing():
    agent = agent_for(3, 1, ends=True, gamma=0.5, optimism=0)
    for last_reward in (4.0, 8.0):
        LEARNER.begin_episode(agent)
        LEARNER.learn(agent, 0, 0, 1.0, 1)
        LEARNER.learn(agent, 1, 0, last_reward, 2)
    assert agent.q == pytest.approx([1 + 0.5 * 6, 6, 0])


@pytest.mark.parametrize("slip", [0.0, 0.05])
@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1e6, 0), (1e-3, 0), (1, -100), (1, 100)])
def test_it_finds_a_distant_prize_whatever_the_size_and_sign_of_rewards(scale, shift, slip):
    assert np.mean(actions_in_a_corridor(lambda points: scale * points + shift, slip)[-100:]) > 0.9


def test_steps_that_wait_for_a_replay_all_reach_the_mean():
    agent, rng = agent_for(2, 1, ends=True, optimism=0), Random(2)
    rewards, waited = [], 0
    for _ in range(300):
        rewards.append(rng.random())
        LEARNER.begin_episode(agent)
        LEARNER.learn(agent, 0, 0, rewards[-1], 1)
        waited = max(waited, agent.memory.seen.waiting)
        if not agent.memory.seen.waiting:
            assert agent.q[0] == pytest.approx(np.mean(rewards), abs=0.01)
    assert waited == 7


def test_it_roams_where_q_shuffles():
    def scores(**given):
        simulator = simulator_for(run_settings(given))
        runs = [simulator.engine.scores_of(simulator.run(seed).run) for seed in range(1000, 1060)]
        return [np.mean([run[name] for run in runs]) for name in ("total_reward", "confined")]

    (total, confined), (q_total, q_confined) = scores(), scores(learner="q")
    assert total > 3.5 * q_total and confined < 0.05 < q_confined
