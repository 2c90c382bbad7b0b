"""Which settings have no effect on a run, so that none is ignored in silence. It is decided here, and nowhere else.

A setting has an effect if the run builds the component that it belongs to.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TypeAlias

from brain import learners
from brain.advice.coach import CoachConfig, SuccessConfig
from brain.core.bodies import manoeuvre_of
from brain.core.senses import measured_for
from brain.core.settings import RunSettings, is_file
from brain.core.step import DecayConfig, StepConfig, StretchConfig
from brain.files.programs import OWN_RULE, Programs
from brain.learners.agent import AgentConfig
from brain.tasks.catalogue import task_of
from brain.teaching import ANY_WAY, CORRECTIONS, LESSON, NO_WAY, WORDS, TeachingConfig
from brain.teaching.scripted import ScriptedConfig
from hw.ev3 import FirmwareConfig
from hw.senses import DISTANCES
from hw.support.cli import say_once
from hw.support.config import fill, names_in
from hw.support.settings import BY_FILE, BY_USER, Setting
from robot.backends import BODY, known_settings, settings_in_use
from robot.navigator import ManoeuvreConfig
from sim import crawler_world, rigid, rover_world
from sim.bodies import MotorKindsConfig, is_mjcf
from sim.crawler_world import BodyConfig, CrawlerConfig
from sim.sensor_settings import SETTINGS_OF

# The settings of a component that is not built, and words that complete "it has no effect".
Unbuilt: TypeAlias = Iterator[tuple[Iterable[str], str]]
ON_THE_BACKEND = "on the backend"
_OF_MANOEUVRES = names_in(ManoeuvreConfig), "where no action is a distance or an angle"
_OF_THE_EXPERT = ("expert_near", "expert_far", "center_control", "swing_control", "expert_error_rate")
_OF_THE_ARMS_SENSES = {
    "probe": ("probe_signal", "probe_travel_mm", "solids"),
    "inputs": ("input_signals", "switches"),
    "gripper": ("gripper_signal", "part_mm"),
    "scale": ("pan_mm", "part_weight_g"),
}


def without_effect(settings: RunSettings, driver: str = "") -> dict[str, str]:
    """Each such setting, with the reason. `driver` is the reason where someone else than the learner drives."""
    task = settings.run.task
    of_the_task = {"shake": _of_shake, "dock": _of_dock}.get(task, _of_a_task)
    unused: dict[str, str] = {}
    for names, why in [*of_the_task(settings, driver), *_of_the_robot(settings)]:
        for name in filter(settings.__contains__, names):
            unused.setdefault(name, why)
    return unused


def name_those_without_effect(settings: RunSettings, unused: dict[str, str]) -> None:
    """Tells the person of those that they chose, in one line for each reason."""
    chosen: dict[str, list[str]] = {}
    for name, why in sorted(unused.items()):
        source = settings.set_by.get(name)
        by_own_file = source == BY_FILE and settings.files.sources  # ours are files too, such as line
        if source == BY_USER or (by_own_file and not why.startswith(ON_THE_BACKEND)):
            chosen.setdefault(why, []).append(name)
    for why, names in sorted(chosen.items()):
        say_once(f"{', '.join(names)} {'have' if names[1:] else 'has'} no effect {why}.")


def _of_the_robot(settings: RunSettings) -> Unbuilt:
    in_use = _names([BODY, *settings_in_use(settings)])
    yield _names(known_settings(settings.run.body)) - in_use, f"{ON_THE_BACKEND} {settings.run.backend}"
    if settings.run.body in ("rover", "motors"):
        yield from _of_the_physics(settings)
        if settings.run.backend == "ev3" and fill(FirmwareConfig, settings).is_lego(has_ev3dev=True):
            yield ("thinking_s", "learning_s", "link_delay_s", "sysfs_call_s"), "with LEGO's firmware"


def _of_the_physics(settings: RunSettings) -> Unbuilt:
    is_rover, model = settings.run.body == "rover", fill(BodyConfig, settings).model
    of_flat = _names(rover_world.SETTINGS if is_rover else crawler_world.SETTINGS)
    if not rigid.is_rigid(settings):
        of_rigid = _names(rigid.ROVER_SETTINGS if is_rover else rigid.BODY_SETTINGS)
        yield of_rigid - of_flat - {rigid.PHYSICS.name}, "without physics=3d"
        if not settings.run.emulate:
            yield names_in(MotorKindsConfig), f"{ON_THE_BACKEND} {settings.run.backend} without physics=3d"
    elif is_rover:
        yield [*of_flat.difference(names_in(rigid.RigidRoverConfig)), "wheels_stall"], "in 3d"
    else:
        yield ("tip_slip", "motor_lag_s"), "in 3d"
        if is_mjcf(model):
            yield ("robot_mass_g", "rubber_friction", "plastic_friction"), "on an MJCF model, which has its own"
    if not is_rover and model != "crawler":
        sensed = names_in(rigid.SensorModelConfig) if is_mjcf(model) else ()
        yield set(names_in(CrawlerConfig)).difference(sensed), "without the model crawler"


def _of_a_task(settings: RunSettings, driver: str) -> Unbuilt:
    yield from _of_the_learner(settings, driver, names_in(CoachConfig, StretchConfig))
    task = task_of(settings)
    yield from _of_the_teacher(settings, driver, bool(task.reward))
    yield from _of_the_sensors(settings, task.body.fields)
    if not task.has_manoeuvres:
        yield _OF_MANOEUVRES
    elif all(any(manoeuvre_of(values)) for values in task.moves):
        yield ["step_s"], "where every action is a distance or an angle"
    if settings.run.body == "none":
        from sim.environment import EnvironmentConfig, spaces_of

        if not spaces_of(fill(EnvironmentConfig, settings)).is_continuous:
            yield ("bins", "bins_from", "bins_to"), "on observations that are whole numbers"
    if settings.run.body == "arm":
        yield from _of_an_arms_task(settings)


def _of_an_arms_task(settings: RunSettings) -> Unbuilt:
    from hw.motoman.settings import JobConfig
    from sim import bag

    yield [*_names(bag.SETTINGS), "num_objects", "level_step_mm", "dt_seconds", "fall_delay_s"], "without a bag"
    yield names_in(JobConfig), "where no job is run"
    yield ["flow"], "on the arm"
    for sense, names in _OF_THE_ARMS_SENSES.items():
        if sense not in settings["senses"]:
            yield names, f"while the task does not use the {sense}"


def _of_shake(settings: RunSettings, driver: str) -> Unbuilt:
    from brain.shake import OWN_LEARNERS

    yield ["reach_mm", "scatter_mm", *[name for names in _OF_THE_ARMS_SENSES.values() for name in names]], "on shake"
    learner, frozen = settings.run.learner, settings.table.frozen
    of_advice = set(names_in(CoachConfig)).difference(names_in(SuccessConfig))  # successes are a score too
    if learner in OWN_LEARNERS and not frozen:
        of_tables = [*_of_any_learner(), "epsilon_end_after_episode", "alpha_sa_multiplier"]
        yield [*of_tables, *(of_advice if learner == "bandit" else ())], f"with the learner {learner}"
    asks = learner in ("cq-lambda", "cq-bayes") and not frozen and fill(CoachConfig, settings).advisor == "expert"
    if not asks:
        yield _OF_THE_EXPERT, "while the scripted expert is not asked"
    if learner not in OWN_LEARNERS:
        yield from _of_the_learner(settings, driver, of_advice)
    if settings.run.emulate:
        yield ("controller_port", "scale_port"), "with --emulate"


def _of_dock(settings: RunSettings, driver: str) -> Unbuilt:
    from brain.plan.settings import not_read

    planner = settings.run.learner
    yield _names(not_read(planner, settings["rollout"])), f"with the planner {planner}"
    yield from _of_the_sensors(settings, ["distance_cm"])
    yield _OF_MANOEUVRES


def _of_the_learner(settings: RunSettings, driver: str, of_advice: Iterable[str]) -> Unbuilt:
    name, learner = settings.run.learner, Programs(settings).learner()
    why = f"with {name}" if is_file(name) else f"with the learner {name}"
    why = driver or ("while frozen" if settings.table.frozen else why)
    why = "with a hand-written rule" if name == OWN_RULE else why
    yield _of_any_learner().difference(learner.uses, _names(learner.settings)), why
    if not learner.takes_advice:
        yield [*of_advice, *_OF_THE_EXPERT], why
    if "epsilon_start" not in learner.uses:
        yield names_in(DecayConfig), why
    elif not fill(AgentConfig, settings).epsilon_start:
        yield names_in(DecayConfig), "while epsilon_start is 0"
    elif fill(DecayConfig, settings).epsilon_half_steps:
        yield ["epsilon_decay"], "beside epsilon_half_steps"


def _of_the_teacher(settings: RunSettings, driver: str, is_rewarded: bool) -> Unbuilt:
    teaching, learner = fill(TeachingConfig, settings), settings.run.learner
    way = f"with teaching = {teaching.teaching}"
    if driver or settings.table.frozen or learner == OWN_RULE or Programs(settings).is_rule(learner):
        yield names_in(TeachingConfig, ScriptedConfig), driver or "where nothing is learned"
    if not teaching.is_scripted:
        yield names_in(ScriptedConfig), "without a scripted teacher"
    if teaching.teaching in (WORDS, NO_WAY):
        yield [*names_in(ScriptedConfig), "teaching_steps"], way
    if teaching.teaching == LESSON:
        yield ["teacher_share"], way
    if teaching.teaching not in (ANY_WAY, CORRECTIONS):
        yield ["patience_s"], way
    if is_rewarded and learner != learners.IMITATION and not (teaching.teacher or teaching.needs_a_person):
        yield ["patience_s"], "without a teacher to ask"


def _of_the_sensors(settings: RunSettings, fields: Iterable[str]) -> Unbuilt:
    fields = list(fields)
    if not set(fields).intersection(DISTANCES):
        yield ["sensor"], "on a task that does not read distance_cm"
    measured = measured_for(fields, fill(StepConfig, settings).sensor)
    in_use = {name for field in measured for name in SETTINGS_OF.get(field, ())}
    yield set(SETTINGS_OF["ir_percent"]) - in_use, "while the IR sensor is not read"
    yield set(SETTINGS_OF["ultrasonic_cm"]) - in_use, "while the ultrasonic sensor is not read"
    yield {name for names in SETTINGS_OF.values() for name in names} - in_use, "while that sense is not read"


def _of_any_learner() -> set[str]:
    return _names(learners.SETTINGS).union(*[_names(learner.settings) for learner in learners.LEARNERS.values()])


def _names(settings: Iterable[Setting]) -> set[str]:
    return {setting.name for setting in settings}
