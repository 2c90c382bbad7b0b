"""A config for each simulated sensor and for where it sits, and which of them bear on each field of a reading."""

from __future__ import annotations

from typing import NamedTuple

from hw.ev3 import GYRO_POLARITY
from hw.senses import Light2Scale, LightScale
from hw.support.config import config, names_in, setting, shared
from hw.support.settings import Setting

SENSOR_SETBACK_MM = 30.0  # behind the bumper, which keeps walls outside the ultrasonic sensor's blind zone
_SETBACK = Setting("range_setback_mm", SENSOR_SETBACK_MM, "How far inside the robot's rim a range sensor sits.", 0, 600)
_AHEAD = Setting("light_ahead_mm", 65.0, "How far ahead of the axle the colour sensors sit.", -300, 300)
_LIGHT_NOISE = Setting("light_noise_percent", 1.0, "Standard deviation of a colour sensor's reading.", 0, 50)


@config
class IrConfig(NamedTuple):
    ir_noise_percent: float = setting(1.5, "Standard deviation of an IR reading.", 0, 50)
    ir_wild_rate: float = setting(0.05, "Share of IR readings that have nothing to do with the distance.", 0, 1)
    ir_surface_factor: float = setting(
        1.0, "How much farther the walls look to the IR sensor; dark ones, up to 1.5.", 0.2, 5
    )
    ir_slant_dimming: float = setting(
        1.0, "How much a slant dims a wall for the IR sensor: 0 is none, 1 a matt wall, and 3 a shiny one.", 0, 20
    )
    ir_beam_deg: float = setting(12.0, "Half-angle of the IR beam.", 1, 60)


@config
class EchoConfig(NamedTuple):
    ultrasonic_noise_cm: float = setting(1.0, "Standard deviation of an ultrasonic reading.", 0, 50)
    ultrasonic_cone_deg: float = setting(21.0, "Half-angle of the ultrasonic cone.", 1, 60)
    ultrasonic_slant_deg: float = setting(
        40.0, "The ultrasonic sensor hears no echo from a wall at a greater slant than this.", 0, 180
    )
    echo_loss_rate: float = setting(
        0.1, "Share of the time that echoes are lost although a wall faces the sensor.", 0, 0.95
    )
    echo_loss_s: float = setting(0.35, "Mean length of a run of lost echoes.", 0.01, 60)


@config
class RangeMount(NamedTuple):
    range_facing_deg: float = setting(0.0, "Which way the range sensor faces: 90 is to the left.", -180, 180)
    setback_mm: float = shared(_SETBACK)


@config
class Range2Mount(NamedTuple):
    range2_facing_deg: float = setting(-90.0, "Which way a second range sensor faces.", -180, 180)
    setback_mm: float = shared(_SETBACK)


@config
class LightMount(NamedTuple):
    ahead_mm: float = shared(_AHEAD)
    light_left_mm: float = setting(0.0, "How far left of the middle the colour sensor sits.", -300, 300)


@config
class Light2Mount(NamedTuple):
    ahead_mm: float = shared(_AHEAD)
    light2_left_mm: float = setting(19.0, "How far left of the middle a second colour sensor sits.", -300, 300)


@config
class AmbientConfig(NamedTuple):
    light_facing_deg: float = setting(
        0.0, "Which way the colour sensor faces for ambient light. Otherwise it faces down.", -180, 180
    )
    noise_percent: float = shared(_LIGHT_NOISE)


@config
class Ambient2Config(NamedTuple):
    light2_facing_deg: float = setting(0.0, "Which way a second colour sensor faces for ambient light.", -180, 180)
    noise_percent: float = shared(_LIGHT_NOISE)


@config
class ReflectedConfig(NamedTuple):
    light_spot_mm: float = setting(12.0, "Diameter of the spot that a colour sensor sees.", 1, 50)
    noise_percent: float = shared(_LIGHT_NOISE)
    tape_percent: float = setting(8.0, "What a simulated colour sensor reads on tape, before any calibration.", 0, 100)
    floor_percent: float = setting(70.0, "What a simulated colour sensor reads on the bare floor.", 0, 100)


@config
class GyroConfig(NamedTuple):
    gyro_drift_deg_s: float = setting(0.0, "How fast a simulated gyro turns while the robot stands.", -50, 50)


@config
class FurtherSensorsConfig(NamedTuple):
    """Beyond the bumper and the first range sensor."""

    range2: Range2Mount = Range2Mount()
    light: LightMount = LightMount()
    light2: Light2Mount = Light2Mount()
    ambient: AmbientConfig = AmbientConfig()
    ambient2: Ambient2Config = Ambient2Config()
    reflected: ReflectedConfig = ReflectedConfig()
    gyro: GyroConfig = GyroConfig()


_GYRO = [*names_in(GyroConfig), GYRO_POLARITY.name]
SETTINGS_OF = {
    "ir_percent": names_in(IrConfig, RangeMount),
    "ir2_percent": names_in(IrConfig, Range2Mount),
    "ultrasonic_cm": names_in(EchoConfig, RangeMount),
    "ultrasonic2_cm": names_in(EchoConfig, Range2Mount),
    "light_percent": names_in(ReflectedConfig, LightMount, LightScale),
    "light2_percent": names_in(ReflectedConfig, Light2Mount, Light2Scale),
    "ambient_percent": names_in(AmbientConfig, LightMount),
    "ambient2_percent": names_in(Ambient2Config, Light2Mount),
    "colour": names_in(LightMount),
    "colour2": names_in(Light2Mount),
    "gyro_deg": _GYRO,
    "gyro_deg_s": _GYRO,
}
