"""A step over Tandem's link, beside the rpyc classic recipe of ev3dev's documentation.

Both servers run under Python 3.5 on the same emulated brick, and the motion takes no time.
"""

from __future__ import annotations

import contextlib
import gc
import os
import statistics
import threading
import timeit
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from unittest import mock

import rpyc
from rpyc.core.consts import HANDLE_DEL
from rpyc.core.protocol import Connection

from benchmarks.measure import brick_environment, scratch
from deploy.bundle import library_files
from hw.support.cli import text_table
from robot.address import split_address
from robot.open import open_robot, robot_settings
from tests.brick import PYTHON35, stock_libraries
from tests.helpers import background, served
from tests.rigs import Relay

# A label, the added round trip in seconds, the turns of each side, and the steps in a turn.
CASES = (("On loopback", 0, 30, 50), ("With a 30 ms round trip added", 0.03, 10, 2))
CLASSIC_SERVER = """
import logging, os, socket, ev3dev2, rpyc.utils.server
from robot.open import robot_settings
from sim.ev3.brick import Brick
from sim.ev3.sysfs import AttributeFile
logging.disable(logging.WARNING)
sysfs = Brick(robot_settings({})).sysfs
ev3dev2.list_device_names = lambda *where, **wanted: iter(sysfs.list_device_names(*where, **wanted))
ev3dev2.Device._attribute_file_open = lambda device, name: sysfs.open(device, name)
ready, other_end = os.pipe()  # a motor's wait polls this, and would sleep for 0.1 s if it were not ready
os.close(other_end)
AttributeFile.fileno = lambda file: ready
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


def median_times(steps: list[Callable[[], Any]], turns: int, steps_a_turn: int) -> list[float]:
    """The sides take turns, so that other work on the machine slows them alike."""
    times: list[list[float]] = [[] for _ in steps]
    for _ in range(turns):
        for step, its_times in zip(steps, times):
            its_times += timeit.repeat(step, setup=gc.enable, repeat=steps_a_turn, number=1)
    return [statistics.median(each) for each in times]


def round_trips(step: Callable[[], Any]) -> int:
    """The requests that a step makes, without heartbeats and without those that drop a reference unawaited."""
    kinds, send = [], Connection.async_request

    def note_and_send(connection: Connection, kind: int, *args: Any, **options: Any) -> Any:
        if threading.current_thread() is threading.main_thread():
            kinds.append(kind)
        return send(connection, kind, *args, **options)

    with mock.patch.object(Connection, "async_request", note_and_send):
        step()
    return len(kinds) - kinds.count(HANDLE_DEL)


@contextlib.contextmanager
def both_steps(
    classic_env: dict[str, str], env: dict[str, str], round_trip_s: float
) -> Iterator[list[Callable[[], Any]]]:
    with contextlib.ExitStack() as stack:
        classic = stack.enter_context(background(PYTHON35, "-c", CLASSIC_SERVER, env=classic_env))
        ours = stack.enter_context(served("--emulate", python=PYTHON35, env=env))
        addresses = [classic.stdout.readline().strip(), ours.address]
        if round_trip_s:
            addresses = [stack.enter_context(Relay(each, delay_s=round_trip_s / 2)).address for each in addresses]
        yield [stack.enter_context(classic_step(addresses[0])), stack.enter_context(tandem_step(addresses[1]))]


def with_whole_libraries(env: dict[str, str], folder: Path) -> dict[str, str]:
    """The bundle has only the parts of rpyc and ev3dev2 that Tandem uses."""
    stock_libraries(folder)
    for name, text in library_files("rpyc", "rpyc"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return {**env, "PYTHONPATH": f"{folder}{os.pathsep}{env['PYTHONPATH']}"}


def main() -> None:
    with scratch() as folder:
        env = brick_environment(folder)
        classic_env = with_whole_libraries(env, folder / "classic")
        rows = [("", "Classic", "Tandem", "Ratio")]
        for label, round_trip_s, turns, steps_a_turn in CASES:
            with both_steps(classic_env, env, round_trip_s) as steps:
                classic_s, ours_s = median_times(steps, turns, steps_a_turn)
                trips = [round_trips(step) for step in steps]
            rows.append((label, f"{1000 * classic_s:.3g} ms", f"{1000 * ours_s:.3g} ms", f"{classic_s / ours_s:.1f}"))
    print(text_table([*rows, ("Round trips", *trips, "")]))


if __name__ == "__main__":
    main()
