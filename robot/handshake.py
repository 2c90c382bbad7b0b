"""Before rpyc starts, each end proves that it holds the key, and they compare versions.

    server: greeting (name, versions, nonce)    client: greeting, proof    server: proof, or zeros for a wrong key

A proof is the HMAC-SHA256 of its sender's role and both greetings, so it is no use on another connection.
"""

from __future__ import annotations

import hmac
import os
import socket
import time

from rpyc.version import __version__ as RPYC_VERSION  # noqa: N812

from hw.support.errors import UserError
from robot.protocol import PROTOCOL_VERSION

TIMEOUT_S = 5.0
_NAME = b"TANDEM "
_VERSIONS_BYTES, _NONCE_BYTES, _PROOF_BYTES = 48, 16, 32
_GREETING_BYTES = len(_NAME) + _VERSIONS_BYTES + _NONCE_BYTES


def admit(client: socket.socket, key: bytes) -> bool:
    """The server's side."""
    deadline = time.monotonic() + TIMEOUT_S
    ours = _greeting()
    client.sendall(ours)
    theirs = _receive(client, _GREETING_BYTES, deadline)
    proven = hmac.compare_digest(_receive(client, _PROOF_BYTES, deadline), _proof(key, b"client", ours, theirs))
    admitted = proven and _versions(theirs) == _versions(ours)
    client.sendall(_proof(key, b"server", ours, theirs) if admitted else bytes(_PROOF_BYTES))
    return admitted


def enter(server: socket.socket, key: bytes, name: str) -> None:
    """The client's side."""
    deadline = time.monotonic() + TIMEOUT_S
    ours, theirs = _greeting(), _receive(server, len(_NAME), deadline)
    if theirs != _NAME:
        raise UserError(f"What answers at {name} is not a Tandem server. Check the address and the port.")
    theirs += _receive(server, _GREETING_BYTES - len(_NAME), deadline)
    if _versions(theirs) != _versions(ours):
        raise UserError(
            f"{name} runs another version ({_versions(theirs)!r}) than this computer ({_versions(ours)!r}). "
            "Install this one on it again with 'python -m deploy'."
        )
    server.sendall(ours + _proof(key, b"client", theirs, ours))
    if not hmac.compare_digest(_receive(server, _PROOF_BYTES, deadline), _proof(key, b"server", theirs, ours)):
        raise UserError(f"{name} has a different key. Name its key file with --key, or deploy to it again.")


def _greeting() -> bytes:
    versions = f"protocol {PROTOCOL_VERSION}, rpyc {RPYC_VERSION}"
    return _NAME + versions.encode().ljust(_VERSIONS_BYTES) + os.urandom(_NONCE_BYTES)


def _versions(greeting: bytes) -> str:
    return greeting[len(_NAME) : -_NONCE_BYTES].decode("latin-1").strip()


def _proof(key: bytes, role: bytes, server_greeting: bytes, client_greeting: bytes) -> bytes:
    return hmac.new(key, role + server_greeting + client_greeting, "sha256").digest()


def _receive(peer: socket.socket, count: int, deadline: float) -> bytes:
    data = b""
    while len(data) < count:
        peer.settimeout(max(0.001, deadline - time.monotonic()))
        chunk = peer.recv(count - len(data))
        if not chunk:
            raise ConnectionError("the connection was closed")
        data += chunk
    return data
