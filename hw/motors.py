"""The interface of any other EV3 body: up to four motors, each turned to an angle, driven at a speed, or only read."""

from __future__ import annotations

from abc import abstractmethod
from typing import Any, NamedTuple

from hw import senses
from hw.device import Device
from hw.ev3 import MOTOR_PORTS
from hw.rover import Reading
from hw.support.config import config, fill, setting, settings_in
from hw.support.errors import UserError
from hw.support.settings import Setting, Settings, check, match

JOINT, SPEED, FREE = "joint", "speed", "free"
ANGLE_FIELDS = tuple(port.lower() + "_deg" for port in MOTOR_PORTS)
STOP_MARGIN_DEG = 5  # a joint's angle 0 is this far from its end stop
NEAR_ENOUGH_DEG = 2
_DEG_S_PER_DEG, _SLOWEST_DEG_S = 6.0, 25.0
_EXAMPLE = '[("A", "joint", 90), ("B", "speed", 500), ("D", "free")]'


class Motor(NamedTuple):
    port: str
    role: str
    limit: float = 0.0  # a joint's travel in degrees, or the top speed in degrees a second


def parse_motors(items: Any) -> list[list[Any]]:
    if not isinstance(items, (list, tuple)) or not all(isinstance(item, (list, tuple)) for item in items):
        raise UserError(f"motors must be a list like {_EXAMPLE}.")
    motors = []
    for item in items:
        role = match(item[1], (JOINT, SPEED, FREE), "role of a motor") if len(item) > 1 else ""
        if len(item) != (2 if role == FREE else 3):
            raise UserError(
                f"{item!r:.60} in motors must be a port, a role and, unless free, a limit, as in {_EXAMPLE}."
            )
        limit = [check(Setting("A motor's limit", 0.0, "", 10, 3600), number) for number in item[2:]]
        motors.append([match(item[0], MOTOR_PORTS, "motor port"), role, *limit])
    if len({motor[0] for motor in motors}) < len(motors):
        raise UserError("motors names a port twice. Give each motor its own.")
    return motors


@config
class MotorsConfig(NamedTuple):
    motors: list[list[Any]] = setting(
        [], "Each motor's port, role and limit. A task file gives them as MOTORS.", parse=parse_motors
    )
    inversed_motors: list[str] = setting([], "The ports of motors that turn the wrong way.", choices=MOTOR_PORTS)
    joint_deg_s: float = setting(300.0, "How fast a joint turns at most.", 30, 1500)
    max_motor_deg_s: float = setting(750.0, "No motor is ever driven faster than this.", 30, 1500)

    @property
    def described(self) -> list[Motor]:
        return [Motor(*item) for item in self.motors]

    @property
    def joint_ports(self) -> list[str]:
        return [motor.port for motor in self.described if motor.role == JOINT]

    @property
    def joint_top_deg_s(self) -> float:
        return min(self.joint_deg_s, self.max_motor_deg_s)

    def ranges(self) -> list[tuple[str, float, float]]:
        """The name, the lowest and the highest of each value in a move."""
        ranges = []
        for port, role, limit in self.described:
            if role == JOINT:
                ranges.append((f"the angle of joint {port}", 0.0, limit))
            elif role == SPEED:
                top = min(limit, self.max_motor_deg_s)
                ranges.append((f"the speed of motor {port}", -top, top))
        return ranges


SETTINGS = (
    *settings_in(MotorsConfig),
    senses.SENSES._replace(default=[], choices=sorted(set(senses.FIELDS) - {senses.ODOMETRY})),
    *settings_in(senses.LightScale, senses.Light2Scale),
)


def motors_of(settings: Settings) -> list[Motor]:
    return fill(MotorsConfig, settings).described


def ranges_of(settings: Settings) -> list[tuple[str, float, float]]:
    return fill(MotorsConfig, settings).ranges()


def joint_top_deg_s(settings: Settings) -> float:
    return fill(MotorsConfig, settings).joint_top_deg_s


def joint_speed(to_go_deg: float, top_deg_s: float) -> float:
    """A joint slows down as it nears its target."""
    if abs(to_go_deg) <= NEAR_ENOUGH_DEG:
        return 0.0
    speed = min(top_deg_s, max(_SLOWEST_DEG_S, _DEG_S_PER_DEG * abs(to_go_deg)))
    return speed if to_go_deg > 0.0 else -speed


class Motors(Device):
    """A reading has each motor's angle under its port's name, such as `a_deg`, and 0 for the wheels' travel.

    A joint's angle counts from its end stop, which it feels for in the first move of a run. Until then it reads as if
    it had begun at 0, where that move will start from. Any other motor's angle counts from the start of the run.
    """

    @abstractmethod
    def move(self, *values: float) -> Reading:
        """Takes a value for each motor that is not free, and then the seconds.

        Everything stops when those are up, and joints hold their places until `secure`, a stop or a long wait.
        """

    def move_on(self, *values: float) -> Reading:
        """A step of a run: like `move`, but motors with a speed may turn on into the next one, for FUSE_S at most."""
        return self.move(*values)

    def put_back(self) -> Reading:
        return self.read()

    @abstractmethod
    def read(self) -> Reading: ...
