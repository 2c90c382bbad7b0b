"""The settings of sim-to-real transfer, apart from the code so that reading them imports nothing heavy."""

from __future__ import annotations

from typing import NamedTuple

from brain.core.settings import ONE_POLICY, TASK
from brain.neural.settings import HIDDEN_LAYERS, CloningConfig
from hw.support.config import config, names_in, setting, settings_in, shared
from hw.support.settings import SEED, Setting, Settings, resolve

TRANSLATORS = ("moments", "noise", "gp", "style", "style-plain", "cvae", "cyclegan")  # the simplest first
CONTROLS = ("clone", "median", "randomised")
METHODS = (*TRANSLATORS, "gp-dagger", *CONTROLS)

TASK_WORLD = "task"
WORLD = Setting("world", TASK_WORLD, "A task's robot, or a saw on a compliant arm.", choices=(TASK_WORLD, "cutting"))
_POLICY = ONE_POLICY._replace(help="The folder of the policy to adapt. Default: one that is trained in the simulator.")
_TASK = TASK._replace(help="The task of the logs. It is needed only if that is a Python file.")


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
    style_weight: float = setting(10.0, "Weight of the style loss against the content loss.", 0, 1e6)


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
    methods: list[str] = setting(
        list(METHODS), "cutting: what adapt and bench try, such as noise,style.", choices=METHODS
    )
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
SHORTCUTS = [*(each for each in SETTINGS if each.name in _OPTIONS), _TASK]
FIT_SETTINGS = (WORLD, *settings_in(LogConfig))  # a fit's others are those of a run

_OF_TRAINING = ("methods", "lesson_episodes", "hide_echo", *names_in(TranslatorConfig, CloningConfig))
_OF_BENCH = ("trainings", "episodes", "oracle_steps")
_OF_STAND_IN, _OF_LOGS = ("reality", "minutes"), names_in(LogConfig)
_IDLE = {  # by command
    "gap": (*_OF_TRAINING, *_OF_BENCH, *_OF_STAND_IN),
    "adapt": (*_OF_BENCH, *_OF_STAND_IN),
    "bench": _OF_LOGS,
    "record": (*_OF_TRAINING, *_OF_BENCH, *_OF_LOGS),
}
_CLONING = [each for each in settings_in(CloningConfig) if each != HIDDEN_LAYERS]
_CLONING_DEFAULTS = {"clone_epochs": 20, "clone_minibatch": 256, "clone_learning_rate": 2e-3}


def cutting_settings(given: Settings) -> Settings:
    return resolve((*SETTINGS, *_CLONING), {**given, "world": "cutting"}, _CLONING_DEFAULTS)


def idle_settings(settings: Settings, command: str) -> list[str]:
    """The settings that were changed, but have no effect on this command in the cutting world."""
    usual = cutting_settings({})
    return sorted(name for name in {*_IDLE[command], "log_range_unit"} if settings.get(name) != usual.get(name))


def idle_for_a_task(given: Settings, command: str, has_columns: bool) -> list[str]:
    idle = {*_IDLE["gap"], *(() if has_columns else _OF_LOGS), *["worlds"] * (command == "gap")}
    return sorted(idle.intersection(given))
