"""`tandem run`, as a user types it."""

import json
from pathlib import Path

import pytest

from brain.session import start_run
from brain.tasks import run_settings
from hw.support.errors import UserError
from tests.helpers import command, refusal_of, served, summary_of
from tests.rigs import rows_of

QUICK = ("--set", "report=false")


def run(out, **given):
    return start_run(run_settings({"seed": 1, "steps": 300, **given}), out)


def test_the_main_job_prints_its_table_and_leaves_a_whole_folder():
    done = command("brain.run", "--backend", "sim", "--seed", 1)
    assert (done.returncode, done.stderr) == (0, "")
    assert all(word in done.stdout for word in ("clear for 56 cm", "* best action", "Points a step", "Bumps"))
    (folder,) = Path("runs").iterdir()
    summary, steps = json.loads((folder / "summary.json").read_bytes()), rows_of(folder / "steps.csv")
    rewards = [float(step["reward"]) for step in steps]
    assert summary["total_reward"] == sum(rewards) and summary["mean_reward_last_100"] == sum(rewards[-100:]) / 100
    assert summary["collisions"] == rewards.count(-5) and len(steps) == 2000
    assert summary["confined"] == 0 and summary["floor_covered"] > 0.8
    assert {"report.html", "learning_curve.png", "q_table.png", "paths.png"} <= {path.name for path in folder.iterdir()}


def test_a_run_without_a_seed_can_be_repeated_from_its_settings():
    first = summary_of("brain.run", "--steps", 200, "--out", "a", *QUICK)
    assert summary_of("brain.run", "--config", "a/settings.json", "--out", "b") == {**first, "folder": "b"}
    assert "never overwritten" in refusal_of("brain.run", "--out", "a")


def test_a_served_robot_keeps_its_own_settings_and_lends_its_seed():
    with served("--backend", "sim", "--seed", 9, "--set", "arena=posts") as server:
        remote = summary_of("brain.run", "--host", server.address, "--steps", 200, "--out", "far", *QUICK)
        assert "belongs to the server" in refusal_of("brain.run", "--host", server.address, "--set", "arena=rooms")
        assert "--task" in refusal_of("brain.run", "--host", server.address, "--task", "shake")
    assert summary_of("brain.run", "--config", "far/settings.json", "--out", "here") == {**remote, "folder": "here"}
    assert remote["seed"] == 9


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--set alhpa=0.2", "Did you mean 'alpha'"),
        ("--learner dyna", "'dyna-q'"),
        ("--steps 0", "1 to 100000000"),
        ("--episodes 3", "does not apply to the task avoid"),
        ("--frozen", "--policy"),
        ("--policy nowhere", "Cannot read nowhere"),
        ("--resume nowhere", "not a run folder"),
        ("--backend ev3", "--emulate"),
        ("--backend ev3 --task shake", "cannot do"),
        ("--host 127.0.0.1:0", "not an address"),
        ("--set speed_mm_s=900", "limit of 400"),
        ("--set distance_bins_cm=[30,20]", "rising"),
        ("--set arena=missing.toml", "Cannot read"),
        ("--colour red", "--help"),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_nothing_behind(words, message):
    assert message in refusal_of("brain.run", *words.split())
    assert not Path("runs").exists()


def test_a_frozen_policy_drives_by_the_table_on_another_backend_and_leaves_it_unchanged():
    table = run("learned", learner="dyna-q", steps=1500).trial.table()
    frozen = run("frozen", policy="learned", frozen=True, backend="ev3", emulate=True)
    assert rows_of("frozen/q_table.csv") == rows_of("learned/q_table.csv")
    best = {state: [table.actions[a] for a in table.favourites(row)] for row, state in enumerate(table.states)}
    own = [step for step in rows_of("frozen/steps.csv") if step["explored"] == "0"]  # the others lead out of a loop
    assert len(own) > 270 and all(step["action"] in best[step["state"]] for step in own)
    assert frozen.summary["total_reward"] > 100


def test_learning_from_a_policy_starts_ahead():
    run("learned", learner="dyna-q", steps=1500)

    def mean_reward(name, **given):
        return sum(run(f"{name}{seed}", seed=seed, **given).summary["total_reward"] for seed in range(6)) / 6

    assert mean_reward("more", policy="learned") > 1.5 * mean_reward("fresh")


@pytest.mark.parametrize(
    ("change", "what"),
    [({"actions": ["forward", "spin_left"]}, "actions"), ({"distance_bins_cm": [10, 20, 30, 40]}, "states")],
)
def test_a_policy_brings_its_states_and_actions_and_refuses_others(change, what):
    run("learned", **change, speed_mm_s=200, step_s=0.4, sensor="ultrasonic")
    for policy in ("learned", "learned/q_table.csv"):
        settings = run_settings({"policy": policy})
        assert {name: settings[name] for name in change} == change
        assert (settings["speed_mm_s"], settings["step_s"], settings["sensor"]) == (200, 0.4, "ultrasonic")
    with pytest.raises(UserError, match=f"other {what}"):
        run("more", policy="learned", **{name: run_settings({})[name] for name in change})


def test_a_table_that_went_through_a_spreadsheet_drives_the_same():
    run("learned")
    header, *rows = (
        Path("learned/q_table.csv").read_text(encoding="utf-8").replace(",", ";").replace(".", ",").splitlines()
    )
    Path("saved.csv").write_bytes("\r\n".join(["\ufeffOur table", header.upper(), *reversed(rows), ";;;"]).encode())
    assert run("a", policy="saved.csv").summary == run("b", policy="learned").summary
