"""tandem serve: lets a brain on another computer drive this robot."""

from __future__ import annotations

import contextlib
import os
from typing import Any

from hw.support.cli import Parser, print_summary, run_command
from hw.support.config import fill
from hw.support.settings import SEED
from robot.backends import BACKEND, EMULATE, TASK, BackendConfig, is_real
from robot.open import robot_settings
from robot.protocol import DEFAULT_PORT

_MENU_PRIORITY = -10  # what the brick's menu gives its programs, and ev3dev lets its user ask for


def main() -> None:
    parser = Parser(
        "serve", "Serve a robot to key holders. The default backend is ev3.", (BACKEND, EMULATE, TASK, SEED)
    )
    parser.add_argument("--bind", metavar="ADDR", help="Default: every interface for a real robot, else loopback.")
    parser.add_argument("--port", metavar="N", type=int, default=DEFAULT_PORT, help="0 picks a free port.")
    parser.add_argument("--key", metavar="FILE", help="Made on first use. Default: in your configuration folder.")
    parser.add_argument("--latch", metavar="FILE", help="Where a stop is kept. Default: in your configuration folder.")
    parser.add_argument("--joystick", action="store_true", help="Also serve a pad plugged into this computer.")
    args = parser.parse_args()
    settings = robot_settings(parser.given(args), default_backend="ev3")
    if is_real(settings) and fill(BackendConfig, settings).backend == "ev3":
        with contextlib.suppress(OSError, AttributeError):
            os.setpriority(os.PRIO_PROCESS, 0, _MENU_PRIORITY)

    from robot import service, tls  # noqa: F401 (now, so that the first caller need not wait for them)
    from robot.address import join_address
    from robot.guard import Guard
    from robot.keys import default_key_path, read_or_make_key
    from robot.latch import default_latch_path
    from robot.server import EVERYWHERE, LOOPBACK, Server

    bind = args.bind or (EVERYWHERE if is_real(settings) else LOOPBACK)
    key = read_or_make_key(args.key or default_key_path())
    if args.joystick:
        from robot.joystick import GuardWithPad
    guard: Any = GuardWithPad(settings) if args.joystick else Guard(settings)
    with contextlib.closing(guard), contextlib.closing(Server(guard, key, bind, args.port)) as server:
        guard.latch.keep_in(args.latch or default_latch_path(settings, server.port))
        address = join_address(server.host, server.port)
        print_summary(args, {"host": server.host, "port": server.port}, f"listening on {address}")
        with contextlib.suppress(KeyboardInterrupt):
            if args.joystick:
                guard.watch_pad(meanwhile=server.serve_forever)
            else:
                server.serve_forever()


if __name__ == "__main__":
    run_command(main)
