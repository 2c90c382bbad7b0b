"""What a task is: states, actions, a reward and perhaps an ending. A task file is turned into one of these."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from brain.core.bodies import Body, RoverBody, manoeuvre_of
from brain.core.recovery import retracing
from brain.core.scores import BUILT_IN, BY_POINTS, Score, asks_for_travel
from hw.support.settings import Settings
from sim.rules import Floats

if TYPE_CHECKING:
    from brain.core.senses import TaskStep

MAX_CELLS = 20_000
TOO_MANY_CELLS = f"The task has more than {MAX_CELLS:,} pairs of a state and an action. Use fewer."


class Advice(NamedTuple):
    """An advisor gives a word for each action in each place."""

    places: Sequence[str]  # such as "near"
    place_of: Sequence[int]  # by state; -1 where there is none
    expert_words: Sequence[str]  # the scripted expert's, place by place and action by action; none if it has none


class Task(NamedTuple):
    title: str
    body: Body
    states: Sequence[str]
    actions: Sequence[str]
    motor_values: Sequence[Sequence[float]]  # by action
    advice: Advice
    state: Callable[[TaskStep], int]  # these six are rules (see `sim.rules`), unless the task has a `file`
    reward: Callable[[TaskStep], float] | None  # without one, only a teacher can say what is wanted
    ended: Callable[[TaskStep], bool] | None = None
    score: Callable[[TaskStep, Floats], None] | None = None  # fills in the step's value of each of `own_scores`
    cut_off: Callable[[TaskStep], bool] | None = None  # the episode is over, but what follows would still count
    # After an episode: an index into `recovery.ANSWERS`, the actions and the `recovery_moves`, one after another.
    recover: Callable[[TaskStep], int] | None = None
    recovery_moves: Sequence[tuple[str, Sequence[float]]] = ()
    scores: Sequence[Score] = BY_POINTS
    tallied: Sequence[str] = ()  # those of `own_scores` that the simulator counts: see `brain.core.tallies`
    constants: Any = 0
    memory: Mapping[str, Any] = {}
    stands_for: Sequence[int] = ()  # hints for dyna-q: see `Shape`
    undoes: Sequence[bool] = ()
    file: str = ""  # the task file that it came from
    blame_action: Callable[[str], str] = str  # says where an action's motor values come from

    @property
    def own_scores(self) -> list[str]:
        return [name for name, _ in self.scores if name not in BUILT_IN]

    @property
    def travels(self) -> bool:
        return asks_for_travel([name for name, _ in self.scores])

    @property
    def has_manoeuvres(self) -> bool:
        """Whether any of its moves is a distance or an angle."""
        return isinstance(self.body, RoverBody) and any(any(manoeuvre_of(values)) for values in self.moves)

    def longest_move_s(self, step_s: float, robot: Settings) -> float:
        """`step_s`, unless a move is a distance or an angle."""
        if not self.has_manoeuvres:
            return step_s
        return max(self.body.seconds_of(self.body.command(values, step_s, False), robot) for values in self.moves)

    @property
    def moves(self) -> Sequence[Sequence[float]]:
        """The motor values of all that the robot may be told to do. The actions come first."""
        if not self.recover:
            return self.motor_values
        return [*self.motor_values, *[values for _, values in self.recovery_moves], *retracing(self.motor_values)]


_DESCRIBED = (
    "title",
    "scores",
    "states",
    "actions",
    "motor_values",
    "advice",
    "recovery_moves",
    "stands_for",
    "undoes",
)


def describe(task: Task) -> dict[str, Any]:
    """All of a task but its rules, as JSON values. A run's folder keeps it, for those who must not run its code."""
    return {"rewarded": bool(task.reward), **{name: getattr(task, name) for name in _DESCRIBED}}


def described(description: Mapping[str, Any], body: Body, **rules: Any) -> Task:
    """The task of that description, with other rules in place of its own."""
    parts = {name: description[name] for name in _DESCRIBED if name in description}
    parts.update(advice=Advice(*parts["advice"]), scores=[Score(*each) for each in parts["scores"]])
    rewards: Any = {} if description.get("rewarded", True) else {"reward": None}
    return Task(**{**parts, **rules, **rewards}, body=body)
