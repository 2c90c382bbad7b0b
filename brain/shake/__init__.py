"""The task `shake`: empty a knotted bag as fast as possible. Its settings have the public data set's names."""

from __future__ import annotations

from brain import learners
from brain.advice import WORDS, coach
from brain.core.spec import TaskSpec
from brain.core.trial import EPISODES, FROZEN, POLICY, Trial
from hw import arm
from hw.arm import AXES, MAX_MOVES
from hw.support.errors import UserError
from hw.support.settings import SET_BY, Setting, Settings
from sim import bag

MAX_SWINGS = 60
OWN_LEARNERS = ("cq-bayes", "bandit")
# What the data set's `condition` column calls each learner.
CONDITIONS = {"q-lambda": "Q", "cq-lambda": "CQ"}
_OF_THE_BAG = [*bag.SETTINGS, *[each for each in arm.SETTINGS if each.name in ("num_objects", "dt_seconds")]]


def _expert(name: str, words: tuple[int, ...], text: str) -> Setting:
    return Setting(name, {axis: WORDS[word] for axis, word in zip(AXES, words)}, text, choices=WORDS)


SETTINGS = (
    EPISODES,
    POLICY,
    FROZEN,
    Setting("axis_levels", 3, "How many sizes of swing there are on each axis.", 1, 10),
    Setting("speed_bins", [1000, 1500], "The speeds to choose from, in mm/s.", 1, 10000),
    Setting("allow_mirror_move", True, "From a point, the arm may go to its mirror image."),
    Setting("allow_return_to_center", True, "From a point, the arm may go to any level-1 point."),
    Setting("max_steps_per_episode", 160, "An episode ends after this many moves, empty bag or not.", 1, MAX_MOVES),
    Setting(
        "moves_per_plan",
        1,
        "Moves planned before the arm runs them and the brain learns; 0, the Motoman's default, is a whole episode.",
        0,
        MAX_MOVES,
    ),
    Setting("epsilon_end_after_episode", 120, "Exploration falls in a straight line until this episode.", 1, 10**6),
    _expert("center_control", (3, 0, 4), "The scripted expert's word for each axis, for the first move."),
    _expert("swing_control", (2, 0, 4), "The scripted expert's word for each axis, for swinging on."),
    *coach.SETTINGS,
)
DEFAULTS = {"learner": "cq-lambda", "alpha": 0.02, "gamma": 0.95, "epsilon_start": 0.5, "cut_traces": False}


def implied(settings: Settings) -> Settings:
    whole_episodes = {"moves_per_plan": 0} if settings["backend"] == "motoman" else {}
    return {**whole_episodes, **_success_for_bag(settings)}


def _success_for_bag(settings: Settings) -> Settings:
    changes = {each.name: settings[each.name] for each in _OF_THE_BAG if settings[each.name] != each.default}
    if not changes:
        return {}
    from brain.shake.success import success_reward

    return {coach.SUCCESS_REWARD.name: success_reward(changes)}


def unused(settings: Settings) -> dict[str, str]:
    expert = ("center_control", "swing_control", "expert_error_rate")
    name = settings["learner"]
    asks = name in ("cq-lambda", "cq-bayes") and not settings["frozen"] and settings["advisor"] == "expert"
    reasons = {} if asks else dict.fromkeys(expert, "while the scripted expert is not asked")
    if settings["emulate"]:
        reasons |= dict.fromkeys(("controller_port", "scale_port"), "with --emulate")
    if name in OWN_LEARNERS and not settings["frozen"]:
        tabular = [*learners.SETTINGS, *[each for learner in learners.LEARNERS.values() for each in learner.settings]]
        idle = [setting.name for setting in (*tabular, *(coach.SETTINGS if name == "bandit" else ()))]
        reasons |= dict.fromkeys(
            [*idle, "epsilon_end_after_episode", "alpha_sa_multiplier"], f"with the learner {name}"
        )
    return reasons


def check(settings: Settings) -> None:
    speeds = settings["speed_bins"]
    if not speeds or speeds != sorted(set(speeds)):
        raise UserError("speed_bins must be rising speeds, such as [1000, 1500].")
    if len(AXES) * settings["axis_levels"] * len(speeds) > MAX_SWINGS:
        raise UserError(f"3 axes x axis_levels x speed_bins may make at most {MAX_SWINGS} swings. Use fewer.")
    if not (settings["allow_mirror_move"] or settings["allow_return_to_center"]):
        raise UserError("The arm would have no second move. Set allow_mirror_move or allow_return_to_center.")
    if settings["backend"] == "motoman" and 0 < settings["moves_per_plan"] < settings["max_steps_per_episode"]:
        raise UserError("The Motoman runs a whole episode as one job. Set moves_per_plan=0.")
    if settings["learner"] in OWN_LEARNERS and settings["policy"] and not settings["frozen"]:
        raise UserError(
            f"{settings['learner']} does not learn from a table. Add --frozen, or lengthen its run with --resume."
        )


def open_trial(settings: Settings) -> Trial:
    from brain.shake.trial import ShakeTrial

    # A served arm tells of its bag only after the run's settings were settled. The run records these same settings.
    set_by = settings.get(SET_BY, {})
    served = any(set_by.get(setting.name) == "robot" for setting in _OF_THE_BAG)
    if served and set_by.get(coach.SUCCESS_REWARD.name, "task") == "task":
        settings.update(_success_for_bag(settings))
        set_by[coach.SUCCESS_REWARD.name] = "task"
    return ShakeTrial(settings)


SPEC = TaskSpec(
    robot={"body": "arm"},
    settings=SETTINGS,
    defaults=DEFAULTS,
    open_trial=open_trial,
    check=check,
    implied=implied,
    unused=unused,
    own_learners=OWN_LEARNERS,
    table_settings=("axis_levels", "speed_bins", "allow_mirror_move", "allow_return_to_center"),
    always_used=("success_reward_threshold_R", "performance_window_N", "performance_threshold_Lambda"),
)
