"""The settings of `brain.assist`, and each world's own defaults for them."""

from __future__ import annotations

from typing import Any, NamedTuple

from brain.core.settings import REPORT
from brain.neural.settings import SETTINGS as NEURAL_SETTINGS
from brain.neural.settings import CloningConfig, PpoConfig
from hw.joystick import DEAD_ZONE
from hw.rover import SETTINGS as WHEEL_SETTINGS
from hw.support.config import config, fill, names_in, setting, settings_in, shared
from hw.support.errors import UserError
from hw.support.settings import SEED, Setting, Settings, check, fold, match, resolve
from sim.environment import OPTIONS
from sim.rover_world import SETTINGS as ARENA_SETTINGS

GOAL_BOX_MM = ((450, -150, 0), (750, 150, 300))  # from the Panda's base: forward, left and up

PERSON = "person"
ARM_WORLDS = ("reach", "reach2")
SHIELDED_WORLDS = ("lander", "rover")
ENVIRONMENT = "gymnasium:"  # before an ID

_ROVER_SETTINGS = (*WHEEL_SETTINGS, *ARENA_SETTINGS)
_OF_SOME_WORLDS = {
    "lander": ["shield"],
    "reach": ["reach_goal_mm"],
    "reach2": ["reach_goal_mm", "chosen_goal"],
    "green-red": ["goals_seen"],
    ENVIRONMENT: ["options", "hidden_observations", "cost_file"],
    "rover": ["shield", "range_sensors", *(each.name for each in _ROVER_SETTINGS)],
}
_COST_OF_WORLD = {"lander": ["spin_cost"], "rover": ["braking_cost"]}
_ERRATIC_PILOTS = ("slow", "jerky", "overcorrecting", "distracted", "wilful", "absent", "held")
_PPO_DEFAULTS = {"ppo_minibatch": 2048, "ppo_learning_rate": 3e-3, "ppo_noise": 0.4, "ppo_gae": 0.85}
_ARM = {
    "pilot": "laggy",
    "training_pilots": ["clean", "laggy", "laggy", "noisy", "noisy", "keys", "pid", "delayed"],
    "training_steps": 8_000_000,
    "cost_share": 0.7,
    "start_multiplier": 30.0,
    "ppo_discount": 0.9,
    "ppo_rollout": 32,
    "ppo_minibatch": 1024,
    "ppo_entropy": 0.015,
}
WORLD_DEFAULTS: dict[str, Settings] = {
    "lander": {"ppo_discount": 0.995},
    "reach": _ARM,
    "reach2": _ARM,
    "green-red": {"pilot": "pid", "training_pilots": ["pid"], "training_steps": 3_000_000},
    "rover": {
        "pilot": "careless",
        "training_pilots": ["careless", "careless", "careless", "clean"],
        "training_steps": 12_000_000,
        "cost_share": 0.2,
        "start_multiplier": 10.0,
        "ppo_discount": 0.95,
    },
}
# An outside environment is stepped one copy at a time, so its steps are dear and each is used more.
_DEFAULTS_OUTSIDE: Settings = {
    "training_steps": 1_000_000,
    "ppo_worlds": 32,
    "ppo_epochs": 4,
    "ppo_minibatch": 256,
    "ppo_entropy": 0.01,
    "cost_share": 0.5,
    "start_multiplier": 10.0,
}
# The shield lets training meet any pilot. Advantages are normalised, so with no crashes among them the same λ would
# buy far larger corrections.
_DEFAULTS_BEHIND_SHIELD: dict[str, Settings] = {
    "lander": {
        "training_pilots": [*["clean", "laggy", "noisy"] * 3, "keys", "delayed", "remote", *_ERRATIC_PILOTS],
        "training_steps": 16_000_000,
        "spin_cost": 0.01,
        "start_multiplier": 6.0,
        "max_multiplier": 6.0,
    },
    "rover": {
        "training_pilots": [*["careless"] * 6, "clean", "laggy", "noisy", "remote", *_ERRATIC_PILOTS],
        "training_steps": 10_000_000,
        "braking_cost": 0.01,
        "cost_share": 0.02,
        "max_multiplier": 10.0,
    },
}


