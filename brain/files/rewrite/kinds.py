"""What a value in a user's function is known to be."""

from __future__ import annotations

import enum
from typing import NamedTuple, TypeAlias

from hw.senses import TABLE


class Simple(enum.Enum):
    WHOLE = "a whole number"  # an int or a bool, which Python takes as an index
    NUMBER = "a number"
    NAME = "a name"
    STEP = "the step"
    MEMORY = "step.memory"
    AGENT = "the agent"
    RATES = "the agent's rates"
    GENERATOR = "the agent's generator"
    KEPT = "something that the agent keeps"  # only numba knows its type, so what is stored there is read back


WHOLE, NUMBER, NAME, STEP, MEMORY, AGENT, RATES, GENERATOR, KEPT = Simple
NUMBERS = (WHOLE, NUMBER)
FLOATS = (WHOLE, NUMBER, NAME)  # the kinds that are one float when compiled


class Items(NamedTuple):
    item: Kind
    length: int | None = None  # of one written out in a function, which becomes a tuple; the others are arrays
    is_table: bool = False  # the only list that may be changed


Kind: TypeAlias = Simple | Items
CELLS = Items(NUMBER, is_table=True)
ROWS = Items(CELLS)

_BY_TYPE = {bool: WHOLE, int: WHOLE, float: NUMBER}
SENSES: dict[str, Kind] = {name: NAME if row.labels else _BY_TYPE[row.kind] for name, row in TABLE.items() if row.sense}
FIELDS: dict[Kind, dict[str, Kind]] = {
    STEP: {**SENSES, "action": NAME, "last_state": NAME, "state": NAME, "number": WHOLE, "memory": MEMORY},
    AGENT: {
        "q": CELLS,
        "tries": Items(WHOLE),
        "open_actions": Items(WHOLE),
        "first_open": Items(WHOLE),
        "actions": WHOLE,
        "gamma": NUMBER,
        "rates": RATES,
        "rng": GENERATOR,
        "choice": KEPT,
        "memory": KEPT,
    },
    RATES: {"alpha": NUMBER, "epsilon": NUMBER},
}


class Value(NamedTuple):
    source: str
    kind: Kind


def common_kind(first: Kind, *others: Kind) -> Kind | None:
    """The kind that covers all of these, if there is one."""
    kinds = {first, *others}
    if len(kinds) == 1:
        return first
    if kinds == {WHOLE, NUMBER}:
        return NUMBER
    lists = [kind for kind in kinds if isinstance(kind, Items)]
    if len(lists) < len(kinds) or len({(each.length, each.is_table) for each in lists}) > 1:
        return None
    item = common_kind(*[each.item for each in lists])
    return None if item is None else lists[0]._replace(item=item)


def described(kind: Kind) -> str:
    return "a list" if isinstance(kind, Items) else kind.value
