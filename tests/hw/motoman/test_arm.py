"""The real driver on the emulated cell: what it measures, and each promise that it makes."""

import random
import signal
import sys
import threading

import pytest

from hw.arm import Move
from hw.motoman.arm import open_arm
from hw.motoman.controller import Status
from hw.motoman.frames import JOB
from hw.motoman.inform import parse_job
from hw.motoman.settings import RigConfig
from hw.support.config import fill
from hw.support.errors import Fault, Stopped, UserError
from sim.xrc.settings import JOB_FAULTS, STAND_INS

CENTRE = tuple(STAND_INS["centre_pose"][:6])


def swing(level=3, speed=1500.0, count=160, axis=1):
    return [Move(*[30.0 * level * (-1) ** n * (axis == a) for a in range(3)], speed) for n in range(count)]


def episode(arm, moves):
    arm.refill()
    return arm.shake(moves)


def sent(arm):
    return [("upload " * (r.heading == JOB)) + r.text.split(b"\r")[0].decode() for r in arm.cell.requests]


def count(arm, word):
    return sum(text.startswith(word) for text in sent(arm))


def pose(arm):
    return arm.cell.xrc.playback.pose(arm.cell.clock.now())


def at_rest(arm):
    xrc = arm.cell.xrc
    return not xrc.playback.running and not xrc.status & (Status.SERVO_ON | Status.COMMAND_HOLD)


def at_line(arm, line, action):
    """Does `action` once, when the running job has reached that line."""
    wire, playback = arm.cell.controller_wire, arm.cell.xrc.playback

    def read(until):
        if playback.running and playback.line >= line:
            del wire.read
            action()
        return type(wire).read(wire, until)

    wire.read = read


