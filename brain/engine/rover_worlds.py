"""Worlds other than the one that a rover's settings describe: for pretraining, and for the standard test drive."""

from __future__ import annotations

import math
from random import Random
from typing import Any

from brain.core.settings import RunSettings
from hw.senses import extra_fields
from hw.support.settings import Settings
from sim import rover_world
from sim.arena import layout_of, parse_arena

# A setting is multiplied by up to this, or divided by it.
_FACTORS = {
    "track_mm": 1.2,
    "robot_radius_mm": 1.15,
    "wheel_slip": 2.0,
    "motor_lag_s": 1.6,
    "thinking_s": 2.0,
    "ir_noise_percent": 2.0,
    "ir_wild_rate": 1.6,
    "ir_surface_factor": 1.4,
    "ultrasonic_noise_cm": 2.0,
    "ultrasonic_slant_deg": 1.2,
    "ir_slant_dimming": 1.5,
    "ir_beam_deg": 1.4,
    "ultrasonic_cone_deg": 1.3,
    "echo_loss_rate": 1.6,
}
# Unless they were given, as after a calibration, these are guesses that nobody has checked.
_UNMEASURED = {"ultrasonic_slant_deg": 1.6, "ir_slant_dimming": 3.0}
_OF_A_COLOUR_SENSOR = {"light_ahead_mm": 1.15, "light_spot_mm": 1.3, "light_noise_percent": 3.0}
_BUMPER_WIDTHS = 0.0, 1.4  # as shares of the track
_MISMATCH_SPREAD = 0.05
_ARENA_FACTOR = 1.2
_DESCRIBED = {setting.name: setting for setting in (*rover_world.SETTINGS, *rover_world.SENSE_SETTINGS)}
_CM2_AN_OBSTACLE = 8000  # at the most crowded
_EMPTY = layout_of("empty")
_MARKINGS = ("tapes", "patches", "lamp", "picture")
_LENGTHS = ("width_cm", "height_cm", "boxes", "posts", "walls", "tapes", "tape_bend_cm", "patches", "lamp")

# Changing these changes every published test drive.
_STANDARD_ARENAS: tuple[dict[str, Any], ...] = (
    {"width_cm": 220, "height_cm": 160, "boxes": [[50, 90, 35, 25], [140, 45, 25, 35]]},
    {"width_cm": 260, "height_cm": 170, "posts": [[65, 60, 16], [130, 115, 20], [195, 55, 16]]},
    {"width_cm": 280, "height_cm": 200, "walls": [[100, 0, 100, 90], [190, 120, 190, 200]]},
    {"width_cm": 230, "height_cm": 230, "boxes": [[0, 140, 90, 90], [140, 60, 30, 30]]},
)


def varied(settings: RunSettings, rng: Random) -> RunSettings:
    """A robot somewhat like this one, in an arena like the chosen one, or in any if none was chosen."""
    factors = {**_FACTORS, **_OF_A_COLOUR_SENSOR} if extra_fields(settings["senses"]) else _FACTORS
    factors = factors | {name: most for name, most in _UNMEASURED.items() if name not in settings.set_by}
    like = {name: settings[name] * _factor(most, rng) for name, most in factors.items()}
    like = {name: min(value, _DESCRIBED[name].high) if name in _DESCRIBED else value for name, value in like.items()}
    like["wheel_mismatch"] = settings["wheel_mismatch"] + rng.uniform(-_MISMATCH_SPREAD, _MISMATCH_SPREAD)
    if "bumper_width_mm" not in settings.set_by:
        like["bumper_width_mm"] = rng.uniform(*_BUMPER_WIDTHS) * like["track_mm"]
    is_chosen = "arena" in settings.set_by
    arena = _arena_like(layout_of(settings["arena"]), rng) if is_chosen else any_arena(rng)
    return settings | like | {"arena": arena}


def standard_worlds(settings: Settings) -> list[Settings]:
    """The simulator's usual robot in four arenas. The task keeps its sensors' places, and a marked floor."""
    usual = {setting.name: setting.default for setting in rover_world.SETTINGS}
    if any(map(layout_of(settings["arena"]).get, _MARKINGS)):
        return [{**usual, "arena": settings["arena"]}]
    return [{**usual, "arena": parse_arena(arena)} for arena in _STANDARD_ARENAS]


def _factor(most: float, rng: Random) -> float:
    return math.exp(rng.uniform(-1, 1) * math.log(most))


def any_arena(rng: Random) -> dict[str, Any]:
    width, height = rng.uniform(130, 280), rng.uniform(100, 200)
    layout = {**_EMPTY, "width_cm": width, "height_cm": height, "boxes": [], "posts": [], "walls": []}
    for _ in range(rng.randint(1, round(width * height / _CM2_AN_OBSTACLE))):
        x, y, kind = rng.uniform(10, width - 30), rng.uniform(10, height - 30), rng.random()
        if kind < 0.6:
            layout["boxes"].append([x, y, rng.uniform(15, 50), rng.uniform(15, 50)])
        elif kind < 0.85:
            layout["posts"].append([x, y, rng.uniform(10, 25)])
        else:
            layout["walls"].append([x, 0.0, x, rng.uniform(0.2, 0.5) * height])
    return layout


def _arena_like(layout: dict[str, Any], rng: Random) -> dict[str, Any]:
    """Larger or smaller, and half the time with its tapes followed the other way round."""
    if layout.get("picture"):
        return layout
    factor = _factor(_ARENA_FACTOR, rng)
    like = {name: _scaled(value, factor) if name in _LENGTHS else value for name, value in layout.items()}
    like["start"] = _scaled(layout["start"][:2], factor) + layout["start"][2:]
    if like.get("tapes") and not like["start"] and rng.random() < 0.5:
        like["tapes"] = [tape[1::-1] + tape[:1:-1] for tape in like["tapes"]]
    return like


def _scaled(value: Any, factor: float) -> Any:
    if isinstance(value, list):
        return [_scaled(item, factor) for item in value]
    return value if isinstance(value, str) else value * factor
