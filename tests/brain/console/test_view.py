import csv
import threading
from argparse import Namespace
from pathlib import Path

import pygame
import pytest
from hypothesis import given
from hypothesis import strategies as st

from brain.advice import WORDS
from brain.console import paint
from brain.console.recordings import open_recording
from brain.console.replay import Replay
from brain.console.scene import TABLE
from brain.console.scenes import open_scene
from brain.console.steering import nearest_drive, stick_for, wheel_shares
from brain.console.table import change_in_words
from brain.console.view import View
from brain.engine.trial import open_trial
from brain.new import examples
from brain.run import conclude
from brain.session import begin_trial, resume_run, start_run
from brain.tasks import run_settings
from hw.joystick import ACCEPT, PAUSE, STEP
from hw.support.errors import Stopped
from robot.client import LocalLine
from robot.open import open_robot
from tests import pads
from tests.helpers import refusal_of, summary_of
from tests.pads import after
from tests.rigs import guard_for, serving

ENDLESS = {"steps": 10**7}


def watch(window, script, given):
    view = View(window)
    pads.act(window, script(view))
    return start_run(run_settings({"seed": 2, **given}), "run", operator=view)


def rows_of(path):
    with open(path, encoding="utf-8") as file:
        return list(csv.DictReader(file))


def pause(view):
    view.pace.press(PAUSE)
    yield after(0.3)


@pytest.mark.parametrize("task", [("--steps", 400), ("--task", "shake", "--episodes", 8)])
def test_watching_changes_nothing_and_ends_by_itself_under_the_dummy_driver(task):
    for out, view in (("plain", ()), ("watched", ("--view",))):
        assert summary_of("brain.run", *task, "--seed", 4, "--set", "report=false", "--out", out, *view)["finished"]
    for file in ("steps.csv", "q_table.csv"):
        assert Path("watched", file).read_bytes() == Path("plain", file).read_bytes()


