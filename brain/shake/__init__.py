"""The task `shake`: empty a knotted bag as fast as possible. Its settings have the public data set's names."""

from __future__ import annotations

from brain.advice import coach
from brain.core.settings import RunConfig, RunSettings
from brain.core.spec import TaskSpec
from brain.core.trial import Trial
from brain.learners.agent import AgentConfig
from brain.shake.config import ShakeConfig, SwingConfig
from hw import arm
from hw.arm import AXES, ArmConfig
from hw.support.config import fill, names_in, settings_in
from hw.support.errors import UserError
from hw.support.settings import Settings
from sim import bag

MAX_SWINGS = 60
OWN_LEARNERS = ("cq-bayes", "bandit")
# What the data set's `condition` column calls each learner.
CONDITIONS = {"q-lambda": "Q", "cq-lambda": "CQ"}
_OF_THE_BAG = [*bag.SETTINGS, *[each for each in arm.SETTINGS if each.name in ("num_objects", "dt_seconds")]]
SETTINGS = [each for each in settings_in(ShakeConfig) if each not in settings_in(RunConfig, AgentConfig, ArmConfig)]
DEFAULTS = {"learner": "cq-lambda", "alpha": 0.02, "gamma": 0.95, "epsilon_start": 0.5, "cut_traces": False}


def implied(settings: Settings) -> Settings:
    whole_episodes = {"moves_per_plan": 0} if fill(ShakeConfig, settings).run.backend == "motoman" else {}
    return {**whole_episodes, **_success_for_bag(settings)}


def _success_for_bag(settings: Settings) -> Settings:
    changes = {each.name: settings[each.name] for each in _OF_THE_BAG if settings[each.name] != each.default}
    if not changes:
        return {}
    from brain.shake.success import success_reward

    return {coach.SUCCESS_REWARD.name: success_reward(changes)}


def check(settings: Settings) -> None:
    shake = fill(ShakeConfig, settings)
    speeds = shake.swings.speed_bins
    if not speeds or speeds != sorted(set(speeds)):
        raise UserError("speed_bins must be rising speeds, such as [1000, 1500].")
    if len(AXES) * shake.swings.axis_levels * len(speeds) > MAX_SWINGS:
        raise UserError(f"3 axes x axis_levels x speed_bins may make at most {MAX_SWINGS} swings. Use fewer.")
    if not (shake.swings.allow_mirror_move or shake.swings.allow_return_to_center):
        raise UserError("The arm would have no second move. Set allow_mirror_move or allow_return_to_center.")
    if shake.run.backend == "motoman" and 0 < shake.moves_per_plan < shake.max_steps_per_episode:
        raise UserError("The Motoman runs a whole episode as one job. Set moves_per_plan=0.")
    if shake.run.learner in OWN_LEARNERS and shake.table.policy and not shake.table.frozen:
        raise UserError(
            f"{shake.run.learner} does not learn from a table. Add --frozen, or lengthen its run with --resume."
        )


def open_trial(settings: RunSettings) -> Trial:
    from brain.shake.trial import ShakeTrial

    # A served arm tells of its bag only after the run's settings were settled. The run records these same settings.
    set_by = settings.set_by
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
    own_learners=OWN_LEARNERS,
    table_settings=names_in(SwingConfig),
)
