import csv
import math

import numpy as np
import pygame
import pytest

from brain.assist.control import SharedControl
from brain.assist.pilots import Person
from brain.assist.recordings import Session
from brain.assist.settings import AssistConfig, resolve_for_world
from brain.assist.store import load_assistant
from brain.assist.teleop import WheelFilter
from brain.assist.worlds import world_class
from brain.console import paint
from brain.console.assist import screen
from brain.console.teleop import Teleop
from brain.console.window import Window
from brain.teleop import session_settings
from hw.support.config import fill
from robot.open import open_robot
from sim.rover import SimRover
from sim.rover_world import WorldConfig
from tests import pads


@pytest.fixture
def window(monkeypatch):
    monkeypatch.setattr(screen, "_REST_S", 0)
    with pads.fresh_sdl(), Window("test") as opened:
        yield opened


def idle_assistant():
    idle = load_assistant("rover")
    idle.layers[-1][0][:] = idle.layers[-1][1][:] = 0
    return idle


def logged():
    with open("steps.csv", encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize(
    ("name", "up", "right"),
    [("lander", "main", ("side", 1)), ("reach2", "forward", ("left", -1)), ("rover", "forward", ("left", -1))],
)
def test_a_person_steers_by_pad_switches_the_help_off_and_is_paused_by_unplugging(window, name, up, right):
    settings, pad = resolve_for_world({"world": name}), pads.VirtualPad()
    world = world_class(name)(settings, 1, np.random.default_rng(1))
    session = Session(SharedControl(world, Person(world, None), shielded=False), load_assistant(name), ".")
    shown = screen.Screen(window, session, AssistConfig(world=name))

    def steps(more):
        target = session.control.steps[0] + more
        return lambda: session.control.steps[0] >= target

    def script():
        pad.stick(0.6, 0.8)
        yield steps(3)
        window.show(shown.panels())
        dial = pygame.surfarray.array3d(window.surface)[900:1150, 100:360]
        assert (dial == paint.SUN).all(axis=2).any()
        pads.tap(pygame.K_RETURN)
        yield steps(2)
        pad.unplug()
        moved_on = steps(1)
        yield pads.after(0.25)
        assert not moved_on()

    pads.act(window, script())
    shown.run()
    session.close()
    helped, alone = logged()[2], logged()[-1]
    assert float(alone[f"stick_{up}"]) == pytest.approx(0.8, abs=0.01)
    assert float(alone[f"stick_{right[0]}"]) == pytest.approx(0.6 * right[1], abs=0.01)
    assert all(alone[f"action_{axis}"] == alone[f"stick_{axis}"] for axis in world.axes)
    assert any(helped[f"action_{axis}"] != helped[f"stick_{axis}"] for axis in world.axes)


@pytest.mark.parametrize("missing", [{}, {"ultrasonic_cm": None}, {"ir_percent": None}])
@pytest.mark.parametrize("heading_deg", [0, 40])
def test_at_fifty_commands_a_second_full_ahead_stops_short_of_the_wall(missing, heading_deg):
    arena = {"width_cm": 200, "height_cm": 400, "start": [120, 100, heading_deg]}
    settings = session_settings({"seed": 1, "arena": arena})
    rover, correct = SimRover(settings), WheelFilter(idle_assistant(), fill(WorldConfig, settings))
    reading = rover.read()
    for _ in range(500):
        reading = rover.steer(*correct(400, 400, reading._replace(**missing), 0.02), 0.02)
        assert not reading.bumped
    assert rover.truth()[0] > 1700, "it comes within 30 cm of the wall"


@pytest.mark.parametrize("backend", [{}, {"backend": "ev3", "emulate": True}])
def test_an_eager_assistant_moves_nothing_until_the_button_is_held_and_the_stick_pushed(window, backend):
    eager = load_assistant("rover")
    eager.layers[-1][1][:] = 50
    settings, pad = session_settings({"seed": 1, **backend}), pads.VirtualPad()
    with open_robot(settings, None, None) as robot:
        teleop = Teleop(window, robot, settings, ".", WheelFilter(eager, fill(WorldConfig, settings)))

        def script():
            yield lambda: teleop.driver.armed
            start = robot.truth()
            pad.stick(0, 1)
            yield lambda: teleop.driver.setpoint and teleop.driver.setpoint.asked[0] > 0
            yield pads.after(0.2)
            pad.stick(0, 0)
            pad.button(pads.SHOULDER)
            yield pads.after(0.3)
            assert robot.truth() == start
            pad.stick(0, 1)
            yield lambda: math.dist(robot.truth()[:2], start[:2]) > 5 and any(teleop.driver.setpoint.executed)
            left, right = teleop.driver.setpoint.executed
            assert left < right <= settings["max_speed_mm_s"]

        pads.act(window, script())
        teleop.run()


@pytest.mark.parametrize("backend", [{}, {"backend": "ev3", "emulate": True}])
def test_with_the_stick_full_ahead_teleoperation_stops_short_of_a_wall(window, backend):
    arena = {"width_cm": 200, "height_cm": 200, "start": [160, 100, 0]}
    settings, pad = session_settings({"seed": 1, "speed_mm_s": 400, "arena": arena, **backend}), pads.VirtualPad()
    with open_robot(settings, None, None) as robot:
        teleop = Teleop(window, robot, settings, ".", WheelFilter(idle_assistant(), fill(WorldConfig, settings)))

        def script():
            yield lambda: teleop.driver.armed
            pad.stick(0, 1)
            pad.button(pads.SHOULDER)
            yield lambda: robot.truth()[0] > 1800 and sum(teleop.driver.setpoint.executed) < 40
            yield pads.after(0.3)

        pads.act(window, script())
        teleop.run()
        assert robot.truth()[0] < 1890 and not any(int(row["bumped"]) for row in logged())
