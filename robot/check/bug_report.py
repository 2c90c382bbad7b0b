"""One file that tells what a calibration met, for a person to attach to a bug report. It holds no key."""

from __future__ import annotations

import contextlib
import platform
from collections.abc import Iterator
from typing import Any

from hw.support import VERSION
from hw.support.cli import say
from hw.support.errors import Fault, Stopped, UserError
from hw.support.files import write_json
from robot.check.calibrate import Calibration
from robot.rover import Client

FILE = "calibration-report.json"


@contextlib.contextmanager
def bug_report(robot: Client, calibration: Calibration) -> Iterator[None]:
    """Writes the file however the calibration ends, since one that fails has the most to tell."""
    facts, problems = robot.diagnose()
    report: dict[str, Any] = {
        "computer": {"tandem": VERSION, "python": platform.python_version(), "system": platform.platform()},
        "robot": {**facts, "tandem": robot.line.status(False)["version"], "settings": robot.settings},
        "link_delay_ms": round(1000 * robot.line.round_trip_s(), 2),
    }
    try:
        yield
    except (Fault, Stopped, UserError) as error:
        report["ended_by"] = str(error)
        raise
    finally:
        readings = {name: [each._asdict() for each in taken] for name, taken in calibration.readings.items()}
        problems += calibration.problems
        write_json(FILE, {**report, "found": calibration.found, "problems": problems, "readings": readings})
        say(f"The link's round trip is {report['link_delay_ms']:g} ms. To a bug report, attach {FILE}")
