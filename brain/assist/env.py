"""Registers the assisted worlds with Gymnasium, which imports an environment only when one is made."""

from __future__ import annotations

import gymnasium

_ENTRY_POINTS = {
    "Tandem/Lander-v0": "brain.gym.assisted:LanderEnv",
    "Tandem/Reach-v0": "brain.gym.assisted:ReachEnv",
    "Tandem/Reach2-v0": "brain.gym.assisted:Reach2Env",
    "Tandem/Rover-v0": "brain.gym.assisted:RoverEnv",
}


def register() -> None:
    for name, entry_point in _ENTRY_POINTS.items():
        if name not in gymnasium.registry:
            gymnasium.register(name, entry_point)
