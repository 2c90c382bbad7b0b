import collections
import os
import signal

import pytest
from hypothesis import settings

from tests.helpers import ROOT

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")

# The networks in tests are tiny, so optimising them takes longer than running them.
os.environ.setdefault("XLA_FLAGS", "--xla_backend_optimization_level=0")

# A suite started in the background ignores these, and so would the programs that tests send them to.
signal.signal(signal.SIGINT, signal.default_int_handler)
if hasattr(signal, "SIGHUP"):
    signal.signal(signal.SIGHUP, signal.SIG_DFL)


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    return os.cpu_count() + 1  # many tests wait for a deadline


@pytest.fixture(autouse=True)
def private_folders(tmp_path, monkeypatch):
    """Keeps each test away from the user's keys, runs and screen. Compiled code is shared between tests."""
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(ROOT / ".pytest_cache" / "user"))
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def compiling(monkeypatch):
    """Compiles even a small job, and fails the test if a run that could be compiled was interpreted."""
    interpreted = collections.Counter()
    monkeypatch.setattr("brain.files.acceleration.COMPILE_STEPS", 0)
    monkeypatch.setattr("brain.files.acceleration._interpreted_steps", interpreted)
    monkeypatch.setattr("brain.sweep.workers._simulators", {})
    yield
    assert not any(interpreted), "only runs without a compiled loop may be interpreted"
