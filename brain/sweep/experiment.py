"""An experiment: settings, a grid of those that vary, and how many runs each condition gets."""

from __future__ import annotations

import itertools
import math
import os
from pathlib import Path
from typing import Any

from brain.analysis.words import label_of
from brain.core.settings import CODE_SETTINGS, RunSettings, UserFiles, is_file, paths_in
from brain.store.folder import read_record, stored_sources, with_seed
from brain.sweep.jobs import Job, task_sweep
from brain.tasks import run_settings
from brain.tasks.effects import without_effect
from brain.tasks.request import DEPLOYED, SOURCES, Request
from hw.support.cli import duration_in_words, read_settings_file, say_once
from hw.support.errors import UserError
from hw.support.settings import BY_USER, SEED, Setting, Settings, check, fold, match, resolve

SHIPPED = Path(__file__).with_name("experiments")
RUNS = Setting(
    "runs",
    20,
    "Runs of each condition. Run n of every condition has the seed seed + n - 1.",
    1,
    10**6,
    published_name="num_runs",
)
LOG_STEPS = Setting("log_steps", False, "Keep every step of every run in steps.csv. On by default for shake.")
SETTINGS = (RUNS, LOG_STEPS)

MAX_CONDITIONS = 2000
MAX_RUNS = 1_000_000
MAX_HOURS = 100
MAX_STEPS_PER_RUN = 10_000_000
MAX_LOGGED_STEPS_PER_RUN = 2_000_000
MAX_LOGGED_STEPS = 200_000_000
_FIXED = ("seed", "task", "backend", "emulate", "body", "report", "runs", "log_steps")
_POLICY_COPIES = "policy_copies"  # beside the settings of a sweep that is read from its folder
_OWN_NAMES = ("runs", "num_runs", "log_steps")


def read_experiment(name: str) -> Settings:
    """The settings in an experiment file, a shipped experiment, or the folder of an earlier sweep."""
    if os.path.isdir(name) and os.path.exists(os.path.join(name, "settings.json")):
        record = read_record(name)
        if record["kind"] not in ("sweep", "study"):
            raise UserError(f"{name} was not written by a sweep. Give an experiment file, or a sweep's folder.")
        experiment = record["origin"]["experiment"]
        varied = [value for table in experiment["vary"] for part in CODE_SETTINGS for value in table.get(part, ())]
        sources = stored_sources(name, [*map(experiment.get, ("backend", *CODE_SETTINGS)), *varied])
        if sources:
            say_once(f"Running the code in {name}: {', '.join(sources)}.")
        copies = {path: copy for path, copy in policy_copies(name, experiment).items() if os.path.isdir(copy)}
        return {**experiment, SOURCES: sources, **({_POLICY_COPIES: copies} if copies else {})}
    if not (os.path.isfile(name) or os.path.splitext(name)[1]):
        name = str(shipped_path(name))
    return read_settings_file(name)


def policy_copies(folder: str, experiment: Settings) -> dict[str, str]:
    """Where a sweep keeps what its runs start from. The original may learn on while the sweep rests."""
    varied = [policy for table in experiment["vary"] for policy in table.get("policy", ())]
    policies = [experiment.get("policy", ""), *varied]
    paths = dict.fromkeys(path for policy in policies for path in paths_in(policy))
    return {path: os.path.abspath(f"{folder}/policies/{number}") for number, path in enumerate(paths, 1)}


def shipped_path(name: str) -> Path:
    return SHIPPED / (match(name, [path.stem for path in SHIPPED.glob("*.toml")], "experiment") + ".toml")


