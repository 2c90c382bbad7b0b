"""The assistant in worlds, and with pilots, that users bring."""

import json
import sys
from pathlib import Path

import numpy as np
import pytest

from brain.assist.control import open_control
from brain.assist.recordings import example_columns, read_examples
from brain.assist.settings import resolve_for_world
from brain.assist.worlds import sample_world, world_maker
from hw.support.errors import UserError
from hw.support.tables import csv_text
from tests.brain.assist.test_assist_commands import assist  # noqa: F401
from tests.helpers import ROOT

PENDULUM = "gymnasium:Pendulum-v1"
PILOT = (ROOT / "benchmarks/tasks/pendulum_pilot.py").read_text(encoding="utf-8")


@pytest.fixture(autouse=True)
def pilot_file():
    Path("pilot.py").write_text(PILOT, encoding="utf-8")


def control_in(pilot="pilot.py", **given):
    return open_control(world_maker(resolve_for_world({"world": PENDULUM, **given})), [pilot], 3, [1], False)


@pytest.mark.slow
def test_a_recording_is_cloned_and_helped_in_an_outside_world(assist):  # noqa: F811
    hidden = "--set hidden_observations=2 --seed 1"
    assist(f"record --world {PENDULUM} --pilot pilot.py --episodes 20 {hidden} --out me")
    assist("clone me --seed 1 --out twin")
    assist("train --set clean_pilot=twin --training-steps 20000 --seed 1 --out helper")
    scores = assist("eval --assistant helper --pilot twin --episodes 20 --seed 1 --out scores")
    assert scores["alone"]["return"] > -600  # where doing nothing gives about -1200
    assert scores["alone"]["return_interval"][0] < scores["alone"]["return"]
    assert "return" in Path("scores/report.html").read_text(encoding="utf-8")
    with pytest.raises(UserError, match="other observations"):
        assist("eval --assistant helper --pilot absent --set hidden_observations=1")
    unhidden = assist("eval --pilot twin --episodes 20 --seed 1 --set hidden_observations=0 --out alone")
    assert unhidden["alone"] == scores["alone"], "a clone flies alike, whatever is hidden from the assistant"
    assert "assisted" not in unhidden


def test_a_files_pilot_acts_in_the_environments_own_units():
    Path("steady.py").write_text("def pilot(observation):\n    return [1.0]\n", encoding="utf-8")
    control = control_in("steady.py")
    assert control.assist(None).sticks.tolist() == [[0.5]] * 3
    assert control.world.envs[0].unwrapped.last_u == 1.0


def test_what_is_hidden_reaches_the_pilot_alone():
    shown, hidden = control_in(), control_in(hidden_observations=[2])
    assert np.array_equal(hidden.world.observations, shown.world.observations[:, :2])
    assert np.array_equal(hidden.assist(None).sticks, shown.assist(None).sticks)


def test_a_cost_file_replaces_the_reward():
    Path("cost.py").write_text("def cost(seen, action, then, terminated):\n    return abs(then[2])\n", encoding="utf-8")
    control = control_in(cost_file="cost.py")
    assert control.assist(None).costs == pytest.approx(abs(control.world.observations[:, 2]))


@pytest.mark.parametrize(
    ("given", "text", "complaint"),
    [
        ({"pilot": "laggy"}, PILOT, "no scripted pilot"),
        ({"world": "gymnasium:CartPole-v1"}, PILOT, "continuous actions"),
        ({"hidden_observations": [3]}, PILOT, "from 0 to 2"),
        ({}, "def pilot(observation):\n    return [1, 2]", "must give 1 finite number"),
        ({}, "def pilot(observation):\n    return observation[7]", "pilot.py, line 2: IndexError"),
        ({}, "def fly(observation):\n    return 0", "needs def pilot"),
    ],
)
def test_mistakes_are_named(given, text, complaint):
    Path("pilot.py").write_text(text, encoding="utf-8")
    with pytest.raises(UserError, match=complaint):
        control_in(**given).assist(None)


def test_a_recording_may_be_in_any_units():
    world = sample_world(resolve_for_world({"world": PENDULUM}))
    Path("mm.csv").write_text(csv_text([example_columns(world), *[[2500, 0, 0, 0.5]] * 50]), encoding="utf-8")
    assert read_examples(["mm.csv"], world)[0].max() == 2500


def test_an_environment_that_gives_nan_is_named():
    with pytest.raises(UserError, match="gave nan"):
        control_in("absent", options={"g": float("nan")}).assist(None)


def test_a_folder_imports_no_module_by_itself(assist):  # noqa: F811
    assist(f"record --world {PENDULUM} --pilot pilot.py --episodes 1 --set report=false --out me")
    record = json.loads(Path("me/settings.json").read_text(encoding="utf-8"))
    Path("me/settings.json").write_text(json.dumps({**record, "world": "gymnasium:mine:Mine-v0"}), encoding="utf-8")
    with pytest.raises(UserError, match="imports a module"):
        assist("clone me")


def test_a_teleop_log_is_sampled_as_the_assistant_looks():
    header = ["time_s", "held", "operator_left_mm_s", "operator_right_mm_s", "touching", "ir_percent", "ultrasonic_cm"]
    rows = [[tick / 50, int(tick < 500), 100, 300, 0, 40, ""] for tick in range(600)]
    Path("driven.csv").write_text(csv_text([header, *rows]), encoding="utf-8")
    world = sample_world(resolve_for_world({"world": "rover"}))
    seen, sticks = read_examples(["driven.csv"], world)
    assert len(sticks) == pytest.approx(100, abs=1)
    assert sticks[0] == pytest.approx([0.5, 0.5])
    assert seen[0, :3].tolist() == [0, 1, 0]


def test_being_far_from_green_costs_twice_as_much_and_the_goals_are_unseen():
    control = open_control(world_maker(resolve_for_world({"world": "green-red"})), ["pid"], 50, [1], False)
    world, costs = control.world, control.assist(None).costs
    to_green, to_red = (np.linalg.norm(goal - world.arms.tool, axis=1) for goal in (world.other_goal, world.goal))
    assert costs == pytest.approx(2 * to_green + to_red)
    assert not world.observations[:, 3:].any()


def test_an_environment_is_found_in_a_file_of_the_working_folder(monkeypatch):
    monkeypatch.setattr(sys, "path", [folder for folder in sys.path if folder])
    pendulum = "gymnasium.envs.classic_control:PendulumEnv"
    Path("swings.py").write_text(f"import gymnasium\ngymnasium.register('Swing-v0', {pendulum!r})\n", encoding="utf-8")
    assert control_in(world="gymnasium:swings:Swing-v0").world.observations.shape == (3, 3)
