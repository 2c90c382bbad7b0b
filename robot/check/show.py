"""Findings as text: everything about one robot, or a row for each of several."""

from __future__ import annotations

from collections.abc import Sequence

from hw.support.cli import text_table
from robot.check.examine import UNREACHABLE, Finding, stop_problem

_PORTS = "ABCD1234"


def details(finding: Finding) -> str:
    robot = f"{finding.backend} (emulated)" if finding.emulated else finding.backend
    rows = [("robot", robot)] if robot else []
    if finding.ports:
        rows += [(f"port {port}", finding.ports.get(port, "-")) for port in _PORTS]
    rows += [(name, in_words(value)) for name, value in sorted(finding.readings.items())]
    rows += [
        ("battery", _volts(finding)),
        ("versions", ", ".join(f"{name} {version}" for name, version in finding.versions.items())),
        ("link delay", f"{finding.link_delay_ms:.1f} ms"),
        ("driver", finding.driver or "-"),
    ]
    to_mend = [f"To mend: {problem}" for problem in finding.problems] or ["Nothing to mend."]
    return "\n".join([f"{finding.name}: {finding.state}", text_table(rows), "", *to_mend])


def overview(findings: Sequence[Finding]) -> str:
    rows = [(finding.name, _volts(finding), finding.driver or "-", finding.state) for finding in findings]
    return "\n".join([text_table([("name", "battery", "driver", "state"), *rows]), *_problems(findings)])


def outcomes(findings: Sequence[Finding]) -> str:
    """What became of an order, such as to stop."""
    reached = [f"{finding.name}: {finding.state}" for finding in findings if finding.state != UNREACHABLE]
    return "\n".join([*reached, *_problems(findings)])


def in_words(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return ", ".join(map(in_words, value)) or "-"
    return "-" if value is None else str(value)


def _problems(findings: Sequence[Finding]) -> list[str]:
    reached = [finding for finding in findings if finding.state != UNREACHABLE]
    problems = [(finding.name, problem) for finding in reached for problem in finding.problems]
    lines = [f"{name}: {problem}" for name, problem in problems if problem != stop_problem(name)]
    stopped = [name for name, problem in problems if problem == stop_problem(name)]
    if stopped:
        lines.append(f"To let the stopped ones drive again: tandem check --clear --host {' '.join(stopped)}")
    return lines


def _volts(finding: Finding) -> str:
    return "-" if finding.battery_v is None else f"{finding.battery_v:.1f} V"
