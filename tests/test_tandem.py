"""The one command, and the few names for scripts."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import tandem
from hw.support.cli import quoted
from hw.support.errors import UserError
from tandem.__main__ import COMMANDS
from tests.helpers import ROOT, command, refusal_of, summary_of


def test_every_command_of_the_project_is_a_subcommand():
    modules = set()
    for package in ("brain", "deploy", "hw", "robot", "sim"):
        for path in (ROOT / package).rglob("*.py"):
            modules.update(re.findall(r'Parser\(\s*"([\w.]+)', path.read_text(encoding="utf-8")))
    assert modules == set(COMMANDS)
    overview = command("tandem").stdout
    assert all(f"tandem {name} " in overview for name in COMMANDS)
    assert "Did you mean 'sweep'" in refusal_of("tandem", "swep")
    assert command("tandem", "check", "--help").stdout.startswith("usage: tandem check")


def test_it_works_beside_a_pupil_s_robot_py_and_prints_commands_that_can_be_pasted():
    for name in ("robot.py", "sim.py", "brain.py"):
        Path(name).write_text("raise SystemExit('a pupil wrote this')", encoding="utf-8")
    printed = command("tandem", "new", "task", "my $2 task").stdout.partition("then run: ")[2].strip()
    pasted = printed.replace("tandem", f"{shlex.quote(sys.executable)} -m tandem") + " --steps 5 --set report=false"
    assert subprocess.run(pasted, shell=True, capture_output=True).returncode == 0
    assert summary_of("tandem", "run", "--steps", 5, "--set", "report=false")["steps"] == 5


@pytest.mark.parametrize("name", ["plain/run-1", "my run", "Zoë's", "a&b (2)", 'say "$HOME"!', "a\\b"])
def test_a_quoted_name_is_one_word_to_the_shell(name):
    assert subprocess.run(f"printf %s {quoted(name)}", shell=True, capture_output=True, encoding="utf-8").stdout == name


def test_importing_it_loads_nothing_else():
    script = "import sys, tandem; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, encoding="utf-8").stdout.split()
    assert "tandem" in loaded and not {"brain", "robot", "hw", "numpy"} & set(loaded)


def test_a_script_runs_sweeps_and_loads_the_results():
    single = tandem.run(out=Path("run"), learner="q", alpha=np.float64(0.5), steps=100, seed=1, report=False)
    assert tandem.load("run")["reward"].sum() == single["total_reward"]
    options = "--learner", "q", "--steps", 100, "--seed", 1, "--set", "alpha=0.5", "--set", "report=false"
    assert single == {**summary_of("tandem", "run", *options), "folder": "run"} and "test_drive" in single
    tandem.sweep(
        out="sweep", learner="q", vary={"alpha": np.array([0.5, 0.1])}, runs=2, steps=100, seed=1, report=False
    )
    results = tandem.load("sweep")
    assert results.row(0, named=True)["total_reward"] == single["total_reward"] and results.height == 4
    path = Path("sweep/results.csv")
    path.write_text("My results\n" + path.read_text("utf-8").replace(",", ";").replace(".", ","), encoding="utf-8")
    assert tandem.load("sweep").rows() == results.rows()
    with pytest.raises(UserError, match="Did you mean 'curves'"):
        tandem.load("sweep", "curve")
    with tandem.open_robot(arena="empty") as rover:
        assert rover.drive(100, 100, 0.1).left_mm > 0
