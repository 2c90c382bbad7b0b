"""A real server on loopback, met by clients that are right, wrong or gone."""

import contextlib
import errno
import os
import pickle
import socket
import stat
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import rpyc
from rpyc.core import brine, consts
from rpyc.core.channel import Channel

import tandem
from hw.rover import Reading
from hw.support.errors import Fault, Stopped, UserError
from robot import authenticator, handshake, remote, tls
from robot import guard as guard_module
from robot.address import split_address
from robot.connection import Connection
from robot.keys import default_key_path, read_key
from robot.open import open_robot, robot_settings
from robot.remote import RemoteLine
from robot.waiting import Background
from robot.wire import HANDLE_ASK, MAX_FRAME_BYTES
from tests.helpers import refusal_of, served
from tests.rigs import HEARTBEAT_BYTES, Relay, guard_for, serving, wait_until


@pytest.fixture
def guard(request):
    return guard_for(**getattr(request, "param", {}))


def on_an_emulated_brick(**settings):
    return pytest.mark.parametrize(
        "guard", [{"backend": "ev3", "emulate": True, **settings}], indirect=True, ids=["ev3"]
    )


@pytest.fixture
def address(guard):
    with serving(guard) as address:
        yield address


def connect(address, admitted=True):
    peer = socket.create_connection(split_address(address), 30)
    if admitted:
        handshake.enter(peer, read_key(default_key_path()), address)
        peer = tls.seal(peer, read_key(default_key_path()), server_side=False)
    return peer


def is_hung_up(peer):
    with peer, contextlib.suppress(ConnectionResetError):
        while peer.recv(1000):
            pass
    return True


def status(address):
    with contextlib.closing(RemoteLine(address)) as line:
        return line.status(False)


@pytest.mark.parametrize("options", [("--backend", "sim"), ("--backend", "ev3", "--emulate")])
def test_a_pretended_robot_listens_on_loopback_with_a_private_key(options):
    with served(*options) as process:
        assert process.address.startswith("127.0.0.1:")
        assert stat.S_IMODE(os.stat(default_key_path()).st_mode) == 0o600
        assert "another --port" in refusal_of("robot.serve", *options, "--port", process.address.split(":")[1])


def test_a_wrong_key_gets_no_entry(address, tmp_path):
    (tmp_path / "other").write_text("x" * 64, encoding="utf-8")
    assert "different key" in refusal_of("brain.run", "--host", address, "--key", "other")
    peer = connect(address, admitted=False)
    peer.recv(100)
    peer.sendall(handshake._greeting(handshake._VERSION) + b"Stop.".ljust(128) + bytes(32))
    assert peer.recv(100) == bytes(32) and peer.recv(100) == b""
    assert not status(address)["stopped"]
    peer.close()


def test_a_server_without_the_key_is_not_trusted():
    ours, theirs = socket.socketpair()
    with ours, theirs:
        theirs.sendall(handshake._greeting(handshake._VERSION) + os.urandom(32))
        with pytest.raises(UserError, match="different key"):
            handshake.enter(ours, b"k" * 32, "impostor")


LAST_RELEASE = "protocol 2, rpyc 6.0.2"


def test_a_brick_with_the_last_release_has_to_be_deployed_again():
    ours, theirs = socket.socketpair()
    with ours, theirs:
        theirs.sendall(handshake._greeting(LAST_RELEASE))
        with pytest.raises(UserError, match=r"brick runs another version \('protocol 2.*again with 'tandem deploy'"):
            handshake.enter(ours, b"k" * 32, "brick")


def test_a_brick_with_the_last_release_can_still_be_stopped():
    ours, theirs = socket.socketpair()
    with ours, theirs, ThreadPoolExecutor() as pool:
        greeting = handshake._greeting(LAST_RELEASE)
        theirs.sendall(greeting)
        stop = pool.submit(handshake.enter, ours, b"k" * 32, "brick", "Halt.")
        said = theirs.recv(1000)[: -handshake.PROOF_BYTES]
        theirs.sendall(handshake.proof(b"k" * 32, b"server", greeting + said))
        stop.result()
    assert handshake._version_in(said) == LAST_RELEASE


def test_a_new_rpyc_comes_with_a_new_protocol_version():
    assert (rpyc.__version__, handshake._VERSION) == ("6.0.2", "protocol 4")


@pytest.fixture
def stock(address):
    """rpyc's own client, with none of our code but the handshake."""
    with rpyc.connect_stream(rpyc.SocketStream(connect(address))) as connection:
        yield connection


def test_a_stock_rpyc_client_reads_and_stops_the_robot(stock, guard):
    assert tuple(dict(stock.root.read())) == Reading._fields
    stock.root.stop("Enough.")
    assert guard.latch.stop_reason == "Enough."


