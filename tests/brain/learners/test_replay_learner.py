from random import Random

import numpy as np
import pytest

from brain.engine.simulator import simulator_for
from brain.learners import LEARNERS
from brain.learners.agent import FORBIDDEN, AgentConfig, Shape, make_agent
from brain.learners.replay import TESTING_STEPS
from brain.tasks import run_settings
from hw.support.config import fill
from sim.rules import snapshot

LEARNER = LEARNERS["q-replay"]


def agent_for(states, actions, ends=False, allowed=None, **given):
    settings, shape = run_settings(given), Shape(actions, [allowed or range(actions)] * states, ends=ends)
    return make_agent(fill(AgentConfig, settings), False, 1, shape, LEARNER.make_memory(settings, shape))


def actions_in_a_corridor(reward_of, slip, steps):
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


@pytest.mark.parametrize(("lambda_", "following"), [(0.0, 6), (0.5, (6 + (6 + 8) / 2) / 2)])
def test_a_value_is_the_mean_return_and_an_ending_is_worth_nothing(lambda_, following):
    """The first stretch stops at an untried action. The second goes on, to the reward of 8."""
    agent = agent_for(3, 1, ends=True, gamma=0.5, lambda_=lambda_)
    for last_reward in (4.0, 8.0):
        LEARNER.begin_episode(agent)
        LEARNER.learn(agent, 0, 0, 1.0, 1)
        LEARNER.learn(agent, 1, 0, last_reward, 2)
    assert agent.q == pytest.approx([1 + 0.5 * following, 6, 0])


@pytest.mark.parametrize(("slip", "steps"), [(0.0, 400), (0.05, 1000)])
@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1e6, 0), (1e-3, 0), (1, -100), (1, 100)])
def test_it_finds_a_distant_prize_whatever_the_size_and_sign_of_rewards(scale, shift, slip, steps):
    assert np.mean(actions_in_a_corridor(lambda points: scale * points + shift, slip, steps)[-100:]) > 0.9


def share_at_the_top_of_a_river(seed):
    """Action 0 drifts down to a small sure reward. Action 1 swims up towards a large one, and mostly fails."""
    agent, state, rng, states = agent_for(5, 2, gamma=0.99), 0, Random(seed), []
    for _ in range(1500):
        action = LEARNER.choose(agent, state)
        reward = {(0, 0): 0.005, (4, 1): 1.0}.get((state, action), 0.0)
        next_state = min(4, state + (rng.random() < 0.35)) if action else max(0, state - 1)
        LEARNER.learn(agent, state, action, reward, next_state)
        state = next_state
        states.append(state)
    return np.mean(np.array(states[-300:]) == 4)


def test_a_small_sure_reward_does_not_end_the_search_for_a_large_one():
    assert np.mean([share_at_the_top_of_a_river(seed) > 0.5 for seed in range(10)]) >= 0.9


def test_a_rare_large_reward_does_not_keep_a_far_sighted_learner_exploring():
    """Either action wins 20 one time in twenty. Action 1 also earns 1 each time."""
    agent, state, rng, made = agent_for(2, 2, gamma=0.99), 0, Random(1), []
    for _ in range(1500):
        action, next_state = LEARNER.choose(agent, state), rng.randrange(2)
        LEARNER.learn(agent, state, action, action + 20.0 * (rng.random() < 0.05), next_state)
        state = next_state
        made.append(action)
    assert np.mean(made) > 0.7


def after_being_driven(steps, chance_to_repeat):
    """At random along three places, of which only leaving the last pays."""
    agent, state, action, rng = agent_for(4, 2, ends=True, gamma=0.5, optimism=5), 0, 0, Random(1)
    for _ in range(steps):
        action = action if rng.random() < chance_to_repeat else 1 - action
        next_state = state + 1 if action else max(0, state - 1)
        LEARNER.learn(agent, state, action, 8.0 * (next_state == 3), next_state)
        state = next_state % 3
    return agent


