"""How a body other than the rover is simulated: by which model, and with which motors."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

from hw.ev3 import MOTOR_PORTS
from hw.motors import JOINT, STOP_MARGIN_DEG, MotorsConfig
from hw.support.config import config, setting
from hw.support.errors import UserError
from hw.support.files import read_text
from hw.support.settings import Setting, match

MJCF_ENDINGS = (".xml", ".mjcf")
_FAR_STOP_DEG = 15  # past a joint's travel
_MAX_MJCF_BYTES = 50_000


def is_mjcf(model: str) -> bool:
    return model.startswith("<")


def parse_model(value: Any) -> str:
    """A built-in model's name, or else the whole MJCF text, so that a run does not depend on the file afterwards."""
    text = str(value).strip()
    if not is_mjcf(text):
        if not text.lower().endswith(MJCF_ENDINGS):
            return match(text, ("none", "crawler"), "model")
        text = read_text(text, _MAX_MJCF_BYTES).strip()
    if not is_mjcf(text) or "<mujoco" not in text:
        raise UserError("The model is not MJCF, which begins with <mujoco>.")
    if len(text) > _MAX_MJCF_BYTES:
        raise UserError(f"A model may have at most {_MAX_MJCF_BYTES:,} characters.")
    if re.search(r"\bfile\w*\s*=", re.sub(r"(?s)<!--.*?-->", "", text)):
        raise UserError("The model names another file. Keep it all in one, with boxes and cylinders for its meshes.")
    return text


MODEL = Setting("model", "none", "What simulates the body: none, crawler, or an MJCF file.", parse=parse_model)


@config
class MotorKindsConfig(NamedTuple):
    medium_motors: list[str] = setting(
        [], "The ports that have a medium motor, in 3d or on the emulated brick.", choices=MOTOR_PORTS
    )


def end_stops(config: MotorsConfig) -> dict[str, tuple[float, float]]:
    """Of each joint, in degrees."""
    return {port: (-STOP_MARGIN_DEG, limit + _FAR_STOP_DEG) for port, role, limit in config.described if role == JOINT}
