"""Updates worked by hand, on two states and two actions."""

import pytest

from brain.learners import LEARNERS
from brain.learners.agent import NO_ACTION, AgentConfig, Shape, best_action, explore_or_exploit, make_agent
from brain.tasks import run_settings
from hw.support.config import fill
from hw.support.errors import UserError

SHAPE = Shape(2, [[0, 1], [0, 1]], stands_for=[0, 1], undoes=[False] * 4)


def agent_with(learner, q, shape=SHAPE, **given):
    settings = run_settings({"learner": learner, "alpha": 0.5, "gamma": 0.9, "lambda_": 0.5, **given})
    agent = make_agent(fill(AgentConfig, settings), False, 1, shape, LEARNERS[learner].make_memory(settings, shape))
    agent.q[:] = q or agent.q
    return agent, lambda *step: LEARNERS[learner].learn(agent, *step)


def test_q_moves_one_value_towards_the_reward_plus_the_best_that_follows():
    agent, learn = agent_with("q", [1, 0, 2, 4])
    learn(0, 0, 1.0, 1)
    assert agent.q == pytest.approx([1 + 0.5 * (1 + 0.9 * 4 - 1), 0, 2, 4])


def test_sarsa_learns_from_the_action_that_it_then_takes():
    taken = set()
    agent, learn = agent_with("sarsa", None)
    for _ in range(20):
        agent.q[:] = 0, 0, 2, 4
        learn(0, 0, 1.0, 1)
        action, agent.choice.action = agent.choice.action, NO_ACTION
        assert agent.q[0] == pytest.approx(0.5 * (1 + 0.9 * (2, 4)[action]))
        taken.add(action)
    assert taken == {0, 1}


@pytest.mark.parametrize(("cut", "passed_back"), [(False, 0.5 * 11 * 0.45), (True, 0)])
def test_traces_pass_a_td_error_back_unless_watkins_cuts_them_after_exploring(cut, passed_back):
    agent, learn = agent_with("q-lambda", [0, 0, 0, -1], cut_traces=cut)
    learn(0, 0, 0.0, 1)
    learn(1, 1, 10.0, 0)
    assert agent.q == pytest.approx([passed_back, 0, 0, -1 + 0.5 * 11])


def test_traces_accumulate_on_a_cell_visited_twice():
    agent, learn = agent_with("q-lambda", [0, 0, 0, 0])
    learn(0, 0, 0.0, 0)
    learn(0, 0, 1.0, 1)
    assert agent.q[0] == pytest.approx(0.5 * 1.45)


def test_dyna_plans_its_way_to_the_model_s_values_without_visiting_again():
    agent, learn = agent_with("dyna-q", None, optimism=0, initial_q=0, gamma=0.5)
    learn(0, 0, 0.0, 1)
    for _ in range(40):
        learn(1, 1, 1.0, 1)
    assert agent.q == pytest.approx([1, 0, 0, 2])


def test_dyna_refuses_a_model_that_would_fill_the_memory():
    with pytest.raises(UserError, match="too many states"):
        agent_with("dyna-q", None, Shape(2, [range(2)] * 10_000))


def test_dyna_charges_a_plan_that_takes_its_move_back():
    shape = SHAPE._replace(undoes=[False, True, False, False])
    agent, learn = agent_with("dyna-q", None, shape, optimism=0, initial_q=0, gamma=0.5, dither_cost=5)
    learn(0, 0, 0.0, 1)
    for _ in range(40):
        learn(1, 1, 1.0, 1)
    assert agent.q[0] == pytest.approx(0.5 * (2 - 5))


def test_ties_are_broken_evenly_and_closed_actions_are_never_chosen():
    agent, _ = agent_with("q", [9, 1, 1, 0] * 2, Shape(4, [[1, 2, 3], [0]]))
    assert sum(best_action(agent, 0) == 1 for _ in range(2000)) == pytest.approx(1000, abs=80)
    agent.rates.epsilon = 0.3
    chosen = [explore_or_exploit(agent, 0) for _ in range(3000)]
    assert 0 not in chosen and chosen.count(3) == pytest.approx(300, abs=60)
