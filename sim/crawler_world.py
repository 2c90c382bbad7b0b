"""The crawler's world as rules: a body on a free axle, dragged by the tip of an arm with a shoulder and an elbow.

Seen from the side, in millimetres from where the axle's wheels touch the floor. A tip that would be below the floor
lifts the body's front instead, and holds on while the arm pulls or pushes. The motors feel no load.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from hw.motors import FREE, JOINT, MotorsConfig, joint_speed
from hw.rover import IR_CM_PER_PERCENT, NO_ECHO_CM
from hw.senses import SENSES
from hw.support.config import config, fill, setting, settings_in, shared
from hw.support.errors import UserError
from hw.support.settings import Settings
from sim.bodies import MODEL
from sim.rng import bounded_normal, generator, uniform
from sim.rover_world import LagConfig
from sim.rules import Floats, Ints, rule
from sim.sensor_settings import EchoConfig, IrConfig

_OF_RANGE = {each.name: each for each in settings_in(IrConfig, EchoConfig)}


@config
class CrawlerConfig(NamedTuple):
    upper_arm_mm: float = setting(80.0, "The crawler's arm, from shoulder to elbow.", 20, 300)
    forearm_mm: float = setting(90.0, "The crawler's arm, from elbow to tip.", 20, 300)
    shoulder_height_mm: float = setting(70.0, "How far the crawler's shoulder is above the floor.", 20, 300)
    tip_slip: float = setting(0.3, "The crawler's tip loses a random share of each pull, up to this.", 0, 1)
    free_wheel_mm: float = setting(43.2, "Diameter of the wheel on the crawler's free motor.", 10, 200)
    ir_noise_percent: float = shared(_OF_RANGE["ir_noise_percent"])
    ultrasonic_noise_cm: float = shared(_OF_RANGE["ultrasonic_noise_cm"])


@config
class BodyConfig(NamedTuple):
    """Of a simulated body other than the rover."""

    model: str = shared(MODEL)
    crawler: CrawlerConfig = CrawlerConfig()
    lag: LagConfig = LagConfig()
    motors: MotorsConfig = MotorsConfig()
    senses: list[str] = shared(SENSES)


SETTINGS = (MODEL, *settings_in(CrawlerConfig), *settings_in(LagConfig))
SHOULDER_AHEAD_MM = 120.0
RAISED_DEG = 45.0  # the upper arm's slope at its angle 0; larger angles lower it
BENT_DEG = 30.0  # the elbow's bend at its angle 0; larger angles fold the forearm under
START_MM = 200.0  # from a wall behind it, which its range sensor faces
# Items of `Crawler.body`. ROLLED is all that its wheels have turned, and REACH is from them to the tip.
X, ROLLED, SHOULDER, ELBOW, REACH, GRIP, CLOCK_S, IR_PERCENT, ULTRASONIC_CM = range(9)
_FULL_GRIP_MM = 4.0  # the tip grips fully once it has lifted the body by this
_SLICE_S = 0.02
rule(joint_speed)


class Crawler(NamedTuple):
    body: Floats
    grip_rng: Ints
    range_rng: Ints
    upper_arm_mm: float
    forearm_mm: float
    shoulder_height_mm: float
    slip: float
    wheel_deg_per_mm: float
    top_deg_s: float
    motor_lag_s: float
    thinking_s: float
    ir_noise_percent: float
    echo_noise_cm: float


def ports_of(settings: Settings) -> list[str]:
    return crawler_ports(fill(BodyConfig, settings))


def crawler_ports(config: BodyConfig) -> list[str]:
    """The shoulder's, the elbow's and, if it has one, the free wheel's."""
    if config.model == "none":
        raise UserError(
            "This body has no MODEL to simulate here, so it runs on a brick only. Give --host and its name. "
            "(A MODEL that is a function runs only in tandem run and its like, and is never served.)"
        )
    motors = config.motors.described
    if [motor.role for motor in motors] not in ([JOINT, JOINT], [JOINT, JOINT, FREE]):
        raise UserError(
            "The model crawler needs two joints, the shoulder and the elbow, and then at most a free motor."
        )
    if set(config.senses) - {"range"}:
        raise UserError("The model crawler has no sense but range, so with others the body runs on a brick only.")
    return [motor.port for motor in motors]


