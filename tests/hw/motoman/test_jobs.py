"""Reading and writing INFORM jobs."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hw.arm import Move
from hw.motoman.controller import Pose
from hw.motoman.frames import JOB, Message
from hw.motoman.inform import BrokenJob, Position, parse_job, read_job
from hw.motoman.settings import RigConfig
from hw.motoman.variables import assign_variables
from hw.motoman.writer import DIALECTS, Style, style_of, write_job
from hw.support.errors import UserError
from tests.helpers import SHARED_DATA

RIG = RigConfig()
CENTRE = Pose((800.0, 10.0, 500.0), (180.0, 0.0, -90.0), posture=5, tool=2)
SAMPLE = b"""/JOB
//NAME WAVE
///SOMETHING NEW
//POS
///NPOS 2,0,0,0,0,0
///TOOL 0
///POSTYPE PULSE
///PULSE
C0000=1,2,3,4,5,6
C0001=-1,-2,-3,-4,-5,-6
//INST
///DATE 2026/01/01 10:00
///ATTR SC,RW
NOP
'\x82\x6b MOVJ C0009
MOVJ C0000 VJ=10.00
\tFUTURE C0007
MOVJ C0001 VJ=10.00
END
"""
PUBLIC_JOBS = sorted((SHARED_DATA / "jbi").glob("*.JBI"))
offsets = st.integers(-3, 3).map(lambda level: 30.0 * level)
moves = st.lists(st.builds(Move, offsets, offsets, offsets, st.sampled_from([200.0, 1500.0])), min_size=1, max_size=25)


@pytest.mark.parametrize("line_end", [b"\r\n", b"\n", b"\r", b"\r\r\n", b"\n\n"])
def test_any_line_ends_give_the_same_job_with_cr_lf(line_end):
    job = parse_job(SAMPLE.replace(b"\n", line_end), "it")
    assert (job.name, len(job.positions), len(job.instructions)) == ("WAVE", 2, 6)
    assert job.encode() == SAMPLE.replace(b"\n", b"\r\n")


@pytest.mark.parametrize("path", PUBLIC_JOBS, ids=lambda path: path.stem)
def test_public_jobs_keep_every_line(path):
    job = read_job(path)
    assert job.encode().split(b"\r\n")[:-1] == path.read_bytes().rstrip().splitlines()
    assert len(job.positions) == sum(map(int, job.field("NPOS").split(",")))


@pytest.mark.skipif(not PUBLIC_JOBS, reason="needs the public jobs")
@pytest.mark.parametrize(
    ("name", "style"),
    [("erc_66", DIALECTS["erc"]), ("serial_0FIRST", DIALECTS["nx100"]), ("cell_RELATIVE", DIALECTS["dx100"])],
)
def test_the_style_of_public_jobs(name, style):
    assert style_of(read_job(SHARED_DATA / "jbi" / f"{name}.JBI")) == style


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        (b"/JOB", b"JOB", 1, "/JOB"),
        (b"/JOB", b"\xef\xbb\xbf/JOB", 1, "Shift-JIS"),
        (b"WAVE", b"", 2, "name"),
        (b"NPOS 2", b"NPOS 3", 5, "counts 3 positions, but 2"),
        (b"NPOS 2", b"NPOS x", 5, "NPOS"),
        (b"4,5,6", b"4,x,6", 9, "position"),
        (b"3,4,5,6", b"3,4,5", 9, "too few"),
        (b"C0001=", b"C0000=", 10, "twice"),
        (b"//INST\n", b"", 13, "//INST"),
        (b"NOP\n", b"", 14, "NOP"),
        (b"FUTURE", b"\x03", 17, "control"),
        (b"MOVJ C0001", b"MOVJ C0002", 18, "C0002"),
        (b"END\n", b"", 18, "END"),
        (b"END\n", b"END\nNOP\n", 20, "follow END"),
    ],
)
def test_a_broken_job_is_refused_with_its_line(old, new, line, words):
    with pytest.raises(BrokenJob, match=f"^it, line {line}: .*{words}"):
        parse_job(SAMPLE.replace(old, new), "it")


def test_fuzzed_jobs_are_refused_or_can_be_sent_and_read_again():
    rng, accepted = random.Random(1), 0
    for _ in range(4000):
        data = bytearray(SAMPLE)
        for _ in range(rng.randint(1, 3)):
            at, other = rng.randrange(len(data)), rng.randrange(len(data))
            data[at : at + rng.randrange(6)] = rng.choice([rng.randbytes(2), b"", data[other : other + 15], b"\r"])
        try:
            job = parse_job(bytes(data), "it")
        except UserError:
            continue
        accepted += 1
        assert parse_job(job.encode(), "it") == job
        assert all(block.encode() for block in Message(JOB, job.encode()).blocks())
        assert style_of(job).npos_fields >= 4
    assert 200 < accepted < 3000


def test_a_job_read_back_may_differ_in_form_but_not_in_meaning():
    job = parse_job(SAMPLE, "it")
    assert job.means_the_same_as(parse_job(SAMPLE.replace(b"2026", b"2027").replace(b"=10.00", b"=10.0"), "it"))
    for old, new in ((b"=10.00", b"=100.0"), (b"5,6", b"5,7"), (b"5,6", b"5,6,7"), (b"///PULSE", b"///RECTAN")):
        assert not job.means_the_same_as(parse_job(SAMPLE.replace(old, new), "it"))


def test_an_episode_as_a_job():
    swing = [Move(0.0, 90.0, 0.0, 1500.0), Move(0.0, -90.0, 0.0, 1000.0)]
    job = write_job("TANDEM00", swing, CENTRE, assign_variables({}, swing, range(100, 128)), DIALECTS["xrc"], RIG)
    assert [line for line in job.text().split("\r\n") if "DATE" not in line] == [
        "/JOB",
        "//NAME TANDEM00",
        "//POS",
        "///NPOS 0,0,0,3,0,0",
        "///TOOL 2",
        "///POSTYPE BASE",
        "///RECTAN",
        "///RCONF 1,0,1,0,0,0,0,0",
        "P0100=800.000,10.000,500.000,180.00,0.00,-90.00",
        "P0101=800.000,100.000,500.000,180.00,0.00,-90.00",
        "P0102=800.000,-80.000,500.000,180.00,0.00,-90.00",
        "//INST",
        "///COMM Made and deleted by Tandem",
        "///ATTR SC,RW",
        "///GROUP1 RB1",
        "NOP",
        "MOVL P101 V=1500.0 PL=0",
        "MOVL P102 V=1000.0 PL=0",
        "MOVL P100 V=200.0 PL=0",
        "END",
        "",
    ]


@given(moves, st.sampled_from([*DIALECTS.values(), Style(4, 6, 6, 3, True, "///FRAME")]), st.booleans())
def test_a_written_job_visits_its_points_in_order_and_ends_at_the_centre(moves, style, taught):
    job = write_job("A", moves, CENTRE, {} if taught else assign_variables({}, moves, range(100, 128)), style, RIG)
    labels = [line.split()[1] for line in job.instructions[1:-1]]
    poses = [CENTRE.shifted(move[:3]) for move in moves] + [CENTRE]
    assert [job.positions[label[0], int(label[1:])] for label in labels] == [
        Position(pose.position_mm + pose.angles_deg, True, posture=5, tool=2) for pose in poses
    ]
    assert style_of(job)[:5] == style[:5]
