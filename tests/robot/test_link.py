"""The link under damage, stalls and delay, and under Ctrl-C."""

import _thread
import contextlib
import random
import socket
import struct
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from brain.runs.operator import Operator
from brain.session import start_run
from brain.tasks import run_settings
from hw.support.errors import Fault, UserError
from robot import handshake, remote, tls
from robot.address import connect, split_address
from robot.open import open_robot, robot_settings
from robot.remote import RemoteLine
from robot.waiting import Background
from tests.helpers import command, served, summary_of
from tests.rigs import HEARTBEAT_BYTES, Relay, guard_for, rows_of, serving, wait_until

KEY = b"k" * 32


def has_ipv6():
    with contextlib.suppress(OSError), socket.create_server(("::1", 0), family=socket.AF_INET6):
        return True
    return False


class Hurried(Operator):
    def wait(self):
        pass


@pytest.mark.parametrize("damage", ["altered", "replayed", "reordered"])
def test_damaged_bytes_are_a_lost_link_and_change_no_step(damage, monkeypatch):
    for module, name in ((remote, "ANSWER_S"), (handshake, "TIMEOUT_S"), (tls, "_TIMEOUT_S")):
        monkeypatch.setattr(module, name, 0.5)
    rng, settings, passed, armed = random.Random(1), run_settings({"seed": 4, "steps": 200}), [], []

    def spoil(to_server, data):
        passed.append(data)
        if not armed or rng.random() > 0.04:
            return True
        at = rng.randrange(1, len(data)) if len(data) > 1 else 0
        return {
            "altered": data[:at] + bytes([data[at] ^ 1 << rng.randrange(8)]) + data[at + 1 :],
            "replayed": rng.choice(passed) + data,
            "reordered": data[at:] + data[:at],
        }[damage]

    class Saboteur(Hurried):
        def after_step(self, step):
            armed.append(True)

    start_run(settings, "unbroken")
    with serving(guard_for()) as address, Relay(address, spoil) as relay:
        start_run(settings, "run", relay.address, operator=Saboteur())
    assert Path("run/steps.csv").read_bytes() == Path("unbroken/steps.csv").read_bytes()
    assert sum("No link" in pause["cause"] for pause in rows_of("run/pauses.csv")) > 5
    assert not any(b"drive" in data or struct.pack("!d", 0.25) in data for data in passed)


def test_someone_in_between_who_speaks_tls_to_both_ends_is_found_out_by_both():
    (client, near), (far, server) = socket.socketpair(), socket.socketpair()
    ends = [Background(tls.seal, client, KEY, False), Background(tls.seal, server, KEY, True)]
    with tls._context(True).wrap_socket(near, server_side=True) as near, tls._context(False).wrap_socket(far) as far:
        far.sendall(near.recv(100))
        near.sendall(far.recv(100))
        for end in ends:
            with pytest.raises(ConnectionError, match="has opened the link"):
                end.result()


def test_a_recorded_or_altered_stop_is_no_stop():
    guard, said = guard_for(), []
    with serving(guard) as address:
        with Relay(address, lambda to_server, data: to_server and said.append(data) or True) as relay:
            RemoteLine(relay.address).stop("Halt.")
        assert guard.latch.stop_reason == "Halt."
        guard.handle(None, "clear")
        with socket.create_connection(split_address(address), 30) as peer:
            peer.sendall(b"".join(said))
            assert peer.makefile("rb").read().endswith(bytes(32))
        altering = Relay(address, lambda to_server, data: data.replace(b"Halt", b"Help"))
        with altering, pytest.raises(UserError):
            RemoteLine(altering.address).stop("Halt.")
        assert not guard.latch.stop_reason


def test_a_run_pauses_and_goes_on_when_only_the_step_s_connection_stalls(monkeypatch):
    monkeypatch.setattr(remote, "ANSWER_S", 1.0)
    stalled, armed = [], []

    def stall(to_server, data):
        if armed and not stalled and to_server and len(data) > HEARTBEAT_BYTES:
            stalled.append(threading.current_thread())
        return threading.current_thread() not in stalled

    class Saboteur(Hurried):
        def after_step(self, step):
            armed.append(True)

    with serving(guard_for()) as address, Relay(address, stall) as relay:
        outcome = start_run(run_settings({"steps": 20}), "run", relay.address, operator=Saboteur())
    assert outcome.summary["finished"] and "timed out" in rows_of("run/pauses.csv")[0]["cause"]


def test_a_step_may_outlast_the_deadline_while_the_robot_is_at_work(monkeypatch):
    monkeypatch.setattr(remote, "HEARTBEAT_S", 0.05)
    with serving(guard_for(real_time=True)) as address, open_robot(robot_settings({}), address) as robot:
        monkeypatch.setattr(remote, "ANSWER_S", 1.0)
        assert robot.drive(-20, 20, 2).right_mm > 30


