"""tandem arena: draws an arena, and runs nothing."""

from __future__ import annotations

import io
import math
from pathlib import Path

from brain.store.pictures import ARENA_MARK, require_replaceable
from hw.support.cli import Parser, print_summary, run_command
from hw.support.config import fill
from hw.support.errors import UserError
from hw.support.files import write_atomically
from hw.support.settings import Settings
from robot.backends import sim_rover
from robot.open import robot_settings
from sim.arena import BUILT_IN, layout_of, start_of
from sim.rover_world import WorldConfig


def main() -> None:
    parser = Parser("arena", "Draw an arena as the simulator has it, with the robot at its start.")
    parser.add_argument("arena", help=f"{', '.join(sorted(BUILT_IN))}, or the path of an arena file.")
    parser.add_argument("--out", metavar="FILE", help="A PNG file. Default: NAME-arena.png.")
    args = parser.parse_args()
    settings = robot_settings({"arena": args.arena})
    path = Path(args.out or f"{Path(args.arena).stem}-arena.png")
    if path.suffix.lower() != ".png":
        raise UserError("--out takes the name of a PNG file, such as arena.png.")
    require_replaceable(path, ARENA_MARK, "--out")
    write_atomically(path, picture_of(settings))
    print_summary(args, {"file": str(path)}, f"Drawn in {path}")


def picture_of(settings: Settings) -> bytes:
    from matplotlib.patches import Circle

    from brain.report.arena import draw_arena
    from brain.report.page import COLOURS, new_figure

    config = fill(WorldConfig, settings)
    layout, start = layout_of(config.arena), start_of(config.arena, *config.light)
    sim_rover.open_device(settings)  # which finds a bad start
    figure = new_figure(9, 1.2 + 8 * min(1.2, layout["height_cm"] / layout["width_cm"]))
    axes = figure.subplots()
    draw_arena(axes, config.arena)
    title = f"{layout['name']}: {layout['width_cm']:.4g} × {layout['height_cm']:.4g} cm"
    if not start:
        title += ", with a random start"
    else:
        x, y, heading, radius = start[0] / 10, start[1] / 10, start[2], config.chassis.robot_radius_mm / 10
        axes.add_patch(Circle((x, y), radius, color=COLOURS[0], alpha=0.6, zorder=3))
        ahead = 1.8 * radius * math.cos(heading), 1.8 * radius * math.sin(heading)
        axes.arrow(x, y, *ahead, width=radius / 8, length_includes_head=True, color=COLOURS[0], zorder=3)
    axes.set_title(title, parse_math=False)
    axes.set(xlabel="cm", ylabel="cm")
    file = io.BytesIO()
    figure.savefig(file, format="png", metadata={"Software": ARENA_MARK})
    return file.getvalue()


if __name__ == "__main__":
    run_command(main)
