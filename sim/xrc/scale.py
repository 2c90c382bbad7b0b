"""The bag above the scale, and the scale with its serial protocols."""

from __future__ import annotations

import math
import re
from collections.abc import Callable

from hw.arm import Move
from sim.bag import fill, shake_once
from sim.bench import Bench
from sim.rng import bounded_normal, generator
from sim.xrc.settings import CellConfig

TRAY_G = 212.4  # lies on the pan, so that a host must take a tare
IMPACT, RING_HZ, RING_DECAY_S, UNSTABLE_S = 0.9, 6.0, 0.08, 0.45  # a landing overshoots by IMPACT of its weight
NOISE_G = 0.05
STREAM_S = 0.1


class BagOverPan:
    """The bag, the objects that have left it, and the bench on which the scale stands."""

    def __init__(self, config: CellConfig, seed: int) -> None:
        self._config = config
        self.bag = config.bag.make_bag(seed)
        self.bench = Bench(config.bench, seed)
        self.landings_s: list[float] = []
        self.falls: list[int] = []  # for each move of the last job
        self.hidden: list[tuple[float, float]] = []  # the knot and the tangle after each of those moves
        self.refill()

    def refill(self) -> None:
        fill(self.bag)
        self.landings_s = []

    def shake(self, move: Move, released_at: float) -> None:
        if self.bag.now.objects_left:
            fallen = shake_once(self.bag, *self._config.bag.swing_effect(move))
            self.landings_s += [released_at + self._config.rig.scale.fall_delay_s] * fallen
            self.falls.append(fallen)
            self.hidden.append((self.bag.now.knot, self.bag.now.tangle))

    def load(self, now: float) -> tuple[float, bool]:
        """The grams that the pan feels, and whether it is at rest."""
        ages_s = [now - landing for landing in self.landings_s if landing <= now]
        ringing = sum(IMPACT * math.exp(-age / RING_DECAY_S) * math.cos(math.tau * RING_HZ * age) for age in ages_s)
        grams = TRAY_G + self.bench.weight_g + (len(ages_s) + ringing) * self._config.rig.scale.object_weight_g
        return grams, all(age > UNSTABLE_S for age in ages_s)


class EmulatedScale:
    def __init__(self, load: Callable[[float], tuple[float, bool]], config: CellConfig, seed: int, now: float) -> None:
        self._load, self._rng = load, generator(seed, "scale")
        self._sics = config.rig.scale.scale_protocol == "mt-sics"
        self._restless = "restless_scale" in config.flaws.xrc_quirks
        self._unfinished = b""
        self._zero_g = 0.0
        self.deadline = now if "streaming_scale" in config.flaws.xrc_quirks else math.inf

    def step(self, now: float, data: bytes) -> bytes:
        *commands, unfinished = re.split(rb"[\r\n]", self._unfinished + data)
        self._unfinished = unfinished[:80]
        if now >= self.deadline:
            self.deadline = now + STREAM_S
            commands.append(b"SI")
        return b"".join(self._answer(command, now).encode() + b"\r\n" for command in commands if command)

    def _answer(self, command: bytes, now: float) -> str:
        grams, stable = self._load(now)
        stable &= not self._restless
        if command in (b"Z", b"ZI", b"T", b"TI"):
            self._zero_g = grams
            return f"{command.decode()} A" if self._sics else "\x06"
        grams += NOISE_G * bounded_normal(self._rng) - self._zero_g
        if not self._sics:
            return f"{'ST' if stable else 'US'},{grams:+09.2f}  g" if command in (b"Q", b"SI", b"S") else "EC,E01"
        if command == b"SI" or (command == b"S" and stable):
            return f"S {'S' if stable else 'D'} {grams:10.2f} g"
        return "S I" if command == b"S" else "ES"
