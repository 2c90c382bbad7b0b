"""What users' files add to a run's settings: their text, their constants, and the defaults that those give."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence

from brain.core.settings import RunSettings
from brain.files.program import setting_for
from brain.files.programs import Programs
from brain.files.script import RESERVED, Script, is_plain, own_setting, script_of
from hw.support.cli import RECORD_KEYS, say_once
from hw.support.errors import UserError
from hw.support.files import MAX_SOURCE_BYTES, add_source, read_text
from hw.support.settings import Setting, Settings, check
from sim.arena import ARENA
from sim.bodies import MJCF_ENDINGS, MODEL

# A file that is passed around must not choose a real robot, or lift its limits.
_THE_USERS_OWN = (
    *("backend", "emulate", "body", "task", "teacher", "policy", "frozen"),
    *("max_speed_mm_s", "max_motor_deg_s", "min_battery_v", "min_li_ion_v"),
    *("max_arm_speed_mm_s", "slow_speed_mm_s", "workspace_mm", "centre_pose", "pose_frame"),
    *("position_variables", "job_speed_unit", "position_level", "transcript"),
    *("firmware", "brick", "bluetooth"),
    *("controller_port", "scale_port", "input_signals", "probe_signal", "gripper_signal"),
)
_ONLY_LOWERED = ("joint_deg_s", "probe_travel_mm")
# A file may give these as a table or a list.
_STRUCTURED = ("arena", "senses", "motors", "reach_mm", "solids", "switches", "part_mm", "pan_mm", "scatter_mm")
_NAMED_FILES = ((ARENA, (".toml",)), (MODEL, MJCF_ENDINGS))
_TAKEN = (*RECORD_KEYS, "set_by", "sources", "deployed", "recorded", "vary", "runs", "run", "log_steps")


def read_source(path: str, sources: dict[str, str]) -> str:
    """Adds the file to `sources`, and returns its name there."""
    return add_source(sources, path, _with_named_files(path, read_text(path, MAX_SOURCE_BYTES)))


def constants_of(
    scripts: Sequence[Script], known: Mapping[str, Setting], paths: Mapping[str, str]
) -> tuple[list[Setting], Settings]:
    """The settings that the files add, and the defaults that they give to those and to Tandem's."""
    own: dict[str, Setting] = {}
    defaults: Settings = {}
    for script in scripts:
        for constant, value in script.literals.items():
            name, line = setting_for(constant, known) or constant.lower(), script.line_of(constant)
            if name in _THE_USERS_OWN or name in _TAKEN:
                raise script.mistake(line, f"A file cannot set {constant}. Rename it, or give it on the command line.")
            if name == "learner":
                continue
            setting = known.get(name) or own.setdefault(name, own_setting(script, constant))
            value = _checked(script, constant, setting, value)
            if defaults.get(name, value) != value:
                if name in own:
                    raise script.mistake(line, f"{scripts[0].name} has another {constant}. Rename one of them.")
                if scripts[0].name in paths:
                    say_once(f"{constant} in {script.name} replaces that in {scripts[0].name}.")
            defaults[name] = value
    return list(own.values()), defaults


def implied_by_files(scripts: Sequence[Script], settings: RunSettings, known: Mapping[str, Setting]) -> Settings:
    """The defaults that the files compute, like STEP_S = 30 / SPEED."""
    implied: Settings = {}
    for script in scripts:
        program = Programs(settings).of(script.name, script.text)
        for constant in script.lines:
            name, value = setting_for(constant, known), program.names.get(constant)
            computed = constant.isupper() and constant not in script.literals and constant not in RESERVED
            if computed and name and name not in _THE_USERS_OWN and (is_plain(value) or name in _STRUCTURED):
                implied[name] = _checked(script, constant, known[name], value)
    return implied


def check_files(settings: RunSettings, task: Script | None, own: Sequence[Setting]) -> None:
    """Looks for likely mistakes before anything moves."""
    try:
        from brain.files import lint
    except ImportError:  # on a brick, whose files had that done when they were deployed
        return

    tandems = {name.upper().rstrip("_") for name in set(settings) - {setting.name for setting in own}}
    programs = Programs(settings)
    of_task = programs.of(task.name, task.text) if task else None
    for name in sorted(set(settings.files.sources) - {settings.run.backend}):
        for sentence in lint.review(programs.of(name), of_task, tandems):
            say_once(sentence)


def _checked(script: Script, constant: str, setting: Setting, value: object) -> object:
    try:
        return check(setting._replace(high=setting.default) if setting.name in _ONLY_LOWERED else setting, value)
    except UserError as error:
        raise script.mistake(script.line_of(constant), str(error)) from None


def _with_named_files(path: str, text: str) -> str:
    """Gains a last line for an arena or a model that it names by its file, so that a copy needs no other file."""
    script = script_of(os.path.basename(path), text)
    for setting, endings in _NAMED_FILES:
        constant = setting.name.upper()
        named = str(script.literals.get(constant))
        if named.lower().endswith(endings):
            neighbour = os.path.join(os.path.dirname(path), named)
            value = _checked(script, constant, setting, neighbour if os.path.isfile(neighbour) else named)
            text += f"\n{constant} = {value!r}  # as read from {os.path.basename(named)!r}\n"
    return text
