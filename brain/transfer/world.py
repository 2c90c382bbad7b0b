"""What the pipeline needs of a world. A policy is whatever the world says it is."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

from numpy.random import Generator

from brain.transfer.logs import Logs
from brain.transfer.settings import TransferConfig
from brain.transfer.signals import Domains, Sensors, Traces
from hw.support.config import fill
from hw.support.settings import Settings

AnyPolicy = TypeVar("AnyPolicy")


class Demonstrations(NamedTuple):
    """Simulated episodes to retrain on: what the sensors said, and whatever else the world needs of each step."""

    traces: Traces
    rest: Traces = ()


class Comparison(NamedTuple):
    """The old and the new policy's scores, on the same episodes in a simulator with the logged sensor."""

    old: dict[str, float]
    new: dict[str, float]
    margin: float  # the largest gain in return that could be chance, or the simulator's error

    @property
    def is_gain(self) -> bool:
        return self.new["return"] - self.old["return"] > self.margin


class Retrained(NamedTuple, Generic[AnyPolicy]):
    policy: AnyPolicy
    comparisons: dict[str, Comparison]  # by the sensor's model; none in a world that cannot make them

    @property
    def is_gain(self) -> bool:
        return all(comparison.is_gain for comparison in self.comparisons.values())


class TransferWorld(ABC, Generic[AnyPolicy]):
    config: TransferConfig
    sensors: Sensors
    expert: AnyPolicy  # the policy to adapt

    def idealised(self) -> TransferWorld[AnyPolicy]:
        """The world whose traces are translated. A translator can add a flaw, but not take one away."""
        return self

    @abstractmethod
    def read(self, paths: Sequence[str], columns: Sequence[str]) -> Logs: ...

    @abstractmethod
    def domains(self, logs: Logs, rng: Generator) -> Domains:
        """The logs, beside simulated traces of a robot that behaves as much like the logged one as can be told."""

    def other_dynamics(self, domains: Domains) -> str:
        """A sentence if the logs show a robot that moves differently, which a translator would take for sensing."""
        return ""

    @abstractmethod
    def demonstrations(self, rng: Generator) -> Demonstrations: ...

    @abstractmethod
    def retrain(self, demonstrations: Demonstrations, restyled: Traces, rng: Generator) -> Retrained[AnyPolicy]:
        """A policy for sensors that read as `restyled` where the simulator's read as the demonstrations' own traces."""

    @abstractmethod
    def save(self, policy: AnyPolicy, folder: Path) -> None: ...

    def run_settings(self) -> Settings:
        """The settings with which `tandem run` drives by a saved policy. Empty if it cannot."""
        return {}

    # Only a benchmark may call the rest, which reach the stand-in that the setting `reality` names.

    @abstractmethod
    def record(self, rng: Generator) -> Logs:
        """`minutes` of the expert at work, with some random actions."""

    @abstractmethod
    def score(self, policy: AnyPolicy, seed: int, median: bool = False) -> dict[str, float]:
        """Means over `episodes`, `return` among them. `median` puts a three-reading median filter before the policy."""

    @abstractmethod
    def oracle(self, rng: Generator) -> AnyPolicy:
        """A policy trained in the stand-in itself, with its reward."""

    @abstractmethod
    def randomised(self, rng: Generator) -> AnyPolicy:
        """A policy trained over a fixed range of sensor flaws, without any log."""


def open_world(settings: Settings) -> TransferWorld[Any]:
    """Each is imported only when it is needed."""
    if fill(TransferConfig, settings).world == "cutting":
        from brain.transfer.cutting.world import CuttingWorld

        return CuttingWorld(settings)
    from brain.transfer.avoid.world import AvoidWorld

    return AvoidWorld(settings)


def new_seed(rng: Generator) -> int:
    return int(rng.integers(2**31))
