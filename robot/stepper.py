"""Gives any arm the steps of a task. It stands between the guard and the device.

A step is made of the device's own jogs, so the box, the slow speed and the stop all hold for it.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from hw.arm import CENTRE, GRIPPER, INPUT_FIELDS, INPUTS, PROBE, SCALE, Arm, ArmReading, Move, StepperConfig

_RETURN_MM_S = 100.0
_WAY_BLOCKED = "The arm's probe touched something on the way to the centre. Clear that way."
_STILL_TOUCHING = "The arm's probe is touching something, or its wire is broken. Free it with the pendant."


class Stepper:
    """Has every method of the arm that it is given, and `step` and `put_back`."""

    def __init__(self, arm: Arm, config: StepperConfig) -> None:
        self._arm, self._config, self._box = arm, config, config.box_mm
        self._last: ArmReading | None = None  # None while the place is unknown
        self._tare_g: float | None = None
        self._probe_is_free = False  # known to be, where the arm is now

    def __getattr__(self, name: str) -> Any:
        if name in ("jog", "refill", "shake"):
            self._forget_place()
        return getattr(self._arm, name)

    def read(self) -> ArmReading:
        self._forget_place()
        return self._sensed(bumped=False)

    def step(self, x_mm: float, y_mm: float, z_mm: float, grip: float, seconds: float) -> ArmReading:
        """Moves by that much, and then closes the gripper if `grip` is 1, or opens it if that is -1."""
        here, length_mm = self._reading().offset_mm, math.hypot(x_mm, y_mm, z_mm)
        target = [round(mm + by, 3) for mm, by in zip(here, (x_mm, y_mm, z_mm))]
        # An arm that begins outside the task's box may come towards it.
        blocked = _excess_mm(target, self._box) > _excess_mm(here, self._box)
        bumped = bool(length_mm) and not blocked and not self._feel_way_to(target, length_mm / seconds)
        if grip and not (blocked or bumped):
            self._arm.grip(grip > 0)
        if grip or blocked or not length_mm:
            self._arm.wait(seconds)
        return self._sensed(bumped, blocked)

    def put_back(self) -> ArmReading:
        """Opens the gripper, rises to the centre's height if it is lower, and goes to the centre."""
        if GRIPPER in self._config.senses:
            self._arm.grip(False)
        x_mm, y_mm, z_mm = self._reading().offset_mm
        for corner in ((x_mm, y_mm, max(z_mm, 0.0)), CENTRE):
            start = self._reading().offset_mm
            hops = math.ceil(math.dist(start, corner) / self._config.longest_step_mm)
            for hop in range(1, hops + 1):
                target = [round(old + (new - old) * hop / hops, 3) for old, new in zip(start, corner)]
                if not self._feel_way_to(target, _RETURN_MM_S):
                    self._arm.call_for_help(_WAY_BLOCKED)
        self._arm.lay_out()
        self._tare_g = None
        return self.read()

    def reset(self, seed: int) -> None:
        self._forget_place()
        self._tare_g = None
        self._arm.reset(seed)

    def snapshot(self) -> Any:
        world = self._arm.snapshot()
        return world if world is None or self._tare_g is None else {"arm": world, "tare_g": self._tare_g}

    def restore(self, snapshot: Any) -> None:
        self._forget_place()
        if isinstance(snapshot, dict) and "tare_g" in snapshot:
            snapshot, self._tare_g = snapshot["arm"], snapshot["tare_g"]
        self._arm.restore(snapshot)

    def _forget_place(self) -> None:
        self._last, self._probe_is_free = None, False

    def _reading(self) -> ArmReading:
        self._last = self._last or self._arm.read()
        return self._last

    def _feel_way_to(self, target: Sequence[float], speed_mm_s: float) -> bool:
        """Says whether it got there. If the probe touches there, it goes back."""
        start, feels = self._reading().offset_mm, PROBE in self._config.senses
        if feels and not self._probe_is_free:
            self._require_free_probe()
        self._jog(target, speed_mm_s)
        touches = feels and self._arm.is_touching()
        if touches:
            self._jog(start, speed_mm_s)
            self._require_free_probe()
        self._probe_is_free = True
        return not touches

    def _jog(self, target: Sequence[float], speed_mm_s: float) -> None:
        self._forget_place()
        arm = self._config.arm
        # It may have stood a hair outside the box.
        x, y, z = (min(max(mm, low), high) for mm, low, high in zip(target, arm.limits_mm[::2], arm.limits_mm[1::2]))
        self._last = self._arm.jog(Move(x, y, z, min(max(1.0, speed_mm_s), arm.max_arm_speed_mm_s)))

    def _require_free_probe(self) -> None:
        if self._arm.is_touching():
            self._arm.call_for_help(_STILL_TOUCHING)

    def _sensed(self, bumped: bool, blocked: bool = False) -> ArmReading:
        senses, arm, reading = self._config.senses, self._arm, self._reading()
        sensed: dict[str, Any] = dict(zip(("x_mm", "y_mm", "z_mm"), (round(mm, 1) + 0.0 for mm in reading.offset_mm)))
        if SCALE in senses:
            grams = arm.weigh()
            self._tare_g = grams if self._tare_g is None else self._tare_g
            sensed["weight_g"] = round(grams - self._tare_g, 1) + 0.0
        if INPUTS in senses:
            sensed.update(zip(INPUT_FIELDS, arm.read_inputs()))
        if GRIPPER in senses:
            sensed["gripping"] = arm.is_gripping()
        return reading._replace(bumped=bumped, blocked=blocked, **sensed)


def _excess_mm(place: Sequence[float], box: Sequence[float]) -> float:
    return sum(max(0.0, low - mm, mm - high) for mm, low, high in zip(place, box[::2], box[1::2]))
