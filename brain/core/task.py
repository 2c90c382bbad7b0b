"""What a task is: states, actions, a reward and perhaps an ending. A task file is turned into one of these."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, NamedTuple

from brain.core.bodies import ROVER, Body
from hw.senses import COLOURS, check_senses, senses_giving
from hw.support.errors import UserError
from hw.support.settings import Settings

MAX_CELLS = 20_000


class TaskStep(NamedTuple):
    """What a task's rules see. States and actions are names in a task file, and indexes in other tasks."""

    bumped: bool
    touching: bool
    ir_percent: int
    ultrasonic_cm: float
    distance_cm: float  # by the chosen `sensor`
    left_mm: float
    right_mm: float
    battery_v: float
    time_s: float
    light_percent: int
    light2_percent: int
    ambient_percent: int
    ambient2_percent: int
    colour: Any  # one of the task's `colour_labels`
    colour2: Any
    gyro_deg: int
    gyro_deg_s: int
    ir2_percent: int
    ultrasonic2_cm: float
    touching2: bool
    a_deg: float
    b_deg: float
    c_deg: float
    d_deg: float
    blocked: bool
    distance2_cm: float
    action: Any  # the one just made; before the first, the first of the task's actions
    last_state: Any  # the one in which it was made; before the first, the last of the task's states
    state: Any  # the new one, for `reward` and `ended`
    number: int  # of this step in its episode; 0 for the look before the first. In `recover`: moves made so far
    memory: Any  # the task's own, by name
    constants: Any


class Advice(NamedTuple):
    """An advisor gives a word for each action in each place."""

    places: Sequence[str]  # such as "near"
    place_of: Sequence[int]  # by state; -1 where there is none
    expert_words: Sequence[str]  # the scripted expert's, place by place and action by action; none if it has none


class Task(NamedTuple):
    states: Sequence[str]
    actions: Sequence[str]
    motor_values: Sequence[Sequence[float]]  # by action
    state: Callable[[TaskStep], int]  # these three are rules (see `sim.rules`), unless the task has a `file`
    reward: Callable[[TaskStep], float]
    ended: Callable[[TaskStep], bool] | None
    senses: Collection[str]  # the fields of `TaskStep` that they read
    advice: Advice
    constants: Any = 0
    memory: Mapping[str, Any] = {}
    body: Body = ROVER
    stands_for: Sequence[int] = ()  # hints for dyna-q: see `Shape`
    undoes: Sequence[bool] = ()
    file: str = ""  # the task file that it came from
    blame_action: Callable[[str], str] | None = None  # says where an action's motor values come from
    colour_labels: Sequence[Any] = COLOURS
    # After an ending: an index into `recovery.ANSWERS`, the actions and the `recovery_moves`, one after another.
    recover: Callable[[TaskStep], int] | None = None
    recovery_moves: Sequence[tuple[str, Sequence[float]]] = ()

    @property
    def moves(self) -> Sequence[Sequence[float]]:
        """The motor values of all that the robot may be told to do. The actions come first."""
        if not self.recover:
            return self.motor_values
        from brain.core.recovery import retracing

        return [*self.motor_values, *[values for _, values in self.recovery_moves], *retracing(self.motor_values)]

    def check(self, settings: Settings) -> None:
        if settings["advisor"] == "expert" and not self.advice.expert_words:
            raise UserError(f"{self.file} has no EXPERT to give advice. Add one, or choose another --advisor.")
        if len(self.states) * len(self.actions) > MAX_CELLS:
            raise UserError(f"The task has more than {MAX_CELLS:,} pairs of a state and an action. Use fewer.")
        check_senses(settings)
        unread = [sense for sense in senses_giving(self.senses) if sense not in settings["senses"]]
        if unread:
            raise UserError(
                f"The robot is not set up to read {' and '.join(unread)}, which is not among its senses. "
                f"Deploy or serve it with --task {settings['task']}."
            )
        for action, values in [*zip(self.actions, self.motor_values), *self.recovery_moves]:
            problem = self.body.problem_with(values, settings)
            if problem:
                raise UserError(f"{self.blame_action(action) if self.blame_action else action} {problem}")
