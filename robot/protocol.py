"""What the guard and its clients agree on."""

from hw.support.errors import Fault, Stopped, UserError

PROTOCOL_VERSION = 1
DEFAULT_PORT = 18861

OK, FAULT, STOPPED, REFUSED = "ok", "fault", "stopped", "refused"
ERRORS = {FAULT: Fault, STOPPED: Stopped, REFUSED: UserError}

# A driver that is silent for LEASE_S loses its place. One that is merely thinking or waiting sends heartbeats.
LEASE_S = 3.0
HEARTBEAT_S = 0.75
