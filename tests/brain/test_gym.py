import contextlib
import json
import re
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from brain.console.recordings import open_recording
from brain.gym import save_table
from brain.gym.vector import TaskVectorEnv
from brain.new import examples
from brain.report import write_report
from brain.session import start_run
from brain.tasks import run_settings
from hw.support.errors import UserError
from tests.helpers import ROOT, command
from tests.rigs import guard_for, rows_of, serving


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("served", [False, True])
@pytest.mark.parametrize(
    ("task", "backend"), [("avoid", "sim"), ("avoid", "ev3"), ("shake", "sim"), ("shake", "motoman")]
)
def test_each_task_passes_gymnasium_s_checker_on_each_backend(task, backend, served):
    robot = {"backend": backend, "emulate": backend != "sim"}
    short = {"max_steps_per_episode": 20} if task == "shake" else {}
    with (
        serving(guard_for(task=task, **robot)) if served else contextlib.nullcontext() as host,
        contextlib.closing(gymnasium.make(f"Tandem/{task.capitalize()}-v0", host=host, **robot, **short)) as env,
    ):
        # The close check opens a second environment, and these robots admit one driver.
        check_env(env.unwrapped, skip_render_check=True, skip_close_check=backend != "sim" or served)


def test_the_environment_is_the_task_that_brain_run_learns():
    actions = start_run(run_settings({"seed": 3, "steps": 200}), "run").trial.engine.task.actions
    steps = rows_of("run/steps.csv")
    with contextlib.closing(gymnasium.make("Tandem/Avoid-v0", steps=200)) as env:
        env.reset(seed=3)
        results = [env.step(actions.index(step["action"])) for step in steps]
    assert [reward for _, reward, *_ in results] == [float(step["reward"]) for step in steps]
    assert [truncated for _, _, _, truncated, _ in results] == [False] * 199 + [True]


def test_a_shake_episode_ends_when_the_bag_is_empty_and_runs_open_moves_only():
    with contextlib.closing(gymnasium.make("Tandem/Shake-v0")) as env:
        (_, info), emptied, total = env.reset(seed=1), False, 0
        for move in range(160):
            mask = info["action_mask"]
            _, reward, emptied, _, info = env.step(23 if move % 2 else 21)
            total += reward
            assert mask[info["actions"][0]]
            if emptied:
                break
        assert emptied and total > 0 and info["objects_left"] == 0
        env.reset()
        env.step(23)
        assert env.step(35)[4]["actions"] != [35]


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize(
    ("name", "given"), [("Avoid", {}), ("Avoid", {"continuous": True}), ("Shake", {}), ("Dock", {}), ("Cutting", {})]
)
def test_each_environment_passes_the_checker_and_draws_what_happens(name, given):
    with gymnasium.make(f"Tandem/{name}-v0", render_mode="rgb_array", **given) as env:
        check_env(env.unwrapped)
        env.reset(seed=1)
        env.action_space.seed(1)
        first = env.render()
        for _ in range(4):
            env.step(env.action_space.sample() if name != "Dock" else 0)
        assert first.shape == env.render().shape and (first != env.render()).any() and first.std() > 10


def test_continuous_actions_drive_the_wheels_behind_the_guard():
    with gymnasium.make("Tandem/Avoid-v0", continuous=True, arena="empty", speed_mm_s=200) as env:
        env.reset(seed=1)
        for _ in range(2):
            observation, reward, *_ = env.step(np.array([0.45, 0.9], np.float32))
        sensed = dict(zip(env.unwrapped.senses, observation))
        assert (sensed["left_mm"], sensed["right_mm"], reward) == pytest.approx((22.5, 45, 0.5))
        for action in ([1.1, 0], [np.nan, 0]):
            with pytest.raises(UserError, match="not in the action space"):
                env.step(np.array(action))


def test_an_agent_for_the_simulated_arm_runs_on_the_motoman():
    totals, spaces = [], []
    for robot in ({}, {"backend": "motoman", "emulate": True}):
        with gymnasium.make("Tandem/Shake-v0", max_steps_per_episode=100, **robot) as env:
            spaces.append((env.observation_space, env.action_space))
            for _ in range(2):  # the arm runs its first job slowly
                (state, _), over, total = env.reset(), False, 0
                while not over:
                    state, reward, ended, cut_off, _ = env.step(21 if state == 12 else 23)
                    over, total = ended or cut_off, total + reward
            totals.append(total)
    assert spaces[0] == spaces[1] and min(totals) > 5


