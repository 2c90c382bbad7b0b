"""Asks one robot how it is. Nothing here moves a robot or takes it from its driver."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from hw.rover import FIRST_EXTRA_FIELD, Reading
from hw.senses import COLOURS, SensesConfig
from hw.support import VERSION
from hw.support.config import fill
from hw.support.settings import Settings
from robot import roster
from robot.backends import BackendConfig
from robot.client import Line
from robot.diagnosis import diagnose
from robot.fitting import fitted

UNREACHABLE, NEEDS_HELP = "unreachable", "needs help"
_DRIFT_WATCH_S, _DRIFT_DEG = 2.0, 2  # one degree may be rounding
_SLOW_LINK_MS = 100.0  # of a step that takes 250


@dataclass
class Finding:
    name: str
    state: str = UNREACHABLE
    problems: list[str] = field(default_factory=list)
    backend: str | None = None
    emulated: bool | None = None
    driver: str | None = None
    battery_v: float | None = None
    link_delay_ms: float | None = None
    versions: dict[str, str] = field(default_factory=dict)
    ports: dict[str, str] = field(default_factory=dict)
    readings: dict[str, Any] = field(default_factory=dict)

    def as_json(self) -> dict[str, Any]:
        return {**asdict(self), "ok": not self.problems}


def clear(line: Line, name: str) -> Finding:
    line.ask_urgently("clear")
    return Finding(name, "cleared")


def beep(line: Line, name: str) -> Finding:
    if fill(BackendConfig, line.status(False)["settings"]).backend != "ev3":
        return Finding(name, "silent", ["Only an EV3 can beep."])
    line.inquire("beep")
    return Finding(name, "beeped")


def examine(line: Line, name: str, noticed: Sequence[str] = ()) -> Finding:
    """`noticed` are problems that were found in other ways."""
    status = line.status(False)
    is_brick, settings = status["kind"] != "arm", status["settings"]
    if is_brick:
        status = line.status()
    facts, problems = diagnose(line, status, bool(status["driver"]))
    identity = fill(BackendConfig, settings)
    finding = Finding(
        name,
        problems=problems,
        backend=identity.backend,
        emulated=identity.emulate,
        driver=status["driver"],
        battery_v=facts.pop("battery_v", None),
        link_delay_ms=round(1000 * (line.round_trip_s() + status.get("round_trip_s", 0.0)), 2),
        versions={"tandem": status["version"], **facts.pop("versions", {})},
        ports=facts.pop("ports", {}),
        readings=facts,
    )
    if is_brick and status["reading"]:
        reading = Reading(*status["reading"])
        finding.battery_v, finding.readings = reading.battery_v, {**facts, **sensor_values(reading, status)}
        if reading.gyro_deg is not None and not status["driver"]:
            problems += _gyro_problems(line, reading.gyro_deg)
    if line.wishes and status["changes"] != fitted(settings, line.wishes, status["kind"]):
        problems.append("A run has it, so the task's sensors were not tried. Check again when that run has ended.")
    problems += [*noticed, *_link_problems(finding, status), *_deployment_problems(finding, settings)]
    finding.state = (
        "stopped" if status["stopped"] else NEEDS_HELP if problems else "driving" if finding.driver else "ready"
    )
    return finding


def sensor_values(reading: Reading, status: dict[str, Any]) -> dict[str, Any]:
    """Of the sensors that the robot reads, and that are plugged in."""
    settings = {**status["settings"], **(status.get("changes") or {})}
    bumper = ["touching"] if "bumper" in fill(SensesConfig, settings).names else []
    further = [name for name in Reading._fields[FIRST_EXTRA_FIELD:] if name != "blocked"]
    values = {name: getattr(reading, name) for name in (*bumper, "ir_percent", "ultrasonic_cm", *further)}
    return {
        name: COLOURS[value % len(COLOURS)] if name.startswith("colour") else value
        for name, value in values.items()
        if value is not None
    }


def _gyro_problems(line: Line, first_deg: int) -> list[str]:
    time.sleep(_DRIFT_WATCH_S)
    status = line.status()
    later_deg = Reading(*status["reading"]).gyro_deg if status["reading"] and not status["driver"] else None
    if later_deg is None or abs(later_deg - first_deg) < _DRIFT_DEG:
        return []
    return [
        f"The gyro turned by {abs(later_deg - first_deg)} degrees in {_DRIFT_WATCH_S:g} s. If the robot stood still, "
        "it drifts: unplug it, and plug it in again without moving the robot."
    ]


def stop_problem(name: str) -> str:
    return f"It is stopped. To let it drive again: tandem check --clear --host {name}"


def version_problems(status: dict[str, Any]) -> list[str]:
    if status["version"] == VERSION:
        return []
    return [f"It has Tandem {status['version']}, and this computer {VERSION}. Deploy to it again."]


def _link_problems(finding: Finding, status: dict[str, Any]) -> list[str]:
    problems = []
    if status["stopped"]:
        problems.append(stop_problem(finding.name))
    problems += version_problems(status)
    if (finding.link_delay_ms or 0) > _SLOW_LINK_MS:
        problems.append("The link is slow. Move nearer to the Wi-Fi router, or let the brick learn by itself.")
    return problems


def _deployment_problems(finding: Finding, served: Settings) -> list[str]:
    entry = roster.find(finding.name)
    if not entry:
        return []
    problems, saved = [], roster.settings_of(entry.name)
    behind = sorted(name for name in saved if name in served and saved[name] != served[name])
    if behind:
        problems.append(f"It does not have its saved {', '.join(behind)} yet. Run: tandem deploy {entry.name}")
    plugged = [
        sensor for sensor in ("ir", "ultrasonic") if f"{sensor} sensor" in map(str.lower, finding.ports.values())
    ]
    if plugged and "range" in fill(SensesConfig, served).names and saved.get("sensor", "ir") not in plugged:
        remedy = f"tandem deploy {entry.name} --set sensor={plugged[0]}"
        problems.append(f"Its range sensor is not the one it is set to use. Run: {remedy}")
    return problems
