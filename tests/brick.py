"""A stand-in for a stock brick: a real Python 3.5 that has ev3dev2 and nothing else."""

import os
import shutil
from pathlib import Path

import ev3dev2
import pytest

from tests.helpers import ROOT

PYTHON35 = shutil.which(os.environ.get("TANDEM_PYTHON35") or ROOT / ".python35/bin/python") or shutil.which("python3.5")

needs_python35 = pytest.mark.skipif(
    not PYTHON35 and not os.environ.get("TANDEM_NO_SKIPS"),
    reason="no Python 3.5 here, so the brick's code was not run on it (docs/development.md says how to get one)",
)


def stock_libraries(folder):
    """Fills `folder` with what the ev3dev image provides, for PYTHONPATH."""
    shutil.copytree(Path(ev3dev2.__file__).parent, folder / "ev3dev2", ignore=shutil.ignore_patterns("__pycache__"))
    return folder
