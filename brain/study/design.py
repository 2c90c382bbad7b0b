"""Who does what, and in which order."""

from __future__ import annotations

import random
from typing import NamedTuple

from hw.support.config import config, setting, settings_in
from hw.support.errors import UserError
from hw.support.settings import SEED, Setting

MAX_CONDITIONS = 8
MAX_EPISODES = 1000  # in one round
ASSISTED = Setting("assisted", True, "In a study of assistance or driving: whether the assistant helps.")
_PRACTICE_SEEDS = 1000  # beyond those of any participant


@config
class StudyConfig(NamedTuple):
    of: str = setting(
        "advice",
        "Advice or teaching; assistance in a world of tandem assist; or assisted driving of the rover.",
        choices=("advice", "assistance", "driving"),
    )
    participants: int = setting(12, "How many people take part. It can be raised later.", 1, 999)
    practice: int = setting(0, "Episodes of practice before each round, in its condition. They are not scored.", 0, 100)


SETTINGS = settings_in(StudyConfig)


class Round(NamedTuple):
    participant: str  # a code
    number: int  # its place in the participant's order, from 1
    condition: int
    practice: int  # its episodes, if it is the practice before that round; else 0
    seed: int

    @property
    def folder_name(self) -> str:
        return f"{'practice' if self.practice else 'round'}{self.number}"


def require_comparable(conditions: int) -> None:
    if not 2 <= conditions <= MAX_CONDITIONS:
        raise UserError(
            f"A study compares 2 to {MAX_CONDITIONS} conditions, and this one has {conditions}. List them under [vary]."
        )


def williams_orders(conditions: int) -> list[list[int]]:
    """Each condition is equally often in each place, and equally often straight after each other one."""
    first = [(place + 1) // 2 if place % 2 else -(place // 2) for place in range(conditions)]
    orders = [[(condition + shift) % conditions for condition in first] for shift in range(conditions)]
    return orders + [order[::-1] for order in orders] if conditions % 2 else orders


def schedule(participants: int, conditions: int, practice: int, seed: int, scripted: bool) -> dict[str, list[Round]]:
    """Each participant's rounds, by code. Adding participants changes nothing for the earlier ones."""
    orders, rounds = williams_orders(conditions), {}
    for index in range(participants):
        block, place = divmod(index, len(orders))
        order = random.Random(f"{seed} {block}").sample(orders, len(orders))[place]
        code = f"{'S' if scripted else 'P'}{index + 1:02}"
        own_seed, practice_seed = ((seed + index + more) % (int(SEED.high) + 1) for more in (0, _PRACTICE_SEEDS))
        own: list[Round] = []
        for number, condition in enumerate(order, 1):
            if practice:
                own.append(Round(code, number, condition, practice, practice_seed))
            own.append(Round(code, number, condition, 0, own_seed))
        rounds[code] = own
    return rounds
