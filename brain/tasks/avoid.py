"""Keep driving without hitting anything."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

from brain.advice import KEEP, LESS, MUCH_LESS, MUCH_MORE, WORDS
from brain.core.bodies import RoverBody
from brain.core.scores import FEWER, MORE, Score
from brain.core.task import Advice, Task
from brain.files.programs import Programs
from brain.tasks.stepwise import stepwise_spec
from hw.rover import NO_ECHO_CM
from hw.support.config import config, fill, setting, settings_in
from hw.support.errors import UserError
from hw.support.settings import Setting, Settings, check, fold
from sim.rules import Floats, rule

if TYPE_CHECKING:
    from brain.core.senses import TaskStep

# Each action's wheel speeds, as shares of speed_mm_s, and the kind of reward it earns.
ACTIONS = {
    "forward": (1.0, 1.0, "forward"),
    "forward_left": (0.5, 1.0, "turn"),
    "forward_right": (1.0, 0.5, "turn"),
    "spin_left": (-0.5, 0.5, "other"),
    "spin_right": (0.5, -0.5, "other"),
    "backward": (-0.5, -0.5, "other"),
    "backward_left": (-0.25, -0.75, "other"),
    "backward_right": (-0.75, -0.25, "other"),
    "wait": (0.0, 0.0, "other"),
}
MEMORIES = ("none", "action", "reading", "echo")
_LAST_ACTION, _LAST_READING, _LAST_ECHO = range(1, 4)
MAX_BINS = 12
_SCORES = (
    Score("total_reward", MORE),
    Score("collisions", FEWER),
    Score("made_good_m", MORE),
    Score("floor_covered", MORE),
    Score("collisions_per_m", FEWER),
    Score("confined", FEWER),
)
_REWARDS = {"forward": 1.0, "turn": 0.5, "other": 0.0, "bump": -5.0}


def _parse_rewards(table: Any) -> dict[str, float]:
    checked = check(Setting("rewards", {**dict.fromkeys(ACTIONS, 0.0), **_REWARDS}, "", -1000, 1000), table)
    return {name: value for name, value in checked.items() if name in _REWARDS or name in map(fold, table)}


def _expert(place: str, **words: int) -> dict[str, str]:
    table = {action: WORDS[words.get(action, KEEP)] for action in ACTIONS}
    return setting(table, f"The scripted expert's word for each action {place}.", choices=WORDS)


@config
class ExpertConfig(NamedTuple):
    expert_near: dict[str, str] = _expert(
        "near an obstacle",
        forward=MUCH_LESS,
        forward_right=MUCH_LESS,
        spin_left=MUCH_MORE,
        spin_right=LESS,
        backward=LESS,
    )
    expert_far: dict[str, str] = _expert(
        "with a clear way", forward=MUCH_MORE, spin_left=LESS, spin_right=LESS, backward=MUCH_LESS
    )


@config
class AvoidConfig(NamedTuple):
    actions: list[str] = setting(
        ["forward", "forward_left", "forward_right", "spin_left", "spin_right", "backward"],
        "What the robot may do.",
        choices=ACTIONS,
    )
    rewards: dict[str, float] = setting(
        _REWARDS,
        "Points for going forward, for a forward turn, for any other action, and instead of those for a bump. "
        "An action's name, such as spin_left, gives that action its own.",
        parse=_parse_rewards,
    )
    distance_bins_cm: list[float] = setting(
        [14.0, 28.0, 42.0, 56.0], "Where one distance bin ends and the next begins.", 1, 255
    )
    memory: str = setting(
        "none",
        "Adds to the state the last action, the last distance bin, or (echo) the last bin heard while echoes are lost.",
        choices=MEMORIES,
    )
    speed_mm_s: float = setting(320.0, "Wheel speed when going forward.", 10, 2000)
    expert: ExpertConfig = ExpertConfig()


SETTINGS = settings_in(AvoidConfig)


class Constants(NamedTuple):
    rewards: Floats  # by action
    bump_reward: float
    edges_cm: Floats
    memory: int  # an index into MEMORIES


@rule
def state(step: TaskStep) -> int:
    """A state is (what is remembered, whether it touches, the distance bin), counted like the digits of a number."""
    constants, distance_cm = step.constants, step.distance_cm
    edges_cm, memory = constants.edges_cm, constants.memory
    bins, distance_bin, remembered = len(edges_cm) + 1, 0, 0
    for edge_cm in edges_cm:
        distance_bin += distance_cm >= edge_cm
    if memory == _LAST_ACTION:
        remembered = step.action
    elif memory == _LAST_READING:
        remembered = step.last_state % bins
    elif memory == _LAST_ECHO and distance_cm >= NO_ECHO_CM:
        remembered, distance_bin = 1, step.last_state % bins
    touches = step.bumped or step.touching
    return (2 * remembered + touches) * bins + distance_bin


@rule
def reward(step: TaskStep) -> float:
    return step.constants.bump_reward if step.bumped else step.constants.rewards[step.action]


def make_task(settings: Settings, programs: Programs | None = None) -> Task:
    avoid = fill(AvoidConfig, settings)
    actions, edges_cm, rewards = avoid.actions, avoid.distance_bins_cm, avoid.rewards
    if not actions or len(set(actions)) < len(actions):
        raise UserError("actions must name at least one action, and each only once.")
    if edges_cm != sorted(set(edges_cm)) or not 0 < len(edges_cm) < MAX_BINS:
        raise UserError(f"distance_bins_cm must be 1 to {MAX_BINS - 1} rising distances, such as [14, 28, 42, 56].")
    states, bins, speed = _state_names(avoid), len(edges_cm) + 1, avoid.speed_mm_s
    shares = [ACTIONS[name][:2] for name in actions]
    touches = [name.startswith("bump") for name in states]
    near = [touching or index % bins < bins // 2 for index, touching in enumerate(touches)]
    return Task(
        title="Keep driving without hitting anything",
        body=RoverBody(("bumped", "touching", "distance_cm")),
        states=states,
        actions=actions,
        motor_values=[(left * speed, right * speed) for left, right in shares],
        scores=_SCORES,
        state=state,
        reward=reward,
        advice=Advice(
            places=("when near", "when far"),
            place_of=[0 if is_near else 1 for is_near in near],
            expert_words=[table[action] for table in avoid.expert for action in actions],
        ),
        constants=Constants(
            rewards=[rewards.get(name, rewards[ACTIONS[name][2]]) for name in actions],
            bump_reward=rewards["bump"],
            edges_cm=edges_cm,
            memory=MEMORIES.index(avoid.memory),
        ),
        # Against a wall, what the range sensor says hardly matters.
        stands_for=[index - index % bins if touching else index for index, touching in enumerate(touches)],
        undoes=[_undoes(first, second) for first in shares for second in shares],
        blame_action=lambda action: "speed_mm_s",
    )


def _state_names(avoid: AvoidConfig) -> list[str]:
    edges = [f"{edge:g}" for edge in avoid.distance_bins_cm]
    bins = [f"{low}-{high} cm" for low, high in zip(["0", *edges], edges)] + [edges[-1] + "+ cm"]
    remembered = {
        "none": [""],
        "action": [" after " + action for action in avoid.actions],
        "reading": [" after " + distance for distance in bins],
        "echo": ["", " then no echo"],
    }[avoid.memory]
    return [f"{touch} {distance}{past}" for past in remembered for touch in ("free", "bump") for distance in bins]


def _undoes(first: tuple[float, float], second: tuple[float, float]) -> bool:
    backs_off_then_drives_on = sum(first) < 0 < sum(second)
    turns_back = (first[1] - first[0]) * (second[1] - second[0]) < 0
    return backs_off_then_drives_on or turns_back


SPEC = stepwise_spec(
    make_task,
    SETTINGS,
    table_settings=("actions", "distance_bins_cm", "memory", "speed_mm_s"),
    defaults={"detours": True},
    best_reward=lambda settings: max(fill(AvoidConfig, settings).rewards.values()),
)
