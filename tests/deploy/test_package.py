from pathlib import Path

import pytest

from deploy.package import brick_settings, table_files
from hw.support.errors import UserError
from tests.helpers import summary_of


def test_a_brick_keeps_what_was_chosen_before_and_nothing_else():
    first = brick_settings({}, {"track_mm": 104, "rewards": {"bump": -9}, "backend": "sim", "policy": "elsewhere"})
    second = brick_settings(first, {"sensor": "Ultrasonic", "rewards": {"turn": 0}})
    rewards = {"forward": 1, "turn": 0, "other": 0, "bump": -9}
    assert second == {"track_mm": 104, "sensor": "ultrasonic", "rewards": rewards}


def test_an_arena_file_travels_inside_the_settings():
    Path("hall.toml").write_text("width_cm = 300\nheight_cm = 100\n", encoding="utf-8")
    assert brick_settings({}, {"arena": "hall.toml"})["arena"]["width_cm"] == 300


def test_a_table_that_the_brick_could_not_drive_by_is_not_sent():
    summary_of("brain.run", "--steps", 5, "--out", "run", "--set", "report=false", "--set", "memory=action")
    assert {"table/q_table.csv", "table/settings.json"} <= set(table_files("run", {}))
    assert table_files("run/q_table.csv", {}) == table_files("run", {})
    Path("run/q_table.csv").rename("alone.csv")
    with pytest.raises(UserError, match="other states"):
        table_files("alone.csv", {})


def test_a_brick_with_lego_s_firmware_cannot_be_deployed_to():
    with pytest.raises(UserError, match="cannot run Tandem from the brick's menu"):
        brick_settings({}, {"firmware": "lego"})
