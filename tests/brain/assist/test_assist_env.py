import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import brain.gym  # noqa: F401
from hw.support.errors import UserError
from tests import pads
from tests.helpers import ROOT


def make(name, **given):
    if name == "Lander":
        pytest.importorskip("Box2D")
    return gymnasium.make(f"Tandem/{name}-v0", **given)


def episode(env, pilot, seed):
    observation, total, over = env.reset(seed=seed)[0], 0, False
    while not over:
        observation, reward, terminated, truncated, info = env.step(np.float32(pilot(observation)))
        assert observation in env.observation_space
        total, over = total + reward, terminated or truncated
    return info["outcome"], truncated, total


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("name", ["Lander", "Reach", "Reach2", "Rover"])
def test_gymnasiums_checker_passes_and_the_picture_follows_the_world(name):
    with pads.fresh_sdl(), make(name, assistant=True, render_mode="rgb_array") as env:
        check_env(env.unwrapped)
        env.reset(seed=1)
        first = env.render()
        for _ in range(5):
            env.step(env.action_space.high)
        assert first.shape == (560, 826, 3) and (env.render() != first).any()


def test_gymnasiums_own_pilot_lands_when_told_where_the_pad_is():
    env = make("Lander")
    from gymnasium.envs.box2d.lunar_lander import heuristic

    def aimed(observation):
        return heuristic(env.unwrapped.world.games[0], [observation[0] - observation[8], *observation[1:8]])

    results = [episode(env, aimed, seed) for seed in (1, 2)]
    assert all(outcome == "success" and not truncated and total > 200 for outcome, truncated, total in results)


@pytest.mark.parametrize(("given", "crashes"), [({}, True), ({"assistant": True}, False), ({"shield": True}, False)])
def test_a_lander_left_alone_crashes_only_without_help(given, crashes):
    assert (episode(make("Lander", **given), lambda _: [0, 0], 3)[0] == "crash") == crashes


def test_the_arm_pays_for_arriving_and_a_time_limit_truncates():
    env = make("Reach", reach_goal_mm=[500, 100, 100])
    arrived, idle = episode(env, lambda o: 5 * o[3:], 1), episode(env, lambda _: [0, 0, 0], 1)
    assert arrived[:2] == ("success", False) and idle[:2] == ("timeout", True) and arrived[2] > 0 > idle[2]
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(np.zeros(3, np.float32))


def test_the_rovers_episode_ends_by_the_clock_and_says_whether_it_hit():
    assert episode(make("Rover"), lambda _: [1, 0], 1)[:2] == ("crash", True)
    assert episode(make("Rover"), lambda _: [0, 0], 1) == ("success", True, 0)


def test_mistakes_are_named():
    with pytest.raises(UserError, match="Unknown setting of reach 'arena'"):
        make("Reach", arena="rooms")
    env = make("Reach").unwrapped
    env.reset(seed=1)
    for action in ([0, 0], [0, np.nan, 0]):
        with pytest.raises(UserError, match="forward, left, up"):
            env.step(action)


def test_registering_needs_no_extra():
    code = "import sys, brain.gym; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, encoding="utf-8").split()
    assert not {"jax", "pygame", "Box2D"}.intersection(loaded)