def test_heartbeats_leave_a_connection_that_has_stalled(monkeypatch):
    monkeypatch.setattr(remote, "HEARTBEAT_S", 0.05)
    pumps, stalled = [], []

    def stall(to_server, data):
        pumps.append(threading.current_thread())
        return threading.current_thread() not in stalled

    with serving(guard_for()) as address, Relay(address, stall) as relay:
        robot = open_robot(robot_settings({}), relay.address)
        first = robot.line.wait_for_server()
        monkeypatch.setattr(remote, "ANSWER_S", 0.3)
        stalled.append(pumps[0])  # the answers on the first connection, which carries the heartbeats
        wait_until(lambda: robot.line._urgent.if_open() not in (None, first), 10)
        robot.close()


@pytest.fixture
def deaf_link():
    """An arm in a motion that only a stop ends, on a link that carries requests but no answers."""
    guard, moving, halted = guard_for(body="arm"), threading.Event(), threading.Event()

    def endless():
        moving.set()
        halted.wait(60)
        raise Fault("Held.")

    with (
        serving(guard) as address,
        Relay(address, lambda to_server, data: to_server or not moving.is_set()) as relay,
        open_robot(robot_settings({"body": "arm"}), relay.address) as robot,
    ):
        guard.device.refill, guard.device.stop = endless, halted.set
        guard.expire_silent_driver = lambda: None
        yield robot, moving, halted


def test_ctrl_c_ends_the_motion_even_where_it_interrupts_no_system_call(deaf_link, monkeypatch):
    robot, moving, halted = deaf_link
    monkeypatch.setattr(remote, "ANSWER_S", 600)
    Background(lambda: moving.wait() and _thread.interrupt_main())  # sets a flag and no more, as Windows does
    with pytest.raises(KeyboardInterrupt):
        robot.refill()
    assert halted.wait(30)


def test_after_ctrl_c_in_one_thread_another_still_gets_its_answers(monkeypatch):
    with serving(guard_for()) as address, contextlib.closing(RemoteLine(address)) as line:
        connection = line.wait_for_server()
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(connection._channel, "poll", lambda timeout: _thread.interrupt_main() or time.sleep(0.01))
            line.status()
        Background(line.status).result()
        assert not connection.closed


def test_half_an_answer_does_not_hold_up_the_deadline(monkeypatch):
    monkeypatch.setattr(remote, "ANSWER_S", 0.3)
    halving = threading.Event()

    def halve(to_server, data):
        return data[: len(data) // 2] if halving.is_set() and not to_server else True

    with (
        serving(guard_for()) as address,
        Relay(address, halve) as relay,
        open_robot(robot_settings({}), relay.address) as robot,
    ):
        halving.set()
        with pytest.raises(Fault, match="timed out"):
            robot.read()
        halving.clear()


def test_releasing_frees_other_threads_and_warns_of_an_arm_that_has_not_confirmed(deaf_link, monkeypatch, capsys):
    robot, moving, halted = deaf_link
    monkeypatch.setattr(remote, "ANSWER_S", 600)
    with ThreadPoolExecutor() as pool:
        step = pool.submit(robot.refill)
        moving.wait()
        robot.release()
        with pytest.raises(Fault, match="No link .* keep out of its reach"):
            step.result(30)
    assert halted.wait(30) and "keep out of its reach" in capsys.readouterr().err


def test_a_stop_takes_one_round_trip_and_one_without_an_answer_is_not_called_undone():
    guard, sent = guard_for(), []

    def cut_before_the_answer(to_server, data):
        sent.append(to_server)
        if sent == [False, True, False]:
            relay.cut()

    with serving(guard) as address, Relay(address, cut_before_the_answer) as relay:
        done = command("robot.check", "--stop", "--host", relay.address)
    assert guard.latch.stop_reason and done.returncode == 2 and "may not be stopped" in done.stderr


def test_a_stop_outlasts_a_killed_server():
    with served("--backend", "sim") as server:
        summary_of("robot.check", "--stop", "--host", server.address)
    with served("--backend", "sim", port=split_address(server.address)[1]):
        assert "--clear" in RemoteLine(server.address).status()["stopped"]


@pytest.mark.skipif(not has_ipv6(), reason="this computer has no IPv6")
def test_a_pretended_robot_answers_on_both_loopbacks():
    with served("--backend", "sim") as server:
        port = split_address(server.address)[1]
        for host in ("127.0.0.1", "[::1]", "localhost"):
            with contextlib.closing(RemoteLine(f"{host}:{port}")) as line:
                assert line.status()["kind"] == "rover"
    with served("--backend", "sim", "--bind", "::1") as server, contextlib.closing(RemoteLine(server.address)) as line:
        assert line.status()["kind"] == "rover"


def test_a_name_s_dead_address_does_not_hide_its_live_one(monkeypatch):
    with socket.socket() as dead, socket.create_server(("127.0.0.1", 0)) as live:
        dead.bind(("127.0.0.1", 0))
        found = [(socket.AF_INET, socket.SOCK_STREAM, 0, "", each.getsockname()) for each in (dead, live)]
        monkeypatch.setattr(socket, "getaddrinfo", lambda *name, **kind: found)
        with connect("brick", 1) as peer:
            assert peer.getpeername() == live.getsockname()
