import math
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw

from brain.engine.simulator import simulator_for
from brain.tasks import run_settings
from hw.senses import COLOURS
from hw.support.errors import UserError
from robot.open import open_robot, robot_settings
from sim.arena import parse_arena
from sim.floor import brightness, colour_at, floor_of
from tests.helpers import refusal_of, summary_of

ROOM = {"width_cm": 100, "height_cm": 100}


@pytest.mark.parametrize("arena", ["oval", "kidney", "circuit", {**ROOM, "tapes": [[[70, 30], [30, 30], [50, 70]]]}])
def test_a_robot_starts_with_its_sensor_on_the_right_edge_of_the_tape(arena):
    exact = {"arena": arena, "senses": ["light"], "light_noise_percent": 0, "light_ahead_mm": 50, "light_left_mm": 12}
    with open_robot(robot_settings(exact)) as robot:
        assert robot.read().light_percent == 39
        assert robot.drive(-50, 50, 0.25).light_percent < 10


def test_an_oval_has_the_length_of_its_straights_and_bends():
    assert sum(floor_of("oval").tapes[4::5]) == pytest.approx(2 * 500 + 2 * math.pi * 300, rel=0.001)


def draw_floor(name, mode="RGB", scale=1):
    picture = Image.new("RGBA", (400 * scale, 200 * scale), (0, 0, 0, 0) if mode == "RGBA" else "white")
    paints = {"black": "black", "red": "#ed1c24", "green": "#22b14c", "blue": "#00a2e8", "yellow": "#fff200"}
    for place, paint in enumerate(paints.values()):
        ImageDraw.Draw(picture).rectangle([scale * side for side in (40 * place, 0, 40 * place + 40, 40)], paint)
    Path("room").mkdir(exist_ok=True)
    picture.convert(mode).save(f"room/{name}")
    Path("room/floor.toml").write_text(f'width_cm = 200\npicture = "{name}"\nstart = [100, 50, 0]', encoding="utf-8")
    return list(paints)


@pytest.mark.parametrize(
    ("name", "mode", "scale"), [("a.png", "RGBA", 1), ("a.JPG", "RGB", 5), ("a.bmp", "RGB", 1), ("a.gif", "P", 2)]
)
def test_a_picture_is_the_floor_however_it_was_saved(name, mode, scale):
    colours = draw_floor(name, mode, scale)
    arena = parse_arena("room/floor.toml")
    floor = floor_of(parse_arena(arena))
    assert arena["height_cm"] == 100
    assert [COLOURS[colour_at(floor, 100 + 200 * place, 900)] for place in range(6)] == [*colours, "white"]
    assert [brightness(floor, 100, y, 12) for y in (900, 100)] == pytest.approx([0, 1])


@pytest.mark.slow
def test_a_sweep_compiles_a_picture_and_colours():
    draw_floor("a.png")
    Path("colours.py").write_text(
        'STATES = ["other", "red", "white"]\nACTIONS = [("on", 300, 300), ("turn", -99, 99)]\n'
        'def state(step):\n    return step.colour if step.colour in ("red", "white") else "other"\n'
        'def reward(step):\n    return step.colour == "green"\n',
        encoding="utf-8",
    )
    given = {"task": "colours.py", "arena": "room/floor.toml", "learner": "random", "seed": 1, "steps": 3000}
    simulator = simulator_for(run_settings(given))
    compiled, interpreted = (simulator.play(each, 1, 3000, False) for each in (True, False))
    assert simulator.slow_because == "" and 0 < compiled.rewards.sum() == interpreted.rewards.sum()
    assert list(compiled.run.agent.tries) == interpreted.run.agent.tries and all(interpreted.run.agent.tries)


def test_a_grainy_photograph_stays_small():
    draw_floor("a.png")
    Image.fromarray(np.random.default_rng(0).integers(0, 256, (600, 900, 3), np.uint8)).save("room/a.png")
    assert len(parse_arena("room/floor.toml")["picture"]["paints"]) <= 100_000


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"tapes": [[10, 10], [50, 50]]}, "list of loops"),
        ({"tapes": [[[10, 10], [10, 10]]]}, "two different corners"),
        ({"tapes": [[[10, 10], [500, 10]]]}, "outside"),
        ({"tapes": [[[10, 10 + n % 7] for n in range(501)]]}, "at most"),
        ({"patches": [[10, 10, 5, 5, "pink"]]}, "Unknown colour"),
        ({"lamp": [10]}, "lamp must be"),
        ({"picture": "none.png"}, "leave out height_cm"),
        ({"picture": {"columns": 2, "rows": 2, "paints": "eJw="}}, "damaged"),
    ],
)
def test_a_bad_floor_is_named(fields, words):
    with pytest.raises(UserError, match=words):
        parse_arena({**ROOM, **fields})


def test_an_arena_is_drawn_but_never_over_a_picture_of_the_user_s():
    draw_floor("a.png")
    for _ in range(2):
        drawn = np.asarray(Image.open(summary_of("brain.arena", "room/floor.toml")["file"]).convert("RGB"))
    assert (drawn == (220, 35, 35)).all(axis=2).sum() > 1000
    assert "never overwritten" in refusal_of("brain.arena", "oval", "--out", "room/a.png")