def make_crawler(config: BodyConfig, seed: int) -> Crawler:
    crawler = Crawler(
        body=[0.0] * 9,
        grip_rng=generator(seed, "grip"),
        range_rng=generator(seed, "range"),
        upper_arm_mm=config.crawler.upper_arm_mm,
        forearm_mm=config.crawler.forearm_mm,
        shoulder_height_mm=config.crawler.shoulder_height_mm,
        slip=config.crawler.tip_slip,
        wheel_deg_per_mm=360 / (math.pi * config.crawler.free_wheel_mm),
        top_deg_s=config.motors.joint_top_deg_s,
        motor_lag_s=config.lag.motor_lag_s,
        thinking_s=config.lag.thinking_s,
        ir_noise_percent=config.crawler.ir_noise_percent,
        echo_noise_cm=config.crawler.ultrasonic_noise_cm,
    )
    bend(crawler, 0.0, 0.0)  # with no grip yet
    return crawler


@rule
def arm_of(crawler: Crawler, shoulder_deg: float, elbow_deg: float) -> tuple[float, float, float, float]:
    """Where the elbow and the tip are, while the body is level."""
    upper = math.radians(RAISED_DEG - shoulder_deg)
    fore = upper - math.radians(BENT_DEG + elbow_deg)
    x = SHOULDER_AHEAD_MM + crawler.upper_arm_mm * math.cos(upper)
    y = crawler.shoulder_height_mm + crawler.upper_arm_mm * math.sin(upper)
    return x, y, x + crawler.forearm_mm * math.cos(fore), y + crawler.forearm_mm * math.sin(fore)


@rule
def bend(crawler: Crawler, shoulder_deg: float, elbow_deg: float) -> None:
    """Takes the arm to angles near its last ones, and the body with it."""
    body = crawler.body
    _, _, x, y = arm_of(crawler, shoulder_deg, elbow_deg)
    lift = max(0.0, -y)
    reach = math.sqrt(x * x + lift * lift)
    dragged = (body[REACH] - reach) * body[GRIP] * min(1.0, lift / _FULL_GRIP_MM)
    body[X] += dragged
    body[ROLLED] += dragged
    body[SHOULDER], body[ELBOW], body[REACH] = shoulder_deg, elbow_deg, reach


@rule
def draw_grip(crawler: Crawler) -> None:
    crawler.body[GRIP] = 1.0 - crawler.slip * uniform(crawler.grip_rng)


@rule
def run_step(crawler: Crawler, shoulder_deg: float, elbow_deg: float, seconds: float) -> None:
    """All of `Motors.move`: the driver's rule for a joint's speed, on motors that lag."""
    body = crawler.body
    draw_grip(crawler)
    slices = max(1, int(seconds / _SLICE_S + 0.5))
    slice_s = seconds / slices
    response = slice_s / max(slice_s, crawler.motor_lag_s + 0.5 * slice_s, 1e-9)
    shoulder_deg_s = elbow_deg_s = 0.0
    for _ in range(slices):
        shoulder_deg_s += response * (joint_speed(shoulder_deg - body[SHOULDER], crawler.top_deg_s) - shoulder_deg_s)
        elbow_deg_s += response * (joint_speed(elbow_deg - body[ELBOW], crawler.top_deg_s) - elbow_deg_s)
        bend(crawler, body[SHOULDER] + shoulder_deg_s * slice_s, body[ELBOW] + elbow_deg_s * slice_s)
    body[CLOCK_S] += crawler.thinking_s + seconds


@rule
def measure_range(crawler: Crawler) -> None:
    body, rng = crawler.body, crawler.range_rng
    cm = (START_MM + body[X]) / 10.0
    percent = cm / IR_CM_PER_PERCENT + crawler.ir_noise_percent * bounded_normal(rng)
    body[IR_PERCENT] = float(int(min(100.0, max(0.0, percent + 0.5))))
    echo_cm = cm + crawler.echo_noise_cm * bounded_normal(rng)
    body[ULTRASONIC_CM] = int(10.0 * min(NO_ECHO_CM, max(3.0, echo_cm)) + 0.5) / 10.0


@rule
def put_back(crawler: Crawler) -> None:
    crawler.body[X] = 0.0


@rule
def encoders(crawler: Crawler) -> tuple[float, float, float]:
    """Of the shoulder, the elbow and the free wheel, in whole degrees."""
    body = crawler.body
    return _whole(body[SHOULDER]), _whole(body[ELBOW]), _whole(body[ROLLED] * crawler.wheel_deg_per_mm)


@rule
def _whole(degrees: float) -> float:
    return float(math.floor(degrees + 0.5))
