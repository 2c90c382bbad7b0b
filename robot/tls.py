"""Seals a connection with TLS, bound to the key.

There is no certificate: the standard library cannot make one, and a brick's clock could not check one. TLS agrees on
fresh secrets anonymously. Each end then proves with the key which session it is in (RFC 5929's `tls-unique`).
Someone in between has a different session with each end, so neither proof is of any use to them.
"""

from __future__ import annotations

import hmac
import socket
import ssl
import time

from robot.handshake import PROOF_BYTES, proof, receive

Broken = ssl.SSLError
_TIMEOUT_S = 60.0  # a brick that is busy learning first has to import this, and rpyc
# The one key exchange without certificates that is quick on a brick. OpenSSL 1.1 and later offer it at level 0 only.
_CIPHERS = "AECDH-AES128-SHA" + (":@SECLEVEL=0" if ssl.OPENSSL_VERSION_INFO >= (1, 1) else "")


def seal(peer: socket.socket, key: bytes, server_side: bool) -> ssl.SSLSocket:
    """The sealed socket takes the place of `peer`."""
    peer.settimeout(_TIMEOUT_S)
    sealed = _context(server_side).wrap_socket(peer, server_side=server_side)
    try:
        session = sealed.get_channel_binding("tls-unique")
        if not session:
            raise ConnectionError("TLS does not name the session")
        ours, theirs = (b"TLS server", b"TLS client") if server_side else (b"TLS client", b"TLS server")
        sealed.sendall(proof(key, ours, session))
        answer = receive(sealed, PROOF_BYTES, time.monotonic() + _TIMEOUT_S)
        if not hmac.compare_digest(answer, proof(key, theirs, session)):
            raise ConnectionError("something between this computer and the robot has opened the link")
    except BaseException:
        sealed.close()
        raise
    return sealed


def _context(server_side: bool) -> ssl.SSLContext:
    """A new one for each connection, so that no session is ever resumed; `tls-unique` is only safe then."""
    if hasattr(ssl, "TLSVersion"):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER if server_side else ssl.PROTOCOL_TLS_CLIENT)
        context.minimum_version = context.maximum_version = ssl.TLSVersion.TLSv1_2  # 1.3 needs certificates
    else:
        context = ssl.SSLContext(ssl.PROTOCOL_TLSv1_2)
    context.check_hostname = False
    context.verify_mode = ssl.CERT_NONE
    context.options |= ssl.OP_NO_COMPRESSION
    context.set_ciphers(_CIPHERS)
    return context
