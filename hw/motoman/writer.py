"""Writes an episode as an INFORM job, in a controller's own header style."""

from __future__ import annotations

import re
import time
from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeAlias

from hw.arm import Move
from hw.motoman.controller import Pose
from hw.motoman.inform import Job, parse_job
from hw.motoman.settings import RigConfig

NAMES = tuple(f"TANDEM{number:02}" for number in range(100))
MARK = "Made and deleted by Tandem"  # the comment by which Tandem knows its own jobs
Offset: TypeAlias = tuple[float, ...]


class Style(NamedTuple):
    label_digits: int
    npos_fields: int
    rconf_fields: int
    angle_decimals: int
    worded: bool  # ATTR in words, with POSTYPE and GROUP1: every controller after the ERC
    frame_keyword: str = "////FRAME"


DIALECTS = {
    "erc": Style(3, 4, 5, 2, False, "///FRAME"),
    "xrc": Style(4, 6, 8, 2, True),
    "nx100": Style(5, 6, 8, 2, True),
    "dx100": Style(5, 6, 24, 4, True),
}


def is_marked(job_file: bytes) -> bool:
    return f"///COMM {MARK}".encode() in map(bytes.strip, job_file.splitlines())


def style_of(job: Job) -> Style:
    """What the job shows of its controller's style. The rest is taken from the dialect that it resembles."""
    header = "\n".join(job.header)
    label = re.search(r"^C(\d+)=", header, re.MULTILINE) or re.search(r"^[A-Z]+(\d+)=", header, re.MULTILINE)
    if not re.search("[A-Z]", job.field("ATTR") or "SC"):
        style = DIALECTS["erc"]
    elif label and len(label[1]) > 4:
        style = DIALECTS["dx100" if job.field("FOLDERNAME") else "nx100"]
    else:
        style = DIALECTS["xrc"]
    angles = re.search(r"^[CP]\d+=.*\.(\d+)$", header, re.MULTILINE)
    frame = re.search(r"^/+FRAME", header, re.MULTILINE)
    npos, rconf = job.field("NPOS"), job.field("RCONF")
    return Style(
        len(label[1]) if label else style.label_digits,
        max(4, npos.count(",") + 1) if npos else style.npos_fields,
        rconf.count(",") + 1 if rconf else style.rconf_fields,
        max(2, len(angles[1])) if angles else style.angle_decimals,
        style.worded,
        frame[0] if frame else style.frame_keyword,
    )


def write_job(
    name: str, moves: Sequence[Move], centre: Pose, variables: Mapping[Offset, int], style: Style, rig: RigConfig
) -> Job:
    """Line n is move n, and a last, slow move returns to the centre. Without `variables`, the points are taught."""
    moves = [*moves, Move(0.0, 0.0, 0.0, rig.allowed_slow_speed_mm_s)]
    digits, frame = style.label_digits, rig.controller.pose_frame.upper()
    counts = [0] * style.npos_fields
    if variables:
        points = {f"P{variables[move[:3]]:0{digits}}": move[:3] for move in moves}
        targets = [f"P{variables[move[:3]]:03}" for move in moves]
        counts[style.npos_fields // 2] = len(points)
    else:
        points = {f"C{number:0{digits}}": move[:3] for number, move in enumerate(moves)}
        targets = list(points)
        counts[0] = len(points)
    frame_line = f"{style.frame_keyword} {frame}"
    if not style.worded:
        attributes = ["///ATTR 0,0,0,0,0,0,0,0,0,0,0,0,1,0,0,0", frame_line]
    elif variables:
        attributes = ["///ATTR SC,RW", "///GROUP1 RB1"]
    else:
        attributes = ["///ATTR SC,RW,RJ", frame_line, "///GROUP1 RB1"]
    per_mm_s = 6 if rig.jobs.job_speed_unit == "cm/min" else 1
    level = f" PL={rig.jobs.position_level}" if rig.jobs.position_level >= 0 else ""
    ending = level if style.worded else level or " CONT"
    angles = ",".join(f"{angle:.{style.angle_decimals}f}" for angle in centre.angles_deg)
    lines = [
        "/JOB",
        f"//NAME {name}",
        "//POS",
        "///NPOS " + ",".join(map(str, counts)),
        f"///TOOL {centre.tool}",
        *([f"///POSTYPE {frame}"] if style.worded else []),
        "///RECTAN",
        "///RCONF " + ",".join(str(centre.posture >> bit & 1) for bit in range(style.rconf_fields)),
        *(f"{label}={_millimetres(centre.shifted(offset))},{angles}" for label, offset in sorted(points.items())),
        "//INST",
        time.strftime("///DATE %Y/%m/%d %H:%M"),
        f"///COMM {MARK}",
        *attributes,
        "NOP",
        *(f"MOVL {target} V={move.speed_mm_s * per_mm_s:.1f}{ending}" for target, move in zip(targets, moves)),
        "END",
    ]
    return parse_job("\n".join(lines).encode(), name)


def _millimetres(pose: Pose) -> str:
    return ",".join(f"{mm:.3f}" for mm in pose.position_mm)