class Experiment:
    def __init__(self, given: Settings, default_backend: str = "sim") -> None:
        given = {fold(name): value for name, value in given.items()}
        tables, own = tables_of(given.pop("vary", {})), {name: given.pop(name) for name in _OWN_NAMES if name in given}
        self.files = UserFiles(given.pop(SOURCES, {}))
        self.files.policy_copies = given.pop(_POLICY_COPIES, {})
        request, known_by_learner = _request_for(given, tables, default_backend, self.files)
        self.task = task_sweep(request.names["task"])
        values = resolve(SETTINGS, own, {"log_steps": self.task.LOG_STEPS})
        self.runs, self.log_steps = values["runs"], values["log_steps"]
        self.seed: int = with_seed(Settings(seed=request.given.get("seed")))["seed"]
        self.vary = _checked_grid(tables, request)
        self._refuse_too_many()
        base = {name: value for name, value in sorted(request.given.items()) if name != "seed"}
        if request.deployed:
            base[DEPLOYED] = request.deployed
        combinations = [dict(zip(self.vary, values)) for values in itertools.product(*self.vary.values())]
        self._labels = [{name: label_of(value) for name, value in chosen.items()} for chosen in combinations]
        self.conditions = []
        for chosen in combinations:
            wanted = _with_varied({**base, "seed": self.seed}, chosen)
            others = set(request.known) - known_by_learner.get(wanted.get("learner", ""), set(request.known))
            wanted = {name: value for name, value in wanted.items() if name not in others}
            self.conditions.append(run_settings(wanted, default_backend, self.files))
        first, self.scores = self.conditions[0], self.task.scores(self.conditions)
        if self.log_steps and len({repr(self.task.files([], True, each)) for each in self.conditions}) > 1:
            raise UserError("These conditions would log different columns. Set log_steps=false, or sweep them apart.")
        shared = {
            name: value for name, value in first.items() if all(each.get(name) == value for each in self.conditions)
        }
        set_by = {name: source for each in self.conditions for name, source in each.set_by.items()}
        self.common = RunSettings(shared, set_by, self.files)
        self.common.description = first.description
        # Enough to make the same experiment again. The grid is a list, because JSON files sort their keys.
        grid = [{name: options} for name, options in self.vary.items()]
        whole = {"runs": self.runs, "log_steps": self.log_steps, "seed": self.seed, "backend": first["backend"]}
        learner = {"learner": shared["learner"]} if "learner" in shared and "learner" not in self.vary else {}
        self.record = {**base, **whole, **learner, "task": first["task"], "vary": grid}

    def without_effect(self, robot_settings: Settings) -> list[str]:
        """A sentence for each given setting that no condition uses, and for each varied one that some do not."""
        unused = [without_effect(settings | robot_settings) for settings in self.conditions]
        sentences = []
        for name, source in self.common.set_by.items():
            reasons = [
                each.get(name) if name in own else f"with {own['learner']}"
                for own, each in zip(self.conditions, unused)
            ]
            varied = name in [each.partition(".")[0] for each in self.vary]
            if source == BY_USER and (any(reasons) if varied else all(reasons)):
                sentences.append(f"{name} has no effect {' or '.join(sorted(set(filter(None, reasons))))}.")
        return sorted(sentences)

    def computed_lengths(self) -> dict[str, list[float]]:
        """By condition, those that a task file works out from a varied setting. A report may not run the file."""
        names = self.conditions[0].keys() - self.common.keys() - self.vary.keys()
        return {name: [settings[name] for settings in self.conditions] for name in names & {"steps", "step_s"}}

    def __len__(self) -> int:
        return self.runs * len(self.conditions)

    def job(self, index: int) -> Job:
        """All conditions take turns, so that an interrupted sweep has as many runs of each."""
        run, condition = divmod(index, len(self.conditions))
        seed = (self.seed + run) % (int(SEED.high) + 1)
        return Job(run + 1, seed, self._labels[condition], self.conditions[condition], self.log_steps, self.scores)

    def seconds(self, on_robot: bool) -> float:
        """A rough forecast for the robot or for one core. Refuses an experiment that could never be finished."""
        steps = [self.task.steps_per_run(settings) for settings in self.conditions]
        seconds = self.runs * sum(map(self.task.robot_seconds, self.conditions))
        if not on_robot:
            seconds = self.runs * sum(steps) / self.task.SIMULATED_STEPS_PER_S * (3 if self.log_steps else 1)
        if seconds > 3600 * MAX_HOURS:
            raise UserError(
                f"These {len(self):,} runs would take {duration_in_words(seconds)}; the limit is {MAX_HOURS} hours. "
                "Use fewer runs, shorter ones or fewer values."
            )
        if max(steps) > MAX_STEPS_PER_RUN:
            raise UserError(f"A run in a sweep may have about {MAX_STEPS_PER_RUN:,} steps at most. Shorten it.")
        if self.log_steps and (max(steps) > MAX_LOGGED_STEPS_PER_RUN or self.runs * sum(steps) > MAX_LOGGED_STEPS):
            raise UserError(f"Logging about {self.runs * sum(steps):,} steps is too much. Set log_steps=false.")
        return seconds

    def _refuse_too_many(self) -> None:
        conditions = math.prod(map(len, self.vary.values()))
        if conditions > MAX_CONDITIONS or conditions * self.runs > MAX_RUNS:
            raise UserError(
                f"This grid has {conditions:,} conditions of {self.runs:,} runs; the limits are {MAX_CONDITIONS:,} "
                f"conditions and {MAX_RUNS:,} runs in all. Vary fewer settings, or use fewer values or runs."
            )


