"""A table written as entries with wildcards, in which the last entry for a cell counts and the rest is 0."""

from __future__ import annotations

from array import array
from collections.abc import Sequence

import numpy as np

from brain.plan.cassandra.syntax import FormatError
from brain.plan.domain import MAX_ENTRIES
from sim.rules import Floats, Ints

ANY = -1  # an index that stands for all


class WildcardTable:
    """Wildcards are never written out in full, so `T: * : * : * 0` costs nothing however many states there are."""

    def __init__(self, shape: Sequence[int]) -> None:
        self.shape = tuple(shape)
        self._indexes, self._values, self._lines = array("i"), array("d"), array("i")

    @property
    def indexes(self) -> Ints:
        """[entry, axis]."""
        return np.frombuffer(self._indexes, np.intc).reshape(-1, len(self.shape))

    def write(self, index: Sequence[int], value: float, line: int) -> None:
        if len(self._values) == MAX_ENTRIES:
            raise FormatError(line, f"A table may have at most {MAX_ENTRIES:,} entries.")
        self._indexes.extend(index)
        self._values.append(value)
        self._lines.append(line)

    def values_at(self, cells: Ints) -> Floats:
        """`cells` has an array of indexes for each axis."""
        latest = np.full(len(cells[0]), -1)
        for named, entries in self._by_wildcards():
            newest_first = entries[::-1]
            keys, places = np.unique(self._keys(self.indexes[newest_first].T, named), return_index=True)
            wanted = self._keys(cells, named)
            found = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
            latest = np.maximum(latest, np.where(keys[found] == wanted, newest_first[places[found]], -1))
        return np.append(self._values, 0.0)[latest]

    def nonzero(self) -> tuple[tuple[Ints, ...], Floats]:
        """The cells that are not 0, in order, and their values."""
        is_set = np.asarray(self._values) != 0
        sizes = np.where(self.indexes == ANY, self.shape, 1).prod(axis=1)
        too_many = np.cumsum(sizes * is_set) > MAX_ENTRIES
        if too_many.any():
            complaint = f"A table may have at most {MAX_ENTRIES:,} entries that are not 0, with wildcards written out."
            raise FormatError(self._lines[too_many.argmax()], complaint)
        keys = [np.zeros(0, int)]
        for named, entries in self._by_wildcards():
            written = self._keys(self.indexes[entries[is_set[entries]]].T, named)
            if len(written):
                spread = np.indices(np.where(named, 1, self.shape).tolist()).reshape(len(self.shape), -1)
                keys.append(np.add.outer(written, self._keys(spread, ~named)).ravel())
        ordered = np.sort(np.concatenate(keys))
        cells = np.unravel_index(ordered[np.diff(ordered, prepend=-1) > 0], self.shape)
        values = self.values_at(cells)
        return tuple(axis[values != 0] for axis in cells), values[values != 0]

    def last_line_for(self, row: Sequence[int]) -> int | None:
        """Where the cells whose indexes begin with `row` were last written."""
        leading = self.indexes[:, : len(row)]
        entries = np.flatnonzero(((leading == row) | (leading == ANY)).all(axis=1))
        return self._lines[entries[-1]] if len(entries) else None

    def _by_wildcards(self) -> list[tuple[np.ndarray, Ints]]:
        """The entries, grouped by which axes they name."""
        bits = 1 << np.arange(len(self.shape))
        patterns = (self.indexes != ANY) @ bits
        return [(pattern & bits > 0, np.flatnonzero(patterns == pattern)) for pattern in np.unique(patterns)]

    def _keys(self, cells: Ints, named: np.ndarray) -> Ints:
        """Each cell's place in the flattened table, counting the `named` axes only."""
        return np.ravel_multi_index([axis * is_named for axis, is_named in zip(cells, named)], self.shape)
