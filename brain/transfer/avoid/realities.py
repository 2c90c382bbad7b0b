"""The stand-ins for a real EV3. They were fixed before any method was tuned."""

from __future__ import annotations

from typing import NamedTuple


class Flaws(NamedTuple):
    """What the training simulator cannot express, whatever its settings."""

    surface_gain: float = 0.0  # ranges read up to this much long or short, depending on the side of the room faced
    grain_cm: float = 0.0  # readings come in steps of this size
    far_loss_rate: float = 0.0  # the chance of losing a single echo from a metre away; it grows with the distance
    battery_sag: float = 0.0  # the share of speed lost by the end of an episode
    delay_steps: int = 0  # a reading is this old when the policy gets it


class Reality(NamedTuple):
    settings: dict[str, float]
    flaws: Flaws = Flaws()


# The training simulator's sensor hears every echo. What a real one loses is for the logs to tell.
IDEAL_SENSOR = {"echo_loss_rate": 0.0, "ultrasonic_slant_deg": 180.0}
# Logs do not say why an echo was lost, so a new table is trained and judged also where slanted walls return none.
ANY_SLANT = {"ultrasonic_slant_deg": (40.0, 110.0)}
# Ranges for domain randomisation, which never sees a log.
RANDOMISED = {
    "echo_loss_rate": (0.0, 0.5),
    "echo_loss_s": (0.25, 1.5),
    "ultrasonic_noise_cm": (0.0, 4.0),
    **ANY_SLANT,
}

_SENSING = {"echo_loss_rate": 0.3, "echo_loss_s": 0.85, "ultrasonic_slant_deg": 86.0}
_SENSING_FLAWS = Flaws(surface_gain=0.1, grain_cm=1.0, far_loss_rate=0.05)
_DYNAMICS = {"wheel_mismatch": 0.08, "wheel_slip": 0.25}
REALITIES = {
    "none": Reality({}),
    "sensing": Reality(_SENSING, _SENSING_FLAWS),
    "dynamics": Reality(_DYNAMICS, Flaws(battery_sag=0.15, delay_steps=1)),
    "both": Reality(_SENSING | _DYNAMICS, _SENSING_FLAWS._replace(battery_sag=0.15, delay_steps=1)),
}
