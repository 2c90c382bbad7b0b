import random

import pytest

from hw.arm import Move
from hw.motoman.controller import Controller, Status
from hw.motoman.frames import COMMAND, JOB, Message
from hw.support.settings import resolve
from sim.arm import SimArm
from sim.xrc.arm import EmulatedArm
from sim.xrc.cell import Cell
from sim.xrc.controller import HOME_JOB
from sim.xrc.settings import CELL_SETTINGS, cell_config
from sim.xrc.wire import Clock

SETTINGS = resolve(CELL_SETTINGS, {"seed": 3})
WAVE = (
    "/JOB|//NAME WAVE|//POS|///NPOS 0,0,0,1,0,0|///RECTAN|P0001=0,50,0,0,0,0|//INST|"
    "NOP|*TOP|IMOV P001 V=100.0|TIMER T=1.00|JUMP *TOP|END|"
)


@pytest.fixture
def cell():
    return Cell(cell_config(SETTINGS), Clock(real_time=False))


def ask(cell, *commands):
    """The text of the last command's reply."""
    for text in commands:
        reply = cell.xrc.handle(Message(COMMAND, text.encode() + b"\r"))
        cell.advance(0.0)
    return reply.text.decode().strip()


def load(cell, name, content):
    return cell.xrc.handle(Message(JOB, name + b"\r" + content)).text.decode().strip()


@pytest.mark.parametrize(
    ("commands", "reply"),
    [
        (["SVON 1", "RSTATS"], "194,64"),
        (["SVON 1", "START HOME", "RSTATS"], "202,64"),
        (["SVON 1", "START HOME", "HOLD 1", "RSTATS"], "194,72"),
        (["SVON 1", "START HOME", "HOLD 1", "HOLD 0", "RSTATS"], "194,64"),
        (["RSTATS\r"], "194,0"),
        (["DANCE"], "1010"),
        (["SVON"], "1011"),
        (["SVON 2"], "1012"),
        (["SVON 1", "START HOME", "JSEQ HOME, 0"], "2010"),
        (["SVON 1", "HOLD 1", "START HOME"], "2050"),
        (["START HOME"], "2070"),
        (["MODE 1", "SVON 1", "START HOME"], "2080"),
        (["DELETE NONE"], "4040"),
        (["SVON 1", "START"], "4060"),
        (["DELETE *", "RJDIR *"], ""),
    ],
)
def test_states_and_refusals(cell, commands, reply):
    assert ask(cell, *commands) == reply


def test_an_alarm_blocks_motion_but_not_holds_or_reads(cell):
    cell.xrc.alarm = 4315
    assert [ask(cell, text) for text in ("SVON 1", "START HOME", "HOLD 1", "RSTATS")] == [
        "2060",
        "2060",
        "0000",
        "194,24",
    ]
    cell.xrc.status &= ~Status.REMOTE
    assert ask(cell, "RESET") == "2100"


def test_loading_needs_cr_lf_a_matching_name_and_a_free_one(cell):
    job = HOME_JOB.replace(b"HOME", b"NEW")
    assert load(cell, b"NEW", job) == "5130"
    job = job.replace(b"\n", b"\r\n")
    assert [load(cell, name, job) for name in (b"OTHER", b"NEW", b"NEW")] == ["5170", "0000", "4030"]


def test_it_executes_the_text_that_was_loaded(cell):
    load(cell, b"WAVE", WAVE.replace("|", "\r\n").encode())
    ask(cell, "SVON 1", "START WAVE")
    cell.advance(2.5)
    assert (ask(cell, "RJSEQ"), ask(cell, "RPOSC 0,0").split(",")[1]) == ("WAVE,3,3", "100.000")


def test_fuzzed_commands_always_get_a_reply(cell):
    rng = random.Random(1)
    words = [
        "SVON",
        "HOLD",
        "START",
        "JSEQ",
        "MOVL",
        "IMOV",
        "CYCLE",
        "MODE",
        "RPOSC",
        "RJDIR",
        "MDSP",
        "RJSEQ",
        "SETMJ",
    ]
    for step in range(5000):
        operands = rng.choices(
            ["0", "1", "2", "HOME", "", "-1", "1e9", "nan", "\u3042"], k=rng.choice([0, 1, 1, 2, 17])
        )
        reply = cell.xrc.handle(Message(COMMAND, f"{rng.choice(words)} {','.join(operands)}\r".encode()))
        cell.advance(step / 10)
        assert reply.blocks()[0].encode()


def test_the_line_has_the_pace_of_9600_baud(cell):
    host = Controller(cell.controller_wire, cell.config.rig.controller)
    host.servos(True)
    began, carried = cell.clock.now(), cell.controller_wire.bytes_carried
    host.status()
    assert cell.controller_wire.bytes_carried - carried == 48
    assert 0.055 <= cell.clock.now() - began <= 0.076


def test_it_shakes_the_same_bag_as_the_simulator():
    emulated, simulated = EmulatedArm(cell_config(SETTINGS)), SimArm(SETTINGS)
    moves = [Move(0.0, 90.0 * (-1) ** n, 0.0, 200.0) for n in range(160)]
    for arm in (emulated, simulated):
        arm.reset(7)
        arm.refill()
    assert emulated.shake(moves).falls == simulated.shake(moves).falls
    assert emulated.truth() == simulated.truth()
    emulated.close()
