"""Finds a trained assistant: the one that ships for a world, or one in a folder that `train` wrote."""

from __future__ import annotations

from pathlib import Path

from brain.assist.settings import ARM_WORLDS, SHIELDED_WORLDS
from brain.neural.network import GaussianPolicy, load_policy
from brain.store.folder import read_record
from hw.support.errors import UserError
from hw.support.files import FilePath

ASSISTANT_FILE = "assistant.npz"
SHIPPED = Path(__file__).with_name("trained")


def load_assistant(world: str, folder: FilePath | None = None, shielded: bool = True) -> GaussianPolicy:
    """A world with a shield ships two: one trained behind it, and one without it."""
    if not folder:
        if not ships_assistant(world):
            raise UserError(f"No assistant ships for {world}. Train one, and give its folder as --assistant.")
        suffix = "" if shielded or world in ARM_WORLDS else "_unshielded"
        return load_policy(SHIPPED / f"{machine_of(world)}{suffix}.npz")
    trained_in = read_record(folder).get("world")
    if not Path(folder, ASSISTANT_FILE).is_file():
        raise UserError(f"{folder} holds no assistant. Give a folder that 'tandem assist train' wrote.")
    if machine_of(trained_in) != machine_of(world):
        raise UserError(f"The assistant in {folder} was trained for the world {trained_in}, not {world}.")
    return load_policy(Path(folder, ASSISTANT_FILE))


def ships_assistant(world: str) -> bool:
    return world in (*ARM_WORLDS, *SHIELDED_WORLDS)


def machine_of(world: object) -> object:
    """An assistant that knows no goal cannot tell one goal from two, so reach and reach2 share theirs."""
    return "reach" if world == "reach2" else world
