"""Task files with BODY = "arm"."""

from pathlib import Path

import gymnasium
import pytest
from gymnasium.utils.env_checker import check_env

import brain.gym  # noqa: F401
from brain.engine.simulator import simulator_for
from brain.new import examples
from brain.runs.operator import Operator
from brain.session import resume_run, start_run
from brain.tasks import run_settings
from hw.support.errors import UserError
from tests.helpers import served
from tests.hw.motoman.lab import RIG, Lab
from tests.rigs import rows_of

TOUCH, PICK = (str(examples()[name]) for name in ("touch", "pick"))
EMULATED = {"backend": "motoman", "emulate": True}


def run(task, out, host=None, operator=None, **given):
    return start_run(run_settings({"task": task, "seed": 1, **given}), out, host, operator=operator).summary


def moves_in(folder):
    return [
        (row["state"], row["action"], row["reward"], row["y_mm"], row["z_mm"]) for row in rows_of(f"{folder}/steps.csv")
    ]


@pytest.mark.parametrize(("task", "score"), [(TOUCH, "found"), (PICK, "delivered")])
def test_the_examples_are_learned(task, score):
    settings = run_settings({"task": task})
    learned, at_random = (simulator_for(settings | {"learner": name}) for name in ("q-replay", "random"))
    assert (
        learned.engine.scores_of(learned.run(1).run)[score]
        > 2 * at_random.engine.scores_of(at_random.run(1).run)[score]
    )


@pytest.mark.parametrize("task", [TOUCH, PICK])
def test_the_simulator_and_the_resumed_emulator_make_the_same_run(task):
    run(task, "simulated", steps=130)
    run(task, "emulated", steps=75, **EMULATED)
    resume_run("emulated", {"steps": 130})
    assert moves_in("emulated") == moves_in("simulated")


def test_a_served_emulator_has_the_tasks_bench():
    run(TOUCH, "simulated", steps=70)
    with served("--backend", "motoman", "--emulate", "--task", TOUCH) as server:
        run(TOUCH, "served", server.address, steps=70)
    assert moves_in("served") == moves_in("simulated")


def test_a_real_arm_asks_before_its_first_step_and_stands_unpowered_between_episodes(monkeypatch):
    lab, asked = Lab(monkeypatch), []

    class Person(Operator):
        def confirm(self, instruction):
            asked.append(("Set up" in instruction, lab.is_safe, len(lab.cell.requests)))

    run(TOUCH, "real", operator=Person(), backend="motoman", steps=8, episode_steps=3, **RIG)
    lab.let_pass()
    assert [each[:2] for each in asked] == [(False, True), (True, True), (True, True)]
    assert not any(request.text.startswith(b"MOVL") for request in list(lab.cell.requests)[: asked[0][2]])
    assert lab.is_safe


@pytest.mark.parametrize("continuous", [False, True])
@pytest.mark.parametrize("task", [TOUCH, PICK])
def test_it_is_a_gymnasium_environment(task, continuous):
    with gymnasium.make("Tandem/Task-v0", task=task, continuous=continuous) as env:
        check_env(env.unwrapped, skip_render_check=True)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('"arm"', '"arn"', 'line 4: Write BODY = "arm"'),
        ("0, 0, -10)", "0, -10)", "along X, Y and Z"),
        ("0, 0, -10)", '0, 0, -10, "grab")', '"grip" or "release"'),
        ("0, 0, -10)", "0, 0, -11)", "probe_travel_mm"),
        ("step.z_mm < -15", "step.distance_cm < 15", "step has no distance_cm"),
        ("STEPS = 3000", "PROBE_TRAVEL_MM = 50", "0.1 to 10"),
        ("STEPS = 3000", "GRIPPER_SIGNAL = 10", "A file cannot set"),
        ("-6, -30, -5]", "-6, -30, 5]", "cover the centre"),
        ("[0, 0, -40, 40, -20, 0]", "[0, 0, -400, 40, -20, 0]", "outside workspace_mm"),
    ],
)
def test_mistakes_are_named(old, new, words):
    Path("mine.py").write_text(Path(TOUCH).read_text(encoding="utf-8").replace(old, new), encoding="utf-8")
    with pytest.raises(UserError, match=words):
        run("mine.py", "out", workspace_mm=[-100, 100] * 3)


def test_a_scripted_teacher_teaches_the_arm():
    def found(name, **given):
        return sum(run(TOUCH, f"{name}{seed}", steps=300, seed=seed, **given)["found"] for seed in range(1, 5))

    assert found("taught", teacher=TOUCH, teaching="lesson", teaching_steps=100) > 1.3 * found("alone")


@pytest.mark.parametrize("given", [{}, EMULATED])
def test_a_simulated_solid_in_the_way_home_ends_the_run_instead_of_pausing_it_for_ever(given):
    Path("wall.py").write_text(
        'BODY = "arm"\nSOLIDS = [[-20, 20, 5, 15, -10, 5]]\nSTATES = ["any"]\n'
        'ACTIONS = [("up", 0, 0, 10), ("out", 0, 10, 0), ("down", 0, 0, -10)]\n'
        "def state(step): return 0\ndef reward(step): return 0\n"
        'def policy(step): return ["up", "out", "out", "down"][step.number]\n',
        encoding="utf-8",
    )
    with pytest.raises(UserError, match="SOLIDS is in the arm's way"):
        run("wall.py", "run", learner="rule", episode_steps=4, steps=6, **given)


def test_a_simulated_move_through_a_thin_solid_is_not_taken_for_free():
    Path("thin.py").write_text(Path(TOUCH).read_text(encoding="utf-8").replace("-30, -5]", "-8, -5]"), encoding="utf-8")
    with pytest.raises(UserError, match="right through the solid"):
        run("thin.py", "run", steps=200)
