"""The simulated body of a task file whose MODEL is a function: Tandem turns its motors, and the file does the rest."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from brain.core.settings import RunConfig, RunSettings
from brain.files.program import Program, hint
from brain.files.programs import Programs
from brain.files.task import is_number
from brain.tasks.catalogue import script_named
from hw.motors import FREE, JOINT, Motors, joint_speed, joint_top_deg_s, motors_of
from hw.rover import Reading
from hw.senses import FIELDS, SensesConfig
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


class OwnWorld:
    """The file's `world`. The simulator and the emulated brick both turn its motors: see `sim.surroundings`."""

    def __init__(self, settings: Settings, program: Program) -> None:
        self._program, self._physics = program, program.function("MODEL", "world, seconds")
        self._roles = {motor.port: motor.role for motor in motors_of(settings)}
        self._senses = fill(SensesConfig, settings)
        sensed = [field for sense in self._senses.names for field in FIELDS[sense] if field in Reading._fields]
        self.fields = [*map(_field_of, self._roles), *sensed]
        own = program.names.get("WORLD", {})
        if not (isinstance(own, dict) and all(map(is_number, own.values()))):
            raise program.script.mistake(program.script.line_of("WORLD"), 'WORLD names numbers, like {"speed": 0}.')
        self._start = {**dict.fromkeys([*self.fields, "x_mm"], 0.0), **own}

    def reset(self, seed: int) -> None:
        self._angles, self._due_s = dict.fromkeys(self._roles, 0.0), 0.0
        self.put_back()

    def put_back(self) -> None:
        self.numbers = dict(self._start)

    def let_pass(self, seconds: float) -> None:
        self._program.call(self._physics, self.numbers, seconds)
        for name, value in self.numbers.items():
            if name not in self._start:
                problem = f"world has no {name!r:.60}.{hint(name, self._start) or ' List it in WORLD.'}"
            elif not is_number(value):
                problem = f"world[{name!r}] became {value!r:.60}. It must stay a number."
            else:
                continue
            raise self._program.script.mistake(self._program.script.line_of(self._physics.__name__), problem)

    def follow(self, angles: Mapping[str, float], seconds: float) -> dict[str, float]:
        numbers = self.numbers
        for port, role in self._roles.items():
            turned_deg, self._angles[port] = angles[port] - self._angles[port], angles[port]
            numbers[_field_of(port)] = angles[port] if role == JOINT else numbers[_field_of(port)] + turned_deg
        free = {port: numbers[_field_of(port)] for port, role in self._roles.items() if role == FREE}
        self._due_s += seconds
        while self._due_s >= _SLICE_S:
            self._due_s -= _SLICE_S
            self.let_pass(_SLICE_S)
        return {port: numbers[_field_of(port)] - before for port, before in free.items()}

    def truth(self) -> tuple[float, ...]:
        return float(self.numbers["x_mm"]), 0.0, 0.0

    def pressed(self, which: int) -> bool:
        return self._sensed("touching{}", which) or (not which and self._sensed("bumped"))

    def ranges(self, which: int, since_s: float) -> tuple[int, float]:
        return self._sensed("ir{}_percent", which), self._sensed("ultrasonic{}_cm", which)

    def reflected(self, which: int) -> int:
        black, white = self._senses.light2 if which else self._senses.light
        return round(black + self._sensed("light{}_percent", which) * (white - black) / 100)

    def ambient(self, which: int) -> int:
        return self._sensed("ambient{}_percent", which)

    def colour(self, which: int) -> int:
        return self._sensed("colour{}", which)

    def turn(self, since_s: float) -> tuple[int, int]:
        return self._sensed("gyro_deg"), self._sensed("gyro_deg_s")

    def _sensed(self, pattern: str, which: int = 0) -> Any:
        field = pattern.format("2" * which)
        return _as_read(field, self.numbers.get(field, 0.0))


class OwnPhysics(Simulated, Motors):
    def __init__(self, settings: Settings, own: OwnWorld) -> None:
        self._own, self._driven = own, [motor for motor in motors_of(settings) if motor.role != FREE]
        super().__init__(settings)

    def reset(self, seed: int) -> None:
        self._time_s = 0.0
        self.put_back()

    def put_back(self) -> Reading:
        self._own.put_back()
        self._deg_s = [0.0] * len(self._driven)
        return self.read()

    def read(self) -> Reading:
        sensed = {field: _as_read(field, self._own.numbers[field]) for field in self._own.fields}
        return _AT_REST._replace(time_s=self._time_s, **sensed)

    def move(self, *values: float) -> Reading:
        self.spend(values[-1])
        self._let_pass(self.settings["thinking_s"], ())
        self._let_pass(values[-1], values[:-1])
        return self.read()

    def truth(self) -> tuple[float, ...]:
        return self._own.truth()

    def snapshot(self) -> Any:
        return {"world": dict(self._own.numbers), "deg_s": list(self._deg_s), "time_s": self._time_s}

    def restore(self, snapshot: Any) -> None:
        self._own.numbers = dict(snapshot["world"])
        self._deg_s, self._time_s = list(snapshot["deg_s"]), snapshot["time_s"]

    def _let_pass(self, seconds: float, orders: tuple[float, ...]) -> None:
        """Without orders, joints stand and the other motors turn on, as they do between two steps on a brick."""
        slices, numbers = max(1, round(seconds / _SLICE_S)), self._own.numbers
        slice_s, top_deg_s = seconds / slices, joint_top_deg_s(self.settings)
        response = slice_s / max(slice_s, self.settings["motor_lag_s"] + 0.5 * slice_s, 1e-9)
        for _ in range(slices if seconds else 0):
            for number, (port, role, _) in enumerate(self._driven):
                if role == JOINT:
                    wanted = joint_speed(orders[number] - numbers[_field_of(port)], top_deg_s) if orders else 0.0
                else:
                    wanted = orders[number] if orders else self._deg_s[number]
                self._deg_s[number] += response * (wanted - self._deg_s[number])
                numbers[_field_of(port)] += self._deg_s[number] * slice_s
            self._own.let_pass(slice_s)
        self._time_s += seconds


def _field_of(port: str) -> str:
    return port.lower() + "_deg"


def _as_read(field: str, value: float) -> Any:
    """As coarse as the real sensor gives it."""
    if field.startswith(("bumped", "touching")):
        return bool(value)
    if field.endswith("_cm"):
        return round(10 * value) / 10
    return float(round(value)) if field[1:] == "_deg" else round(value)
