"""The real driver and its transport to LEGO's firmware, on the emulated brick: the promises, whatever the link does."""

import contextlib
import random
import statistics

import pytest

from hw.ev3 import buttons
from hw.ev3.lego import protocol
from hw.rover import FUSE_S
from hw.support.errors import Fault, Stopped, UserError
from robot.open import robot_settings
from sim.ev3.brick import EmulatedRover
from sim.ev3.lego.firmware import decode
from tests.hw.ev3 import test_loads, test_motors
from tests.hw.ev3.test_flow import MOVES, emulated, is_powered
from tests.hw.ev3.test_stall import troubles

LINKS = {"usb": {"firmware": "lego"}, "bluetooth": {"bluetooth": "COM5"}}
ONE_WAY_S = {0.008: 0.01, 0.061: 0.062}  # the longest, by the usual round trip


@pytest.fixture(params=LINKS)
def rover(request):
    with emulated(**LINKS[request.param]) as rover:
        yield rover


def spin(rover, meanwhile=None):
    return rover.flow(-200, 200, 0.25, meanwhile)


def pass_time(device, seconds):
    """In which none of the program runs."""
    device.brick.clock.call_kernel(seconds)
    device.brick.catch_up()


def test_arguments_and_commands_have_lego_s_layout():
    assert protocol.operation(0xA5, 0, 1, 20) == bytes.fromhex("a5000114")
    assert protocol.operation(0xAE, 0, 6, 50, -1, -50, 900) == bytes.fromhex("ae 00 06 8132 3f 81ce 8384030000")
    assert protocol.command(0x2A, b"\x01", 4) == bytes.fromhex("0600 2a00 00 0400 01")


def test_the_pace_is_kept_on_average_and_all_travel_is_counted(rover):
    readings = [spin(rover) for _ in range(100)]
    assert (readings[-1].time_s - readings[0].time_s) / 99 == pytest.approx(0.25, abs=0.002)
    assert statistics.mean(reading.right_mm for reading in readings) == pytest.approx(50, rel=0.03)
    rover.secure()
    counted_mm = sum(reading.right_mm for reading in [*readings, rover.read()])
    assert counted_mm == pytest.approx(rover.brick.right.counts * rover._mm_per_count, abs=0.5)


def test_the_wheels_keep_their_power_from_step_to_step(rover):
    spin(rover)
    motor, powered, run = rover.brick.left, [], rover.brick.left.run
    motor.run = lambda *args: powered.append(motor.running) or run(*args)
    for _ in range(100):
        spin(rover)
    assert all(powered)


def test_both_wheels_get_their_order_in_one_command(rover):
    execute, ordered = rover.brick.lego.firmware.execute, set()

    def noting(message, now):
        operations = decode(message[protocol.COMMAND_HEAD.size :])
        ordered.add(sum(code == protocol.OUTPUT_TIME_SPEED for code, _ in operations))
        return execute(message, now)

    rover.brick.lego.firmware.execute = noting
    for _ in range(5):
        spin(rover)
    assert ordered <= {0, 2} and 2 in ordered


@pytest.mark.parametrize("cause", ["cable", "kill"])
def test_the_wheels_lose_their_power_within_three_tenths_of_a_second(rover, cause):
    for step in range(30):
        rover.flow(-400, 400, 0.1 + step / 100)
        assert is_powered(rover) or not step
        rover.brick.lego.port.connected = cause != "cable"
        pass_time(rover, 0.3)
        assert not is_powered(rover)
        rover.brick.lego.port.connected = True


def test_a_stop_returns_at_once_and_soon_reaches_the_motors(rover):
    def stop():
        rover.brick.clock.sleep(0.1)
        assert is_powered(rover)
        began = rover.brick.clock.now
        rover.stop()
        assert rover.brick.clock.now == began
        # By USB it does wait for the answer that is due, since the brick would drop one of two commands.
        rover.brick.clock.sleep(0.04) if rover.round_trip_s < 0.01 else pass_time(rover, 0.062)
        assert not is_powered(rover)

    with pytest.raises(Stopped):
        rover.flow(-200, 200, 1, stop)