@pytest.mark.parametrize("name", ["line", "_driver", "on_connect", "__dict__", "__sizeof__", "__format__", "__self__"])
def test_only_the_exposed_methods_can_be_reached(stock, name):
    for holder in (stock.root, stock.root.read, "a plain value"):
        with pytest.raises(AttributeError, match="cannot access"):
            stock.sync_request(consts.HANDLE_GETATTR, holder, name)


@pytest.mark.parametrize(
    "misuse",
    [
        pickle.dumps,
        dir,
        lambda root: setattr(root, "exposed_stop", 1),
        lambda root: delattr(root, "exposed_stop"),
        lambda root: root == 1,
        lambda root: root.stop(["a list"]),
        lambda root: root.stop(("a function", print)),
    ],
)
def test_a_stock_client_gets_no_pickle_changes_nothing_and_passes_no_object(stock, guard, misuse):
    with pytest.raises(rpyc.GenericException, match="Refused"):
        misuse(stock.root)
    assert not guard.latch.stop_reason


def test_a_method_that_is_fetched_again_takes_no_more_of_the_server_s_memory(stock):
    assert stock.root.read is stock.root.read


def test_connect_reads_without_taking_the_driver_s_place(address):
    with tandem.connect(address, default_key_path()) as connection, open_robot(robot_settings({}), address) as robot:
        assert isinstance(connection, rpyc.Connection)
        reading = robot.read()
        assert dict(connection.root.read()) == reading._asdict()
        with pytest.raises(Fault, match="is driving this robot"):
            connection.root.claim()


def test_connect_drives_under_the_guard_s_rules(address):
    with tandem.connect(address) as connection:
        robot = connection.root
        with pytest.raises(Fault, match="driver"):
            robot.execute("drive", 50, 50, 0.1)
        robot.claim()
        assert dict(robot.execute("drive", 50, 50, 0.1))["left_mm"] > 0
        with pytest.raises(UserError, match="seconds"):
            robot.execute("drive", 50, 50, 60)
        robot.stop("Enough.")
        with pytest.raises(Stopped, match="^Enough.$"):
            robot.execute("drive", 50, 50, 0.1)
        robot.clear()
        robot.claim()
        robot.release()
        assert dict(robot.status())["driver"] is None
        robot.claim()
    wait_until(lambda: status(address)["driver"] is None)


@on_an_emulated_brick()
def test_connect_raises_a_fault_in_place_of_a_reading(address, guard):
    guard.device.brick.sysfs.unplug(guard.device.brick.touch)
    with tandem.connect(address) as connection, pytest.raises(Fault, match="touch sensor"):
        connection.root.read()


def test_our_clients_send_no_object_and_keep_their_link(address):
    with tandem.connect(address) as connection, open_robot(robot_settings({}), address) as robot:
        with pytest.raises(UserError, match="plain numbers"):
            connection.root.stop(["a list"])
        with pytest.raises(UserError, match="plain numbers"):
            robot.drive([1], 1, 0.1)
        assert robot.read()
        assert connection.root.read()


def test_connect_unpickles_nothing_that_a_server_offers():
    ours, theirs = socket.socketpair()
    Background(rpyc.connect_stream(rpyc.SocketStream(theirs), config={"allow_pickle": True}).serve_all)
    with Connection(ours) as connection:
        connection.takes_references = True
        with pytest.raises(UserError, match="Refused"):
            pickle.dumps(connection.root)


@pytest.mark.parametrize("truth", [lambda: ["a list"], lambda: 1 / 0], ids=["not plain", "raises"])
def test_a_backend_s_mistake_is_a_fault_and_frees_the_driver_s_place(address, guard, truth):
    with open_robot(robot_settings({}), address) as robot:
        guard.device.truth = truth
        with pytest.raises(Fault, match="server failed"):
            robot.read()
        assert status(address)["driver"] is None


def test_an_object_in_a_reading_is_not_lent_out(address, guard):
    reading = guard.device.read()._replace(warning=object())
    guard.device.drive = lambda *command: reading
    with tandem.connect(address) as connection:
        connection.root.claim()
        with pytest.raises(Fault, match="server failed"):
            connection.root.execute("drive", 50, 50, 0.1)
        assert not guard._driver


def frame(body, compressed=False):
    return Channel.FRAME_HEADER.pack(len(body), compressed) + body + Channel.FLUSHER