@pytest.fixture
def ctrl_c_heeded():
    """A shell starts background jobs with Ctrl-C ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.fixture
def ready_arm(new_arm):
    """Makes an arm that has its slow first job behind it."""

    def make(**given):
        arm = new_arm(**given)
        episode(arm, swing(1, count=1))
        arm.cell.requests.clear()
        return arm

    return make


@pytest.mark.parametrize(
    "given",
    [
        {},
        {"scale_protocol": "a&d"},
        {"xrc_quirks": ["streaming_scale", "spaces", "rewinds"]},
        {"xrc_quirks": ["restless_scale", "edits_need_teach", "no_relative_jobs"]},
        {"job_points": "taught", "job_speed_unit": "cm/min", "job_dialect": "erc", "fall_delay_s": 0.6},
        {"level_step_mm": 100},  # long swings take longer than short ones
    ],
    ids=str,
)
def test_falls_are_credited_to_the_moves_that_caused_them(ready_arm, given):
    arm, rng = ready_arm(**given), random.Random(1)
    step_mm = arm.cell.config.rig.arm.level_step_mm
    for length in (120, 120, 12):
        moves = [Move(0.0, step_mm * rng.choice([-3, -2, 2, 3]), 0.0, 1500.0) for _ in range(length)]
        reading = episode(arm, moves)
        assert (reading.trouble, list(reading.falls)) == ("", arm.cell.pan.falls)
        assert reading.objects_left == 5 - sum(reading.falls)
        ys = [0.0] + [move.y_mm for move in moves[: len(reading.falls)]]
        expected_s = sum(max(0.25, abs(after - before) / 1500) for before, after in zip(ys, ys[1:]))
        assert reading.times_s[-1] == pytest.approx(expected_s, abs=0.06)
        assert at_rest(arm) and pose(arm) == CENTRE


def test_the_job_is_held_soon_after_the_bag_is_empty(ready_arm):
    arm = ready_arm()
    reading = episode(arm, swing())
    assert reading.objects_left == 0
    assert len(reading.falls) <= arm.cell.xrc.playback.line <= len(reading.falls) + 4


@pytest.mark.parametrize("missing", ["centre_pose", "workspace_mm", "position_variables"])
def test_a_real_arm_is_not_even_opened_without_its_centre_box_and_variables(missing):
    given = {name: value for name, value in STAND_INS.items() if name != missing}
    with pytest.raises(UserError, match=missing):
        open_arm(fill(RigConfig, {**given, "controller_port": "loop://"}))


def test_each_shake_needs_its_own_confirmation(new_arm):
    arm = new_arm()
    assert "not refilled" in arm.shake(swing()).trouble
    assert count(arm, "SVON") == 0
    episode(arm, swing(count=2))
    assert "not refilled" in arm.shake(swing()).trouble
    arm.refill()
    arm.stop()
    arm.allow()
    assert "not refilled" in arm.shake(swing()).trouble
    assert count(arm, "START") == 1


@pytest.mark.parametrize(("wait_s", "starts"), [(25, 1), (31, 0)])
def test_a_confirmation_expires_while_an_agent_thinks(ready_arm, wait_s, starts):
    arm = ready_arm()
    arm.refill()
    arm.cell.clock.wait_until(arm.cell.clock.now() + wait_s)
    assert bool(arm.shake(swing(count=2)).trouble) != bool(starts)
    assert count(arm, "START") == count(arm, "SVON 1") == starts


def test_the_first_job_of_a_run_is_slow_and_not_for_learning(new_arm):
    arm, moves = new_arm(), swing(count=4)
    for _ in range(2):
        previewed = arm.preview(moves)
        assert "V=200.0" in previewed and "V=1500" not in previewed
        assert "200 mm/s" in episode(arm, moves).trouble
        assert arm.cell.xrc.playback.job.instructions == parse_job(previewed.encode(), "it").instructions
        assert episode(arm, moves).trouble == ""
        assert "V=1500.0" in arm.cell.xrc.playback.job.text()
        arm.reset(2)


def test_preview_and_diagnose_only_read(new_arm):
    arm = new_arm()
    arm.preview(swing())
    facts, problems = arm.diagnose()
    arm.stop()
    arm.close()
    assert (facts["pose"], round(facts["scale_g"]), problems) == ([*CENTRE, 0], 212, [])
    assert {text.split()[0] for text in sent(arm)} == {"RSTATS", "RPOSC", "RALARM", "RJDIR", "HOME"}


@pytest.mark.parametrize(
    "move",
    [(0, 100.1, 0, 500), (0, 0, -20.1, 500), (0, 0, 0, 1200.1), (0, 0, 0, 0), (float("nan"), 0, 0, 500)],
)
def test_a_move_outside_the_box_or_too_fast_is_refused_before_anything_is_sent(new_arm, move):
    arm = new_arm(workspace_mm=[-100, 100, -100, 100, -20, 100], max_arm_speed_mm_s=1200)
    arm.refill()
    arm.cell.requests.clear()
    for attempt in (lambda: arm.shake([*swing(speed=1000), Move(*move)]), lambda: arm.jog(Move(*move))):
        with pytest.raises(UserError, match="Refused a move"):
            attempt()
    assert not sent(arm)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda xrc: xrc.playback.place((790, 150, 600, 180, 0, 0)), "outside workspace_mm"),
        (lambda xrc: xrc.playback.place((790, 0, 600, 180, 0, 40)), "wrist"),
        (lambda xrc: setattr(xrc, "alarm", 4107), "alarm 4107"),
        (lambda xrc: setattr(xrc, "status", xrc.status | Status.TEACH), "teach"),
        (lambda xrc: setattr(xrc, "status", xrc.status | Status.EXTERNAL_HOLD), "held"),
        (lambda xrc: setattr(xrc, "status", xrc.status & ~Status.REMOTE), "REMOTE"),
    ],
)
def test_what_stands_in_the_way_is_named_and_nothing_moves(new_arm, change, words):
    arm = new_arm(workspace_mm=[-100, 100] * 3)
    change(arm.cell.xrc)
    assert words in " ".join(arm.diagnose()[1])
    with pytest.raises(Fault, match=words):
        arm.refill()
    assert count(arm, "SVON") == 0


def test_the_auto_cycle_and_an_old_command_hold_are_ended_first(ready_arm):
    arm = ready_arm()
    arm.cell.xrc.status ^= Status.ONE_CYCLE | Status.AUTO | Status.COMMAND_HOLD
    assert episode(arm, swing(count=3)).trouble == ""


def test_jogs_are_slow_and_a_refill_brings_the_arm_back(new_arm):
    arm = new_arm()
    assert arm.jog(Move(10.0, -20.0, 30.0, 1500.0)).offset_mm == arm.read().offset_mm == (10, -20, 30)
    assert any(text.startswith("MOVL 0,200.0,0,800.000,-20.000,630.000,") for text in sent(arm))
    arm.refill()
    assert at_rest(arm) and pose(arm) == CENTRE
    arm.jog(Move(10.0, 0.0, 0.0, 50.0))
    arm.stop()
    arm.allow()
    arm.read()
    assert at_rest(arm)


@pytest.mark.parametrize("fault", JOB_FAULTS)
def test_an_episode_cut_short_has_no_falls_and_the_arm_stays_until_confirmed(ready_arm, fault):
    arm = ready_arm()
    arm.cell.faults[fault] = 1
    reading = episode(arm, swing())
    assert fault.replace("_", " ") in reading.trouble.lower() and reading.falls == ()
    assert at_rest(arm) and count(arm, "MOVL") == 0
    arm.cell.faults[fault] = 0
    assert episode(arm, swing()).trouble == ""


def test_a_hold_that_was_released_at_once_still_spoils_the_episode(ready_arm):
    arm = ready_arm()
    at_line(arm, 5, lambda: arm.cell.xrc.playback.halt(arm.cell.clock.now()))
    assert "stopped at line 5" in episode(arm, swing()).trouble


def test_a_lost_reply_to_start_ends_in_a_hold_not_a_second_start(ready_arm):
    arm = ready_arm()
    handle = arm.cell.xrc.handle

    def lose_the_reply_to_start(request):
        arm.cell.faults["lost_reply"] = request.text.startswith(b"START")
        return handle(request)

    arm.cell.xrc.handle = lose_the_reply_to_start
    assert "START was lost" in episode(arm, swing()).trouble
    assert sent(arm)[sent(arm).index("START TANDEM01") + 1] == "HOLD 1"
    assert count(arm, "START") == 1 and at_rest(arm)


def test_a_stop_from_another_thread_holds_the_arm_within_a_move(ready_arm):
    arm = ready_arm()
    stopper = threading.Thread(target=arm.stop)
    at_line(arm, 5, lambda: (stopper.start(), stopper.join()))
    with pytest.raises(Stopped):
        episode(arm, swing())
    assert at_rest(arm) and "HOLD 1" in sent(arm) and arm.cell.xrc.playback.line == 5
    with pytest.raises(Stopped):
        arm.refill()
    arm.allow()
    assert episode(arm, swing()).trouble == ""


def test_ctrl_c_at_any_line_of_the_driver_holds_the_arm(ready_arm, ctrl_c_heeded):
    arm, rng = ready_arm(), random.Random(1)

    def trace(frame, event, argument):
        nonlocal lines_left
        if "motoman" not in frame.f_code.co_filename or frame.f_code.co_name.startswith("<"):
            return None
        lines_left -= 1
        if not lines_left:
            signal.raise_signal(signal.SIGINT)
        return trace

    for _ in range(25):
        lines_left = rng.randrange(1, 1500)
        at_line(arm, 1, lambda: sys.settrace(trace))
        try:
            with pytest.raises(KeyboardInterrupt):
                episode(arm, swing(count=40))
        finally:
            sys.settrace(None)
        assert at_rest(arm) and arm.cell.xrc.playback.line <= 4
        arm.allow()


def test_after_a_stop_the_controller_is_tidy_within_1_5_s_of_its_own_time(ready_arm):
    arm, stopped_at = ready_arm(), []
    for length in range(1, 20):
        episode(arm, swing(count=length))
    at_line(arm, 2, lambda: (stopped_at.append(arm.cell.clock.now()), arm.stop()))
    with pytest.raises(Stopped):
        episode(arm, swing(count=20))
    arm.close()
    assert arm.cell.clock.now() - stopped_at[0] < 1.5 and list(arm.cell.xrc.jobs) == ["HOME"]


def test_a_dead_scale_holds_the_arm_and_is_a_fault(ready_arm):
    arm = ready_arm()
    at_line(arm, 3, lambda: arm.cell.scale_wire.faults.update(drop=1))
    with pytest.raises(Fault, match="scale .* is silent"):
        episode(arm, swing())
    assert at_rest(arm)


def test_with_the_cable_cut_the_job_still_ends_at_the_centre(ready_arm):
    arm = ready_arm()
    at_line(arm, 3, lambda: arm.cell.controller_wire.faults.update(drop=1))
    with pytest.raises(Fault, match="emergency stop"):
        episode(arm, swing(count=30))
    arm.cell.advance(arm.cell.clock.now())
    assert pose(arm) == CENTRE and not arm.cell.xrc.playback.running
    arm.cell.controller_wire.faults.update(drop=0)
    arm.close()
    assert at_rest(arm)


def test_on_a_faulty_line_an_episode_is_right_or_set_aside(ready_arm):
    arm, good = ready_arm(), 0
    arm.cell.controller_wire.faults.update(dict.fromkeys(("drop", "flip", "double", "late"), 0.0001))
    for _ in range(25):
        reading = episode(arm, swing())
        assert at_rest(arm)
        if not reading.trouble:
            good += 1
            credited, true = (
                [move for move, fallen in enumerate(falls) for _ in range(fallen)]
                for falls in (reading.falls, arm.cell.pan.falls)
            )
            assert credited == pytest.approx(true, abs=1)
    assert 0 < good < 25


def test_a_repeated_episode_is_not_sent_again(ready_arm):
    arm = ready_arm()
    for level in (3, 2, 3, 2, 3):
        episode(arm, swing(level, count=6))
    assert (count(arm, "upload"), count(arm, "START")) == (2, 5)


@pytest.mark.parametrize(
    "given",
    [
        {"kept_jobs": 1, "xrc_quirks": ["keeps_selected_job"]},
        {"xrc_quirks": ["small_memory"]},
        {"position_variables": [7, 9]},
    ],
    ids=str,
)
def test_jobs_make_room_for_each_other_and_stay_right(ready_arm, given):
    arm = ready_arm(**given)
    for level in (3, 2, 1, 3, 2):
        assert episode(arm, swing(level, count=200)).trouble == ""
        first_point = int(arm.cell.xrc.playback.job.instructions[1].split()[1][1:])
        assert arm.cell.xrc.playback.variables[first_point].values[1] == 30 * level


def test_only_its_own_jobs_are_deleted(new_arm):
    crashed, arm = new_arm(), new_arm(kept_jobs=1)
    episode(crashed, swing(count=1))
    jobs = arm.cell.xrc.jobs
    jobs["TANDEM01"] = parse_job(crashed.cell.xrc.jobs["TANDEM00"].encode().replace(b"EM00", b"EM01"), "left behind")
    labs_own = jobs["TANDEM00"] = parse_job(jobs["HOME"].encode().replace(b"HOME", b"TANDEM00"), "the lab's")
    for level in (1, 2, 3):
        episode(arm, swing(level, count=2))
    arm.close()
    assert sorted(jobs) == ["HOME", "TANDEM00"] and jobs["TANDEM00"] is labs_own
    assert {text for text in sent(arm) if text.startswith("DELETE")} == {"DELETE TANDEM01", "DELETE TANDEM02"}


def test_a_job_is_not_started_if_its_points_did_not_reach_the_variables(new_arm):
    arm = new_arm(xrc_quirks=["keeps_variables"])
    arm.cell.xrc.playback.variables[65] = arm.cell.xrc.jobs["HOME"].positions["C", 0]
    with pytest.raises(Fault, match="does not read back"):
        episode(arm, swing())
    assert count(arm, "START") == 0


def test_jobs_copy_the_style_of_one_on_the_controller(new_arm):
    arm = new_arm()
    assert "P0064=" in arm.preview(swing())
    arm.cell.xrc.jobs["HOME"] = parse_job(arm.cell.xrc.jobs["HOME"].encode().replace(b"C0000", b"C00000"), "it")
    assert "P00064=" in arm.preview(swing())