def _parse_goal(value: object) -> list[float]:
    goal = check(Setting("reach_goal_mm", [], ""), value)
    if goal and not (len(goal) == 3 and all(low <= mm <= high for mm, low, high in zip(goal, *GOAL_BOX_MM))):
        ranges = ", ".join(f"{low} to {high}" for low, high in zip(*GOAL_BOX_MM))
        raise UserError(f"reach_goal_mm must be three numbers, forward, left and up from the base: {ranges}.")
    return goal


def _parse_world(value: object) -> str:
    prefix, environment = str(value)[: len(ENVIRONMENT)], str(value)[len(ENVIRONMENT) :]
    return ENVIRONMENT + environment if fold(prefix) == ENVIRONMENT else match(value, WORLD_DEFAULTS, "world")


def kind_of(world: str) -> str:
    return ENVIRONMENT if world.startswith(ENVIRONMENT) else world


WORLD = Setting(
    "world", "lander", f"Where the assistant helps: {', '.join(WORLD_DEFAULTS)} or gymnasium:ID.", parse=_parse_world
)
PILOT = Setting(
    "pilot",
    "laggy",
    "A scripted pilot, such as clean, laggy or noisy; a Python file; a clone's folder; or person (play, record).",
)
EPISODES = Setting("episodes", 200, "Episodes to score, record or play.", 1, 100_000)
TRAINING_STEPS = Setting("training_steps", 28_000_000, "How long the assistant trains.", 1, 10**10)
ASSISTANT = Setting(
    "assistant", "", "A folder that 'train' wrote, to use or to train further. Else the one that ships is used."
)
SHIELD = Setting("shield", True, "Whether a shield guards the lander and the rover. false leaves the residual alone.")


@config
class AssistConfig(NamedTuple):
    """Who plays where, and with what help."""

    world: str = shared(WORLD)
    pilot: str = shared(PILOT)
    episodes: int = shared(EPISODES)
    assistant: str = shared(ASSISTANT)
    shield: bool = shared(SHIELD)
    seed: int = shared(SEED)
    dead_zone: float = shared(DEAD_ZONE)
    report: bool = shared(REPORT)

    @property
    def by_person(self) -> bool:
        return fold(self.pilot) == PERSON


@config
class PilotConfig(NamedTuple):
    clean_pilot: str = setting(
        "", "A Python file or a clone's folder to be the pilot clean, whose faults make laggy, noisy and the rest."
    )
    pilot_lag: float = setting(
        0.8, "The chance that a laggy pilot, or one with keys, repeats the last action.", 0, 0.99
    )
    pilot_noise: float = setting(0.5, "The chance that a noisy pilot's action is random.", 0, 1)
    pilot_delay_s: float = setting(0.16, "How late a delayed pilot's actions come.", 0.01, 2)
    held_stick: list[float] = setting(
        [], "Where the held pilot keeps the stick, such as 1,-1. Else in a random corner.", -1, 1
    )


@config
class CostConfig(NamedTuple):
    spin_cost: float = setting(0.0, "The most that training charges the lander for a step of spinning.", 0, 10)
    braking_cost: float = setting(
        0.02, "What training charges the rover for a step at a standstill. A hit costs 1.", 0, 10
    )


@config
class AssistedWorldConfig(NamedTuple):
    shield: bool = shared(SHIELD)
    pilots: PilotConfig = PilotConfig()
    reach_goal_mm: list[float] = setting(
        [], "The arm's goal: forward, left and up from its base. Else random.", parse=_parse_goal
    )
    chosen_goal: str = setting("either", "The goal that the pilot wants in reach2.", choices=("either", "green", "red"))
    goals_seen: bool = setting(False, "Whether the assistant in green-red is shown the way to both goals.")
    range_sensors: str = setting("both", "What the assisted rover has.", choices=("both", "ir", "ultrasonic"))
    costs: CostConfig = CostConfig()


