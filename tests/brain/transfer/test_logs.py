import numpy as np
import pytest

from brain.engine.setup import Engine
from brain.tasks import run_settings
from brain.transfer.cutting.world import channels_of
from brain.transfer.fit.logs import read_ranges
from brain.transfer.logs import files_in, read_columns
from brain.transfer.settings import LogConfig
from hw.support.errors import UserError

RANGES_CM = [255.0 if step % 7 == 0 else 20 + step % 50 + 0.5 for step in range(200)]


def write(path, header, rows, separator=","):
    path.write_text("\n".join([header, *(separator.join(map(str, row)) for row in rows)]), encoding="utf-8")
    return path


def ranges(path, column, **given):
    engine = Engine(run_settings({"sensor": "ultrasonic", "seed": 1}))
    return read_ranges([path], [column], engine, LogConfig(**given))[0]["ultrasonic_cm"].tolist()


@pytest.mark.parametrize(
    ("header", "column", "per_step", "per_cm"),
    [
        ("time, distance", "distance", 250, 10),
        ("Time (s),Range (m)", "range (m)", 0.25, 0.01),
        ("t_us,sonar_cm", "SONAR_CM", 250_000, 1),
        ("timestamp,sonar", "sonar", 0.25, 1),
    ],
)
def test_units_of_time_and_range_do_not_change_what_is_read(tmp_path, header, column, per_step, per_cm):
    rows = [(1000 + step * per_step, round(cm * per_cm, 4)) for step, cm in enumerate(RANGES_CM)]
    assert ranges(write(tmp_path / "log.csv", header, rows), column) == RANGES_CM


def test_a_spreadsheets_copy_reads_the_same(tmp_path):
    rows = [(str(step / 4).replace(".", ","), str(cm).replace(".", ",")) for step, cm in enumerate(RANGES_CM)]
    path = write(tmp_path / "log.csv", "My robot\n\nTIME;Distance\n;", rows, ";")
    assert ranges(path, "distance") == RANGES_CM


def test_fast_logs_are_thinned_without_inventing_values(tmp_path):
    path = write(tmp_path / "log.csv", "time,d", [(step * 145, cm) for step, cm in enumerate(RANGES_CM * 2)])
    read = ranges(path, "d")
    assert len(read) == pytest.approx(400 * 0.145 / 0.25, abs=2)
    assert set(read) <= set(RANGES_CM)


def test_pauses_restarts_and_missing_stretches_end_a_trace(tmp_path):
    times = [*range(100), *range(500, 600), *range(150)]
    rows = [(time / 50, "None" if 300 <= row < 320 else 1.0) for row, time in enumerate(times)]
    logs = read_columns([write(tmp_path / "log.csv", "time,Fx", rows)], ["Fx"], 50, LogConfig())
    assert [len(trace) for trace in logs.traces] == [100, 100, 100, 30]


def test_slow_logs_keep_their_rate_and_say_so(tmp_path):
    path = write(tmp_path / "log.csv", "time,Fx", [(step / 2, step) for step in range(100)])
    logs = read_columns([path], ["Fx"], 50, LogConfig())
    assert (logs.rate_hz, logs.traces[0][:, 0].tolist()) == (2, list(range(100)))
    assert "2 rows a second" in logs.notes[0]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (list(enumerate(RANGES_CM)), "does not tell the rate"),
        ([(f"12:00:{step}", 30) for step in range(60)], "log_rate_hz"),
        ([(step / 4, 30) for step in range(100)], "too short"),
        ([(step / 4, "near") for step in range(200)], "line 2: 'near' is not a number"),
        ([(step / 4, -1) for step in range(200)], "cannot"),
        ([(step / 4, 1e200) for step in range(200)], "beyond"),
        ([], "no readings"),
    ],
)
def test_unusable_logs_get_their_cause_named(tmp_path, rows, message):
    with pytest.raises(UserError, match=message):
        ranges(write(tmp_path / "log.csv", "time,d", rows), "d")


def test_a_given_rate_and_unit_beat_the_files_own(tmp_path):
    path = write(tmp_path / "log.csv", "time,d", enumerate(RANGES_CM))
    read = ranges(path, "d", log_rate_hz=4, log_range_unit="mm")
    assert read == pytest.approx(np.array(RANGES_CM) / 10, abs=0.06)


def test_only_the_real_half_of_a_data_set_is_logs(tmp_path):
    for name in ("train/sim/a.csv", "train/real/b.csv", "val/real/c.CSV"):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).touch()
    assert [file.name for file in files_in([str(tmp_path)] * 2)] == ["b.csv", "c.CSV"]


def test_force_columns_find_their_axes():
    assert channels_of(["Fz", "force_x (N)", "Tx", "Torque Y", "Mz"]) == [9, 7, 10, 11, 12]
    assert channels_of(["load", "thrust"]) == [7, 8]
    with pytest.raises(UserError, match="once"):
        channels_of(["Fx", "force_x"])
