"""Writes settings.md from the settings themselves: python -m docs.make_settings"""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import brain.assist.settings
import brain.neural.settings
import brain.plan.dock
import brain.plan.settings
import brain.pretrain.settings
import brain.shake
import brain.study.design
import brain.study.driving
import brain.sweep.experiment
import brain.tasks.avoid
import brain.teleop
import brain.transfer.settings
from brain import learners
from brain.core.settings import LEARNER, REPORT, TASK
from brain.core.step import StepConfig
from brain.tasks import stepwise
from brain.tasks.request import Request
from hw.support.config import settings_in
from hw.support.settings import SEED, Setting, allowed
from robot.backends import BACKEND, EMULATE, known_settings

PAGE = Path(__file__).with_name("settings.md")
INTRODUCTION = """\
# Settings

Made by `python -m docs.make_settings`; edit the settings, not this page.

Change one with `--set NAME=VALUE`, or several with `--config FILE`: a TOML file, or a run's `settings.json`. A value is
TOML or a bare word, `--set rewards.bump=-10` changes one key of a table, and letter case does not matter. Options beat
`--set`, which beats the file. A served robot's settings are given to `tandem serve`. A setting is described where it
first appears; later sections list it again only if its default differs.
"""


MOST_CHANGED = (
    "task learner steps seed policy frozen teacher fair backend arena physics sensor gamma epsilon_end step_s "
    "speed_mm_s rewards distance_bins_cm wheel_diameter_mm track_mm"
)


def sections() -> list[tuple[str, Iterable[Setting], Mapping[str, Any]]]:
    of_avoid = Request({}).known
    return [
        ("The twenty that people change", [of_avoid[name] for name in MOST_CHANGED.split()], {}),
        ("Every run", (BACKEND, EMULATE, TASK, LEARNER, SEED, REPORT), {}),
        (
            "Tabular learners",
            [*learners.SETTINGS, *[own for each in learners.LEARNERS.values() for own in each.settings]],
            {},
        ),
        *[
            (f"Learner `{name}`", dict.fromkeys([*learners.SETTINGS, *each.settings]), each.defaults)
            for name, each in learners.LEARNERS.items()
            if each.defaults
        ],
        ("Every task but `shake` and `dock`", stepwise.SETTINGS, stepwise.DEFAULTS),
        ("Task `avoid`", [*brain.tasks.avoid.SETTINGS, *settings_in(StepConfig)], brain.tasks.avoid.SPEC.defaults),
        ("The rover and its simulator", known_settings("rover"), {}),
        ("Other bodies, and the crawler's model", known_settings("motors"), {}),
        ("Gymnasium's tasks", known_settings("none"), {}),
        ("Task `shake`", (LEARNER, *learners.SETTINGS, *brain.shake.SETTINGS), brain.shake.DEFAULTS),
        ("The arm, its emulator and the bag", known_settings("arm"), {}),
        ("`tandem sweep`", brain.sweep.experiment.SETTINGS, {}),
        ("`tandem pretrain`", [brain.pretrain.settings.WORLDS], {}),
        ("A study's `[study]` table", brain.study.design.SETTINGS, {}),
        ("Studies of assistance and driving", brain.study.driving.SETTINGS, {}),
        ("`tandem teleop`", brain.teleop.SETTINGS, {}),
        ("`tandem assist`", brain.assist.settings.SETTINGS, {}),
        ("Neural networks; each world has defaults of its own", brain.neural.settings.SETTINGS, {}),
        ("`tandem plan`", brain.plan.settings.SETTINGS, {}),
        ("Task `dock`", (LEARNER, *brain.plan.dock.SETTINGS), brain.plan.dock.DEFAULTS),
        ("`tandem transfer`", brain.transfer.settings.SETTINGS, {}),
    ]


def page() -> str:
    lines = [INTRODUCTION]
    described: dict[tuple[str, str], Any] = {}
    for title, settings, defaults in sections():
        lines += [f"## {title}\n", "| Name | Default | Allowed | Meaning |", "|---|---|---|---|"]
        for setting in settings:
            default, key = defaults.get(setting.name, setting.default), (setting.name, setting.help)
            shown = "" if default is None else f"`{json.dumps(default)}`"
            alias = f" Also called `{setting.published_name}`." * bool(setting.published_name)
            if key not in described:
                described[key] = default
                lines.append(f"| `{setting.name}` | {shown} | {allowed(setting)} | {setting.help}{alias} |")
            elif described[key] != default:
                lines.append(f"| `{setting.name}` | {shown} | | As above. |")
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8", newline="\n")