def tables_of(vary: Any) -> dict[str, Any]:
    """The lists to try, by name. One key of a table, like rewards.bump, has a dotted name."""
    tables = vary if isinstance(vary, list) else [vary]
    if not all(isinstance(table, dict) for table in tables):
        raise UserError('vary must be a table: a line [vary], then lines like sensor = ["ir", "ultrasonic"].')
    flat = {}
    for name, options in (item for table in tables for item in table.items()):
        keys = options if isinstance(options, dict) and options else {"": options}
        flat.update({f"{name}.{key}" if key else name: values for key, values in keys.items()})
    return flat


def _request_for(
    given: Settings, tables: Settings, default_backend: str, files: UserFiles
) -> tuple[Request, dict[str, set[str]]]:
    """What was asked for, knowing the settings of every learner file that is varied; and which each learner has."""
    options = next((options for name, options in tables.items() if fold(name) == "learner"), None)
    if not isinstance(options, list) or not any(map(is_file, options)):
        return Request(given, default_backend, files), {}
    parts = {name: value for name, value in given.items() if name in ("task", "backend")}
    requests = [
        Request({**parts, "learner": learner}, default_backend, files) for learner in options[: MAX_CONDITIONS + 1]
    ]
    options[:] = [each.names["learner"] for each in requests]
    more = [setting for each in requests for setting in each.known.values()]
    request = Request(given, default_backend, files, more)
    return request, {each.names["learner"]: set(each.known) for each in requests}


def _checked_grid(tables: Settings, request: Request) -> dict[str, list[Any]]:
    grid = {}
    known = {**request.by_any_name(), **{setting.name: setting for setting in SETTINGS}}
    for written, options in tables.items():
        name, _, key = written.partition(".")
        setting = known[match(name, known, "setting")]
        if setting.name in _FIXED:
            raise UserError(f"{setting.name} cannot be varied. Put it above the [vary] line.")
        nested = isinstance(setting.default, list)
        if not isinstance(options, list) or not options or (nested and not all(isinstance(o, list) for o in options)):
            raise UserError(f"Under [vary], {written} needs a list of {'lists' if nested else 'values'} to try.")
        if len(options) > MAX_CONDITIONS:
            raise UserError(f"Under [vary], {written} has more than {MAX_CONDITIONS:,} values. Use fewer.")
        if key:
            key = match(key, check(setting, {key: options[0]}), f"key of {setting.name}")
            name, values = f"{setting.name}.{key}", [check(setting, {key: option})[key] for option in options]
        elif setting.name == "learner":
            name, values = "learner", [request.named_learner(option) for option in options]
        elif setting.name == "teacher":
            name, values = "teacher", [request.named_teacher(option) for option in options]
        else:
            name, values = setting.name, [check(setting, option) for option in options]
        if len(set(map(label_of, values))) < len(options):
            raise UserError(f"Under [vary], {written} has two values that are the same, or have one name. Keep one.")
        grid[name] = values
    return grid


def _with_varied(base: Settings, chosen: Settings) -> Settings:
    settings = dict(base)
    for written, value in chosen.items():
        name, _, key = written.partition(".")
        settings[name] = {**settings.get(name, {}), key: value} if key else value
    return settings
