"""Before anything else, the two ends compare versions, and each proves that it holds the key.

    server: greeting (name, version, nonce)    client: greeting, stop reason, proof    server: proof, or zeros

A proof is the HMAC-SHA256 of its sender's role and all that was said, so it is no use on another connection.
With a stop reason, the server stops the robot before it answers, and that is all: a stop takes one round trip, and a
brick that learns by itself need not load TLS or rpyc for it. Without one, `robot.tls` follows.
"""

from __future__ import annotations

import hmac
import os
import socket
import time
from collections.abc import Callable

from hw.support.errors import UserError
from robot.protocol import PROTOCOL_VERSION

TIMEOUT_S = 10.0
PROOF_BYTES = 32
_NAME, _VERSION = b"TANDEM ", f"protocol {PROTOCOL_VERSION}"
_VERSION_BYTES, _NONCE_BYTES, _REASON_BYTES = 48, 16, 128
_GREETING_BYTES = len(_NAME) + _VERSION_BYTES + _NONCE_BYTES


class Unconfirmed(ConnectionError):
    """A stop was sent, and no answer came."""


def admit(client: socket.socket, key: bytes, stop: Callable[[str], object]) -> bool:
    """The server's side. True for a key holder who goes on to TLS."""
    deadline = time.monotonic() + TIMEOUT_S
    ours = _greeting(_VERSION)
    client.sendall(ours)
    theirs = receive(client, _GREETING_BYTES + _REASON_BYTES, deadline)
    proven = hmac.compare_digest(receive(client, PROOF_BYTES, deadline), proof(key, b"client", ours + theirs))
    if not proven or _version_in(theirs) != _VERSION:
        client.sendall(bytes(PROOF_BYTES))
        return False
    stop_reason = theirs[_GREETING_BYTES:].rstrip(b"\0")
    if stop_reason:
        stop(stop_reason.decode(errors="ignore"))
    client.sendall(proof(key, b"server", ours + theirs))
    return not stop_reason


def enter(server: socket.socket, key: bytes, name: str, stop_reason: str = "") -> None:
    """The client's side."""
    deadline = time.monotonic() + TIMEOUT_S
    theirs = receive(server, len(_NAME), deadline)
    if theirs != _NAME:
        raise UserError(f"What answers at {name} is not a Tandem server. Check the address and the port.")
    theirs += receive(server, _GREETING_BYTES - len(_NAME), deadline)
    version = _version_in(theirs)
    if version != _VERSION and not stop_reason:
        raise UserError(
            f"{name} runs another version ({version!r}) than this computer ({_VERSION!r}). "
            "Install this one on it again with 'tandem deploy'."
        )
    # In the server's own version, so that a stop also reaches a brick which has not been deployed again.
    ours = _greeting(version) + stop_reason.encode()[:_REASON_BYTES].ljust(_REASON_BYTES, b"\0")
    server.sendall(ours + proof(key, b"client", theirs + ours))
    try:
        answer = receive(server, PROOF_BYTES, time.monotonic() + TIMEOUT_S)
    except OSError as error:
        raise Unconfirmed(*error.args) if stop_reason else error from None
    if not hmac.compare_digest(answer, proof(key, b"server", theirs + ours)):
        raise UserError(f"{name} has a different key. Name its key file with --key, or deploy to it again.")


def proof(key: bytes, role: bytes, said: bytes) -> bytes:
    return hmac.new(key, role + said, "sha256").digest()


def receive(peer: socket.socket, count: int, deadline: float) -> bytes:
    data = b""
    while len(data) < count:
        peer.settimeout(max(0.001, deadline - time.monotonic()))
        chunk = peer.recv(count - len(data))
        if not chunk:
            raise ConnectionError("the connection was closed")
        data += chunk
    return data


def _greeting(version: str) -> bytes:
    return _NAME + version.encode("latin-1").ljust(_VERSION_BYTES) + os.urandom(_NONCE_BYTES)


def _version_in(greeting: bytes) -> str:
    return greeting[len(_NAME) :][:_VERSION_BYTES].decode("latin-1").strip()
