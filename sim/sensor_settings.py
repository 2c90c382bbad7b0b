"""The settings of the sensor behind each field of a reading, and of its model."""

_IR = ("ir_noise_percent", "ir_wild_rate", "ir_surface_factor", "ir_beam_deg", "range_setback_mm")
_ECHO = (
    "ultrasonic_noise_cm",
    "ultrasonic_cone_deg",
    "ultrasonic_slant_deg",
    "echo_loss_rate",
    "echo_loss_s",
    "range_setback_mm",
)
_REFLECTED = ("light_ahead_mm", "light_spot_mm", "light_noise_percent", "tape_percent", "floor_percent")
_GYRO = ("gyro_drift_deg_s", "gyro_polarity")

SETTINGS_OF = {
    "ir_percent": (*_IR, "range_facing_deg"),
    "ir2_percent": (*_IR, "range2_facing_deg"),
    "ultrasonic_cm": (*_ECHO, "range_facing_deg"),
    "ultrasonic2_cm": (*_ECHO, "range2_facing_deg"),
    "light_percent": (*_REFLECTED, "light_black", "light_white", "light_left_mm"),
    "light2_percent": (*_REFLECTED, "light2_black", "light2_white", "light2_left_mm"),
    "ambient_percent": ("light_ahead_mm", "light_noise_percent", "light_left_mm", "light_facing_deg"),
    "ambient2_percent": ("light_ahead_mm", "light_noise_percent", "light2_left_mm", "light2_facing_deg"),
    "colour": ("light_ahead_mm", "light_left_mm"),
    "colour2": ("light_ahead_mm", "light2_left_mm"),
    "gyro_deg": _GYRO,
    "gyro_deg_s": _GYRO,
}