@pytest.mark.parametrize("command", [("brain.run", "--view"), ("brain.teleop",)])
def test_without_a_display_it_says_so_and_writes_nothing(command, monkeypatch):
    for name in ("SDL_VIDEODRIVER", "DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    assert "no display" in refusal_of(*command) and not Path("runs").exists()


def test_buttons_stay_under_the_mouse_in_a_larger_window(window):
    pygame.display.set_mode((2600, 1360))
    window.buttons = {PAUSE: pygame.Rect(1000, 600, 10, 10)}
    window.show([])
    pads.click(pygame.Rect(2100, 1200, 20, 20))
    assert window.poll().pressed == (PAUSE,)


def test_no_step_waits_for_drawing(window):
    def script(view):
        def stuck_drawing(surface):
            for _ in range(3000):
                if view.trial.done == 300 or threading.Event().wait(0.01):
                    return
            pytest.fail("the run waited for the window")

        view.scene.world.draw = stuck_drawing
        yield pads.never

    assert watch(window, script, {"steps": 300}).summary["finished"]


def test_one_step_at_a_time_shows_the_cell_that_changed(window):
    def script(view):
        yield lambda: view.trial.done > 50 and window.buttons
        pads.click(window.buttons[PAUSE])
        yield lambda: view.pace.paused
        yield after(0.3)
        done, before = view.trial.done, view.scene.table
        pads.tap(pygame.K_n)
        yield lambda: view.scene.table is not before
        yield after(0.3)
        assert view.trial.done == done + 1
        row, (table, state, update, *_) = rows_of("run/steps.csv")[-1], view.scene.table
        assert (table.states[update.state], table.actions[update.action], update.reward, table.states[state]) == (
            *(row["state"], row["action"], float(row["reward"]), row["next_state"]),
        )
        assert update.before == before.table.rows[update.state][update.action] and table == view.trial.table()
        window.show(view.panels())
        assert pygame.mask.from_threshold(window.surface.subsurface(TABLE), paint.SKY, (9, 9, 9)).count() > 1000

    outcome = watch(window, script, ENDLESS)
    assert isinstance(outcome.cut_short_by, KeyboardInterrupt)
    assert resume_run("run", {"steps": outcome.trial.done + 5}).summary["finished"]


def test_holding_takes_over_and_the_learner_learns_what_was_executed(window, pad):
    def script(view):
        yield from pause(view)
        first = view.trial.done
        pad.button(pads.SHOULDER)
        pads.tap(pygame.K_p)
        yield after(0.2)
        assert view.trial.done == first and not view.pace.paused
        tries = sum(view.trial.run.agent.tries[4::6])
        pad.stick(1, 0)
        yield lambda: view.trial.done >= first + 2
        pad.stick(0, 0)
        yield after(0.4)
        taught = [(row["by"], row["action"]) for row in rows_of("run/steps.csv")[first:]]
        assert set(taught) == {("person", "spin_right")}
        assert sum(view.trial.run.agent.tries[4::6]) == tries + len(taught)
        pad.button(pads.SHOULDER, False)
        yield lambda: view.trial.done > first + 20

    watch(window, script, ENDLESS)
    assert rows_of("run/steps.csv")[-1]["by"] == "learner"


def test_unplugging_in_a_takeover_pauses_instead_of_handing_back(window, pad):
    def script(view):
        pad.button(pads.SHOULDER)
        yield after(0.3)
        done = view.trial.done
        pad.unplug()
        yield lambda: view.pace.paused
        yield after(0.2)
        assert view.trial.done == done

    watch(window, script, ENDLESS)


def test_stop_ends_a_long_motion_at_once(window, pad):
    def script(view):
        yield lambda: view._robot.commands_done >= 2  # the reset and the refill
        yield after(0.2)
        pad.button(pads.B)
        yield pads.never

    outcome = watch(window, script, {"task": "shake", "real_time": True, "dt_seconds": 5, "moves_per_plan": 0})
    assert isinstance(outcome.cut_short_by, Stopped) and outcome.trial.done == 0


def test_escape_holds_the_run_until_the_stop_is_cleared_and_no_step_is_lost(window):
    def script(view):
        for _ in range(2):
            done = view.trial.done
            yield lambda: view.trial.done > done + 3  # noqa: B023
            pads.tap(pygame.K_ESCAPE)
            yield lambda: view._prompt
            done = view.trial.done
            yield view._may_confirm
            assert view.trial.done == done and view._robot.line.status()["stopped"]
            pads.tap(pygame.K_RETURN)
        yield lambda: view.trial.done > done + 3
        pads.tap(pygame.K_ESCAPE)
        yield lambda: view._prompt

    window.headless = False
    outcome = watch(window, script, ENDLESS)
    assert isinstance(outcome.cut_short_by, Stopped)
    assert [int(row["step"]) for row in rows_of("run/steps.csv")] == list(range(1, outcome.trial.done + 1))


@pytest.mark.parametrize("waiting", ["asking", "paused"])
def test_a_stop_from_elsewhere_is_shown_while_the_robot_stands(window, waiting):
    view, guard = View(window), guard_for()
    window.headless = False  # so that the window stays open

    def script():
        yield lambda: view.trainer.is_asking
        if waiting == "paused":
            pads.tap(pygame.K_p)
            yield lambda: view.pace.paused
        LocalLine(guard).stop("Stopped by the teacher.")
        yield lambda: view._control()[0] == "Stopped" and not window.buttons

    pads.act(window, script(), patience_s=20)
    with serving(guard) as host:
        settings = run_settings({"task": str(examples()["trick"]), "patience_s": 25})
        outcome = start_run(settings, "run", host, operator=view)
    assert (str(outcome.cut_short_by), outcome.trial.done) == ("Stopped by the teacher.", 0)


def test_a_lesson_that_is_ended_by_closing_the_window_gets_a_report_without_points(window):
    def script():
        yield lambda: view.trial.done > 30

    task = examples()["trick"].read_text(encoding="utf-8") + "\nEPISODE_STEPS = 3\n"
    Path("trick.py").write_text(task, encoding="utf-8")
    view = View(window)
    pads.act(window, script())
    outcome = start_run(run_settings({"task": "trick.py", "patience_s": 0, "steps": 10**6}), "run", operator=view)
    assert conclude(Namespace(view=True, json=False), outcome) == 130
    report = Path("run/report.html").read_text(encoding="utf-8")
    assert "This run was stopped at step" in report
    assert "episode_steps.png" in report
    assert "episode_points.png" not in report


def test_the_scene_shows_the_totals_a_random_move_and_a_failing_part():
    with open_robot(settings := run_settings({"seed": 2, "learner": "q"})) as robot:
        trial = begin_trial(settings, robot)
        scene, marks = open_scene(trial), set()
        for _ in range(300):
            step = robot.execute(trial.plan())
            row = dict(zip(trial.engine.step_columns, trial.learn(step, "learner")["steps.csv"][0]))
            scene.note(step, 0)
            assert scene.scoreboard.explored == scene.table.update.explored == row["explored"]
            marks.add(row["explored"])
    scores = trial.scores()
    assert marks == {0, 1}
    points, bumps, _ = scene.scoreboard.scores
    assert float(points[1]) == pytest.approx(scores["total_reward"], abs=0.5)
    assert bumps == ("Bumps", str(scores["collisions"]))
    assert scene.scoreboard.epsilon == pytest.approx(row["epsilon"], rel=0.01)
    usual = len(scene.panels())
    scene.note(step._replace(reading=step.reading._replace(warning="The IR sensor seems stuck.")), 0)
    assert len(scene.panels()) == usual + 1


def test_a_task_with_an_ending_and_no_bumper_shows_its_own_states_and_scores():
    trial = start_run(run_settings({"task": "line", "seed": 1, "steps": 200})).trial
    scoreboard = open_scene(trial).scoreboard
    assert [title for title, _ in scoreboard.scores] == ["Points", "Metres travelled", "Calls for help"]
    assert len(trial.table().rows) == len(trial.table().states) and trial.table().states[-1] in trial.describe()


def test_a_first_try_is_not_called_better_than_it_thought():
    assert change_in_words(None, 9.13) == "Its first try:  ? → 9.13"
    assert change_in_words(9.13, 4) == "Worse than it thought:  9.13 → 4.00"


def test_a_real_robot_waits_for_the_instruction_to_be_confirmed(window):
    view = View(window)
    begin = view.begin

    def begin_as_real(trial, robot):
        robot.real = True
        begin(trial, robot)

    def script():
        yield lambda: ACCEPT in window.buttons
        yield after(0.1)
        assert view._robot.commands_done == 1
        pads.click(window.buttons[ACCEPT])
        yield pads.never

    view.begin = begin_as_real
    pads.act(window, script())
    assert start_run(run_settings({"task": "shake", "episodes": 1}), operator=view).summary["finished"]


def test_advice_by_keys_mouse_and_pad(window, pad):
    def asked(view, episodes):
        yield lambda: view._advice and not view._advice.answer and view.trial.done == episodes
        window.show(view.panels())

    def press(*buttons):
        for button in buttons:
            for down in (True, False):
                pad.button(button, down)
                yield

    def script(view):
        yield from asked(view, 5)
        assert len(view._advice.question.recent_rewards) == 5
        for code in (pygame.K_RIGHT, pygame.K_RIGHT, pygame.K_RIGHT, pygame.K_DOWN, pygame.K_LEFT):
            pads.tap(code)
        pads.click(window.buttons["word 2 0"])
        yield
        yield from press(pads.DPAD_DOWN, pads.DPAD_RIGHT)
        for x, y in ((0, -1), (0, 0), (-1, 0), (-1, 0), (0, 0)):
            pad.stick(x, y)
            yield
        yield from press(pads.A)
        yield from asked(view, 6)
        pads.click(window.buttons[STEP])
        yield from asked(view, 7)
        pads.tap(pygame.K_BACKSPACE)
        yield pads.never

    always = {"task": "shake", "advisor": "console", "episodes": 10, "success_reward_threshold_R": 1e6}
    assert watch(window, script, always).summary["interventions"] == 1
    assert list(rows_of("run/interventions.csv")[0].values())[-6:] == [WORDS[word] for word in (0, 3, 4, 1, 3, 2)]
    outcomes = [(row["advisor"], row["outcome"]) for row in rows_of("run/advice.csv")]
    assert outcomes == [("console", "advised"), ("console", "skipped"), ("console", "stopped")]


@pytest.mark.parametrize(
    "stick, action",
    [
        ((0, 0.2), "forward"),
        ((-0.7, 0.7), "forward_left"),
        ((0.7, 0.7), "forward_right"),
        ((-1, 0), "spin_left"),
        ((0, -1), "backward"),
    ],
)
def test_each_direction_of_the_stick_is_the_expected_action(stick, action):
    trial = open_trial(run_settings({"seed": 1}))
    assert (
        trial.engine.task.actions[trial.commands.index(nearest_drive(trial.commands, *wheel_shares(*stick)))] == action
    )


def test_pulling_back_never_picks_a_forward_action():
    assert nearest_drive([("drive", 100, 100, 1), ("drive", -50, 50, 1)], *wheel_shares(0, -1)) is None


@given(st.floats(-1, 1), st.floats(-1, 1))
def test_wheels_stay_in_range_and_lead_back_to_the_stick(x, y):
    assert max(map(abs, wheel_shares(x, y))) <= 1
    assert stick_for(*wheel_shares(x / 2, y / 2)) == pytest.approx((x / 2, y / 2), abs=1e-9)


def test_a_rule_s_replay_shows_its_headline_and_what_it_did_in_place_of_a_table():
    trial = start_run(
        run_settings({"task": str(examples()["park"]), "learner": "rule", "seed": 1, "steps": 60}), "run"
    ).trial
    replay = Replay(open_recording("run"))
    replay.png()
    assert replay.scene.scoreboard.scores[0] == ("Parked", str(trial.scores()["parked"]))
    assert replay.scene.rule.done[trial.engine.task.states.index("right")] == {trial.engine.task.actions.index("stop")}