def test_an_environment_that_is_never_closed_still_tidies_the_arm_and_completes_its_folder():
    given = "backend='motoman', emulate=True, max_steps_per_episode=1, out='theirs', transcript='bytes.txt'"
    script = f"import gymnasium\nenv = gymnasium.make('brain.gym:Tandem/Shake-v0', {given})\nenv.reset()\nenv.step(0)"
    Path("agent.py").write_text(script, encoding="utf-8")
    assert command("agent").stderr == ""
    summary = json.loads(Path("theirs/summary.json").read_bytes())
    assert (summary["episodes"], summary["finished"], rows_of("theirs/episodes.csv")[0]["epsilon"]) == (1, True, "0.0")
    assert "DELETE TANDEM01" in Path("bytes.txt").read_text(encoding="utf-8")


@pytest.mark.slow
def test_the_docs_train_stable_baselines3():
    pytest.importorskip("stable_baselines3")
    page = (ROOT / "docs/gymnasium.md").read_text(encoding="utf-8")
    Path("train.py").write_text(re.search(r"```py\n(.*?)```", page, re.S)[1], encoding="utf-8")
    done = command("train")
    assert done.returncode == 0, done.stderr
    assert rows_of("ppo/episodes.csv") and rows_of("ppo-on-arm/episodes.csv") and Path("ppo-table/q_table.csv").exists()


def careful(state):
    return 0 if state in (2, 3, 4) else 3


def test_an_agent_s_steps_are_a_run_folder_and_the_agent_a_table():
    with gymnasium.make("Tandem/Avoid-v0", steps=100, out="theirs", agent="careful") as env:
        total = 0
        for seed in (1, 2):
            (state, _), cut_off = env.reset(seed=seed), False
            while not cut_off:
                state, reward, _, cut_off, _ = env.step(careful(state))
                total += reward
        save_table(careful, env, "table")
    theirs = rows_of("theirs/steps.csv")
    assert len(theirs) == 200 and sum(float(row["reward"]) for row in theirs) == total
    assert len(list(open_recording("theirs").steps())) == 200
    start_run(run_settings({"steps": 200}), "ours")
    assert "careful" in write_report(["theirs", "ours"], "both").read_text(encoding="utf-8")
    assert write_report(["theirs"]).exists()
    start_run(run_settings({"policy": "table", "frozen": True, "seed": 1, "steps": 15}), "driven")
    assert [row["action"] for row in rows_of("driven/steps.csv")] == [row["action"] for row in theirs[:15]]


def test_the_compiled_vector_environment_is_many_single_ones():
    given = {"task": str(examples()["episodes"]), "steps": 40, "arena": {"width_cm": 90, "height_cm": 90}}
    fast, slow = (gymnasium.make_vec("Tandem/Task-v0", 16, mode, **given) for mode in (None, "sync"))
    assert isinstance(fast, TaskVectorEnv) and fast.action_space == slow.action_space
    assert (fast.reset(seed=3)[0] == slow.reset(seed=3)[0]).all()
    rng, first_episode, endings = np.random.default_rng(0), np.ones(16, bool), np.zeros(2)
    for _ in range(100):
        actions = rng.choice(3, 16, p=[0.3, 0.6, 0.1])
        ours, theirs = np.array(fast.step(actions)[:4]), np.array(slow.step(actions)[:4])
        assert (ours[:, first_episode] == theirs[:, first_episode]).all()
        first_episode &= ~ours[2:].any(axis=0)
        endings += ours[2:].sum(axis=1)
    assert endings.all() and endings.sum() >= 32
    with pytest.raises(UserError, match="not in the action space"):
        fast.step(np.full(16, 3))
    assert not isinstance(gymnasium.make_vec("Tandem/Shake-v0", 2), TaskVectorEnv)


@pytest.mark.parametrize("name", [name for name in gymnasium.registry if name.startswith("Tandem/")])
def test_info_keeps_one_shape(name):
    if "Lander" in name:
        pytest.importorskip("Box2D")

    def shape_of(info):
        return {key: (np.shape(value), isinstance(value, str), value is None) for key, value in info.items()}

    with gymnasium.make(name) as env:
        env.action_space.seed(1)
        first = shape_of(env.reset(seed=1)[1])
        assert not any(is_none for _, _, is_none in first.values())
        for _ in range(30):
            *_, ended, cut_off, info = env.step(env.action_space.sample())
            assert shape_of(info) == first
            if ended or cut_off:
                assert shape_of(env.reset()[1]) == first
