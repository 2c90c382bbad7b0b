"""The arm as a task's body, on the real driver."""

import math
import random

import pytest

from benchmarks.motoman import mean_jog_mm_s
from hw.arm import Move
from hw.motoman.controller import Status
from hw.support.errors import Fault, Unattended, UserError
from robot.arm import Client
from robot.client import LocalLine
from robot.guard import Guard
from robot.open import robot_settings
from tests.hw.motoman.lab import RIG, Lab

PLATE = {"solids": [[-50, 50, -50, 50, -60, -15]], "senses": ["probe"]}
BOX = [-30, 30, -30, 30, -50, 30]


def real_arm(monkeypatch, **given):
    """A real robot, as far as the guard can tell."""
    lab = Lab(monkeypatch, **{name: value for name, value in given.items() if name != "senses"})
    arm = Client(LocalLine(Guard(robot_settings({"backend": "motoman", **RIG, **given}))))
    arm.claim()
    return lab, arm


def place_of(lab):
    lab.let_pass()
    return tuple(round(mm - centre, 1) for mm, centre in zip(lab.xrc.playback.pose(0), RIG["centre_pose"][:3]))


@pytest.mark.parametrize("command", [("step", 10, 0, 0, 0, 0.25), ("put_back",)])
def test_nothing_moves_before_a_person_is_asked_or_after_one_was_sent_near(monkeypatch, command):
    lab, arm = real_arm(monkeypatch)
    with pytest.raises(Unattended):
        arm.execute(command)
    arm.go_on()
    arm.step(0, 10, 0)
    arm.secure()
    with pytest.raises(Unattended):
        arm.execute(command)
    assert lab.is_safe
    assert place_of(lab) == (0, 10, 0)


@pytest.mark.parametrize("seed", range(6))
def test_whatever_goes_wrong_it_keeps_to_its_box_and_its_probe_and_waits_for_a_word(monkeypatch, seed):
    rng, (lab, arm) = random.Random(seed), real_arm(monkeypatch, workspace_mm=BOX, **PLATE)
    troubles, steps, halted = 0, 0, False

    def meanwhile():
        nonlocal halted
        x, y, z = (
            mm - centre for mm, centre in zip(lab.xrc.playback.pose(lab.cell.clock.now()), RIG["centre_pose"][:3])
        )
        assert max(abs(x), abs(y), z) <= 30.001
        assert z >= -15 - 10, "deeper than the probe gives"
        assert not (halted and lab.xrc.playback.running and Status.SERVO_ON in lab.xrc.status)
        if rng.random() < 0.002:  # the emergency stop, pressed and released at once
            lab.xrc.status &= ~Status.SERVO_ON
            lab.cell.advance(lab.cell.clock.now())

    lab.meanwhile = meanwhile
    for _ in range(80):
        try:
            arm.step(*rng.choice([(10, 0, 0), (0, -10, 0), (0, 0, -10), (0, 0, -10), (0, 0, 7)]))
            assert not halted
            steps += 1
        except Unattended:
            halted = False
            arm.go_on()
        except Fault as fault:
            troubles, halted = troubles + 1, True
            assert lab.is_safe
            if "probe" in str(fault):
                lab.xrc.playback.place(tuple(RIG["centre_pose"][:6]))
    assert steps > 20
    assert troubles


def test_an_emergency_stop_between_two_steps_is_noticed(monkeypatch):
    lab, arm = real_arm(monkeypatch)
    arm.go_on()
    arm.step(10, 0, 0)
    lab.at_pendant("SVON 0")
    lab.let_pass(5.0)
    with pytest.raises(Fault, match="emergency stop"):
        arm.step(10, 0, 0)
    assert lab.is_safe


def test_a_touch_sends_it_back_and_the_box_blocks_it(monkeypatch):
    lab, arm = real_arm(monkeypatch, workspace_mm=BOX, **PLATE)
    arm.go_on()
    assert [(each.z_mm, each.bumped) for each in (arm.step(0, 0, -10), arm.step(0, 0, -10))] == [(-10, 0), (-10, 1)]
    assert [arm.step(10, 0, 0).blocked for _ in range(4)] == [False, False, False, True]
    assert place_of(lab) == (30, 0, -10)
    with pytest.raises(UserError, match="probe_travel_mm"):
        arm.step(0, 8, -8)
    arm.execute(("put_back",))
    assert place_of(lab) == (0, 0, 0)


@pytest.mark.parametrize("quirks", [[], ["counts_bits", "spaces"]])
def test_the_gripper_leaves_the_other_signals_of_its_group_alone(monkeypatch, quirks):
    lab, arm = real_arm(monkeypatch, senses=["gripper"], gripper_signal=9012, xrc_quirks=quirks)
    lab.xrc.signals.write(9010, 0b10000001)
    arm.go_on()
    assert arm.step(0, 0, 0, grip=1).gripping
    assert lab.xrc.signals.read(9010) == 0b10000101


@pytest.mark.parametrize(("sense", "setting"), [("probe", "probe_signal"), ("gripper", "gripper_signal")])
def test_a_sense_that_is_not_wired_is_named_before_any_move(monkeypatch, sense, setting):
    lab = Lab(monkeypatch)
    arm = Client(LocalLine(Guard(robot_settings({"backend": "motoman", **RIG, "senses": [sense], setting: 0}))))
    arm.claim()
    arm.go_on()
    with pytest.raises(UserError, match=setting):
        arm.read()
        arm.step(0, 0, -10)
    assert place_of(lab) == (0, 0, 0)


def test_a_hop_takes_one_move_one_status_and_one_pose(new_arm):
    arm = new_arm()
    arm.jog(Move(10.0, 0.0, 0.0, 50.0))
    arm.cell.requests.clear()
    arm.jog(Move(20.0, 0.0, 0.0, 50.0))
    assert [request.text.split()[0] for request in arm.cell.requests] == [b"MOVL", b"RSTATS", b"RPOSC"]
    assert math.isclose(mean_jog_mm_s(50.0), 26, abs_tol=1)


def test_no_step_begins_while_the_probe_touches_and_the_servos_go_off(monkeypatch):
    lab, arm = real_arm(monkeypatch, **PLATE)
    arm.go_on()
    arm.step(0, 0, -10)
    lab.xrc.playback.place((790.0, 0.0, 582.0, 180.0, 0.0, 0.0))
    arm.read()
    with pytest.raises(Fault, match="probe is touching"):
        arm.step(0, 0, -10)
    assert place_of(lab) == (0, 0, -18)
    assert lab.is_safe