def test_the_bumper_brakes_within_two_round_trips_and_a_poll(rover):
    def press():
        rover.brick.touch.values["value0"] = 1
        rover.brick.clock.sleep(4 * ONE_WAY_S[rover.round_trip_s] + 0.01)
        assert not is_powered(rover)

    spin(rover)
    assert rover.flow(-200, 200, 1, press).bumped


SPOILERS = {
    "lost": lambda answer: b"",
    "cut off": lambda answer: answer[:-3],
    "short": lambda answer: bytes([answer[0] - 4]) + answer[1:-4],
    "long": lambda answer: answer + answer,
    "misnumbered": lambda answer: answer[:2] + bytes([answer[2] ^ 1]) + answer[3:],
    "an error": lambda answer: answer[:4] + b"\x04" + answer[5:],
}


@pytest.mark.parametrize("trouble", [*SPOILERS, "late", "unplugged"])
def test_a_bad_answer_is_a_fault_that_stops_the_wheels_and_can_be_mended(rover, trouble):
    port = rover.brick.lego.port
    spin(rover)
    healthy = port.spoil, port.late_s, port.connected
    port.spoil, port.late_s = SPOILERS.get(trouble, port.spoil), 2.5 * (trouble == "late")
    port.connected = trouble != "unplugged"
    with pytest.raises(Fault, match="link to the brick failed"):
        rover.flow(-200, 200, 1)
    pass_time(rover, 0.3)
    assert not is_powered(rover)
    for _ in range(2):
        with pytest.raises(Fault, match="link to the brick failed"):
            rover.read()
        pass_time(rover, 1.1)
    port.spoil, port.late_s, port.connected = healthy
    rover.brick.left.counts = rover.brick.right.counts = 9000  # it may have been restarted
    pass_time(rover, 3)
    assert rover.read().left_mm == 0
    assert [spin(rover) for _ in range(3)][-1].right_mm == pytest.approx(50, abs=20)


def test_an_answer_that_lay_waiting_is_no_reading(rover):
    rover.steer(0, 0, 0.05)
    rover.brick.clock.sleep(0.04)
    pass_time(rover, 5)
    rover.brick.ir.values["value0"] = 7
    assert rover.read().ir_percent == 7


@pytest.mark.parametrize("part", ["touch", "left"])
def test_a_part_that_is_pulled_out_is_named_and_found_again(rover, part):
    device = getattr(rover.brick, part)
    with pytest.raises(Fault, match=part):
        rover.flow(-200, 200, 1, lambda: rover.brick.sysfs.unplug(device))
    pass_time(rover, 0.3)
    assert not is_powered(rover)
    rover.brick.sysfs.plug(device)
    rover.read()
    assert spin(rover).right_mm > 0


def test_a_sensor_is_put_in_its_mode_and_gives_no_value_rather_than_a_wrong_one(rover):
    rover.brick.ir.values["mode"], rover.brick.ultrasonic.error = "IR-REMOTE", 6
    pass_time(rover, 0.5)
    rover.brick.clock.sleep(0.5)
    reading = rover.read()
    assert (rover.brick.ir.values["mode"], reading.ultrasonic_cm) == ("IR-PROX", None)


@pytest.mark.parametrize("senses", [["light", "gyro"], ["colour", "bumper2"], ["ambient", "range"]])
def test_further_sensors_read_as_they_do_under_ev3dev(senses):
    still = {"senses": senses, "light_noise_percent": 0, "ir_noise_percent": 0, "ir_wild_rate": 0}
    fields = "light_percent", "gyro_deg", "gyro_deg_s", "colour", "touching2", "ambient_percent", "ir_percent"
    with emulated(**still) as ev3dev, emulated(**still, firmware="lego") as lego:
        wanted, reading = ev3dev.read(), lego.read()
    for field in fields:
        assert getattr(reading, field) == pytest.approx(getattr(wanted, field), abs=1), field


def test_the_buttons_stop_pause_and_teach(rover):
    arrows = []
    rover.on_arrow_button(arrows.append)
    for code in (103, buttons.CENTRE):
        rover.brick.buttons.press(code)
        rover.brick.clock.sleep(0.5)
    assert (arrows, rover.read().button) == (["up"], "pause")
    with pytest.raises(Stopped):
        rover.flow(-200, 200, 1, lambda: rover.brick.buttons.press(buttons.BACK))
    pass_time(rover, 0.1)
    assert not is_powered(rover)


