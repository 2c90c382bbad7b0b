"""An emulated motor: the kernel's speed loop around a DC motor with inertia and friction."""

from __future__ import annotations

import errno
from collections import deque

from hw.rover import COUNTS_PER_TURN
from sim.ev3.devices import SysfsDevice

TICK_S = 0.002  # of the kernel's loop
LARGE, MEDIUM = "lego-ev3-l-motor", "lego-ev3-m-motor"
_MAX_COUNTS_PER_S = {LARGE: 1050, MEDIUM: 1560}
_RATED_V, _FRICTION_V, _OHMS = 9.0, 0.33, 5.5
_DUTY_PER_ERROR, _DUTY_PER_SUMMED_ERROR = 0.001, 0.00006  # errors are in counts a second; full duty is 1
_AVERAGED_TICKS = 10
_AVERAGED_S = _AVERAGED_TICKS * TICK_S
_STALL_S = 0.1
_CHOICES = {"stop_action": ("coast", "brake", "hold"), "polarity": ("normal", "inversed")}


class TachoMotor(SysfsDevice):
    """Commands copy the setpoints and return at once; `run-timed` then expires by itself.

    With a `time_constant_s` of 0 the motor has its speed at once, as far as the battery allows.
    """

    def __init__(self, port: str, time_constant_s: float, driver: str = LARGE) -> None:
        top = _MAX_COUNTS_PER_S[driver]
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
                "state": self._state,
            },
        )
        self._ranges = {"speed_sp": (-top, top), "time_sp": (0, 2**31 - 1)}
        self._counts_per_volt_s = top / (_RATED_V - _FRICTION_V)
        response = TICK_S / (time_constant_s + TICK_S / 2) if time_constant_s > TICK_S else 0.0
        self._counts_per_s_per_volt_tick = response * self._counts_per_volt_s
        self.jammed = self.encoder_dead = False
        self._obey("reset", 0.0)

    def stand_still(self) -> None:
        self.running = False
        self.duty = 0.0  # the share of full power that the speed loop last gave
        self.setpoint = 0  # in counts a second; it outlasts a stop
        self.speed = self.counts = self.amps = self.runs_until = self._summed_error = self._stalled_s = 0.0
        self._recent_counts = deque([0.0] * _AVERAGED_TICKS, _AVERAGED_TICKS)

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
        speed, counts, recent_counts = self.speed, self.counts, self._recent_counts
        counts_per_volt_s, gain = self._counts_per_volt_s, self._counts_per_s_per_volt_tick
        friction, held = gain * _FRICTION_V, blocked or self.jammed
        in_all = pull_v = duty = 0.0
        for _ in range(ticks):
            now += TICK_S
            if self.running and now > self.runs_until:
                self._halt()
            if not self.running and not speed:
                break
            before = speed
            if not gain:
                top = (battery_v - _FRICTION_V) * counts_per_volt_s
                before = speed = max(-top, min(top, self.setpoint)) if self.running else 0.0
            elif self.running:
                error = self.setpoint - (counts - recent_counts[0]) / _AVERAGED_S
                duty = _DUTY_PER_ERROR * error + _DUTY_PER_SUMMED_ERROR * (self._summed_error + error)
                if -1.0 <= duty <= 1.0:
                    self._summed_error += error
                else:
                    duty = 1.0 if duty > 0.0 else -1.0
                pull_v = duty * battery_v - speed / counts_per_volt_s
                speed += gain * pull_v
            elif self.values["stop_action"] != "coast":  # it is shorted, and brakes by its own voltage
                speed -= gain * (speed / counts_per_volt_s)
            if speed > friction:
                speed -= friction
            else:
                speed = speed + friction if speed < -friction else 0.0
            if held:
                before = speed = 0.0
            turned = (before + speed) * (TICK_S / 2)
            in_all += turned
            recent_counts.append(counts)
            if turned and not self.encoder_dead:
                counts += turned
                self._stalled_s = 0.0
            else:
                self._stalled_s += TICK_S
        self.speed, self.counts, self.duty = speed, counts, duty
        self.amps = abs(pull_v) / _OHMS if self.running else 0.0
        return in_all

    def _measured_speed(self) -> float:
        if not self.running and not self.speed:
            return 0.0
        return (self.counts - self._recent_counts[0]) / _AVERAGED_S

    def _halt(self) -> None:
        self.running, self.runs_until, self.amps, self._summed_error = False, 0.0, 0.0, 0.0

    def _obey(self, command: str, now: float) -> None:
        if command in ("run-timed", "run-forever"):
            if not self.running and not self.speed:
                self._recent_counts.extend([self.counts] * _AVERAGED_TICKS)
            self.running, self.setpoint = True, self._sign() * self.values["speed_sp"]
            self.runs_until = now + self.values["time_sp"] / 1000 if command == "run-timed" else float("inf")
        elif command == "stop":
            self._halt()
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
