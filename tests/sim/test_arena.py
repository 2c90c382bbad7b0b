import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hw.support.errors import UserError
from robot.open import robot_settings
from sim.arena import FLAT, parse_arena, walls_of
from sim.geometry import nearest_in_cone, on_free_floor
from sim.rover_world import make_world, pose_of


@given(st.sampled_from(sorted(FLAT)), st.integers(0, 10**6), st.floats(2, 60))
def test_the_cone_finds_what_a_look_at_every_millimetre_of_wall_finds(arena, seed, half_angle):
    x, y, heading = pose_of(make_world(robot_settings({"arena": arena}), seed))
    walls = walls_of(arena)
    points = np.concatenate(
        [
            complex(wx, wy) + complex(dx, dy) * np.arange(0, length, 0.25)
            for wx, wy, dx, dy, length in np.reshape(walls, (-1, 5))
        ]
    )
    seen = (points - complex(x, y)) * np.exp(-1j * heading)
    expected = abs(seen[abs(np.angle(seen)) <= math.radians(half_angle)]).min()
    spread = math.tan(math.radians(half_angle))
    assert nearest_in_cone(walls, x, y, math.cos(heading), math.sin(heading), spread, -1.0) == pytest.approx(
        expected, abs=1
    )


def test_the_floor_is_free_only_inside_the_border_and_outside_every_obstacle():
    shapes = {"boxes": [[10, 10, 30, 30], [20, 20, 30, 30]], "posts": [[80, 20, 10]], "walls": [[60, 60, 90, 90]]}
    walls = walls_of(parse_arena({"width_cm": 100, "height_cm": 100, **shapes}))
    assert on_free_floor(walls, 50, 900)
    assert not any(on_free_floor(walls, x, y) for x, y in [(150, 150), (300, 300), (800, 200), (750, 750), (-10, 500)])


def test_a_file_becomes_a_layout_that_no_longer_needs_it(tmp_path):
    (tmp_path / "Hall.toml").write_text("Width_cm = 300\nHEIGHT_CM = 100\nstart = [50, 40, 90]\n", encoding="utf-8")
    settings = robot_settings({"arena": "Hall.toml"})
    (tmp_path / "Hall.toml").unlink()
    assert settings["arena"]["name"] == "Hall"
    assert pose_of(make_world(robot_settings({"arena": settings["arena"]}), 1)) == (500, 400, math.pi / 2)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"boxes": [10, 10, 5, 5]}, r"\[\[x, y, width, height\]\]"),
        ({"boxes": [[500, 10, 5, 5]]}, "outside the arena"),
        ({"walls": [[5, 5, 5, 5]]}, "no size"),
        ({"posts": [[5, 5, 5]] * 201}, "at most 200"),
        ({"box": []}, "'boxes'"),
        ({"start": [3, 3, 0]}, "too near a wall"),
        ({"boxes": [[0, 0, 100, 95]]}, "no free spot"),
    ],
)
def test_an_impossible_arena_is_refused(changes, message):
    with pytest.raises(UserError, match=message):
        make_world(robot_settings({"arena": {"width_cm": 100, "height_cm": 100, **changes}}), 1)
