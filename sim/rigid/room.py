"""An arena as MuJoCo's shapes, in metres. Its floor is at height 0."""

from __future__ import annotations

import math
from typing import Any

import mujoco

from sim.arena import CAN_DIAMETER_CM, WALL_THICKNESS_CM, ramp_outline

# Names of shapes: what the arena's paint lies on, and what is beneath a table.
FLOOR, CARPET = "arena floor", "arena carpet"
TABLE_HEIGHT_M = 0.3
STIFF = {"solref": [0.01, 1], "solimp": [0.95, 0.99, 0.001, 0.5, 2]}  # as hard a contact as the ticks allow
_WALL_HEIGHT_M, _CAN_HEIGHT_M = 0.25, 0.115
_SHAPE = mujoco.mjtGeom


def furnish(spec: mujoco.MjSpec, layout: dict[str, Any] | None, friction: float) -> list[Any]:
    """Adds the arena to a body's model, or an endless floor. Returns the cans."""

    def add(kind: Any, size: list[float], body: Any = spec.worldbody, is_floor: bool = False, **more: Any) -> None:
        # Of two shapes that touch, the higher priority or else the higher friction counts.
        surface = {"friction": [0, 0, 0], "priority": 0} if is_floor else {"friction": [friction, 0, 0], "priority": 1}
        body.add_geom(type=kind, size=size, contype=1, conaffinity=1, condim=3, **STIFF, **surface, **more)

    if layout is None:
        add(_SHAPE.mjGEOM_PLANE, [0, 0, 1], is_floor=True, name=FLOOR)
        return []
    width, height, up = layout["width_cm"] / 100, layout["height_cm"] / 100, _WALL_HEIGHT_M / 2
    if layout["edge"]:
        top = [width / 2, height / 2, TABLE_HEIGHT_M / 2]
        add(_SHAPE.mjGEOM_BOX, top, is_floor=True, name=FLOOR, pos=[*top[:2], -top[2]])
        add(_SHAPE.mjGEOM_PLANE, [0, 0, 1], is_floor=True, name=CARPET, pos=[0, 0, -TABLE_HEIGHT_M])
    else:
        add(_SHAPE.mjGEOM_PLANE, [0, 0, 1], is_floor=True, name=FLOOR)
        for x, y, inwards in ((0, 0, [1, 0]), (0, 0, [0, 1]), (width, 0, [-1, 0]), (0, height, [0, -1])):
            add(_SHAPE.mjGEOM_PLANE, [0, 0, 1], pos=[x, y, 0], zaxis=[*inwards, 0])
    for x, y, across, along in _in_metres(layout["boxes"]):
        add(_SHAPE.mjGEOM_BOX, [across / 2, along / 2, up], pos=[x + across / 2, y + along / 2, up])
    for x, y, diameter in _in_metres(layout["posts"]):
        add(_SHAPE.mjGEOM_CYLINDER, [diameter / 2, up, 0], pos=[x, y, up])
    for x1, y1, x2, y2 in _in_metres(layout["walls"]):
        size = [math.hypot(x2 - x1, y2 - y1) / 2, WALL_THICKNESS_CM / 200, up]
        add(_SHAPE.mjGEOM_BOX, size, pos=[(x1 + x2) / 2, (y1 + y2) / 2, up], quat=turned(math.atan2(y2 - y1, x2 - x1)))
    for number, ramp in enumerate(layout["ramps"]):
        base = [[x / 1000, y / 1000, 0.0] for x, y in ramp_outline(ramp)]
        corners = base + [[x, y, ramp[5] / 100] for x, y, _ in base[1:3]]
        name = f"{FLOOR} {number}"
        spec.add_mesh(name=name, uservert=[value for corner in corners for value in corner])
        add(_SHAPE.mjGEOM_MESH, [0, 0, 0], is_floor=True, name=name, meshname=name)
    cans = [spec.worldbody.add_body(pos=[x, y, _CAN_HEIGHT_M / 2]) for x, y in _in_metres(layout["cans"])]
    for can in cans:
        can.add_freejoint()
        size = [CAN_DIAMETER_CM / 200, _CAN_HEIGHT_M / 2, 0]
        add(_SHAPE.mjGEOM_CYLINDER, size, can, mass=layout["can_mass_g"] / 1000)
    return cans


def turned(radians: float) -> list[float]:
    """The quaternion of a turn about the vertical."""
    return [math.cos(radians / 2), 0.0, 0.0, math.sin(radians / 2)]


def _in_metres(shapes: list[list[float]]) -> list[list[float]]:
    return [[cm / 100 for cm in shape] for shape in shapes]
