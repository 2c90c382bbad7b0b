"""The simulated body of a task file whose MODEL is a function: Tandem turns its motors, and the file does the rest."""

from __future__ import annotations

from typing import Any

from brain.core.settings import RunConfig, RunSettings
from brain.files.program import Program, hint
from brain.files.programs import Programs
from brain.files.task import is_number
from brain.tasks.catalogue import script_named
from hw.motors import FREE, JOINT, Motors, joint_speed, joint_top_deg_s, motors_of
from hw.rover import Reading
from hw.senses import FIELDS
from hw.support.config import fill
from hw.support.settings import Settings
from sim.rover import BATTERY_V
from sim.simulated import Simulated

_SLICE_S = 0.02
_AT_REST = Reading(False, False, None, None, 0.0, 0.0, BATTERY_V, "", blocked=False)


def program_with_physics(settings: Settings) -> Program | None:
    if not isinstance(settings, RunSettings):  # a robot alone, with no task
        return None
    script = script_named(fill(RunConfig, settings).task, settings.files)
    if script is None or "MODEL" not in script.lines:
        return None
    program = Programs(settings).of(script.name, script.text)
    return program if callable(program.names["MODEL"]) else None


class OwnPhysics(Simulated, Motors):
    def __init__(self, settings: Settings, program: Program) -> None:
        self._program, self._physics = program, program.function("MODEL", "world, seconds")
        self._motors = {motor.port.lower() + "_deg": motor for motor in motors_of(settings)}
        self._driven = [field for field, motor in self._motors.items() if motor.role != FREE]
        sensed = [field for sense in settings["senses"] for field in FIELDS[sense] if field in Reading._fields]
        self._fields = [*self._motors, *sensed]
        own = program.names.get("WORLD", {})
        if not (isinstance(own, dict) and all(map(is_number, own.values()))):
            raise program.script.mistake(program.script.line_of("WORLD"), 'WORLD names numbers, like {"speed": 0}.')
        self._start = {**dict.fromkeys([*self._fields, "x_mm"], 0.0), **own}
        super().__init__(settings)

    def reset(self, seed: int) -> None:
        self._time_s = 0.0
        self.put_back()

    def put_back(self) -> Reading:
        self.world, self._deg_s = dict(self._start), [0.0] * len(self._driven)
        return self.read()

    def read(self) -> Reading:
        sensed = {field: _as_read(field, self.world[field]) for field in self._fields}
        return _AT_REST._replace(time_s=self._time_s, **sensed)

    def move(self, *values: float) -> Reading:
        self.spend(values[-1])
        self._let_pass(self.settings["thinking_s"], ())
        self._let_pass(values[-1], values[:-1])
        return self.read()

    def truth(self) -> tuple[float, ...]:
        return float(self.world["x_mm"]), 0.0, 0.0

    def snapshot(self) -> Any:
        return {"world": dict(self.world), "deg_s": list(self._deg_s), "time_s": self._time_s}

    def restore(self, snapshot: Any) -> None:
        self.world, self._deg_s, self._time_s = dict(snapshot["world"]), list(snapshot["deg_s"]), snapshot["time_s"]

    def _let_pass(self, seconds: float, orders: tuple[float, ...]) -> None:
        """Without orders, joints stand and the other motors turn on, as they do between two steps on a brick."""
        slices = max(1, round(seconds / _SLICE_S))
        slice_s, top_deg_s = seconds / slices, joint_top_deg_s(self.settings)
        response = slice_s / max(slice_s, self.settings["motor_lag_s"] + 0.5 * slice_s, 1e-9)
        for _ in range(slices if seconds else 0):
            for number, field in enumerate(self._driven):
                if self._motors[field].role == JOINT:
                    wanted = joint_speed(orders[number] - self.world[field], top_deg_s) if orders else 0.0
                else:
                    wanted = orders[number] if orders else self._deg_s[number]
                self._deg_s[number] += response * (wanted - self._deg_s[number])
                self.world[field] += self._deg_s[number] * slice_s
            self._program.call(self._physics, self.world, slice_s)
        self._time_s += seconds
        self._check_world()

    def _check_world(self) -> None:
        for name, value in self.world.items():
            if name not in self._start:
                problem = f"world has no {name!r:.60}.{hint(name, self._start) or ' List it in WORLD.'}"
            elif not is_number(value):
                problem = f"world[{name!r}] became {value!r:.60}. It must stay a number."
            else:
                continue
            raise self._program.script.mistake(self._program.script.line_of(self._physics.__name__), problem)


def _as_read(field: str, value: float) -> Any:
    """As coarse as the real sensor gives it."""
    if field.startswith(("bumped", "touching")):
        return bool(value)
    if field.endswith("_cm"):
        return round(10 * value) / 10
    return float(round(value)) if field[1:] == "_deg" else round(value)
