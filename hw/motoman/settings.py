"""The settings of the controller's line, the jobs and the scale."""

from __future__ import annotations

from typing import NamedTuple

import hw.arm
from hw.arm import ArmConfig
from hw.support.config import config, setting, settings_in, shared
from hw.support.errors import UserError
from hw.support.settings import Setting, check

_TOOLS = range(64)


def _parse_pose(value: object) -> list[float]:
    pose = check(Setting("centre_pose", [], "", -10_000, 10_000), value)
    angles, tools = pose[3:6], pose[6:]
    if pose and not (len(pose) in (6, 7) and max(map(abs, angles)) <= 180 and all(tool in _TOOLS for tool in tools)):
        raise UserError(
            "centre_pose needs X, Y, Z, three angles and the tool's number, as 'tandem motoman status' prints them."
        )
    return pose


def _parse_variables(value: object) -> list[int]:
    numbers = check(Setting("position_variables", [0], "", 0, 999), value)
    if numbers and not (len(numbers) == 2 and numbers[0] < numbers[1]):
        raise UserError("position_variables needs the first and the last number of a range, such as [100, 127].")
    return numbers


def _address(name: str, default: int, text: str, low: int = 0) -> int:
    def parse(value: object) -> int:
        address = check(Setting(name, 0, "", low, 99_997), value)
        if abs(address) % 10 > 7:
            raise UserError(f"{name} must be a signal's address, whose last digit is 0 to 7, such as 10 or 9010.")
        return address

    return setting(default, text, parse=parse)


CONTROLLER_PORT = Setting("controller_port", "", "The controller's port: COM3, /dev/ttyUSB0 or a pyserial URL.")
TRANSCRIPT = Setting("transcript", "", "A file to which every byte on the controller's line is appended.")


@config
class ControllerConfig(NamedTuple):
    controller_port: str = shared(CONTROLLER_PORT)
    transcript: str = shared(TRANSCRIPT)
    controller_format: str = setting("9600 8E1", "Baud, data bits, parity and stop bits, as in RS030 to RS033.")
    answer_timeout_s: float = setting(3.0, "How long to wait for the controller to acknowledge a block.", 0.1, 10)
    link_retries: int = setting(2, "How often to ask again when the controller is silent.", 0, 30)
    reply_timeout_s: float = setting(6.0, "How long the controller may take to carry out a command.", 0.1, 30)
    pose_frame: str = setting("base", "The frame of poses and offsets.", choices=("base", "robot"))


@config
class JobConfig(NamedTuple):
    position_variables: list[int] = setting(
        [],
        "The first and last of the controller's P variables that Tandem may borrow, such as [100, 127]. "
        "It passes over those that other jobs use, and puts back the values of the rest.",
        parse=_parse_variables,
    )
    job_points: str = setting(
        "variables",
        "Where a job keeps its points: in P variables, or taught in the job, which needs the relative job option.",
        choices=("variables", "taught"),
    )
    job_dialect: str = setting(
        "auto",
        "The header style of jobs; auto copies that of a job on the controller.",
        choices=("auto", "erc", "xrc", "nx100", "dx100"),
    )
    job_speed_unit: str = setting(
        "mm/s", "The unit in which the controller reads V= in a job.", choices=("mm/s", "cm/min")
    )
    position_level: int = setting(
        0, "PL= of each move: 0 reaches the point, more rounds corners, -1 leaves it out.", -1, 8
    )
    kept_jobs: int = setting(
        8, "How many of its jobs Tandem keeps on the controller during a run, to use again.", 1, 90
    )


@config
class ScaleConfig(NamedTuple):
    scale_port: str = setting("", "The scale's port or pyserial URL. Without one, press the space bar for each fall.")
    scale_protocol: str = setting("mt-sics", "The scale's protocol.", choices=("mt-sics", "a&d"))
    scale_format: str = setting("", "The scale's line format. By default 9600 8N1 for MT-SICS and 2400 7E1 for A&D.")
    object_weight_g: float = setting(45.0, "The weight of one object.", 0.01, 6000)
    fall_delay_s: float = setting(
        0.3, "From an object leaving the bag until the scale, or the key press, shows it.", -1, 3
    )


@config
class SignalConfig(NamedTuple):
    input_signals: int = _address(
        "input_signals", 10, "The address of the eight signals that a task reads as input1 to input8."
    )
    probe_signal: int = _address(
        "probe_signal",
        0,
        "The address of the signal that is on while the probe touches. Below 0 if it is off then, which is safer.",
        -99_997,
    )
    gripper_signal: int = _address("gripper_signal", 0, "The address of the signal that closes the gripper while on.")


@config
class RigConfig(NamedTuple):
    """The whole rig: the arm on its controller, and the scale below it."""

    arm: ArmConfig = ArmConfig()
    controller: ControllerConfig = ControllerConfig()
    centre_pose: list[float] = setting(
        [],
        "The pose that the arm shakes around: X, Y, Z in mm, three angles in degrees, and the number of the tool "
        "that they were read with (0 if left out). A real arm does not move without one, nor with another tool.",
        parse=_parse_pose,
    )
    slow_speed_mm_s: float = setting(
        200.0, "Top speed of a run's first job, of jogs and steps, and of returns to the centre.", 5, 250
    )
    jobs: JobConfig = JobConfig()
    scale: ScaleConfig = ScaleConfig()
    signals: SignalConfig = SignalConfig()

    @property
    def centre_tool(self) -> int:
        return int(self.centre_pose[6]) if len(self.centre_pose) > 6 else 0

    @property
    def allowed_slow_speed_mm_s(self) -> float:
        return min(self.slow_speed_mm_s, self.arm.max_arm_speed_mm_s)


SETTINGS = tuple(each for each in settings_in(RigConfig) if each not in hw.arm.SETTINGS)
