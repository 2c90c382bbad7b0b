"""Tasks without a robot: --task gymnasium:ID."""

import collections
from pathlib import Path

import gymnasium
import pygame
import pytest

from brain.console.environment import EnvironmentPanel
from brain.console.recordings import open_recording
from brain.session import resume_run, start_run
from brain.sweep.conduct import run_sweep
from brain.sweep.experiment import Experiment
from brain.sweep.workers import slow_because
from brain.tasks import run_settings
from hw.support.cli import read_settings_file
from hw.support.errors import UserError
from sim.environment import EnvironmentConfig, spaces_of
from tests.rigs import rows_of

LAKE, CAR, CARDS = (f"gymnasium:{name}" for name in ("FrozenLake-v1", "MountainCar-v0", "Blackjack-v1"))


class Corridor(gymnasium.Env):
    """It pays 1 a step for ever, but cuts each episode off after three. Its numbers do not start at 0."""

    observation_space, action_space = gymnasium.spaces.Discrete(1, start=7), gymnasium.spaces.Discrete(1, start=-1)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps = 0
        return 7, {}

    def step(self, action):
        assert action == -1
        self.steps += 1
        return 7, 1.0, False, self.steps == 3, {}


gymnasium.register("Corridor-v0", Corridor)


def run(out="run", **given):
    return start_run(run_settings({"seed": 1, "steps": 450, "learner": "q", **given}), out)


def test_a_text_game_has_the_chances_of_gymnasium_s_own():
    run(task=LAKE, learner="random", steps=20_000)
    ours = collections.Counter((int(row["state"]), int(row["next_state"])) for row in rows_of("run/steps.csv"))
    env, theirs = gymnasium.make("FrozenLake-v1"), collections.Counter()
    (state, _), _ = env.reset(seed=1), env.action_space.seed(1)
    for _ in range(20_000):
        following, _, ended, cut_off, _ = env.step(env.action_space.sample())
        theirs[state, following] += 1
        state = env.reset()[0] if ended or cut_off else following
    assert all(abs(ours[move] - theirs[move]) < 5 * (ours[move] + theirs[move]) ** 0.5 for move in ours | theirs)


def test_truncation_is_no_ending_and_the_discount_is_0_99():
    outcome = run(task="gymnasium:Corridor-v0", alpha=1, steps=1500)
    assert outcome.trial.table()[:3] == (["7"], ["-1"], [[pytest.approx(100, abs=0.01)]])
    assert (outcome.summary["endings"], outcome.summary["time_outs"]) == (0, 500)


def test_its_table_solves_gymnasium_s_own_environment_by_row_and_column():
    run(task="gymnasium:CliffWalking-v1", steps=6000, alpha=0.9, epsilon_start=0)
    rows, env = rows_of("run/q_table.csv"), gymnasium.make("CliffWalking-v1")
    (state, _), ended, points = env.reset(), False, 0
    while not ended and points > -99:
        values = [float(cell or "-inf") for cell in list(rows[state].values())[1:]]
        state, reward, ended, _, _ = env.step(values.index(max(values)))
        points += reward
    assert points == -13


@pytest.mark.parametrize("task", [LAKE, CAR, CARDS])
@pytest.mark.usefixtures("compiling")
def test_a_run_is_the_same_resumed_replayed_and_swept(task):
    whole = run("whole", task=task)
    run("halves", task=task, steps=250)
    resume_run("halves", {"steps": 450})
    assert rows_of("halves/steps.csv") == rows_of("whole/steps.csv")

    recording, panel, surface = (
        open_recording("whole"),
        EnvironmentPanel(whole.trial.settings),
        pygame.Surface((560, 420)),
    )
    for step, _ in recording.steps():
        panel.see(step)
    assert recording.trial.table() == whole.trial.table()
    pygame.font.init()
    panel.draw(surface)
    assert len({tuple(surface.get_at((x, y))) for x in range(0, 560, 4) for y in range(60, 420, 4)}) > 8

    given = {"task": task, "learner": "q", "seed": 1, "steps": 450, "runs": 1, "log_steps": True, "report": False}
    assert (slow_because(Experiment(given)) == "") == (task == LAKE)
    run_sweep(Experiment(given), "sweep", cores=1)
    assert [{**row, "run": "1"} for row in rows_of("whole/steps.csv")] == rows_of("sweep/steps.csv")


def test_options_and_bins_shape_the_table():
    assert len(run("lake", task=LAKE, options={"map_name": "8x8"}, steps=1).trial.table().states) == 64
    box = {"bins": [1, 1, 6, 3], "bins_from": [-2, -2, -0.2, -1], "bins_to": [2, 2, 0.2, 1]}
    assert len(run(task="gymnasium:CartPole-v1", **box).trial.table().states) == 18
    assert len(run("onwards", task="gymnasium:CartPole-v1", policy="run").trial.table().states) == 18


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"task": "gymnasium:FrozenLak-v1"}, "Did you mean"),
        ({"task": "gymnasium:Pendulum-v1"}, "needs discrete actions"),
        ({"task": "gymnasium:CartPole-v1"}, "bins_from and bins_to"),
        ({"task": CAR, "bins": 1000}, "Set bins lower"),
        ({"task": CAR, "bins": [1, 2, 3]}, "has 2 numbers"),
        ({"task": LAKE, "options": {"slippery": False}}, "slippery"),
        ({"task": LAKE, "backend": "ev3"}, "use --backend sim"),
    ],
)
def test_what_makes_no_table_is_refused(given, message):
    with pytest.raises(UserError, match=message):
        run_settings(given)


def test_an_observation_that_is_no_number_is_not_put_in_a_bin():
    with pytest.raises(UserError, match="observation of nan"):
        spaces_of(EnvironmentConfig("MountainCar-v0")).state_of([0.0, float("nan")])


def test_a_record_imports_no_module(monkeypatch):
    run(task=LAKE, steps=1)
    record = Path("run/settings.json")
    record.write_text(record.read_text("utf-8").replace("gymnasium:", "gymnasium:antigravity:"), "utf-8")
    with pytest.raises(UserError, match="name it with --task"):
        run_settings(read_settings_file("run/settings.json"))
