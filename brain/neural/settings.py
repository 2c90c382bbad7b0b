"""The settings of networks and their training, apart from the code so that reading them imports nothing heavy."""

from typing import NamedTuple

from hw.support.config import config, setting, settings_in, shared
from hw.support.errors import UserError
from hw.support.settings import Setting, check

MAX_HIDDEN_LAYERS = 8
_WIDTHS = Setting("hidden_layers", [64, 64], "Widths of a network's hidden layers, such as 128,128,128.", 1, 1024)


def _parse_widths(value: object) -> list[int]:
    if len(widths := check(_WIDTHS, value)) > MAX_HIDDEN_LAYERS:
        raise UserError(f"hidden_layers may list at most {MAX_HIDDEN_LAYERS} widths.")
    return widths


HIDDEN_LAYERS = _WIDTHS._replace(parse=_parse_widths)


@config
class PpoConfig(NamedTuple):
    hidden_layers: list[int] = shared(HIDDEN_LAYERS)
    ppo_worlds: int = setting(256, "Copies of the world that run side by side in training.", 1, 4096)
    ppo_rollout: int = setting(128, "Steps that each copy takes between two updates.", 2, 2048)
    ppo_epochs: int = setting(2, "Passes over a rollout in one update.", 1, 100)
    ppo_minibatch: int = setting(1024, "Steps behind one gradient.", 8, 65536)
    ppo_learning_rate: float = setting(1e-3, "Adam's first step size. It falls steadily to a twentieth.", 1e-7, 1)
    ppo_discount: float = setting(0.99, "What a reward is worth for each step of waiting.", 0, 1)
    ppo_gae: float = setting(0.95, "λ of generalised advantage estimation.", 0, 1)
    ppo_clip: float = setting(0.2, "How far one update may change the probability of an action.", 0.01, 1)
    ppo_entropy: float = setting(0.0, "Weight of the bonus for staying random.", 0, 1)
    ppo_noise: float = setting(0.5, "Standard deviation of the exploring noise at the start.", 0.001, 10)


@config
class CloningConfig(NamedTuple):
    hidden_layers: list[int] = shared(HIDDEN_LAYERS)
    clone_epochs: int = setting(60, "Passes over the examples when cloning.", 1, 10000)
    clone_minibatch: int = setting(128, "Examples behind one gradient when cloning.", 1, 65536)
    clone_learning_rate: float = setting(3e-3, "Adam's first step size when cloning.", 1e-7, 1)


SETTINGS = settings_in(PpoConfig, CloningConfig)
