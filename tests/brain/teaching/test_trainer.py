"""A person at any buttons, through the real loop and logbook, on a clock of the test's."""

import random
from pathlib import Path

import pytest

from brain.console.recordings import open_recording
from brain.new import examples
from brain.runs import logbook
from brain.runs.operator import Operator
from brain.runs.trainer import Trainer
from brain.session import resume_run, start_run
from brain.tasks import run_settings
from brain.teaching import BAD, FORGOT, GOOD
from tests.rigs import rows_of

TRICK = str(examples()["trick"])
TICK_S = 0.5


class Person(Operator):
    """`act(trainer, trial)` is called at each tick, whether or not the robot then moves."""

    teaches = paces_the_run = True
    now = 0.0

    def __init__(self, act=lambda trainer, trial: None):
        self.act = act

    def begin(self, trial, robot):
        super().begin(trial, robot)
        self.trainer = Trainer(trial, self.tell, lambda: self.now)

    def before_step(self, command):
        while True:
            self.now += TICK_S
            self.act(self.trainer, self.trial)
            self.trainer.pass_on_presses()
            if step := self.trainer.next_step():
                return step

    def after_step(self, step):
        self.trainer.note_step()


def taught_by(person, out="run", **given):
    return start_run(run_settings({"task": TRICK, "seed": 1, "steps": 30, **given}), out, operator=person)


def signals(folder="run"):
    return [row["signal"] for row in rows_of(f"{folder}/teaching.csv")]


def test_nobody_answers_so_it_goes_on_alone_and_stops_asking():
    summary = taught_by(Person(), patience_s=4).summary
    assert signals() == ["asked", "asked"]
    assert (summary["finished"], summary["teaching_s"]) == (True, 8)


def test_an_ordinary_run_never_asks_and_logs_no_teaching():
    taught_by(Person(), task="avoid")
    assert not Path("run/teaching.csv").exists()
    assert not Path("run/taught.csv").exists()


def test_one_answer_for_a_state_is_followed_from_then_on():
    taught_by(Person(lambda trainer, trial: trainer.is_asking and trainer.choose(4)))
    assert {row["action"] for row in rows_of("run/steps.csv")} == {"stay"}
    assert [row["by"] for row in rows_of("run/steps.csv")].count("person") == signals().count("answered") < 5


def test_taking_over_is_a_correction_and_keeping_on_is_driving():
    def act(trainer, trial):
        if trial.done in (5, 6):
            trainer.choose((trial.run.agent.choice.action + 1) % 6)

    taught_by(Person(act), task="avoid")
    assert signals() == ["corrected", "driven"]


def test_bad_changes_the_very_next_move():
    def act(trainer, trial):
        if trial.done == 1:
            trainer.press(BAD)

    for seed in range(12):
        taught_by(Person(act), f"run{seed}", patience_s=0, seed=seed, steps=2)
        first, second = rows_of(f"run{seed}/steps.csv")
        assert (first["state"], first["action"]) != (second["state"], second["action"])


@pytest.mark.parametrize(("way", "heard"), [("lesson", {"driven"}), ("buttons", {"good"}), ("none", set())])
def test_only_the_way_that_is_set_counts_and_only_until_the_teacher_leaves(way, heard):
    def act(trainer, trial):
        trainer.press(GOOD)
        trainer.choose(0)

    taught_by(Person(act), teacher="person", teaching=way, teaching_steps=10)
    rows = rows_of("run/teaching.csv") if heard else []
    assert {row["signal"].replace("corrected", "driven") for row in rows} == heard
    assert all(int(row["step"]) <= 10 for row in rows)
    assert Path("run/teaching.csv").exists() == bool(heard)


@pytest.mark.parametrize("fair", [False, True])
def test_only_at_a_fair_does_one_press_forget_everything(fair):
    def act(trainer, trial):
        if trial.done < 20:
            trainer.choose(0)
        elif trial.done == 29 and not pressed:
            pressed.append(trainer.press(FORGOT))

    pressed = []
    trial = taught_by(Person(act), task="avoid", fair=fair, patience_s=0).trial
    assert (sum(trial.run.agent.tries), bool(trial.table().lessons)) == ((1, False) if fair else (30, True))
    assert len(rows_of("run/steps.csv")) == 30


def at_random(interrupts=()):
    """The same at the same step, whenever that comes."""
    done = set()

    def act(trainer, trial):
        luck = random.Random(trial.done)
        if trial.done in done:
            return
        if trial.done in interrupts:
            interrupts.remove(trial.done)
            raise KeyboardInterrupt
        done.add(trial.done)
        for kind in luck.choices([GOOD, BAD, FORGOT], [10, 10, 1], k=luck.choice([0, 0, 1, 2])):
            trainer.press(kind)
        if luck.random() < 0.3:
            trainer.choose(luck.randrange(3))

    return act


@pytest.mark.parametrize("task", ["avoid", str(examples()["episodes"]), TRICK], ids=lambda name: Path(name).stem)
def test_teaching_survives_any_interruption_and_is_replayed(task, monkeypatch):
    monkeypatch.setattr(logbook, "CHECKPOINT_EVERY_EVENTS", 17)
    given = {"task": task, "fair": True, "patience_s": 0, "steps": 150}
    unbroken = taught_by(Person(at_random()), "unbroken", **given)
    interrupts = random.Random(1).sample(range(150), 6)
    outcome = taught_by(Person(at_random(interrupts)), **given)
    while outcome.cut_short_by:
        outcome = resume_run("run", {}, operator=Person(at_random(interrupts)))
    for name in ("steps.csv", "teaching.csv", "taught.csv", "q_table.csv"):
        assert Path("run", name).read_bytes() == Path("unbroken", name).read_bytes()
    assert {"good", "bad", "forgot", "corrected"} <= set(signals())
    recording = open_recording("run")
    list(recording.steps())
    assert recording.trial.table()[2:] == unbroken.trial.table()[2:]
