"""A sweep on a real, emulated or served robot: ordinary runs, one after another, each in a folder of its own."""

from __future__ import annotations

import random
from collections.abc import Generator
from pathlib import Path

from brain.core.settings import RunSettings
from brain.runs.operator import Operator
from brain.session import resume_run, start_run
from brain.sweep.experiment import Experiment
from brain.sweep.jobs import Job
from brain.sweep.workers import Batch, as_batch
from hw.support.errors import Fault, Stopped
from hw.support.settings import Settings
from robot.open import open_robot


def meet_robot(experiment: Experiment, host: str | None, key: str | None) -> Settings:
    """Makes sure that the robot can do every condition, and records and returns how it is set up."""
    for settings in experiment.conditions:
        with open_robot(settings, host, key, claim=False) as robot:
            own = robot.settings
    experiment.common.update({name: own[name] for name in own if name in experiment.common and name != "seed"})
    return own


def run_folder(folder: str, experiment: Experiment, index: int) -> Path:
    run, condition = divmod(index, len(experiment.conditions))
    return Path(folder, "runs", f"run{run + 1}-condition{condition + 1}")


def shuffled(experiment: Experiment) -> list[int]:
    """The conditions of each round in a random order, so that a fading battery favours none of them."""
    rng, count = random.Random(experiment.seed), len(experiment.conditions)
    return [run * count + condition for run in range(experiment.runs) for condition in rng.sample(range(count), count)]


def on_robot(
    experiment: Experiment, first: int, folder: str, host: str | None, key: str | None, real: bool
) -> Generator[Batch]:
    for number, index in enumerate(shuffled(experiment)[first:], first + 1):
        job, out = experiment.job(index), run_folder(folder, experiment, index)
        if real:
            instruction = f"Run {number} of {len(experiment)}{_described(job)}: put the robot at its start."
            await_start(job.settings, host, key, instruction)
        summary = finish_run(job.settings | {"seed": job.seed}, out, host, key)
        yield as_batch([job], [(summary, experiment.task.collect(out, job))])


def finish_run(
    settings: RunSettings, out: Path, host: str | None, key: str | None, operator: Operator | None = None
) -> Settings:
    """Starts the run, or goes on with the one in `out`. Returns its summary, or raises what cut it short."""
    if (out / "settings.json").exists():
        outcome = resume_run(str(out), {}, host, key, operator)
    else:
        outcome = start_run(settings, str(out), host, key, operator, quiet=True)
    if outcome.cut_short_by:
        raise outcome.cut_short_by
    return outcome.summary


def await_start(settings: Settings, host: str | None, key: str | None, instruction: str, go_word: str = "") -> None:
    """Returns once a person has confirmed the instruction. A stop ends the wait, and a lost link starts it again."""
    with open_robot(settings, host, key) as robot:  # claimed, so that no other run moves it meanwhile
        operator, last_cause = Operator(), ""
        operator.robot, operator.go_word = robot, go_word
        while True:
            try:
                robot.claim(returning=True)
                robot.secure()
                operator.confirm(instruction)
                return robot.go_on()
            except Stopped:
                raise
            except Fault as fault:
                if str(fault) != last_cause:
                    last_cause = str(fault)
                    operator.paused(last_cause)
                operator.wait()


def _described(job: Job) -> str:
    return "".join(f", {name} {label}" for name, label in job.labels.items())
