"""An emulated motor: the kernel's speed loop around a DC motor with inertia and friction."""

from __future__ import annotations

import errno
import math
from collections import deque
from collections.abc import Callable

from hw.ev3.parts import MAX_COUNTS_PER_S
from hw.rover import COUNTS_PER_TURN
from sim.ev3.devices import SysfsDevice

TICK_S = 0.002  # of the kernel's loop
LARGE, MEDIUM = "lego-ev3-l-motor", "lego-ev3-m-motor"
_VOLTS_PER_NM = {LARGE: 20.0, MEDIUM: 75.0}  # that hold a standing shaft against a load
_RATED_V, _FRICTION_V, _OHMS = 9.0, 0.33, 5.5
_DUTY_PER_ERROR, _DUTY_PER_SUMMED_ERROR = 0.001, 0.00006  # errors are in counts a second; full duty is 1
_EDGE_COUNTS = 0.5
_LEAST_EDGES, _LEAST_SPAN_S, _STANDING_EDGE_S = 4, 0.02, 0.05
_STALL_S = 0.1
_CHOICES = {"stop_action": ("coast", "brake", "hold"), "polarity": ("normal", "inversed")}


class Tachometer:
    """Speed as the kernel times it: over 4 edges of the encoder or more, and 20 ms or more.

    A standing shaft counts as an edge every 50 ms. So a slow shaft's speed is known late, and a stop after 0.2 s.
    """

    def __init__(self, now: float, counts: float) -> None:
        """The shaft has stood until `now`."""
        self.counts_per_s, self._edge = 0.0, counts // _EDGE_COUNTS
        self._edges = deque((now - age * _STANDING_EDGE_S, self._edge) for age in range(_LEAST_EDGES, -1, -1))

    def measure(self, now: float, counts: float, true_counts_per_s: float) -> float:
        """Call it in each tick. The true speed only tells when in the tick an edge passed."""
        edge, edges = counts // _EDGE_COUNTS, self._edges
        if edge != self._edge:
            past = counts - _EDGE_COUNTS * (edge if edge > self._edge else edge + 1)
            ago_s = past / true_counts_per_s if true_counts_per_s else 0.0
            if 0.0 < ago_s < TICK_S:
                now -= ago_s
            self._edge = edge
        elif now - edges[-1][0] < _STANDING_EDGE_S:
            return self.counts_per_s
        edges.append((now, edge))
        while len(edges) > _LEAST_EDGES + 1 and now - edges[1][0] >= _LEAST_SPAN_S:
            edges.popleft()
        first_at, first_edge = edges[0]
        self.counts_per_s = _EDGE_COUNTS * (edge - first_edge) / (now - first_at)
        return self.counts_per_s


