"""python -m robot.serve: lets a brain on another computer drive this robot."""

from __future__ import annotations

import contextlib
from typing import Any

from hw.support.cli import Parser, print_summary, run_command
from hw.support.settings import SEED
from robot.backends import BACKEND, EMULATE, TASK, is_real
from robot.open import robot_settings
from robot.protocol import DEFAULT_PORT


def main() -> None:
    parser = Parser(
        "robot.serve", "Serve a robot to key holders. The default backend is ev3.", (BACKEND, EMULATE, TASK, SEED)
    )
    parser.add_argument("--bind", metavar="ADDR", help="Default: every interface for a real robot, else loopback.")
    parser.add_argument("--port", metavar="N", type=int, default=DEFAULT_PORT, help="0 picks a free port.")
    parser.add_argument("--key", metavar="FILE", help="Made on first use. Default: in your configuration folder.")
    parser.add_argument("--joystick", action="store_true", help="Also serve a pad plugged into this computer.")
    args = parser.parse_args()
    settings = robot_settings(parser.given(args), default_backend="ev3")

    from robot.guard import Guard
    from robot.keys import default_key_path, read_or_make_key
    from robot.server import Server

    bind = args.bind or ("0.0.0.0" if is_real(settings) else "127.0.0.1")
    key = read_or_make_key(args.key or default_key_path())
    if args.joystick:
        from robot.joystick import GuardWithPad
    guard: Any = GuardWithPad(settings) if args.joystick else Guard(settings)
    with contextlib.closing(guard), contextlib.closing(Server(guard, key, bind, args.port)) as server:
        print_summary(args, {"host": bind, "port": server.port}, f"listening on {bind}:{server.port}")
        with contextlib.suppress(KeyboardInterrupt):
            if args.joystick:
                guard.watch_pad(meanwhile=server.serve_forever)
            else:
                server.serve_forever()


if __name__ == "__main__":
    run_command(main)