@config
class OutsideConfig(NamedTuple):
    """For the world gymnasium:ID."""

    options: dict[str, Any] = shared(OPTIONS)
    hidden_observations: list[int] = setting(
        [],
        "The places, from 0, of the observed numbers that only the pilot sees, such as a goal.",
        parse=lambda value: check(Setting("hidden_observations", [0], "", 0, 10**6), value),
    )
    cost_file: str = setting("", "A Python file with a cost that holds no goal. Else it is the reward's negative.")


@config
class TrainingConfig(NamedTuple):
    training_pilots: list[str] = setting(
        ["clean", "laggy", "laggy", "noisy", "noisy", "keys"],
        "Each training episode draws one of these pilots. Behind a shield there are many more.",
    )
    training_steps: int = shared(TRAINING_STEPS)
    cost_share: float = setting(0.13, "The share of the unhelped pilots' cost that the assistant may leave.", 0.001, 1)
    shield_cost: float = setting(
        0.0003, "What training charges for a step's correction of length 1 by the shield.", 0, 10
    )
    start_multiplier: float = setting(
        40.0, "The Lagrange multiplier λ at the start. Higher means more help.", 0.01, 1e4
    )
    max_multiplier: float = setting(40.0, "λ stays below this even if the cost is never met.", 0.01, 1e4)
    multiplier_rate: float = setting(0.2, "How fast λ follows the cost. 0 keeps it fixed.", 0, 10)
    ppo: PpoConfig = PpoConfig()


_DESCRIBED_ELSEWHERE = (SEED, REPORT, DEAD_ZONE, *NEURAL_SETTINGS)
SETTINGS = [
    each
    for each in settings_in(AssistConfig, AssistedWorldConfig, OutsideConfig, TrainingConfig)
    if each not in _DESCRIBED_ELSEWHERE
]
OF_ITS_WORLD = ("options", "hidden_observations", "goals_seen")  # which a folder passes on with its world
_OF_COMMAND = {"train": names_in(TrainingConfig, CostConfig), "clone": names_in(CloningConfig)}


def resolve_for_world(given: Settings) -> Settings:
    known = (*SETTINGS, *_DESCRIBED_ELSEWHERE, *_ROVER_SETTINGS)
    chosen = fill(AssistConfig, resolve(known, given))
    defaults = _PPO_DEFAULTS | WORLD_DEFAULTS.get(chosen.world, _DEFAULTS_OUTSIDE)
    if chosen.shield:
        defaults |= _DEFAULTS_BEHIND_SHIELD.get(chosen.world, {})
    settings = resolve(known, given, defaults)
    if not fill(TrainingConfig, settings).training_pilots:
        raise UserError("training_pilots is empty. Name at least one pilot.")
    return settings


def resolve_for_env(world: str, given: Settings, assisted: bool) -> Settings:
    """For an environment, which refuses the settings of pilots, of training and of other worlds."""
    own = ["seed", *_OF_SOME_WORLDS[world]]
    named = {match(name, own, f"setting of {world}"): value for name, value in given.items()}
    return resolve_for_world({"world": world, "shield": assisted, **named})


def idle_settings(settings: Settings, command: str = "play") -> list[str]:
    """The settings that were changed, but have no effect on this command in this world."""
    chosen = fill(AssistConfig, settings)
    world = kind_of(chosen.world)
    usual = resolve_for_world({"world": chosen.world, "shield": chosen.shield or world not in SHIELDED_WORLDS})
    unused = _of_others(_OF_SOME_WORLDS, world) | _of_others(_OF_COMMAND, command) | _of_others(_COST_OF_WORLD, world)
    if command == "eval":  # which scores by the environment's own reward
        unused.add("cost_file")
    if command == "clone":  # which runs no world and no pilot
        unused = set(usual).difference(["world", "seed", "report"], OF_ITS_WORLD, _OF_COMMAND["clone"])
    return sorted(name for name in unused if settings[name] != usual[name])


def _of_others(names_by_owner: dict[str, list[str]], owner: str) -> set[str]:
    return set().union(*names_by_owner.values()).difference(names_by_owner.get(owner, ()))
