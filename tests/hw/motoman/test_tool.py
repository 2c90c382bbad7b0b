"""The centre and the box hold only for the tool that they were measured with."""

import pytest

from hw.support.errors import Fault, UserError
from tests.hw.motoman.lab import SWING, Lab

POSE = [790, 0, 600, 180, 0, 0]  # as earlier releases stored it, without a tool
MOTIONS = {
    "refill": lambda arm: arm.refill(),
    "shake": lambda arm: arm.shake(SWING[:2]),
    "jog": lambda arm: arm.jog(SWING[0]),
}


@pytest.mark.parametrize("motion", MOTIONS)
@pytest.mark.parametrize(("centre", "selected"), [(POSE, 3), ([*POSE, 0], 3), ([*POSE, 3], 0)])
def test_the_arm_moves_with_the_centres_tool_and_no_other(monkeypatch, centre, selected, motion):
    lab = Lab(monkeypatch, centre_pose=centre)
    arm, own = lab.open(), lab.xrc.tool
    arm.refill()
    lab.xrc.tool = selected
    with pytest.raises(Fault, match=f"Tool {selected} is selected, but .* for tool {own}"):
        MOTIONS[motion](arm)
    assert not [request for request in lab.cell.requests if request.text.startswith((b"SVON 1", b"MOVL", b"START"))]
    lab.xrc.tool = own
    arm.refill()
    assert arm.shake(SWING[:2]).falls


def test_the_pose_that_status_gives_carries_its_tool_into_centre_pose(monkeypatch):
    lab = Lab(monkeypatch)
    lab.xrc.tool = 3
    facts, problems = lab.open().diagnose()
    assert "Tool 3" in problems[0]
    assert lab.open(centre_pose=facts["pose"]).diagnose()[1] == []


def test_a_dry_run_shows_the_centres_tool(monkeypatch):
    assert "///TOOL 3\n" in Lab(monkeypatch).open(centre_pose=[*POSE, 3]).preview(SWING[:2])


@pytest.mark.parametrize("centre", [POSE[:5], [*POSE, -1], [*POSE, 0.5], [*POSE, 64], [*POSE, 0, 0]], ids=str)
def test_a_centre_with_no_such_tool_is_refused(monkeypatch, centre):
    with pytest.raises(UserError, match="the tool's number"):
        Lab(monkeypatch, centre_pose=centre)
