"""A misspelt method, field or setting is found without running anything."""

import re
from pathlib import Path

from tests.helpers import ROOT, command

PROGRAM = """\
from brain.learners.agent import AgentConfig
from brain.tasks import run_settings
from hw.support.config import fill
from robot.open import open_robot

chosen = run_settings({})
agent = fill(AgentConfig, chosen)
with open_robot(chosen) as robot:
    robot.drive(100, 100, agent.alpha).bumped
    robot.driv(100, 100, 0.25)
    robot.drive("fast", 100, 0.25)
    robot.drive(100, 100, 0.25).bumpd
    agent.alhpa
    agent.alpha.upper()
"""


def test_mypy_finds_each_mistake_in_a_user_s_program():
    Path("program.py").write_text(PROGRAM, encoding="utf-8")
    done = command(
        "mypy", "--follow-imports=silent", "--cache-dir", ROOT / ".mypy_cache", Path.cwd() / "program.py", cwd=ROOT
    )
    assert re.findall(r"program.py:(\d+): error", done.stdout) == ["10", "11", "12", "13", "14"], done.stdout
