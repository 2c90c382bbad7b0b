import json
from pathlib import Path
from random import Random

import numpy as np
import pytest

from brain.core.scores import OF_TRAVEL
from brain.engine import rover_worlds
from brain.engine.setup import Engine
from brain.engine.simulator import simulator_for
from brain.engine.standard_drive import loops, standard_drive
from brain.new import examples
from brain.pretrain.roll_outs import RollOuts
from brain.pretrain.search import search
from brain.pretrain.session import pretrain
from brain.pretrain.settings import pretrain_settings
from brain.report import write_report
from brain.store import q_table
from brain.tasks import run_settings
from deploy.package import table_files
from hw.support.errors import UserError
from tests.helpers import refusal_of, summary_of


def table_preferring(settings, action_of):
    task = Engine(settings).task
    rows = [[float(action == action_of(state)) for action in task.actions] for state in task.states]
    return q_table.QTable(task.states, task.actions, rows)


@pytest.mark.slow
def test_its_table_beats_learning_in_a_new_arena_and_survives_more_learning():
    folder, summary, _ = pretrain(pretrain_settings({"seed": 1})[0], None, "ready", cores=1)
    assert summary["test_drive"]["confined"] == 0 and summary["test_drive"]["made_good_m"] > 18

    def rewards(**given):
        simulator = simulator_for(run_settings({"arena": "posts", **given}))
        return np.mean([simulator.run(seed).rewards for seed in range(200)], axis=0)

    pretrained, from_nothing = rewards(policy=folder), rewards()
    assert pretrained[:300].sum() > 2 * from_nothing[:300].sum()
    assert pretrained.sum() > from_nothing.sum()
    assert "2,000 simulated worlds" in write_report([folder]).read_text(encoding="utf-8")
    assert q_table.FILE in " ".join(table_files(folder, {}))


@pytest.mark.slow
def test_an_ultrasonic_table_roams_although_circling_pays_and_brings_its_memory_along():
    folder, summary, _ = pretrain(pretrain_settings({"seed": 2, "sensor": "ultrasonic"})[0], None, "ready", cores=1)
    assert summary["test_drive"]["made_good_m"] > 12, "a circling table makes 7 m, on its detours"
    assert run_settings({"policy": folder})["memory"] == "echo"
    assert pretrain_settings({"sensor": "ultrasonic", "memory": "none"})[0]["memory"] == "none"


def test_what_nobody_measured_varies_more_than_what_was_calibrated():
    def spans(**given):
        worlds = [rover_worlds.varied(run_settings(given), Random(seed)) for seed in range(50)]
        return np.ptp([[world[name] for name in measured] for world in worlds], axis=0)

    measured = {"ultrasonic_slant_deg": 40, "ir_slant_dimming": 1, "bumper_width_mm": 100}
    assert (spans() > 2 * spans(**measured)).all()


def test_the_search_is_the_same_on_any_number_of_cores():
    roll_outs, start = RollOuts(Engine(run_settings({"seed": 1}))), np.zeros(10, int)
    one, three = (search(roll_outs, 140, np.random.default_rng(1), start, cores) for cores in (1, 3))
    assert one.rewards == three.rewards and one.rewards[-1] > one.rewards[0]


@pytest.mark.slow
def test_a_file_that_cannot_be_compiled_is_pretrained_all_the_same(capsys):
    text = examples()["task"].read_text(encoding="utf-8")
    Path("slow.py").write_text(text.replace("return CRASH", 'return eval("CRASH")'), encoding="utf-8")
    _, summary, _ = pretrain(pretrain_settings({"task": "slow.py", "seed": 1})[0], 50, "ready", cores=1)
    assert "without compiling" in capsys.readouterr().err and summary["test_drive"]["made_good_m"] > 10


def test_worlds_vary_around_the_robot_and_around_an_arena_that_was_chosen():
    settings = run_settings({"track_mm": 200, "arena": "pen"})
    worlds = [rover_worlds.varied(settings, Random(seed)) for seed in range(100)]
    tracks, widths = [world["track_mm"] for world in worlds], [world["arena"]["width_cm"] for world in worlds]
    assert 160 < min(tracks) < 180 < 220 < max(tracks) < 245 and 99 < min(widths) < 110 < 130 < max(widths) < 145


def test_the_test_drive_goes_by_the_path_and_not_by_rewards_or_an_easy_simulator():
    def roam(state):
        return "spin_left" if state.startswith(("bump", "free 0-", "free 14-")) else "forward"

    usual, easy = run_settings({}), run_settings({"rewards": {"other": 50}, "arena": "empty", "ir_wild_rate": 0})
    roaming = standard_drive(usual, table_preferring(usual, roam))
    assert roaming == standard_drive(easy, table_preferring(easy, roam)) and roaming["confined"] == 0
    spinning = standard_drive(easy, table_preferring(easy, lambda state: "spin_left"))
    assert spinning["made_good_m"] < roaming["made_good_m"] / 3, "all of it on detours"
    assert loops(spinning) and not loops(roaming)


@pytest.mark.parametrize("in_the_open", ["spin_right", "backward"])
def test_a_frozen_table_that_shuns_open_floor_is_led_out_of_its_loops(in_the_open):
    def shy(state):
        if state.startswith(("bump", "free 0-")):
            return "spin_right"
        return in_the_open if "56+" in state else "forward"

    settings = run_settings({"sensor": "ultrasonic"})
    scores = standard_drive(settings, table_preferring(settings, shy))
    assert scores["confined"] <= 0.25 and scores["made_good_m"] > 5, "with one random move as a detour, 3 m at most"


def test_a_run_keeps_its_test_drive():
    summary = summary_of("brain.run", "--steps", 300, "--seed", 1, "--out", "run", "--set", "report=false")
    assert set(summary["test_drive"]) == {*OF_TRAVEL, "collisions", "detours"}
    assert json.loads(Path("run/summary.json").read_bytes())["test_drive"] == summary["test_drive"]


@pytest.mark.parametrize(
    ("given", "remedy"),
    [({"task": "shake"}, "another --task"), ({"steps": 5}, "Leave it out"), ({"worlds": 1}, "50 to")],
)
def test_what_cannot_be_pretrained_is_refused(given, remedy):
    with pytest.raises(UserError, match=remedy):
        pretrain_settings(given)


def test_an_unknown_robot_gets_one_line_and_no_folder():
    assert "No robot is called" in refusal_of("brain.pretrain", "--host", "nobody")
    assert not Path("runs").exists()


def test_the_test_drive_of_a_run_in_real_time_does_not_take_sixteen_minutes():
    quick = "--steps", 2, "--seed", 1, "--set", "report=false"
    paced = summary_of("brain.run", *quick, "--set", "real_time=true")
    assert paced["test_drive"] == summary_of("brain.run", *quick)["test_drive"]
