"""What the guard and its clients agree on."""

from hw.support.errors import Fault, Stopped, Unattended, UserError

PROTOCOL_VERSION = 4  # it also stands for the pinned version of rpyc
DEFAULT_PORT = 18861

OK, FAULT, STOPPED, UNATTENDED, REFUSED = "ok", "fault", "stopped", "unattended", "refused"
ERRORS = {FAULT: Fault, STOPPED: Stopped, UNATTENDED: Unattended, REFUSED: UserError}
UNCONFIRMED = "The stop was sent, but not confirmed."

# A driver that is silent for LEASE_S loses its place. One that is merely thinking or waiting sends heartbeats.
LEASE_S = 3.0
HEARTBEAT_S = 0.75
