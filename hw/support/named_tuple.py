"""What `NamedTuple` classes become on a brick. Python 3.5's own take a tenth of a second each to make there."""

from __future__ import annotations

from operator import itemgetter
from typing import Any

new_tuple = tuple.__new__


class Fields(tuple):
    __slots__ = ()
    _fields: tuple[str, ...] = ()

    @classmethod
    def _make(cls, values: Any) -> Any:
        return cls(*values)

    def _asdict(self) -> dict[str, Any]:
        return dict(zip(self._fields, self))

    def _replace(self, **changes: Any) -> Any:
        values = list(self)
        for name, value in changes.items():
            values[self._fields.index(name)] = value
        return type(self)(*values)

    def __repr__(self) -> str:
        return type(self).__name__ + tuple.__repr__(self)


def with_getters(cls: Any) -> Any:
    """For tuples that are made often."""
    for index, name in enumerate(cls._fields):
        setattr(cls, name, property(itemgetter(index)))
    return cls


def new_with_attributes(cls: Any, values: tuple[Any, ...]) -> Any:
    """For tuples that are made once and read often: an attribute is read three times as fast as a getter."""
    made = new_tuple(cls, values)
    vars(made).update(zip(cls._fields, values))
    return made