def test_the_brick_is_kept_awake_while_the_robot_stands_and_can_beep(rover):
    rover.beep()
    rover.brick.clock.sleep(20)
    assert rover.brick.lego.firmware.kept_awake_at > rover.brick.clock.now - 1
    assert rover.brick.lego.firmware.tones == 1


def test_a_program_started_on_the_brick_pauses_the_run(rover):
    rover.brick.lego.firmware.program_runs = True
    with pytest.raises(Fault, match="program of its own"):
        rover.flow(-200, 200, 1)


@pytest.mark.parametrize("kind", ["li-ion", "aa"])
@pytest.mark.parametrize("volts", [7.35, 7.1, 6.6])
def test_the_rechargeable_pack_is_known_before_it_is_empty(kind, volts):
    with emulated(firmware="lego", battery_type=kind) as rover:
        rover.brick.resting_v = volts
        rover.brick.clock.sleep(0.2)
        reading = rover.read()
    assert (reading.li_ion, reading.battery_v) == (kind == "li-ion", pytest.approx(volts))


def test_a_seed_gives_the_same_run_whatever_came_before(rover):
    def run():
        rng = random.Random(2)
        rover.reset(7)
        rover.read()
        return [(rng.choice([rover.flow, rover.drive])(*rng.choice(MOVES), 0.25), rover.truth()) for _ in range(30)]

    first = run()
    rover.flow(100, 300, 0.123)
    assert run() == first


@pytest.mark.parametrize("seed", range(5))
def test_no_motor_is_ever_promised_more_than_the_fuse_whatever_goes_wrong(rover, seed):
    rng, brick, port = random.Random(seed), rover.brick, rover.brick.lego.port
    sound = port.spoil

    def mishap():
        port.connected, port.late_s = rng.random() > 0.1, rng.choice([0] * 8 + [0.1, 1])
        port.spoil = rng.choice([sound] * 30 + list(SPOILERS.values()))
        rng.choice([lambda: None] * 8 + [rover.stop, lambda: brick.buttons.press(buttons.BACK)])()
        brick.clock.work(rng.choice([0, 0.05, 0.3]))

    for _ in range(30):
        try:
            rover.flow(*rng.choice(MOVES), 0.25, mishap)
            assert all(motor.runs_until <= brick.clock.now + FUSE_S for motor in brick.motors)
        except Fault:
            brick.clock.sleep(0.3)
            assert not is_powered(rover)
            port.connected, port.late_s, port.spoil = True, 0, sound
            brick.clock.sleep(1.5)
            rover.allow()
            rover.read()


@pytest.mark.parametrize("link", LINKS)
@pytest.mark.parametrize("way", ["flow", "drive", "steer"])
def test_a_dead_encoder_is_named_and_a_sound_motor_never(link, way):
    hall = {"width_cm": 3000, "height_cm": 3000, "start": [1500, 1500, 0]}
    settings = robot_settings({"backend": "ev3", "seed": 1, "arena": hall, "senses": [], **LINKS[link]})
    with contextlib.closing(EmulatedRover(settings)) as rover:
        assert troubles(rover, way, 25, 5) | troubles(rover, way, 200, 5) == set()
        rover.brick.left.encoder_dead = True
        assert any("left motor" in trouble for trouble in troubles(rover, way, 200, 8))
        pass_time(rover, 0.3)
        assert not rover.brick.left.running


@pytest.mark.parametrize(("load_nm", "medium"), [(-0.2, []), (-0.05, []), (0.1, []), (0, ["A"]), (-0.04, ["A"])])
def test_a_joint_homes_carries_its_load_and_holds_it(load_nm, medium):
    with test_motors.opened(firmware="lego", medium_motors=medium) as body:
        test_loads.load(body, load_nm, 0 if medium else 10)
        for target in (0, 0, 0, 120, 10, 60):
            reading = body.move_on(target, 0, 1.0)
            assert (body.brick.angles["A"], reading.blocked) == (pytest.approx(target, abs=7), False)
        assert test_loads.angles_over(body, 2) == pytest.approx([60] * 20, abs=7)
        pass_time(body, 0.3)
        assert not test_motors.powered(body)


def test_a_joint_by_bluetooth_is_refused():
    with pytest.raises(UserError, match="too slow to control a joint"):
        test_motors.opened(bluetooth="COM5")
