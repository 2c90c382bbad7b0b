"""Cutting, as the pipeline sees it. A policy is a network, and retraining is cloning."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from brain.neural.network import Array, GaussianPolicy, load_policy, save_policy
from brain.neural.settings import CloningConfig
from brain.transfer.cutting import dataset, plant
from brain.transfer.cutting.cuts import ACTIONS, OBSERVATIONS, SENSED, Cuts, Episode, draw_workpieces, play, scores_of
from brain.transfer.cutting.realities import RANDOMISED, REALITIES, SIMULATOR, SawRig
from brain.transfer.cutting.replay import replays
from brain.transfer.logs import Logs, files_in, read_columns
from brain.transfer.settings import TransferConfig
from brain.transfer.signals import Domains, Sensors, Traces, Translator, moments
from hw.support.config import fill
from hw.support.errors import UserError
from hw.support.settings import Settings, fold

EXPERT_FILE = Path(__file__).with_name("expert.npz")
POLICY_FILE = "policy.npz"
_VECTORS = {"path error": "mm", "speed": "mm/s", "force": "N", "torque": "N·m"}
SENSORS = Sensors(
    names=("feed", *(f"{vector} {axis}" for vector in _VECTORS for axis in "xyz")),
    units=("mm/s", *(unit for unit in _VECTORS.values() for _ in "xyz")),
    rate_hz=plant.RATE_HZ,
)
_EXPLORING_SPREAD, _EXPLORING_MEMORY = 0.4, 0.97
_FEED_TOLERANCE = 0.15
_ROWS_PER_EPISODE = 256  # a fixed number of rows lets every cloning use the same compiled code
_DAGGER_EXPERT_SHARES = (1.0, 0.5, 0.0)
_DAGGER_NOISE_STEPS = 600


class Demonstrations(NamedTuple):
    """Simulated episodes to retrain on."""

    traces: Traces  # what the sensors said
    rest: Traces  # the other observations, and the expert's actions


class CuttingWorld:
    """Only a benchmark may record, score or train an oracle, which reach the stand-in that `reality` names."""

    sensors = SENSORS

    def __init__(self, settings: Settings) -> None:
        self.config, self._cloning = fill(TransferConfig, settings), fill(CloningConfig, settings)
        self.reality = REALITIES[self.config.reality]
        path = Path(self.config.policy or EXPERT_FILE)
        self.expert = load_policy(path / POLICY_FILE if path.is_dir() else path)
        if (len(self.expert.centre), len(self.expert.log_std)) != (OBSERVATIONS, ACTIONS):
            raise UserError(f"{path} is not a cutting policy. Leave out --policy to adapt the one that Tandem has.")

    def read(self, paths: Sequence[str], columns: Sequence[str]) -> Logs:
        if columns:
            channels = channels_of(columns)
            logs = read_columns(files_in(paths), columns, plant.RATE_HZ, self.config.logs)
            meanings = ", ".join(f"{column} as {SENSORS.names[at]}" for column, at in zip(columns, channels))
            return logs._replace(channels=channels, notes=[*logs.notes, f"Read {meanings}."]).usable()
        files = files_in(paths, (".csv", *dataset.PICKLE_ENDINGS))
        return dataset.read_episodes(files, self.config.logs.log_rate_hz or plant.RATE_HZ).usable()

    def domains(self, logs: Logs, rng: Generator) -> Domains:
        sensors = SENSORS.select(logs.channels)
        if logs.controls:
            return Domains(sensors, replays(logs, rng), logs.traces, aligned=True)
        simulated = [trace[:, logs.channels] for trace in self.demonstrations(rng).traces]
        return Domains(sensors, simulated, logs.traces).slowed_to(logs.rate_hz)

    def other_dynamics(self, domains: Domains) -> str:
        """A sentence if the logs show a robot that moves differently, which a translator would take for sensing."""
        if not domains.aligned:
            return ""
        real, simulated = (moments(traces)[0][0] for traces in (domains.real, domains.simulated))
        if abs(real - simulated) <= _FEED_TOLERANCE * simulated:
            return ""
        return f"For the same actions this robot feeds at {real:.3g} mm/s, and the simulator at {simulated:.3g}."

    def demonstrations(self, rng: Generator) -> Demonstrations:
        return self._demonstrations_of(self.explore(SIMULATOR, self.config.lesson_episodes, self.expert.mean, rng))

    def retrain(self, demonstrations: Demonstrations, restyled: Traces, rng: Generator) -> GaussianPolicy:
        from brain.neural.cloning import clone

        rows = np.column_stack([np.concatenate(restyled), np.concatenate(demonstrations.rest)])
        rows = rng.choice(rows, _ROWS_PER_EPISODE * self.config.lesson_episodes)
        observations, actions = rows[:, :OBSERVATIONS], rows[:, OBSERVATIONS:]
        # New inputs are centred where the old ones were, so that the expert's weights are a good start.
        shift = np.concatenate(restyled).mean(axis=0) - np.concatenate(demonstrations.traces).mean(axis=0)
        start = self.expert._replace(centre=self.expert.centre + np.pad(shift, (0, OBSERVATIONS - SENSED)).astype("f"))
        if self.config.hide_echo:
            # Inputs at their centre give no gradient, so their weights stay zero.
            observations[:, SENSED:] = start.centre[SENSED:]
            (weights, biases), *later = start.layers
            start = start._replace(layers=[(weights * (np.arange(OBSERVATIONS) < SENSED)[:, None], biases), *later])
        return clone(observations, actions, self._cloning, new_seed(rng), start)

    def dagger(self, add_noise: Translator, rng: Generator) -> GaussianPolicy:
        """The learner takes over step by step, seeing noisy readings, while the expert labels the clean ones."""
        count, episodes, restyled, learner = -(-self.config.lesson_episodes // 3), [], [], self.expert
        for share in _DAGGER_EXPERT_SHARES:
            noise = np.array(add_noise([np.zeros((_DAGGER_NOISE_STEPS, SENSED))] * count))
            new = self.explore(SIMULATOR, count, _shared(self.expert, share, learner, noise, rng), rng)
            episodes += new
            for episode, added in zip(new, noise):
                restyled.append(episode.observations[:, :SENSED] + np.resize(added, (len(episode.states), SENSED)))
            learner = self.retrain(self._demonstrations_of(episodes), restyled, rng)
        return learner

    def save(self, policy: GaussianPolicy, folder: Path) -> None:
        save_policy(folder / POLICY_FILE, policy)

    def record(self, rng: Generator) -> Logs:
        return dataset.logs_of([(cut.observations, cut.actions) for cut in self.real_episodes(rng)]).usable()

    def real_episodes(self, rng: Generator) -> list[Episode]:
        seconds = 60 * self.config.minutes
        shortest_s = plant.PATH_MM / (plant.FEED_RANGE[1] * self.reality.mechanics.saw.nominal_feed_mm_s)
        episodes = self.explore(self.reality, int(seconds / shortest_s), self.expert.mean, rng)
        ends_s = np.cumsum([len(episode.actions) for episode in episodes]) / plant.RATE_HZ
        return episodes[: max(1, int(np.searchsorted(ends_s, seconds)))]

    def score(self, policy: GaussianPolicy, seed: int, median: bool = False) -> dict[str, float]:
        """Means over `episodes`. `median` puts a three-reading median filter before the policy."""
        rng = np.random.default_rng(seed)
        cuts = Cuts(self.reality, draw_workpieces(self.reality, self.config.episodes, rng), rng)
        recent: deque[Array] = deque(maxlen=3)

        def filtered(observations: Array) -> Array:
            recent.append(observations[:, :SENSED])
            return policy.mean(np.column_stack([np.median(recent, axis=0), observations[:, SENSED:]]))

        return scores_of(play(cuts, filtered if median else policy.mean), self.reality)

    def oracle(self, rng: Generator) -> GaussianPolicy:
        return self._trained_further(self.reality, rng)

    def randomised(self, rng: Generator) -> GaussianPolicy:
        return self._trained_further(RANDOMISED, rng)

    def explore(self, rig: SawRig, count: int, act: Callable[[Array], Array], rng: Generator) -> list[Episode]:
        """Cuts with slowly changing random errors in the actions, from none in some cuts to large in others."""
        spread, errors = rng.uniform(0, _EXPLORING_SPREAD, (count, 1)), rng.standard_normal((count, ACTIONS))

        def with_noise(observations: Array) -> Array:
            errors[:] = _EXPLORING_MEMORY * errors + rng.normal(0, (1 - _EXPLORING_MEMORY**2) ** 0.5, errors.shape)
            return act(observations) + spread * errors

        return play(Cuts(rig, draw_workpieces(rig, count, rng), rng), with_noise)

    def _demonstrations_of(self, episodes: Sequence[Episode]) -> Demonstrations:
        seen = [episode.observations for episode in episodes]
        rest = [np.column_stack([rows[:, SENSED:], self.expert.mean(rows)]) for rows in seen]
        return Demonstrations([rows[:, :SENSED] for rows in seen], rest)

    def _trained_further(self, rig: SawRig, rng: Generator) -> GaussianPolicy:
        from brain.transfer.cutting.expert import train

        return train(rig, self.config.oracle_steps, new_seed(rng), self.expert)


def new_seed(rng: Generator) -> int:
    return int(rng.integers(2**31))


def channels_of(columns: Sequence[str]) -> list[int]:
    """Which sensor each column is: by names such as Fx, force_z (N) or torque_y, and otherwise in that order."""
    first_force = SENSORS.names.index("force x")
    channels = []
    for place, column in enumerate(map(fold, columns)):
        axis = re.search(r"(?:^[ftm]|[^a-z]|force|torque|moment)([xyz])(?![a-z])", column)
        is_torque = bool(re.search(r"torque|moment|^[tm]_?[xyz](?![a-z])", column))
        channels.append(first_force + (3 * is_torque + "xyz".index(axis[1]) if axis else place))
    if len(set(channels)) < len(channels) or max(channels) >= SENSED:
        raise UserError("Give each force and torque once, by names that end in the axis, such as Fx Fy Fz Tx Ty Tz.")
    return channels


def _shared(
    expert: GaussianPolicy, share: float, learner: GaussianPolicy, noise: Array, rng: Generator
) -> Callable[[Array], Array]:
    """Acts as the expert for a share of the steps, and otherwise as the learner on readings with `noise` added."""
    upcoming = deque(np.pad(noise, ((0, 0), (0, 0), (0, OBSERVATIONS - SENSED))).swapaxes(0, 1))

    def act(observations: Array) -> Array:
        noisy = observations + upcoming[0]
        upcoming.rotate(-1)
        return np.where(rng.random((len(noisy), 1)) < share, expert.mean(observations), learner.mean(noisy))

    return act
