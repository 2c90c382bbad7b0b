"""The controller's error codes in words, each with its remedy."""

from __future__ import annotations

from hw.support.errors import Fault

UNKNOWN_COMMAND, WRONG_MODE = 1010, 2080
NAME_EXISTS, NO_SUCH_JOB, NO_JOB_SELECTED, NO_POSITION = 4030, 4040, 4060, 4130
MEMORY_FULL = (4010, 4012)

OTHER_FIRMWARE = (
    "This controller's firmware may differ; record the exchange with the setting 'transcript' and report it"
)
_HOLD = "Release HOLD; 'tandem motoman status' shows which one is on"
_ROOM = "Delete jobs that you no longer need at the pendant, or lower kept_jobs"
_RELOAD = "Delete the job at the pendant and load it again from a copy"
_STYLE = "Compare the file with a job taught on this controller ('tandem motoman get'), or set job_dialect"
_NAME = "Use at most 8 of A-Z, 0-9 and '-'"
_UNLOCK = "Unlock the panel at the controller"

MEANINGS = {
    1010: ("it does not know the command", OTHER_FIRMWARE),
    1011: ("the command has the wrong number of operands", OTHER_FIRMWARE),
    1012: ("an operand is out of range", "Check the pose, the speed and the frame"),
    1013: ("an operand is too long", "Shorten the name or the message"),
    2010: ("the arm is moving", "Wait until it stops, or hold it at the pendant"),
    # Sources disagree on which of these four is which hold.
    **dict.fromkeys((2020, 2030, 2040, 2050), ("the arm is held", _HOLD)),
    2060: ("an alarm or error is present", "Mend its cause and reset it at the pendant"),
    2070: ("the servos are off", "Release the emergency stop and close the guard, so that they can come on"),
    2080: ("it is in the wrong mode", "Select PLAY to move; some controllers need TEACH to load or delete jobs"),
    2090: ("the file is in use", "Select another job at the pendant"),
    2100: ("it is not in command remote", "Press REMOTE on the playback box"),
    2110: ("the data cannot be accessed", "Check the pendant's security mode"),
    2120: ("the data cannot be loaded", "Check the pendant's security mode and the kind of file"),
    2130: ("the data is being edited", "Finish or cancel the edit at the pendant"),
    3010: ("the servos must be switched on", "Release the emergency stop and press SERVO ON READY"),
    3040: ("the home position is not set", "Have the home position calibrated"),
    3050: ("the position must be checked", "Confirm the second home position at the pendant"),
    3070: ("it has no current position", "Switch the servos on once, and check the home position"),
    3220: ("the panel is locked", _UNLOCK),
    3230: ("the panel is locked", _UNLOCK),
    3350: ("the user frame is not taught", "Teach that frame, or use another"),
    3450: ("the servos cannot come on", "Release the emergency stop and close the guard"),
    4010: ("the job memory is full", _ROOM),
    4012: ("the position memory is full", _ROOM),
    4020: ("the job may not be edited", "Switch off its edit lock at the pendant"),
    4030: ("a job of that name exists", "Use another name, or replace the job with 'put --replace'"),
    4040: ("there is no such job", "'tandem motoman list' shows the names"),
    4060: ("no job is selected", "Name the job to start"),
    4120: ("the position data is damaged", _RELOAD),
    4130: ("there is no position data", "Teach the position, or list it in the job"),
    4140: ("a position variable has the wrong type", "Choose other position_variables"),
    4150: ("a job that is not the master job has END", "Make it the master job, or end it with RET"),
    4170: ("the instruction data is damaged", _RELOAD),
    4190: ("the job's name has a character that is not allowed", _NAME),
    4200: ("a label or the job's name has a character that is not allowed", _NAME),
    4230: ("an instruction is not available on this controller", "Remove that instruction"),
    4490: ("the relative job option is not fitted", "Set job_points to variables"),
    5110: ("an instruction has a syntax error", _STYLE),
    5120: ("a position is malformed", _STYLE),
    5130: ("NOP or END is missing", "Begin the instructions with NOP, end them with END, and end lines with CR LF"),
    5170: ("the file's format is wrong", _STYLE),
    5180: ("a count in the file is wrong", "Make ///NPOS match the positions"),
    5200: ("a value in the file is out of range", "Check its speeds and variable numbers"),
    5310: ("there is a syntax error outside the instructions", _STYLE),
    5340: ("a header line is wrong", _STYLE),
    5390: ("a job record is wrong", _STYLE),
}
_UNKNOWN = ("it gave a code that Tandem does not know", "Look it up in the controller's data transmission manual")


class Refused(Fault):
    """The controller understood a request and said no."""

    def __init__(self, what: str, code: int) -> None:
        meaning, remedy = MEANINGS.get(code, _UNKNOWN)
        super().__init__(f"The controller refused {what}: {meaning} (code {code}). {remedy}.")
        self.code = code