class TachoMotor(SysfsDevice):
    """Commands copy the setpoints and return at once; `run-timed` then expires by itself.

    With a `time_constant_s` of 0 the motor has its speed at once, as far as the battery allows, and feels no load.
    """

    # What is built round the shaft may set these before each `run`. Angles count from where the shaft is then.
    load_nm: Callable[[float], float] | None = None  # the torque from outside, at an angle
    stops_deg = -math.inf, math.inf  # rigid ones

    def __init__(self, port: str, time_constant_s: float, driver: str = LARGE) -> None:
        top = MAX_COUNTS_PER_S[driver]
        super().__init__(
            "tacho-motor",
            "motor",
            {
                "address": "ev3-ports:out" + port,
                "driver_name": driver,
                "max_speed": top,
                "count_per_rot": COUNTS_PER_TURN,
                "command": "",
                "position": lambda: round(self._sign() * self.counts),
                "speed": lambda: round(self._sign() * self._measured_speed()),
                "duty_cycle": lambda: int(100 * self._sign() * self.duty) if self.running else 0,
                "state": self._state,
            },
        )
        self._ranges = {"speed_sp": (-top, top), "time_sp": (0, 2**31 - 1)}
        self._counts_per_volt_s = top / (_RATED_V - _FRICTION_V)
        response = TICK_S / (time_constant_s + TICK_S / 2) if time_constant_s > TICK_S else 0.0
        self._counts_per_s_per_volt_tick = response * self._counts_per_volt_s
        self._volts_per_nm = _VOLTS_PER_NM[driver]
        self.jammed = self.encoder_dead = False
        self._obey("reset", 0.0)

    def stand_still(self) -> None:
        self.running = False
        self.duty = 0.0  # the share of full power that the speed loop last gave
        self.setpoint = 0  # in counts a second; it outlasts a stop
        self.speed = self.counts = self.amps = self.runs_until = self._summed_error = self._stalled_s = 0.0
        self._tachometer = Tachometer(-1.0, 0.0)

    def write(self, name: str, text: str, now: float) -> None:
        low, high = self._ranges.get(name, (1, 0))
        if name == "command":
            self._obey(text, now)
        elif text in _CHOICES.get(name, ()):
            self.values[name] = text
        elif text.lstrip("-").isdigit() and low <= int(text) <= high:
            self.values[name] = int(text)
        else:
            raise OSError(errno.EINVAL, "Invalid argument")

    def run(self, now: float, ticks: int, battery_v: float, blocked: bool) -> float:
        """So many turns of the kernel's loop, from `now`. Returns how many counts the shaft turned.

        It is one loop over local names, because the emulator spends most of its time here.
        """
        speed, counts, shaft_deg, load_nm = self.speed, self.counts, 0.0, self.load_nm
        counts_per_volt_s, gain = self._counts_per_volt_s, self._counts_per_s_per_volt_tick
        friction, tachometer = gain * _FRICTION_V, self._tachometer
        low, high = (0.0, 0.0) if blocked or self.jammed else self.stops_deg
        pull_v = duty = 0.0
        for _ in range(ticks):
            now += TICK_S
            if self.running and now > self.runs_until:
                self.halt()
            if not self.running and not speed and not load_nm:
                break
            before = speed
            if not gain:
                top = (battery_v - _FRICTION_V) * counts_per_volt_s
                before = speed = max(-top, min(top, self.setpoint)) if self.running else 0.0
                duty = math.copysign(1.0, speed) if self._stalled_s > _STALL_S else speed / top
            elif self.running:
                duty = self.regulate(tachometer.counts_per_s)
                pull_v = duty * battery_v - speed / counts_per_volt_s
                speed += gain * pull_v
            elif self.values["stop_action"] != "coast":  # it is shorted, and brakes by its own voltage
                speed -= gain * (speed / counts_per_volt_s)
            if load_nm:
                speed += gain * self._volts_per_nm * load_nm(shaft_deg)
            if speed > friction:
                speed -= friction
            else:
                speed = speed + friction if speed < -friction else 0.0
            turned = (before + speed) * (TICK_S / 2)
            if (turned < 0.0 and shaft_deg <= low) or (turned > 0.0 and shaft_deg >= high):
                turned = speed = 0.0
            shaft_deg += turned
            if turned and not self.encoder_dead:
                counts += turned
                self._stalled_s = 0.0
            else:
                self._stalled_s += TICK_S
            tachometer.measure(now, counts, speed)
        self.speed, self.counts, self.duty = speed, counts, duty
        self.amps = abs(pull_v) / _OHMS if self.running else 0.0
        return shaft_deg

    def regulate(self, counts_per_s: float) -> float:
        """One turn of the kernel's speed loop. Returns the duty."""
        error = self.setpoint - counts_per_s
        duty = _DUTY_PER_ERROR * error + _DUTY_PER_SUMMED_ERROR * (self._summed_error + error)
        if -1.0 <= duty <= 1.0:
            self._summed_error += error
            return duty
        return 1.0 if duty > 0.0 else -1.0

    def _measured_speed(self) -> float:
        return self._tachometer.counts_per_s if self.running or self.speed else 0.0

    def start(self, now: float, counts_per_s: int, seconds: float) -> None:
        if not self.running and not self.speed:
            self._tachometer = Tachometer(now - TICK_S, self.counts)
        self.running, self.setpoint, self.runs_until = True, counts_per_s, now + seconds

    def halt(self) -> None:
        self.running, self.runs_until, self.amps, self._summed_error = False, 0.0, 0.0, 0.0

    def _obey(self, command: str, now: float) -> None:
        if command in ("run-timed", "run-forever"):
            seconds = self.values["time_sp"] / 1000 if command == "run-timed" else math.inf
            self.start(now, self._sign() * self.values["speed_sp"], seconds)
        elif command == "stop":
            self.halt()
        elif command == "reset":
            self.stand_still()
            self.values.update(speed_sp=0, time_sp=0, stop_action="coast", polarity="normal")
        else:
            raise OSError(errno.EINVAL, "Invalid argument")

    def _sign(self) -> int:
        return -1 if self.values["polarity"] == "inversed" else 1

    def _state(self) -> str:
        if not self.running:
            return ""
        return "running stalled" if self._stalled_s > _STALL_S else "running"
