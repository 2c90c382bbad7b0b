"""tandem xrc: the emulated controller and scale on their own, in real time, for any program to talk to."""

from __future__ import annotations

import json
import re
from contextlib import suppress
from pathlib import Path

from hw.support.cli import Parser, print_summary, run_command
from hw.support.config import flattened
from hw.support.errors import UserError
from hw.support.files import write_atomically
from hw.support.settings import SEED, resolve
from sim.xrc.cell import Cell
from sim.xrc.ports import PtyPort, SocketPort, serve_forever
from sim.xrc.settings import CELL_SETTINGS, STAND_INS, cell_config
from sim.xrc.wire import Clock

_SMALL_BOX_MM = [-100.0, 100.0] * 3  # since people will copy it
_OWN_FIRST_LINE = re.compile(rb'controller_port = "(socket://127\.0\.0\.1:|/dev/pts/|/dev/ttys\d)')


def main() -> None:
    parser = Parser("xrc", "Emulate an XRC controller and a scale. Prints their ports as settings.", (SEED,))
    parser.add_argument("--port", metavar="N", type=int, default=0, help="The controller's TCP port. Default: any.")
    parser.add_argument("--scale-port", metavar="N", type=int, default=0, dest="scale", help="The scale's TCP port.")
    parser.add_argument("--pty", action="store_true", help="Use pseudo-terminals, not local sockets.")
    parser.add_argument("--paced", action="store_true", help="Make bytes take as long as on real lines (9600 baud).")
    parser.add_argument("--save", metavar="FILE", help="Also write the settings to this file, for --config.")
    args = parser.parse_args()
    given = parser.given(args)
    config = cell_config(resolve(CELL_SETTINGS, given), STAND_INS | {"workspace_mm": _SMALL_BOX_MM})
    if args.save:
        _require_replaceable(Path(args.save))
    cell = Cell(config, Clock(real_time=True), args.paced)
    wires = (cell.controller_wire, args.port), (cell.scale_wire, args.scale)
    ports = [PtyPort(wire) if args.pty else SocketPort(wire, port) for wire, port in wires]
    rig = {"controller_port": ports[0].name, "scale_port": ports[1].name}
    emulated = flattened(config.rig)
    for name in ("scale_protocol", *STAND_INS, *given):  # the driver must agree with the emulator
        if name in emulated:
            rig.setdefault(name, emulated[name])
    text = "\n".join(f"{name} = {json.dumps(value)}" for name, value in rig.items())
    if args.save:
        write_atomically(args.save, text + "\n")
    print_summary(args, rig, text)
    with suppress(KeyboardInterrupt):
        serve_forever(ports)


def _require_replaceable(path: Path) -> None:
    if path.exists() and not _OWN_FIRST_LINE.match(path.read_bytes()):
        raise UserError(f"{path} exists, and is not an emulator's settings. Give --save another name.")


if __name__ == "__main__":
    run_command(main)
