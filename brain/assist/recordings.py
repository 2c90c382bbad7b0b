"""Recordings of a pilot, in a run folder's steps.csv, and cloning a pilot from them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from brain.assist.control import SharedControl, Transition, open_control
from brain.assist.pilots import CLONE_FILE, pilot_view
from brain.assist.settings import AssistConfig
from brain.assist.worlds import rover_controls, sample_world, world_maker
from brain.assist.worlds.base import OUTCOMES, RUNNING, WorldBatch
from brain.neural.network import Array, GaussianPolicy, save_policy
from brain.neural.settings import CloningConfig
from brain.store.folder import create_folder
from hw.support.cli import Progress
from hw.support.config import fill
from hw.support.errors import UserError
from hw.support.files import GrowingFile, write_atomically, write_json
from hw.support.settings import Settings
from hw.support.tables import Table, csv_text

FEWEST_EXAMPLES = 50


def example_columns(world: WorldBatch) -> list[str]:
    """What the pilot saw, then what the pilot did."""
    return [*world.observation_names, *world.privileged_names, *(f"stick_{axis}" for axis in world.axes)]


def control_for_session(settings: Settings, seed: Sequence[int]) -> SharedControl:
    """One copy of the world, with its pilot. The session turns the shield on."""
    config = fill(AssistConfig, settings)
    return open_control(world_maker(settings), None if config.by_person else [config.pilot], 1, seed, shielded=False)


class EpisodeResult(NamedTuple):
    outcome: str
    helped: bool  # for any part of it


class Session:
    """Episodes one after another in one copy of a world, counted and, given a folder, written down step by step."""

    def __init__(self, control: SharedControl, assistant: GaussianPolicy | None, folder: str | None) -> None:
        self.control, self.assistant, self._folder = control, assistant, folder
        self.set_helping(assistant is not None)
        self.episodes: list[EpisodeResult] = []
        self._helped = False
        self._steps, self._intervention = 0, 0.0
        self._log = GrowingFile(Path(folder, "steps.csv")) if folder else None
        world = control.world
        actions = [f"action_{axis}" for axis in world.axes]
        self._write(["episode", "step", *example_columns(world), *actions, "reward", "outcome"])

    def set_helping(self, helping: bool) -> None:
        """Turns the residual and the shield on or off together."""
        self.helping = helping
        self.control.set_shielded(helping and self.control.world.config.shield)

    def step(self) -> Transition:
        control = self.control
        if not control.running[0]:
            control.reset(np.arange(1))
        seen = pilot_view(control.world)[0]
        step = control.assist(self.assistant if self.helping else None)
        numbers = np.concatenate([seen, step.sticks[0], step.actions[0], -step.costs]).round(6) + 0.0
        self._write([len(self.episodes) + 1, control.steps[0], *numbers.tolist(), OUTCOMES[step.outcomes[0]]])
        self._steps += 1
        self._helped |= self.helping
        self._intervention += float(step.interventions()[0])
        if step.outcomes[0] != RUNNING:
            self.episodes.append(EpisodeResult(OUTCOMES[step.outcomes[0]], self._helped))
            self._helped = False
        return step

    def close(self) -> dict[str, Any]:
        summary = {
            "episodes": len(self.episodes),
            "steps": self._steps,
            "outcomes": {name: sum(episode.outcome == name for episode in self.episodes) for name in OUTCOMES[1:]},
            "intervention": self._intervention / max(1, self._steps),
        }
        if self._log and self._folder:
            self._log.close()
            write_json(Path(self._folder, "summary.json"), summary)
        return {**summary, "folder": self._folder}

    def _write(self, row: Sequence[object]) -> None:
        if self._log:
            self._log.append(csv_text([row]))


def read_examples(paths: Sequence[str], world: WorldBatch) -> tuple[Array, Array]:
    """What was seen and the sticks, from folders of `record` or `teleop`, or from CSV files with their columns."""
    tables = [Table(path / "steps.csv" if path.is_dir() else path, []) for path in map(Path, paths)]
    by_hand = ["operator_left_mm_s" in table.columns for table in tables]
    rows = [row for table, driven in zip(tables, by_hand) for row in (_driven if driven else _recorded)(table, world)]
    if len(rows) < FEWEST_EXAMPLES:
        raise UserError(f"Cloning needs at least {FEWEST_EXAMPLES} steps, and there are {len(rows)}. Record more.")
    seen, sticks = np.split(np.array(rows), [-len(world.axes)], axis=1)
    if any(by_hand):
        seen[:, len(world.observation_names) :] = 0  # what the driver saw of the room is in no log
    return seen, sticks


def _recorded(file: Table, world: WorldBatch) -> Iterator[Sequence[float]]:
    columns = example_columns(world)
    table = Table(file.path, columns)
    for line, row in table.rows():
        numbers = [table.number(row[column], line) for column in columns]
        if max(map(abs, numbers[-len(world.axes) :])) > 1:
            raise UserError(f"{table.path}, line {line}: a stick's position must be from -1 to 1.")
        if max(map(abs, numbers)) > world.largest_observed:
            raise UserError(f"{table.path}, line {line}: a number is too large to be from this world.")
        yield numbers


def _driven(file: Table, world: WorldBatch) -> Iterator[Sequence[float]]:
    """A session of `tandem teleop`, sampled as often as the assistant looks."""
    if world.observation_names != rover_controls.OBSERVATION_NAMES:
        raise UserError(f"{file.path} is of driving a rover. Give --world rover.")
    columns = ["time_s", "held", "operator_left_mm_s", "operator_right_mm_s", "touching", "ir_percent", "ultrasonic_cm"]
    table, observations, due_s = Table(file.path, columns), np.zeros((1, len(world.observation_names))), 0.0
    for line, row in table.rows():
        numbers = np.array([[table.number(row[name], line) if row[name] else np.nan] for name in columns])
        (time_s,), (held,), wheels, sensed = *numbers[:2], numbers[2:4].T, numbers[4:]
        if np.isnan(numbers[:5]).any():
            raise UserError(f"{table.path}, line {line}: a value that the session wrote is missing. Put it back.")
        if held and time_s >= due_s:
            due_s = max(due_s + world.step_s, time_s + world.step_s / 2)
            observations = rover_controls.observe(observations, *sensed)
            sticks = rover_controls.sticks_of(wheels).clip(-1, 1)
            yield [*observations[0], *[0.0] * len(world.privileged_names), *sticks[0]]


def clone_pilot(settings: Settings, paths: Sequence[str], out: str | None) -> dict[str, Any]:
    chosen, config = fill(AssistConfig, settings), fill(CloningConfig, settings)
    seen, sticks = read_examples(paths, sample_world(settings))
    from brain.neural.cloning import clone

    curve: list[tuple[int, float]] = []
    with Progress("Cloning, epoch", config.clone_epochs) as progress:

        def note(epoch: int, error: float) -> None:
            curve.append((epoch, error))
            progress.update(epoch)

        policy = clone(seen, sticks, config, chosen.seed, on_epoch=note)
    # An input that never varied, such as a sensor that was not fitted, has learned no weights.
    (weights, biases), *later = policy.layers
    policy = policy._replace(layers=[(weights * (np.ptp(seen, axis=0) > 0)[:, None], biases), *later])
    folder = create_folder(out, "assist", settings, {"command": "clone", "recordings": list(paths)})
    summary = {"steps": len(sticks), "error": curve[-1][1] ** 0.5, "spread": float(sticks.var(axis=0).mean() ** 0.5)}
    save_policy(Path(folder, CLONE_FILE), policy)
    write_atomically(Path(folder, "cloning.csv"), csv_text([("epoch", "squared_error"), *curve]))
    write_json(Path(folder, "summary.json"), summary)
    return {**summary, "folder": folder}
