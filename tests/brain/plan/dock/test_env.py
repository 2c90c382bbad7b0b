import contextlib
import math

import gymnasium
import pytest
from gymnasium.utils.env_checker import check_env

import brain.gym  # noqa: F401 (registers the environments)
from brain.plan.dock.model import ACTIONS, DECLARE


@pytest.mark.parametrize("robot", [{"backend": "sim"}, {"backend": "ev3", "emulate": True}], ids=str)
def test_it_passes_gymnasiums_checker(robot):
    with contextlib.closing(gymnasium.make("Tandem/Dock-v0", **robot)) as env:
        check_env(env.unwrapped, skip_render_check=True, skip_close_check=True)


def test_declaring_ends_an_episode_and_the_horizon_cuts_it_off():
    with contextlib.closing(gymnasium.make("Tandem/Dock-v0", horizon=2)) as env:
        env.reset(seed=1)
        turns = [env.step(ACTIONS.index("left"))[1:4] for _ in range(2)]
        assert turns == [(-1, False, False), (-1, False, True)]
        rewards = set()
        for seed in range(40):
            env.reset(seed=seed)
            docked = math.dist(env.unwrapped.robot.truth()[:2], (1000, 600)) <= 100
            _, reward, ended, cut_off, _ = env.step(DECLARE)
            assert (reward, ended, cut_off) == (100 if docked else -200, True, False)
            rewards.add(reward)
        assert len(rewards) == 2
