"""The folders of runs and sweeps, read for their settings and scores. None of their code is run."""

from __future__ import annotations

import contextlib
import math
import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from brain.analysis.scores import Score
from brain.analysis.words import label_of
from brain.core.settings import CODE_SETTINGS, RunSettings
from brain.store.folder import read_record, settings_of, stored_sources
from hw.support.errors import UserError
from hw.support.files import read_document
from hw.support.settings import Settings, fold
from hw.support.tables import Table, number_in, truth_in


class Source:
    def __init__(self, folder: Path, name: str) -> None:
        record = read_record(folder)
        self.folder, self.name, self.is_sweep = folder, name, record["kind"] == "sweep"
        self.no_effect: Collection[str] = record["origin"].get("no_effect", ())
        experiment = record["origin"]["experiment"] if self.is_sweep else {}
        tables = experiment.get("vary", ())
        self.grid: dict[str, list[Any]] = {name: values for table in tables for name, values in table.items()}
        # A sweep records what all its conditions share, which a table with one varied key is not.
        recorded = settings_of(record)
        self.settings = recorded | {
            name: experiment[name] for name in recorded.set_by.keys() & experiment.keys() - recorded.keys()
        }
        for file in [file for name in CODE_SETTINGS for file in self.grid.get(name, [record.get(name)])]:
            with contextlib.suppress(UserError):  # the copy may have been left behind
                self.settings.files.sources.update(stored_sources(folder, [file]))
        self._computed: dict[str, list[float]] = record["origin"].get("computed", {})
        self._places: dict[tuple[str, str], int] = {}

    def cell_of(self, row: Mapping[str, str], where: str) -> tuple[int, ...]:
        """A row of one of a sweep's files, as the place of each of its varied values in the grid."""
        keys = [(name, row[fold(name)]) for name in self.grid]
        for key in keys:
            if key not in self._places:
                self._places[key] = self._place_of(*key, where)
        return tuple(self._places[key] for key in keys)

    def settings_at(self, cell: tuple[int, ...]) -> RunSettings:
        settings, condition = self.settings | {}, 0
        for (written, values), place in zip(self.grid.items(), cell):
            name, _, key = written.partition(".")
            settings[name] = {**settings.get(name, {}), key: values[place]} if key else values[place]
            condition = condition * len(values) + place
        return settings | {name: values[condition] for name, values in self._computed.items()}

    def _place_of(self, name: str, text: str, where: str) -> int:
        """A spreadsheet writes true as TRUE or WAHR, and 0.10 as 0,1."""
        for is_meant in (lambda value: str(label_of(value)) == text, lambda value: _reads_as(text, value)):
            places = [place for place, value in enumerate(self.grid[name]) if is_meant(value)]
            if len(places) == 1:
                return places[0]
        tried = ", ".join(str(label_of(value)) for value in self.grid[name])
        raise UserError(f"{where}: {name} is '{text:.40}', but the sweep tried {tried:.150}. Put it back as it was.")


class Result(NamedTuple):
    source: Source
    seed: int
    scores: dict[str, float]  # without those that are unknown


class Batch(NamedTuple):
    """The runs of one folder that have the same settings."""

    source: Source
    cell: tuple[int, ...]
    settings: RunSettings
    results: list[Result]
    stopped_at: int | None = None  # the steps or episodes done, by a run that was not finished


def length_unit(settings: Settings) -> str:
    return "episode" if "episodes" in settings else "step"


def names_of(places: Sequence[Path]) -> list[str]:
    """Each path from where they part, such as red/001-learn."""
    paths = [Path(os.path.abspath(place)).parts for place in places]
    shared = len(os.path.commonprefix([parts[:-1] for parts in paths]))
    return ["/".join(parts[shared:]) for parts in paths]


def batches_in(source: Source, scores: Sequence[Score]) -> list[Batch]:
    if not source.is_sweep:
        return [_single_run(source, scores)]
    by_cell: dict[tuple[int, ...], list[Result]] = {}
    for cell, result in _sweep_results(source, scores):
        by_cell.setdefault(cell, []).append(result)
    return [Batch(source, cell, source.settings_at(cell), results) for cell, results in sorted(by_cell.items())]


def _single_run(source: Source, scores: Sequence[Score]) -> Batch:
    path = source.folder / "summary.json"
    summary = read_document(path)
    known = {score.name: summary[score.name] for score in scores if _is_number(summary.get(score.name))}
    if not all(score.optional or score.name in known for score in scores):
        raise UserError(f"{path} has lost its scores. Resume the run to write it again.")
    length = length_unit(source.settings) + "s"
    done = summary.get(length, source.settings[length])
    stopped_at = None if done == source.settings[length] else done
    return Batch(source, (), source.settings, [Result(source, source.settings["seed"], known)], stopped_at)


def _sweep_results(source: Source, scores: Sequence[Score]) -> Iterator[tuple[tuple[int, ...], Result]]:
    needed = [score.name for score in scores if not score.optional]
    table = Table(source.folder / "results.csv", [*source.grid, "seed", *needed])
    names = [score.name for score in scores if score.name in table.columns]
    for line, row in table.rows():
        if not (row["seed"] or row.get("run")):
            continue  # a note, or a row of averages, that someone added
        for name in ("seed", *needed):
            if not row[name]:
                raise UserError(f"{table.path}, line {line}: {name} is empty. Put its number back, or delete the row.")
        known = {name: table.number(row[name], line) for name in names if row[name]}
        yield (
            source.cell_of(row, f"{table.path}, line {line}"),
            Result(source, int(table.number(row["seed"], line)), known),
        )


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and math.isfinite(value)


def _reads_as(text: str, value: object) -> bool:
    if isinstance(value, bool):
        return truth_in(text) is value
    if isinstance(value, int | float):
        return math.isclose(number_in(text), value, rel_tol=1e-12)
    return fold(text).lstrip("'") == fold(label_of(value))
