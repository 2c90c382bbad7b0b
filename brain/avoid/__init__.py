"""The task `avoid`: keep driving without hitting anything."""

from __future__ import annotations

import os
from typing import Any

from brain import learners
from brain.advice import KEEP, LESS, MUCH_LESS, MUCH_MORE, WORDS, coach
from brain.folder import read_record
from brain.learners import dyna
from brain.trial import FROZEN, POLICY, STEPS, Trial
from hw.rover import MAX_DRIVE_S, top_speed_mm_s
from hw.support.errors import UserError
from hw.support.settings import Setting, Settings, pick, resolve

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
MAX_BINS = 12
_HOPED_SHARE = 0.8  # of the best reward in every step for ever

SENSOR = Setting("sensor", "ir", "The range sensor that the robot goes by.", choices=("ir", "ultrasonic"))


def _expert(name: str, place: str, **words: int) -> Setting:
    table = {action: WORDS[words.get(action, KEEP)] for action in ACTIONS}
    return Setting(name, table, f"The scripted expert's word for each action {place}.", choices=WORDS)


SETTINGS = (
    STEPS,
    POLICY,
    FROZEN,
    Setting(
        "actions",
        ["forward", "forward_left", "forward_right", "spin_left", "spin_right", "backward"],
        "What the robot may do.",
        choices=ACTIONS,
    ),
    Setting(
        "rewards",
        {"forward": 1.0, "turn": 0.5, "other": 0.0, "bump": -5.0},
        "Points for going forward, for a forward turn, for any other action, and instead of those for a bump.",
        -1000,
        1000,
    ),
    SENSOR,
    Setting("distance_bins_cm", [14.0, 28.0, 42.0, 56.0], "Where one distance bin ends and the next begins.", 1, 255),
    Setting(
        "memory",
        "none",
        "Adds to the state the last action, the last distance bin, or (echo) the last bin heard while echoes are lost.",
        choices=MEMORIES,
    ),
    Setting("speed_mm_s", 320.0, "Wheel speed when going forward.", 10, 2000),
    Setting("step_s", 0.25, "How long one action lasts.", 0.02, MAX_DRIVE_S),
    Setting("epsilon_decay", 0.9976, "Each step multiplies the chance of a random action by this.", 0, 1),
    Setting("stretch_steps", 50, "cq-lambda judges how it is doing by stretches of this many steps.", 1, 100_000),
    _expert(
        "expert_near",
        "near an obstacle",
        forward=MUCH_LESS,
        forward_right=MUCH_LESS,
        spin_left=MUCH_MORE,
        spin_right=LESS,
        backward=LESS,
    ),
    _expert("expert_far", "with a clear way", forward=MUCH_MORE, spin_left=LESS, spin_right=LESS, backward=MUCH_LESS),
    *learners.SETTINGS,
    *dyna.SETTINGS,
    *coach.SETTINGS,
)
DEFAULTS = {
    "success_reward_threshold_R": 25.0,
    "performance_window_N": 4,
    "max_human_interventions_per_run": 30,
    "alpha_sa_multiplier": 1.0,  # with frequent rewards, learning faster only adds noise
}
LEARNERS = learners.LEARNERS


def implied(settings: Settings) -> Settings:
    learner = LEARNERS[settings["learner"]]
    defaults: dict[str, Any] = dict(learner.defaults)
    if learner.optimistic:
        defaults["initial_q"] = round(_HOPED_SHARE * max(settings["rewards"].values()) / (1 - settings["gamma"]), 6)
    if settings["policy"]:
        # A robot that already knows something need not start by acting at random. It senses as it did before.
        defaults["epsilon_start"] = min(0.1, defaults.get("epsilon_start", 1.0))
        if os.path.isfile(os.path.join(settings["policy"], "settings.json")):
            earlier = read_record(settings["policy"])
            inherited = [setting for setting in SETTINGS if setting.name in ("sensor", "memory")]
            defaults.update(resolve(inherited, pick(earlier, inherited)))
    return defaults


def check(settings: Settings) -> None:
    actions, edges = settings["actions"], settings["distance_bins_cm"]
    if not actions or len(set(actions)) < len(actions):
        raise UserError("actions must name at least one action, and each only once.")
    if edges != sorted(set(edges)) or not 0 < len(edges) < MAX_BINS:
        raise UserError(f"distance_bins_cm must be 1 to {MAX_BINS - 1} rising distances, such as [14, 28, 42, 56].")
    if settings["speed_mm_s"] > top_speed_mm_s(settings):
        raise UserError(
            f"speed_mm_s is above this robot's limit of {top_speed_mm_s(settings):.0f}, "
            "which comes from max_speed_mm_s and the wheel size. Lower it."
        )


def open_trial(settings: Settings) -> Trial:
    from brain.avoid.trial import AvoidTrial

    return AvoidTrial(settings)
