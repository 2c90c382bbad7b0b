import pytest

from hw.support.errors import UserError
from sim.arena import layout_of, parse_arena

DRAWING = """
    +-+-+-+
    |R  |G|
    +-+-+ +
    |^|   |
    +-+-+-+
"""
WIDE = "+---+---+---+\n| R     | G |\n+---+---+   +\n| ^ |       |\n+---+---+---+"


@pytest.mark.parametrize("text", [DRAWING, WIDE, DRAWING.replace("\n", "\r\n")])
def test_a_drawing_is_the_arena_that_it_shows(text):
    assert parse_arena(text) == parse_arena(
        {
            "width_cm": 120,
            "height_cm": 80,
            "start": [20, 20, 90],
            "walls": [[0, 40, 80, 40], [40, 0, 40, 40], [80, 40, 80, 80]],
            "patches": [[0, 40, 40, 40, "red"], [80, 40, 40, 40, "green"]],
        }
    )


def test_a_file_may_give_the_cells_size_and_add_to_its_drawing(tmp_path):
    path = tmp_path / "small.toml"
    path.write_text(f'cell_cm = 30\nwalls = [[1, 2, 3, 4]]\nlamp = [5, 5]\ndrawing = """{DRAWING}"""', encoding="utf-8")
    layout = layout_of(parse_arena(str(path)))
    assert (layout["width_cm"], layout["start"], layout["lamp"]) == (90, [15, 15, 90], [5, 5])
    assert layout["walls"][-2:] == [[60, 30, 60, 60], [1, 2, 3, 4]]


@pytest.mark.parametrize(
    "arena, words",
    [
        ("\n", "begins and ends"),
        ("+-+\n|>|", "begins and ends"),
        ("###\n#>#\n###", "begins and ends"),
        ("+-+\n|>\n+-+", "Line 2 .* no gaps"),
        ("+ +\n|>|\n+-+", "Line 1 .* place 2"),
        ("+-+-+\n|>S |\n+-+-+", "has 'S' at place 3"),
        ("+-+-+\n|| >|\n+-+-+", r"has '\|' at place 2"),
        ("+-+-+\n|> <|\n+-+-+", "two starts"),
        ("+" + "-+" * 21 + "\n|\n+", "at most 20"),
        ({"drawing": DRAWING, "width_cm": 100}, "gives width_cm already"),
        ({"drawing": DRAWING, "cell_cm": 0}, "cell_cm must be"),
        ({"drawing": DRAWING, "walls": 3}, "walls must be a list"),
        ({"drawing": ["+-+"]}, "must be text"),
        ({"width_cm": 100, "height_cm": 100, "cell_cm": 30}, "Unknown setting 'cell_cm'"),
    ],
)
def test_a_mistake_is_named(arena, words):
    with pytest.raises(UserError, match=words):
        parse_arena(arena)
