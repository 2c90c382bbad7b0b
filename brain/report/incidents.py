"""What went wrong during runs: parts that seemed to fail, and pauses."""

from __future__ import annotations

import collections
from collections.abc import Iterator, Sequence
from pathlib import Path

from brain.analysis.sources import Source, length_unit
from brain.report.page import Page
from hw.support.cli import counted
from hw.support.tables import Table

_MAX_WARNINGS = 5
_MAX_ROWS = 200


def add_incidents(page: Page, sources: Sequence[Source]) -> None:
    unit = length_unit(sources[0].settings)
    runs = dict(_run_folders(sources))
    places = collections.defaultdict(list)
    for name, folder in runs.items():
        for when, warning in _logged(folder / "warnings.csv", "warning"):
            places[warning].append(f"{unit} {when}" if len(runs) == 1 else f"{name}, {unit} {when}")
    for warning, seen in list(places.items())[:_MAX_WARNINGS]:
        more = f", and {counted(len(seen) - 1, 'more time')}" if seen[1:] else ""
        page.warning(f"Something was wrong ({seen[0]}{more}), which may have spoilt the results. {warning}")
    if len(places) > _MAX_WARNINGS:
        page.warning("There are more such warnings, in each run's warnings.csv.")
    pauses = [(name, *pause) for name, folder in runs.items() for pause in _logged(folder / "pauses.csv", "cause")]
    if pauses:
        title = f"The robot had to wait {counted(len(pauses), 'time')}"
        page.table(["Run", unit.capitalize(), "Why"], pauses[:_MAX_ROWS], folded_as=title)


def _run_folders(sources: Sequence[Source]) -> Iterator[tuple[str, Path]]:
    for source in sources:
        if source.is_sweep:  # one made on a robot keeps its runs
            yield from ((f"{source.name}/{run.name}", run) for run in sorted(source.folder.glob("runs/*")))
        else:
            yield source.name, source.folder


def _logged(path: Path, column: str) -> list[tuple[str, str]]:
    if not path.exists():
        return []
    return [(row.get("step") or row.get("episode", ""), row[column]) for _, row in Table(path, [column]).rows()]
