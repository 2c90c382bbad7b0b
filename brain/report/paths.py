"""The figure of where the robot drove, early in a run and late."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from brain.analysis.curves import PLACE_COLUMNS, REWARD, Log, column_of, is_last_of_episode, places_in
from brain.analysis.scores import Score
from brain.analysis.task_scores import POINTS, TaskScores
from brain.core import tallies
from brain.report.arena import CAN_COLOUR, draw_arena
from brain.report.page import COLOURS, new_figure
from hw.motors import FREE
from hw.support.settings import Settings
from hw.support.tables import MAX_LOG_BYTES, Table
from sim.arena import CAN_DIAMETER_CM

SHOWN_STEPS = 200
_ROVER_COLUMNS = (*PLACE_COLUMNS, "bumped")
_SHOWN_MOVES = 30
_PUSHED_CM = 1.0


def paths_figure(folder: Path, steps: Log, settings: Settings, scores: TaskScores) -> tuple[Figure, str]:
    """The figure, and its caption. `steps` has the columns of the task's scores."""
    if settings.get("body") == "motors":
        return _motors_figure(folder, steps, settings, scores)
    if settings.get("body") == "arm":
        return _arm_figure(folder, steps)
    count, counted = len(steps[REWARD]), _counted_score(steps, scores)
    log = Table(folder / "steps.csv", _ROVER_COLUMNS, MAX_LOG_BYTES)
    log.leave_out(range(SHOWN_STEPS, count - SHOWN_STEPS))
    ends = dict(zip(_ROVER_COLUMNS, np.array(log.arrays(_ROVER_COLUMNS))))
    x_mm, y_mm = places_in(ends, settings)
    bumped, over, known = ends["bumped"], is_last_of_episode(steps), not np.isnan(ends["x_mm"]).all()
    truth = _truth_in(folder, count, settings)
    shown = max(1, min(SHOWN_STEPS, len(bumped) // 2))
    figure = new_figure(11, 5, layout=None)
    panels = figure.subplots(
        1, 2, gridspec_kw={"left": 0.07, "right": 0.98, "top": 0.9, "bottom": 0.12, "wspace": 0.15}
    )
    for axes, when, part in zip(panels, ("First", "Last"), (slice(shown), slice(-shown, None))):
        x, y, hit = x_mm[part] / 10, y_mm[part] / 10, (bumped[part] > 0) & scores.asks_for("collisions")
        if known:
            draw_arena(axes, settings["arena"])
        breaks = np.flatnonzero(over[part]) + 1
        axes.plot(np.insert(x, breaks, np.nan), np.insert(y, breaks, np.nan), color=COLOURS[0], linewidth=1.4)
        axes.plot(x[breaks - 1], y[breaks - 1], "s", color=COLOURS[1], markersize=6)
        axes.plot(x[:1], y[:1], "o", color=COLOURS[2], markersize=10)
        axes.plot(x[hit], y[hit], "X", color=COLOURS[1], markersize=11, markeredgecolor="white")
        if truth:
            _draw_truth(axes, {name: values[part] for name, values in truth.items()}, x, y, breaks)
        total = counted.text(steps[column_of(counted.name) or REWARD][part].sum())
        axes.set_title(f"{when} {shown} steps. {counted.title:.20}: {total}", y=1.0)
        axes.set(aspect="equal", xlabel="cm")
    caption = "The line follows the middle of the robot from the green dot."
    if scores.asks_for("collisions"):
        caption += " Each cross is a bump."
    if over.any():
        caption += " Each square is the end of an episode."
    if truth and truth["falls"].any():
        caption += " Each triangle is a fall."
    if "can1_x_mm" in truth:
        caption += " Each ring is where a can began, and each disc is where it was pushed to."
    if not known:
        caption += " It is worked out from the wheels' turning, so it drifts."
    return figure, caption


def _truth_in(folder: Path, count: int, settings: Settings) -> Log:
    """Of the first and the last steps in a world of rigid bodies. `falls` are each step's own."""
    names = tallies.columns_of(settings)
    if not (names and (folder / tallies.LOG).exists()):
        return {}
    truth = dict(zip(names, np.array(Table(folder / tallies.LOG, names, MAX_LOG_BYTES).arrays(names))[:, :count]))
    truth["falls"] = np.diff(truth["falls"], prepend=0) > 0
    kept = np.r_[: min(count, SHOWN_STEPS), max(SHOWN_STEPS, count - SHOWN_STEPS) : count]
    return {name: values[kept] for name, values in truth.items()} if len(truth["step"]) == count else {}


def _draw_truth(axes: Axes, truth: Log, x: np.ndarray, y: np.ndarray, breaks: np.ndarray) -> None:
    axes.plot(x[truth["falls"]], y[truth["falls"]], "v", color="black", markersize=12, markeredgecolor="white")
    places = [values / 10 for name, values in truth.items() if name.endswith("_mm")]
    for can_x, can_y in zip(places[::2], places[1::2]):
        for track in filter(len, np.split(np.column_stack([can_x, can_y]), breaks)):
            if np.ptp(track, axis=0).max() > _PUSHED_CM:
                axes.plot(*track.T, color=CAN_COLOUR, linewidth=1, linestyle=":")
                axes.add_patch(Circle(track[-1], CAN_DIAMETER_CM / 2, color=CAN_COLOUR))


def _counted_score(steps: Log, scores: TaskScores) -> Score:
    """The first of the task's scores that can be counted in a part of the run, and is not its points."""
    return next((score for score in scores.asked if column_of(score.name) in steps.keys() - {REWARD}), POINTS)


def _motors_figure(folder: Path, steps: Log, settings: Settings, scores: TaskScores) -> tuple[Figure, str]:
    ports = [port for port, role, *_ in settings["motors"] if role != FREE]
    names = ["x_mm", *[port.lower() + "_deg" for port in ports]]
    x_mm, *angles = np.array(Table(folder / "steps.csv", names, MAX_LOG_BYTES).arrays(names))
    numbers, caption = np.arange(1, len(x_mm) + 1), "The second chart shows where each motor stood after each step."
    figure = new_figure(11, 5)
    progress, gait = figure.subplots(1, 2)
    if scores.asks_for("made_good_m") and not np.isnan(x_mm).all():
        progress.plot(numbers, x_mm / 10, color=COLOURS[0])
        progress.set(title="How far it got", xlabel="Step", ylabel="cm from its start")
        caption = "A steeper line is a faster robot. Angles that repeat are a gait."
    else:
        score = _counted_score(steps, scores)
        progress.plot(numbers, np.cumsum(steps[column_of(score.name) or REWARD]), color=COLOURS[0])
        progress.set(title=f"{score.title} so far", xlabel="Step")
    for port, angle, colour in zip(ports, angles, COLOURS):
        gait.plot(numbers[-_SHOWN_MOVES:], angle[-_SHOWN_MOVES:], "o-", color=colour, label=f"Motor {port}")
    gait.set(title="Its last moves", xlabel="Step", ylabel="Degrees")
    figure.legend(loc="outside lower right", ncols=len(ports))
    return figure, caption


def _arm_figure(folder: Path, steps: Log) -> tuple[Figure, str]:
    names = ["x_mm", "y_mm", "z_mm"]
    places = np.array(Table(folder / "steps.csv", names, MAX_LOG_BYTES).arrays(names))
    numbers, over, shown = np.arange(1, places.shape[1] + 1), is_last_of_episode(steps), 2 * _SHOWN_MOVES
    figure = new_figure(11, 4)
    for axes, when, part in zip(
        figure.subplots(1, 2, sharey=True), ("First", "Last"), (slice(shown), slice(-shown, None))
    ):
        for axis, mm, colour in zip("XYZ", places, COLOURS):
            axes.plot(numbers[part], mm[part], ".-", color=colour, label=axis)
        for number in numbers[part][over[part]]:
            axes.axvline(number + 0.5, color="grey", linewidth=0.8)
        axes.set(title=f"{when} {len(numbers[part])} steps", xlabel="Step", ylabel="mm from the centre")
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside lower right", ncols=3)
    return figure, "Where the tool was after each step. Each grey line is the end of an episode."
