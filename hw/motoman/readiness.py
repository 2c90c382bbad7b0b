"""What stands in the way of a start, and whether a person may come near. Everything here only reads."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from hw.arm import AXES
from hw.motoman.codes import Refused
from hw.motoman.controller import Controller, Pose, Status
from hw.motoman.session import LinkFault
from hw.motoman.settings import RigConfig
from hw.support.errors import Fault, Stopped, UserError

KEEP_OUT = "Keep out of the arm's reach."
MAX_TURN_DEG = 5.0  # a straight move's speed does not limit how fast the wrist turns
BOX_MARGIN_MM = 1.0  # the arm may stop a little beyond a point on the box's face

HOLDS = {
    Status.PANEL_HOLD: "playback box",
    Status.PENDANT_HOLD: "pendant",
    Status.EXTERNAL_HOLD: "external hold input",
}


def is_safe(status: Status) -> bool:
    return not status & (Status.RUNNING | Status.SERVO_ON)


def with_warning(text: str, controller: Controller | None) -> str:
    """A message that may send a person to the arm, led by a warning unless the controller now says that all is safe."""
    with suppress(Fault):
        if text.startswith(KEEP_OUT) or (controller and is_safe(controller.status())):
            return text
    return f"{KEEP_OUT} {text}"


@contextmanager
def faults_warning(controller: Controller | None) -> Iterator[None]:
    """Every fault leaves this package through here, since most remedies ("check the cable") lie near the arm."""
    try:
        yield
    except Stopped:
        raise
    except Fault as fault:
        fault.args = (with_warning(str(fault), None if isinstance(fault, LinkFault) else controller),)
        raise


def missing_settings(rig: RigConfig) -> list[str]:
    problems = []
    if not rig.centre_pose:
        problems.append("Set centre_pose: bring the arm there, and 'tandem motoman status' prints it.")
    if not rig.arm.workspace_mm:
        problems.append("Set workspace_mm to the free space around the centre, like [-100, 100, -100, 100, -100, 100].")
    if not rig.jobs.position_variables and rig.jobs.job_points == "variables":
        problems.append("Set position_variables to a range of P variables that Tandem may borrow, like [100, 127].")
    return problems


def obstacles(controller: Controller, status: Status) -> list[str]:
    """What only a person can clear. Tandem itself switches the servos on and releases a hold made by command."""
    problems = [f"The arm is held at the {place}. Release HOLD there." for bit, place in HOLDS.items() if bit in status]
    if status & (Status.ALARM | Status.ERROR):
        alarms = controller.alarms()
        names = [f"alarm {code}" for code in alarms.codes]
        if alarms.error:
            names.append(f"error {alarms.error}")
        problems.append(f"The controller has {', '.join(names) or 'an alarm'}. Mend and reset it at the pendant.")
    if Status.REMOTE not in status:
        problems.append("The controller is not in command remote. Press REMOTE on the playback box.")
    if Status.TEACH in status:
        problems.append("The controller is in teach mode. Select PLAY.")
    if Status.SAFETY_SPEED in status:
        problems.append("The controller is limited to safety speed. Leave the cell and close the guard.")
    return problems


def centre_of(rig: RigConfig, present: Pose) -> Pose:
    """The centre pose with its own tool, in the posture that the arm has now."""
    return Pose(tuple(rig.centre_pose[:3]), tuple(rig.centre_pose[3:6]), present.posture, rig.centre_tool)


def start_problems(controller: Controller, status: Status, pose: Pose, rig: RigConfig) -> list[str]:
    problems = obstacles(controller, status)
    if Status.RUNNING in status and Status.REMOTE in status:
        problems.append(f"The arm is running job {controller.cursor().job!r}. Wait for it, or hold it at the pendant.")
    return problems + pose_problems(pose, rig)


def pose_problems(pose: Pose, rig: RigConfig) -> list[str]:
    problems: list[str] = []
    if not (rig.centre_pose and rig.arm.workspace_mm):
        return problems
    centre, box = centre_of(rig, pose), rig.arm.workspace_mm
    if pose.tool != centre.tool:  # the pose is then another point's, and says nothing about the box
        problems.append(
            f"Tool {pose.tool} is selected, but centre_pose and workspace_mm are for tool {centre.tool}. Select that "
            f"at the pendant; or, if they were measured with tool {pose.tool}, make that centre_pose's seventh number."
        )
        return problems
    for axis, offset, low, high in zip(AXES, pose.offset_from(centre), box[::2], box[1::2]):
        if not low - BOX_MARGIN_MM <= offset <= high + BOX_MARGIN_MM:
            problems.append(f"The arm is outside workspace_mm, at {axis} {offset:+g} mm. Bring it in with the pendant.")
    turn = max(abs((now - wanted + 180) % 360 - 180) for now, wanted in zip(pose.angles_deg, centre.angles_deg))
    if turn > MAX_TURN_DEG:
        problems.append(f"The wrist is {turn:.0f} degrees from centre_pose. Turn it with the pendant.")
    return problems


def diagnose(
    controller: Controller, rig: RigConfig, weigh: Callable[[], float] | None
) -> tuple[dict[str, object], list[str]]:
    facts, problems = _diagnose_controller(controller, rig)
    try:
        if weigh:
            facts["scale_g"] = weigh()
    except (Fault, UserError) as error:
        problems.append(str(error))
    if problems:
        problems[0] = with_warning(problems[0], controller)
    return facts, problems


def _diagnose_controller(controller: Controller, rig: RigConfig) -> tuple[dict[str, object], list[str]]:
    status = controller.status()
    facts: dict[str, object] = {
        "mode": "teach" if Status.TEACH in status else "play",
        "cycle": "step" if Status.STEP in status else "auto" if Status.AUTO in status else "one cycle",
        "remote": Status.REMOTE in status,
        "servos_on": Status.SERVO_ON in status,
        "running": Status.RUNNING in status,
        "holds": [place for bit, place in {**HOLDS, Status.COMMAND_HOLD: "command"}.items() if bit in status],
    }
    try:
        alarms, pose = controller.alarms(), controller.pose()
    except Refused as refusal:
        return facts, [*obstacles(controller, status), str(refusal), *missing_settings(rig)]
    facts.update(alarms=list(alarms.codes), error=alarms.error or None, tool=pose.tool)
    facts["pose"] = [*pose.position_mm, *pose.angles_deg, pose.tool]  # as centre_pose takes it
    return facts, start_problems(controller, status, pose, rig) + missing_settings(rig)