def test_frames_are_understood_in_whatever_pieces_they_come(address):
    request = frame(bytes([consts.MSG_REQUEST]) + brine.dump((7, (HANDLE_ASK, (consts.LABEL_VALUE, ("beat", ""))))))
    answer = frame(bytes([consts.MSG_REPLY]) + brine.dump((7, (consts.LABEL_VALUE, ("ok", False)))))
    with connect(address) as peer, peer.makefile("rb") as answers:
        for piece in (request[:3], request[3:9], request[9:] + request + request):
            peer.sendall(piece)
        assert answers.read(3 * len(answer)) == 3 * answer


@pytest.mark.parametrize(
    "sent",
    [Channel.FRAME_HEADER.pack(MAX_FRAME_BYTES + 1, 0), frame(b"x", True), frame(b"\x01\xff"), frame(b"no kind")],
    ids=["large", "compressed", "undecodable", "of no kind"],
)
def test_a_bad_frame_ends_only_its_own_connection(address, sent):
    peer = connect(address)
    peer.sendall(sent)
    assert is_hung_up(peer)
    assert status(address)["kind"] == "rover"


def test_an_aborted_connection_does_not_end_the_server(address, monkeypatch):
    accept, errors = socket.socket.accept, [ConnectionAbortedError(errno.ECONNABORTED, "aborted")]

    def fail_once(listener):
        if errors:
            raise errors.pop()
        return accept(listener)

    monkeypatch.setattr(socket.socket, "accept", fail_once)
    wait_until(lambda: not errors)
    assert status(address)["kind"] == "rover"


def test_idle_strangers_are_bounded_and_cannot_lock_out_a_key_holder(address, monkeypatch):
    monkeypatch.setattr(handshake, "TIMEOUT_S", 600)
    strangers = []
    for _ in range(authenticator.MAX_STRANGERS + 5):
        strangers.append(connect(address, admitted=False))
        strangers[-1].recv(1)  # once greeted, it has its place in the queue
    assert all(is_hung_up(peer) for peer in strangers[:5])
    assert status(address)["kind"] == "rover"
    for peer in strangers:
        peer.close()


def test_a_silent_stranger_is_sent_away(address, monkeypatch):
    monkeypatch.setattr(handshake, "TIMEOUT_S", 0.1)
    assert is_hung_up(connect(address, admitted=False))


@on_an_emulated_brick(real_time=True)
def test_a_key_holder_reads_the_status_and_stops_the_robot_in_mid_step(address, guard):
    with open_robot(robot_settings({}), address) as robot, ThreadPoolExecutor() as pool:
        robot.read()
        step = pool.submit(robot.drive, -20, 20, 2)
        wait_until(lambda: guard.device.brick.left.running)
        with contextlib.closing(RemoteLine(address)) as teacher:
            assert teacher.status()["driver"]
            teacher.ask("stop", "Enough.")
        with pytest.raises(Stopped, match="Enough"):
            step.result()
        assert not guard.device.brick.left.running


def test_a_closed_connection_frees_the_driver_s_place(address):
    with Relay(address) as relay, open_robot(robot_settings({}), relay.address):
        relay.cut()
        wait_until(lambda: status(address)["driver"] is None)


def test_a_driver_that_falls_silent_is_expired(address, monkeypatch):
    monkeypatch.setattr(guard_module, "LEASE_S", 0.2)
    with contextlib.closing(RemoteLine(address)) as line:
        line.ask("claim", "token", "without heartbeats", False)
        wait_until(lambda: status(address)["driver"] is None, 10)


def test_a_waiting_driver_keeps_its_place_and_notices_a_silently_lost_link(address, monkeypatch):
    monkeypatch.setattr(guard_module, "LEASE_S", 2.0)
    silent = threading.Event()
    with Relay(address, lambda to_server, data: not silent.is_set()) as relay:
        robot = open_robot(robot_settings({}), relay.address)
        silent.wait(2.5)
        robot.read()
        silent.set()
        monkeypatch.setattr(remote, "ANSWER_S", 0.5)
        with pytest.raises(Fault, match="No link"):
            robot.read()
    robot.close()


def test_a_crowd_of_key_holders_is_bounded_without_unseating_the_driver(address):
    with open_robot(robot_settings({}), address) as robot:
        crowd = [connect(address) for _ in range(authenticator.MAX_CLIENTS + 2)]
        assert is_hung_up(crowd[0]) and robot.read()
        for peer in crowd:
            peer.close()


def test_a_step_is_one_round_trip():
    requests = []
    with (
        serving(guard_for()) as address,
        Relay(address, lambda to_server, data: requests.append(to_server and len(data) > HEARTBEAT_BYTES)) as relay,
        open_robot(robot_settings({}), relay.address) as robot,
    ):
        requests.clear()
        for _ in range(50):
            robot.drive(-10.0, 10.0, 0.25)
        assert requests.count(True) == 50
