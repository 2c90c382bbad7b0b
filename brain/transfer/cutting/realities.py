"""The training simulator's rig, and the stand-ins for reality. They were fixed before any method was tuned."""

from __future__ import annotations

from typing import NamedTuple

from brain.transfer.cutting.forces import REAL_SAW
from brain.transfer.cutting.plant import Mechanics


class Sensing(NamedTuple):
    """What a rig's sensors add to the truth. Triples are for position (mm), speed (mm/s) and force (N)."""

    white: tuple[float, float, float] = (0.005, 0.1, 0.05)
    coloured: tuple[float, float, float] = (0.0, 0.0, 0.0)
    colour: float = 0.8  # correlation of the coloured noise from one step to the next
    tone: tuple[float, float, float] = (0.0, 0.0, 0.0)  # the blade's run-out, once a turn and with harmonics
    tone_hz: float = REAL_SAW.rpm / 60
    bias_n: tuple[float, float, float] = (0.0, 0.0, 0.0)  # x, y and z
    bias_spread_n: float = 0.0  # from cut to cut
    drift_n_s: float = 0.0
    cross_talk: float = 0.0  # the share of each force that shows on the other axes


class SawRig(NamedTuple):
    mechanics: Mechanics = Mechanics()
    sensing: Sensing = Sensing()
    hardness: tuple[float, float] = (50.0, 1200.0)  # N/mm², drawn log-uniformly
    delay_steps: int = 0


SIMULATOR = SawRig()
# Ranges for domain randomisation, which never sees a log.
RANDOMISED = SawRig(sensing=Sensing(white=(0.05, 2.0, 1.0), bias_spread_n=2.0))

_SENSING = Sensing(
    coloured=(0.03, 1.0, 0.5),
    tone=(0.05, 2.6, 1.0),
    bias_n=(-3.0, 2.0, 4.0),
    bias_spread_n=0.3,
    drift_n_s=0.05,
    cross_talk=0.06,
)
_DYNAMICS = SawRig(Mechanics(REAL_SAW, friction_n=1.0, backlash_mm=0.1), hardness=(100.0, 2000.0), delay_steps=2)
REALITIES = {
    "none": SIMULATOR,
    "sensing": SawRig(sensing=_SENSING),
    "dynamics": _DYNAMICS,
    "both": _DYNAMICS._replace(sensing=_SENSING),
}
