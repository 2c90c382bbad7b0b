"""Finding and opening a brick with LEGO's firmware: pyserial on a real pty, and a stand-in for hidapi's devices."""

import contextlib
import os
import select
import threading
import time
from collections import deque

import hid
import pytest

import tandem
from hw.ev3.lego import ports, protocol
from hw.support.errors import Fault, UserError
from robot.open import robot_settings
from sim.ev3.brick import Brick
from sim.ev3.lego.firmware import Firmware
from tests.helpers import refusal_of, summary_of
from tests.rigs import wait_until


class RealTimeBrick:
    def __init__(self, name):
        self.board = Brick(robot_settings({"backend": "ev3", "real_time": True, "seed": 1}))
        self.firmware = Firmware(self.board, name)

    def execute(self, message):
        with self.board.sysfs.lock:
            return self.firmware.execute(message, self.board.catch_up())


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    """So that a busy test machine is no bad link, and the sensors need not settle."""
    monkeypatch.setattr("hw.ev3.lego.link.LATE_S", 10)
    monkeypatch.setattr("hw.ev3.device.SETTLE_S", 0)


@pytest.fixture
def usb(monkeypatch):
    """The bricks that are plugged in, by their paths. One that is None may not be opened."""
    plugged = {}

    class Device:
        def open_path(self, path):
            self.path, self.reports, self.blocks = path, deque(), True
            if plugged[path] is None:
                raise OSError("open failed")

        def set_nonblocking(self, flag):
            self.blocks = not flag

        def write(self, report):
            if self.path not in plugged:
                return -1
            assert (report[0], len(report)) == (0, 1 + ports.REPORT_BYTES)
            answer = plugged[self.path].execute(report[1 : 1 + protocol.message_bytes(report[1:])])
            self.reports.extend([list(answer.ljust(ports.REPORT_BYTES, b"\0"))] if answer else [])
            return len(report)

        def read(self, size, timeout_ms):
            assert timeout_ms or not self.blocks, "hidapi would wait for ever"
            time.sleep(0 if self.reports else timeout_ms / 1000)
            return self.reports.popleft() if self.reports else []

        def close(self):
            pass

    def enumerate_devices(vendor, product):
        return [{"path": path, "serial_number": str(id(brick))} for path, brick in plugged.items()]

    monkeypatch.setattr(hid, "device", Device)
    monkeypatch.setattr(hid, "enumerate", enumerate_devices)
    return plugged


@pytest.fixture
def bluetooth():
    """The name of a serial port, at whose other end a brick answers in pieces."""
    (ours, theirs), brick, done = os.openpty(), RealTimeBrick("rex"), threading.Event()

    def serve():
        received = b""
        while not done.is_set():
            received += os.read(ours, 4096) if select.select([ours], [], [], 0.05)[0] else b""
            while len(received) >= (size := protocol.message_bytes(received)):
                answer, received = brick.execute(received[:size]), received[size:]
                for piece in (answer[:1], answer[1:9], answer[9:]):
                    os.write(ours, piece)
                    time.sleep(0.002)

    server = threading.Thread(target=serve)
    server.start()
    yield os.ttyname(theirs)
    done.set()
    server.join()
    os.close(ours)
    os.close(theirs)


def name_of(**settings):
    with tandem.open_robot(backend="ev3", **settings) as robot:
        return robot.line.guard.device._transport.link.identity.name


def test_a_brick_that_is_plugged_in_is_found_and_found_again_in_another_socket(usb):
    usb[b"1-1"] = brick = RealTimeBrick("EV3")
    with tandem.open_robot(backend="ev3") as robot:
        assert robot.real
        assert robot.drive(-100, 100, 0.3).right_mm > 0
        usb[b"1-3"] = RealTimeBrick("EV3")
        del usb[b"1-1"]
        with pytest.raises(Fault):
            robot.drive(-100, 100, 0.3)
        usb[b"1-2"] = brick
        wait_until(robot.read)
        assert robot.drive(-100, 100, 0.3).right_mm > 0
        assert usb[b"1-3"].board.right.counts == 0


def test_several_bricks_are_told_apart_by_their_names(usb):
    usb.update({b"1": RealTimeBrick("Rex"), b"2": RealTimeBrick("Björn")})
    assert (name_of(brick="rex"), name_of(brick="Björn")) == ("Rex", "Björn")
    with pytest.raises(UserError, match="Several bricks are plugged in: Björn, Rex"):
        name_of()
    with pytest.raises(UserError, match="No brick called Max was found, only Björn, Rex"):
        name_of(brick="Max")


def test_linux_s_permission_comes_with_the_line_that_grants_it(usb):
    usb[b"1"] = None
    with pytest.raises(UserError, match=r"""echo 'ATTRS\{idVendor\}=="0694".*\| sudo tee /etc/udev/rules.d/"""):
        name_of()


def test_without_a_brick_every_way_to_one_is_named(usb):
    with pytest.raises(UserError, match=r"No EV3 was found.*bluetooth.*--host.*--emulate"):
        name_of()


def test_a_brick_by_bluetooth_learns_for_one_program_at_a_time(bluetooth):
    with contextlib.closing(ports.SerialPort(bluetooth)), pytest.raises(UserError, match="any other program"):
        name_of(bluetooth=bluetooth)
    with pytest.raises(UserError, match="called rex, not max"):
        name_of(bluetooth=bluetooth, brick="max")
    assert tandem.run(backend="ev3", bluetooth=bluetooth, steps=4, report=False)["steps"] == 4


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ("brain.run --backend ev3 --emulate --task line --set bluetooth=COM5", "0.1 s are too short for the link"),
        ("brain.run --backend ev3 --set bluetooth=./no-such-port", "Bluetooth port cannot be opened"),
        ("brain.run --backend ev3 --set firmware=ev3dev --set brick=rex", "are for LEGO's firmware"),
    ],
)
def test_what_cannot_work_is_refused_with_the_reason(words, reason):
    assert reason in refusal_of(*words.split())
    assert not os.path.exists("runs")


def test_a_check_names_the_brick_its_ports_and_its_link():
    words = "robot.check --backend ev3 --emulate --set bluetooth=COM5 --set brick=rex"
    (found,) = summary_of(*words.split())["robots"]
    assert (found["ok"], found["ports"]["B"], found["ports"]["1"]) == (True, "large motor", "touch sensor")
    assert "LEGO's firmware on rex" in found["versions"]
    assert found["link_delay_ms"] >= 61
