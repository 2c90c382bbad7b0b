import json

from hypothesis import given
from hypothesis import strategies as st

from brain.runs.journal import Events
from brain.runs.operator import Operator
from brain.session import start_run
from brain.tasks import run_settings
from hw.rover import Reading
from hw.support.files import GrowingFile
from robot.client import Step

COMMANDS = [("flow", 320.0, 320.0, 0.25), ("flow", -160.0, 160.0, 0.25)]
NUMBERS = st.floats(allow_nan=False)
READINGS = st.builds(
    lambda first, later: Reading(*first)._replace(**later),
    st.tuples(st.booleans(), st.booleans(), st.none(), NUMBERS, NUMBERS, NUMBERS, NUMBERS, st.text()),
    st.dictionaries(st.sampled_from(list(Reading._field_defaults)), st.one_of(st.none(), NUMBERS, st.text())),
)
STEPS = st.builds(Step, st.sampled_from([*COMMANDS, ("put_back",)]), READINGS, st.lists(NUMBERS).map(tuple))


@given(st.lists(st.tuples(STEPS, st.sampled_from(["learner", "person"])), max_size=5))
def test_any_steps_are_read_back_as_they_were(steps):
    writer, reader = Events(COMMANDS, Reading), Events(COMMANDS, Reading)
    for number, (step, by) in enumerate(steps):
        assert reader.parse(json.loads(writer.step_line(number, step, by))) == (number, "learn", [step, by])


def test_the_journal_reaches_the_disk_every_ten_seconds_and_is_begun_afresh_every_minute(monkeypatch):
    clock, synced = [0.0], []
    monkeypatch.setattr("brain.runs.logbook.time", type("Clock", (), {"monotonic": lambda: clock[0]}))
    monkeypatch.setattr(GrowingFile, "sync", lambda file: synced.append((clock[0], file.path[len("run/") :])))

    class Slow(Operator):
        def after_step(self, step):
            clock[0] += 0.25

    start_run(run_settings({"steps": 600}), "run", operator=Slow())
    times = [at for at, _ in synced]
    assert max(later - earlier for earlier, later in zip(times, times[1:])) <= 10.5
    assert [at // 10 for at, name in synced if name == "steps.csv"] == [0, 6, 12, 15]
