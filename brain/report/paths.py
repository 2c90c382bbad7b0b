"""The figure of where the robot drove, early in a run and late."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from brain.report.arena import draw_arena
from brain.report.page import COLOURS, new_figure
from hw.motors import FREE
from hw.support.cli import counted
from hw.support.settings import Settings
from hw.support.tables import MAX_LOG_BYTES, Table

SHOWN_STEPS = 200
_ROVER_COLUMNS = ("x_mm", "y_mm", "left_mm", "right_mm", "bumped")
_SHOWN_MOVES = 30


def paths_figure(folder: Path, steps: int, settings: Settings) -> tuple[Figure, str]:
    """The figure of a run that long, and its caption."""
    if settings.get("body") == "motors":
        return _motors_figure(folder, settings)
    log = Table(folder / "steps.csv", _ROVER_COLUMNS, MAX_LOG_BYTES)
    log.leave_out(range(SHOWN_STEPS, steps - SHOWN_STEPS))
    names = [name for name in (*_ROVER_COLUMNS, "ended") if name in log.columns]
    x_mm, y_mm, left_mm, right_mm, bumped, *endings = np.array(log.arrays(names))
    ended = endings[0] > 0 if endings else np.zeros(len(bumped), bool)
    known = not np.isnan(x_mm).all()
    if not known:
        heading = np.cumsum(right_mm - left_mm) / settings["track_mm"]
        forward_mm = (left_mm + right_mm) / 2
        x_mm, y_mm = np.cumsum(forward_mm * np.cos(heading)), np.cumsum(forward_mm * np.sin(heading))
    shown = max(1, min(SHOWN_STEPS, len(bumped) // 2))
    figure = new_figure(11, 5, layout=None)
    panels = figure.subplots(
        1, 2, gridspec_kw={"left": 0.07, "right": 0.98, "top": 0.9, "bottom": 0.12, "wspace": 0.15}
    )
    for axes, when, part in zip(panels, ("First", "Last"), (slice(shown), slice(-shown, None))):
        x, y, hit = x_mm[part] / 10, y_mm[part] / 10, bumped[part] > 0
        if known:
            draw_arena(axes, settings["arena"])
        breaks = np.flatnonzero(ended[part]) + 1
        axes.plot(np.insert(x, breaks, np.nan), np.insert(y, breaks, np.nan), color=COLOURS[0], linewidth=1.4)
        axes.plot(x[breaks - 1], y[breaks - 1], "s", color=COLOURS[1], markersize=6)
        axes.plot(x[:1], y[:1], "o", color=COLOURS[2], markersize=10)
        axes.plot(x[hit], y[hit], "X", color=COLOURS[1], markersize=11, markeredgecolor="white")
        count, what = (len(breaks), "ending") if ended.any() else (int(hit.sum()), "bump")
        axes.set_title(f"{when} {shown} steps: {counted(count, what)}", y=1.0)
        axes.set(aspect="equal", xlabel="cm")
    caption = "The line follows the middle of the robot from the green dot. Each cross is a bump."
    if ended.any():
        caption += " Each square is the end of an episode."
    if not known:
        caption += " It is worked out from the wheels' turning, so it drifts."
    return figure, caption


def _motors_figure(folder: Path, settings: Settings) -> tuple[Figure, str]:
    ports = [port for port, role, *_ in settings["motors"] if role != FREE]
    names = ["x_mm", "reward", *[port.lower() + "_deg" for port in ports]]
    x_mm, rewards, *angles = np.array(Table(folder / "steps.csv", names, MAX_LOG_BYTES).arrays(names))
    numbers, known = np.arange(1, len(rewards) + 1), not np.isnan(x_mm).all()
    figure = new_figure(11, 5)
    progress, gait = figure.subplots(1, 2)
    progress.plot(numbers, x_mm / 10 if known else np.cumsum(rewards), color=COLOURS[0])
    progress.set(title="How far it got", xlabel="Step", ylabel="cm from its start" if known else "Reward so far")
    for port, angle, colour in zip(ports, angles, COLOURS):
        gait.plot(numbers[-_SHOWN_MOVES:], angle[-_SHOWN_MOVES:], "o-", color=colour, label=f"Motor {port}")
    gait.set(title="Its last moves", xlabel="Step", ylabel="Degrees")
    figure.legend(loc="outside lower right", ncols=len(ports))
    return figure, "A steeper line is a faster robot. Angles that repeat are a gait."
