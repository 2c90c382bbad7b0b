"""The settings of sim-to-real transfer, apart from the code so that reading them imports nothing heavy."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import hw.rover
import sim.rover_world
from brain import learners
from brain.core.settings import ONE_POLICY, RunSettings
from brain.core.step import StepConfig
from brain.neural.settings import HIDDEN_LAYERS, CloningConfig
from brain.store.folder import read_record
from brain.tasks import avoid, stepwise
from brain.tasks.avoid import AvoidConfig
from hw.support.config import config, fill, names_in, setting, settings_in, shared
from hw.support.errors import UserError
from hw.support.settings import SEED, Setting, Settings, check, pick, resolve
from sim.arena import ARENA

TRANSLATORS = ("moments", "noise", "gp", "style", "style-plain", "cvae", "cyclegan")  # the simplest first
CONTROLS = ("clone", "median", "randomised")
METHODS = (*TRANSLATORS, "gp-dagger", *CONTROLS)

WORLD = Setting("world", "avoid", "The EV3, or a saw on a compliant arm.", choices=("avoid", "cutting"))
_POLICY = ONE_POLICY._replace(help="The folder of the policy to adapt. Default: an expert trained in the simulator.")


@config
class LogConfig(NamedTuple):
    log_rate_hz: float = setting(0.0, "Rows a second in the logs. 0 takes it from their time column, if any.", 0, 1e6)
    log_range_unit: str = setting(
        "auto", "The unit of ultrasonic ranges in the logs.", choices=("auto", "mm", "cm", "m")
    )


@config
class TranslatorConfig(NamedTuple):
    vae_steps: int = setting(1000, "Gradient steps that train a VAE.", 1, 100_000)
    gan_steps: int = setting(1000, "Gradient steps that train CycleGAN.", 1, 100_000)
    style_steps: int = setting(40, "Gradient steps that restyle a window.", 1, 10_000)
    style_weight: float = setting(10.0, "Weight of the style loss against the content loss; 0.3 for avoid.", 0, 1e6)


@config
class TransferConfig(NamedTuple):
    world: str = shared(WORLD)
    seed: int = shared(SEED)
    policy: str = shared(_POLICY)
    reality: str = setting(
        "sensing",
        "bench and record: how the stand-in for reality differs from the simulator.",
        choices=("none", "sensing", "dynamics", "both"),
    )
    methods: list[str] = setting(list(METHODS), "What adapt and bench try, such as noise,style.", choices=METHODS)
    minutes: float = setting(5.0, "bench and record: how long the stand-in for reality is logged.", 0.5, 60)
    trainings: int = setting(5, "bench: independent repeats, each with logs of its own.", 1, 100)
    episodes: int = setting(50, "bench: episodes on which each policy is scored.", 1, 1000)
    logs: LogConfig = LogConfig()
    lesson_episodes: int = setting(200, "Simulated episodes that are restyled to retrain on.", 2, 2000)
    translators: TranslatorConfig = TranslatorConfig()
    hide_echo: bool = setting(False, "cutting: the new policy ignores the five observations that echo its own actions.")
    oracle_steps: int = setting(
        3_000_000, "cutting: further PPO steps for the oracle and the randomised control.", 1, 1e9
    )


SETTINGS = settings_in(TransferConfig)
_OPTIONS = ("world", "seed", "policy", "reality", "methods", "minutes", "trainings", "episodes")
SHORTCUTS = [each for each in SETTINGS if each.name in _OPTIONS]

_OF_TRAINING = ("methods", "lesson_episodes", "hide_echo", *names_in(TranslatorConfig, CloningConfig))
_OF_BENCH = ("trainings", "episodes", "oracle_steps")
_OF_STAND_IN, _OF_LOGS = ("reality", "minutes"), names_in(LogConfig)
_IDLE = {  # by command and by world
    "gap": (*_OF_TRAINING, *_OF_BENCH, *_OF_STAND_IN),
    "adapt": (*_OF_BENCH, *_OF_STAND_IN),
    "bench": _OF_LOGS,
    "record": (*_OF_TRAINING, *_OF_BENCH, *_OF_LOGS),
    "avoid": ("hide_echo", "oracle_steps"),
    "cutting": ("log_range_unit",),
}

_TASK_NAMES = ("actions", "rewards", "sensor", "distance_bins_cm", "memory", "speed_mm_s", "step_s", "gamma")
_OF_AVOID = (*avoid.SETTINGS, *stepwise.SETTINGS, *learners.SETTINGS)
_TASK = (*(each for each in _OF_AVOID if each.name in _TASK_NAMES), *hw.rover.SETTINGS)
ROVER_SETTINGS = (*_TASK, *sim.rover_world.SETTINGS)
_CLONING = [each for each in settings_in(CloningConfig) if each != HIDDEN_LAYERS]
_CLONING_DEFAULTS = {"clone_epochs": 20, "clone_minibatch": 256, "clone_learning_rate": 2e-3}


@config
class LoggedTaskConfig(NamedTuple):
    step: StepConfig = StepConfig()
    avoid: AvoidConfig = AvoidConfig()


def transfer_settings(given: Settings, logs: Sequence[str] = ()) -> Settings:
    """Every setting, checked. The EV3's simulator is set up like the run that made the policy, or else the logs."""
    if check(WORLD, given.get("world", WORLD.default)) == "cutting":
        return resolve((*SETTINGS, *_CLONING), given, _CLONING_DEFAULTS)
    # A heavier style loss moves ranges across the edges of the table's bins, which makes the robot timid.
    defaults: Settings = {"sensor": "ultrasonic", "style_weight": 0.3}
    sources = [(folder, (*_TASK, ARENA)) for folder in logs[:1]] + [(given.get("policy"), ROVER_SETTINGS)]
    for folder, inherited in sources:
        if folder and Path(str(folder), "settings.json").is_file():
            record = read_record(str(folder))
            if record.get("task", "avoid") != "avoid":
                raise UserError(f"{folder} is of the task {record['task']}. Transfer knows only avoid on the EV3.")
            defaults |= resolve(inherited, pick(record, inherited), defaults)
    settings = resolve((*SETTINGS, *ROVER_SETTINGS), given, defaults)
    avoid.SPEC.check(RunSettings({**resolve(_OF_AVOID, {}), **settings}))
    return settings


def idle_settings(settings: Settings, command: str) -> list[str]:
    """The settings that were changed, but have no effect on this command in this world."""
    world = fill(TransferConfig, settings).world
    usual = transfer_settings({"world": world})
    return sorted(name for name in {*_IDLE[command], *_IDLE[world]} if settings.get(name) != usual.get(name))
