"""A step over Tandem's link, beside the rpyc classic recipe of ev3dev's documentation.

Both servers run under Python 3.5 on the same emulated brick, and the motion takes no time.
"""

from __future__ import annotations

import contextlib
import os
import statistics
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from unittest import mock

import rpyc
from rpyc.core.protocol import Connection

from benchmarks.measure import brick_environment, scratch
from deploy.bundle import library_files
from hw.support.cli import text_table
from robot.address import split_address
from robot.connection import Connection as TandemConnection
from robot.open import open_robot, robot_settings
from tests.brick import PYTHON35
from tests.helpers import background, served
from tests.rigs import Relay

CLASSIC_SERVER = """
import logging, os, socket, ev3dev2, rpyc.utils.server
from robot.open import robot_settings
from sim.ev3.brick import Brick
from sim.ev3.sysfs import AttributeFile
logging.disable(logging.WARNING)
sysfs = Brick(robot_settings({})).sysfs
ev3dev2.list_device_names = lambda *where, **wanted: iter(sysfs.list_device_names(*where, **wanted))
ev3dev2.Device._attribute_file_open = lambda device, name: sysfs.open(device, name)
silent, _ = os.pipe()  # a motor's wait needs something to poll
AttributeFile.fileno = lambda file: silent
server = rpyc.utils.server.OneShotServer(rpyc.SlaveService, hostname="127.0.0.1")
server.listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
server._listen()
print("127.0.0.1:%d" % server.port, flush=True)
server.start()
"""


@contextlib.contextmanager
def classic_step(address: str) -> Iterator[Callable[[], None]]:
    # The recipe lacks TCP_NODELAY, and then stalls for 40 ms at a time.
    # Both ends get it here, so that only the recipe's shape is measured.
    connection = rpyc.classic.connect_stream(rpyc.SocketStream.connect(*split_address(address), nodelay=True))
    motors, sensors = connection.modules["ev3dev2.motor"], connection.modules["ev3dev2.sensor.lego"]
    wheels = motors.LargeMotor("outB"), motors.LargeMotor("outC")
    touch, ir = sensors.TouchSensor(), sensors.InfraredSensor()

    def step() -> None:
        _ = touch.is_pressed, ir.proximity
        for wheel in wheels:
            wheel.run_timed(speed_sp=100, time_sp=0)
        for wheel in wheels:
            wheel.wait_while("running")

    with contextlib.closing(connection):
        yield step


@contextlib.contextmanager
def tandem_step(address: str) -> Iterator[Callable[[], Any]]:
    with open_robot(robot_settings({"backend": "ev3"}), address) as robot:
        yield lambda: robot.drive(-50, 50, 0.001)


def measure(address: str, stepper: Any, round_trip_s: float, waits_in: tuple[type, str]) -> tuple[float, int]:
    """The median time of a step, and its round trips, which are the calls of the method `waits_in`."""
    with Relay(address, delay_s=round_trip_s / 2) as relay, stepper(relay.address if round_trip_s else address) as step:
        times = []
        for _ in range(20 if round_trip_s else 1500):
            started = time.perf_counter()
            step()
            times.append(time.perf_counter() - started)
        with mock.patch.object(*waits_in, autospec=True, side_effect=getattr(*waits_in)) as asked:
            step()
        return statistics.median(times), asked.call_count


def with_all_of_rpyc(env: dict[str, str], folder: Path) -> dict[str, str]:
    for name, text in library_files("rpyc", "rpyc"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return {**env, "PYTHONPATH": f"{folder}{os.pathsep}{env['PYTHONPATH']}"}


def main() -> None:
    with scratch() as folder:
        env = brick_environment(folder)
        classic_env = with_all_of_rpyc(env, folder / "classic")
        rows = [("", "Classic", "Tandem", "Ratio")]
        for label, round_trip_s in (("On loopback", 0), ("With a 30 ms round trip added", 0.03)):
            with background(PYTHON35, "-c", CLASSIC_SERVER, env=classic_env) as server:
                address = server.stdout.readline().strip()
                classic_s, classic_trips = measure(address, classic_step, round_trip_s, (Connection, "sync_request"))
            with served("--emulate", python=PYTHON35, env=env) as server:
                ours_s, our_trips = measure(server.address, tandem_step, round_trip_s, (TandemConnection, "collect"))
            rows.append((label, f"{1000 * classic_s:.3g} ms", f"{1000 * ours_s:.3g} ms", f"{classic_s / ours_s:.1f}"))
    print(text_table([*rows, ("Round trips", classic_trips, our_trips, "")]))


if __name__ == "__main__":
    main()