@pytest.mark.parametrize("chance_to_repeat", [0.5, 0.9])
def test_steps_that_it_did_not_choose_give_the_best_values_without_optimism(chance_to_repeat):
    early = after_being_driven(200, chance_to_repeat).q
    assert early[1:6:2] == pytest.approx([2, 4, 8], rel=0.05)
    assert all(np.less(early[0:6:2], early[1:6:2]))
    assert after_being_driven(TESTING_STEPS + 50, chance_to_repeat).q[:6] == pytest.approx([1, 2, 1, 4, 2, 8])


def test_an_action_that_was_judged_under_other_conditions_gets_another_chance():
    """Two actions are driven in turn. Then action 1, the worse, becomes the better, and the learner chooses."""
    agent, rng, state, made = agent_for(2, 2), Random(1), 0, []
    agent.memory.contexts.verdict.aliased = True
    for step in range(3000):
        action = step % 2 if step < 200 else LEARNER.choose(agent, state)
        chance = 0.5 if action == 0 else 0.0 if step < 200 else 0.8
        next_state = rng.randrange(2)
        LEARNER.learn(agent, state, action, float(rng.random() < chance), next_state)
        state = next_state
        made.append(action)
    assert np.mean(made[-500:]) > 0.8


def told_of_two_ways_through_one_state(remembers):
    """State 0 leads by either action to state 1, and that to a prize in 2 or to nothing in 3."""
    agent, rng = agent_for(5, 2, ends=True), Random(1)
    for _ in range(300):
        way = rng.randrange(2)
        wins = way if remembers else rng.randrange(2)
        LEARNER.begin_episode(agent)
        LEARNER.learn(agent, 0, way, 0.0, 1)
        LEARNER.learn(agent, 1, 0, 0.0, 3 - wins)
        LEARNER.learn(agent, 3 - wins, 0, 10.0 * wins, 4)
    return agent


def test_it_sees_through_a_state_that_hides_how_it_was_reached():
    worse, better = told_of_two_ways_through_one_state(remembers=True).q[:2]
    assert better > worse + 5


def test_luck_after_a_state_that_hides_nothing_is_not_credited_to_the_step_before():
    one, other = told_of_two_ways_through_one_state(remembers=False).q[:2]
    assert one == pytest.approx(other, abs=0.05)


def test_a_steady_reward_keeps_its_value_through_traces_full_slots_and_halved_counts():
    agent, rng, state = agent_for(30, 1), Random(1), 0
    agent.memory.contexts.verdict.aliased = True
    sizes = {name: np.size(saved) for name, saved in snapshot(agent).items()}
    for _ in range(3000):
        next_state = rng.choice([0, rng.randrange(30)])
        LEARNER.learn(agent, state, 0, 1.0, next_state)
        state = next_state
    assert agent.q == pytest.approx([10] * 30)
    assert {name: np.size(saved) for name, saved in snapshot(agent).items()} == sizes


def test_a_forbidden_action_is_never_chosen():
    agent, made = agent_for(1, 3, allowed=[0, 2]), set()
    for _ in range(50):
        made.add(action := LEARNER.choose(agent, 0))
        LEARNER.learn(agent, 0, action, -1.0, 0)
    assert made == {0, 2}
    assert agent.q[1] == FORBIDDEN


def test_a_value_from_a_policy_counts_as_twenty_tries():
    agent = agent_for(2, 2, ends=True)
    agent.q[:2], agent.tries[:2] = [21.0, 3.0], [1, 1]
    LEARNER.learn(agent, 0, 0, 0.0, 1)
    assert agent.q[:2] == pytest.approx([20, 3])
    assert LEARNER.choose(agent, 0) == 0


@pytest.mark.slow
def test_it_roams_where_q_shuffles():
    def scores(**given):
        simulator = simulator_for(run_settings(given))
        runs = [simulator.engine.scores_of(simulator.run(seed).run) for seed in range(1000, 1300)]
        return [np.mean([run[name] for run in runs]) for name in ("total_reward", "confined")]

    (total, confined), (q_total, q_confined) = scores(), scores(learner="q")
    assert total > 3.5 * q_total
    assert confined < 0.05 < q_confined
