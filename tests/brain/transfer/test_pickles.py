import contextlib
import os
import pickle
import sys
import types
from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from brain.transfer.cutting import pickles
from brain.transfer.cutting.pickles import read_trajectories
from hw.support.errors import UserError

OBS, ACTS = np.arange(72.0).reshape(4, 18), np.linspace(0, 1, 15, dtype="f4").reshape(3, 5)


@dataclass(frozen=True)
class TrajectoryWithRew:
    """Shaped and named like the imitation library's."""

    __module__ = "imitation.data.types"
    obs: object
    acts: object
    infos: object = None
    terminal: object = np.True_
    rews: object = None


@pytest.fixture
def saved(tmp_path, monkeypatch):
    for name in ("imitation", "imitation.data", "imitation.data.types"):
        monkeypatch.setitem(sys.modules, name, types.SimpleNamespace(TrajectoryWithRew=TrajectoryWithRew))

    def save(content, protocol=4):
        path = tmp_path / "trajectories.pkl"
        path.write_bytes(content if isinstance(content, bytes) else pickle.dumps(content, protocol))
        return path

    return save


@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
@pytest.mark.parametrize("obs", [OBS, OBS.astype(">f4"), np.asfortranarray(OBS)])
def test_every_protocol_and_array_layout_reads_back(saved, protocol, obs):
    infos = np.array([{"force": np.float32(1), "note": "x"}] * 3)
    read = read_trajectories(saved([TrajectoryWithRew(obs, ACTS, infos, rews=np.zeros(3))] * 2, protocol))
    assert [(seen.tolist(), done.tolist()) for seen, done in read] == [(OBS.tolist(), ACTS.tolist())] * 2


def test_names_from_numpy_1_read_too(saved):
    old = pickle.dumps([TrajectoryWithRew(OBS, ACTS)], 2).replace(b"numpy._core", b"numpy.core")
    assert read_trajectories(saved(old))[0][0].tolist() == OBS.tolist()


@pytest.mark.parametrize("protocol", [0, 2, 5])
def test_a_call_in_the_file_is_refused_and_never_made(saved, tmp_path, protocol):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    with pytest.raises(UserError, match="mkdir|instruction"):
        read_trajectories(saved([TrajectoryWithRew(OBS, ACTS, [MakesAFolder()])], protocol))
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize("obs", [OBS[:2], OBS * np.nan, OBS.astype(object), OBS.ravel(), OBS.astype(complex), "text"])
def test_arrays_that_are_no_observations_are_refused(saved, obs):
    with pytest.raises(UserError, match="not a pickled list of trajectories"):
        read_trajectories(saved([TrajectoryWithRew(obs, ACTS)]))


def test_deep_nesting_and_repetition_meet_limits(saved, monkeypatch):
    deep = saved(b"\x80\x04}N" + b"\x85" * 50_000 + b"Ns\x85.")
    with pytest.raises(UserError, match="not a pickled list"):
        read_trajectories(deep)
    with pytest.raises(UserError, match="1,000,000 steps"):
        read_trajectories(saved([TrajectoryWithRew(np.zeros((10_001, 1)), np.zeros((10_000, 1)))] * 101))
    monkeypatch.setattr(pickles, "MAX_INSTRUCTIONS", 100)
    with pytest.raises(UserError, match="limit of 100 items"):
        read_trajectories(saved([None] * 200))


@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(st.integers(0, 10_000), st.integers(0, 255)), min_size=1, max_size=3))
def test_a_damaged_file_gives_sound_arrays_or_a_message(saved, changes):
    data = bytearray(pickle.dumps([TrajectoryWithRew(OBS[:2, :1], ACTS[:1, :1])], 4))
    for place, byte in changes:
        data[place % len(data)] = byte
    with contextlib.suppress(UserError):
        for obs, acts in read_trajectories(saved(bytes(data))):
            assert np.isfinite(obs).all() and len(obs) == len(acts) + 1
