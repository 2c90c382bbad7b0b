"""tandem settings: looks settings up, by topic or by any word."""

from __future__ import annotations

import json
import shutil
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from hw.support.cli import Parser, print_summary, run_command, text_table
from hw.support.config import settings_in
from hw.support.errors import UserError
from hw.support.settings import SEED, Setting, allowed, fold, match

_MOST_CHANGED = (
    "task learner steps seed policy frozen teacher fair backend arena physics sensor gamma epsilon_end step_s "
    "speed_mm_s rewards distance_bins_cm wheel_diameter_mm track_mm"
)


class Topic(NamedTuple):
    title: str
    settings: list[Setting]  # with the defaults that they have in this topic


def _topic(title: str, settings: Iterable[Setting], defaults: Mapping[str, Any] | None = None) -> Topic:
    by_name = {each.name: each._replace(default=(defaults or {}).get(each.name, each.default)) for each in settings}
    return Topic(title, list(by_name.values()))


def topics() -> dict[str, Topic]:
    import brain.assist.settings
    import brain.neural.settings
    import brain.plan.dock
    import brain.plan.settings
    import brain.pretrain.settings
    import brain.shake
    import brain.study.design
    import brain.study.driving
    import brain.sweep.experiment
    import brain.teleop
    import brain.transfer.settings
    from brain import learners
    from brain.core.settings import LEARNER, REPORT, TASK
    from brain.core.step import StepConfig
    from brain.tasks import avoid, stepwise
    from brain.tasks.request import Request
    from robot.backends import BACKEND, EMULATE, known_settings

    of_avoid = Request({}).known
    of_learners = {name: [*learners.SETTINGS, *each.settings] for name, each in learners.LEARNERS.items()}
    of_shake = [LEARNER, *learners.SETTINGS, *brain.shake.SETTINGS]
    return {
        "common": _topic("The twenty that people change", [of_avoid[name] for name in _MOST_CHANGED.split()]),
        "run": _topic("Every run", (BACKEND, EMULATE, TASK, LEARNER, SEED, REPORT)),
        "learners": _topic("Tabular learners", [each for own in of_learners.values() for each in own]),
        **{
            name: _topic(f"The learner {name}", of_learners[name], each.defaults)
            for name, each in learners.LEARNERS.items()
            if each.defaults
        },
        "tasks": _topic("Every task but shake and dock", stepwise.SETTINGS, stepwise.DEFAULTS),
        "avoid": _topic("The task avoid", [*avoid.SETTINGS, *settings_in(StepConfig)], avoid.SPEC.defaults),
        "rover": _topic("The rover and its simulator", known_settings("rover")),
        "bodies": _topic("Other bodies, and the crawler's model", known_settings("motors")),
        "gymnasium": _topic("Gymnasium's tasks", known_settings("none")),
        "sweep": _topic("Sweeps", brain.sweep.experiment.SETTINGS),
        "pretrain": _topic("Pretraining", [brain.pretrain.settings.WORLDS]),
        "teleop": _topic("Driving by hand", brain.teleop.SETTINGS),
        "arm": _topic("The arm, its emulator and the bag", known_settings("arm")),
        "shake": _topic("The task shake", of_shake, brain.shake.DEFAULTS),
        "study": _topic("A study's [study] table", brain.study.design.SETTINGS),
        "driving": _topic("Studies of assistance and driving", brain.study.driving.SETTINGS),
        "assist": _topic("Shared autonomy", brain.assist.settings.SETTINGS),
        "neural": _topic("Neural networks; each world has defaults of its own", brain.neural.settings.SETTINGS),
        "plan": _topic("Planning", brain.plan.settings.SETTINGS),
        "dock": _topic("The task dock", [LEARNER, *brain.plan.dock.SETTINGS], brain.plan.dock.DEFAULTS),
        "transfer": _topic("Sim-to-real transfer", brain.transfer.settings.SETTINGS),
    }


def meaning(setting: Setting) -> str:
    return setting.help + f" Also called {setting.published_name}." * bool(setting.published_name)


def look_up(words: Sequence[str], known: Mapping[str, Topic]) -> dict[str, Topic]:
    """The topic that the first word names, or else all. Each further word must be in a setting's description."""
    wanted = [fold(word) for word in words]
    chosen = {name: topic for name, topic in known.items() if fold(name) == wanted[0]}
    wanted = wanted[1:] if chosen else wanted
    found, seen = {}, []
    for name, topic in (chosen or known).items():
        fresh = [each for each in topic.settings if each not in seen]
        seen += fresh
        if matching := [each for each in fresh if all(word in fold(_entry(each)) for word in wanted)]:
            found[name] = Topic(topic.title, matching)
    if not found:
        match(words[-1], {each.name for topic in known.values() for each in topic.settings}, "setting")  # for its hint
        raise UserError(f"No setting has all of the words {', '.join(words)}. Give fewer.")
    return found


def _entry(setting: Setting) -> str:
    default = "" if setting.default is None else f" = {json.dumps(setting.default)}"
    return f"{setting.name}{default}\n{meaning(setting)}" + f" Allowed: {allowed(setting)}." * bool(allowed(setting))


def _as_text(found: Mapping[str, Topic]) -> str:
    width, lines = max(40, shutil.get_terminal_size().columns - 1), []
    for topic in found.values():
        lines.append(f"\n{topic.title}:")
        for setting in topic.settings:
            for indent, text in zip(("  ", "      "), _entry(setting).split("\n", 1)):
                lines += textwrap.wrap(text, width, initial_indent=indent, subsequent_indent="      ")
    return "\n".join(lines).lstrip()


def _as_json(setting: Setting) -> dict[str, Any]:
    return {"default": setting.default, "allowed": allowed(setting), "meaning": meaning(setting)}


def main() -> None:
    parser = Parser("settings", "Show settings with their defaults and meanings. Alone, it lists the topics.")
    parser.add_argument("words", nargs="*", metavar="WORD", help="A topic, or words to search for, or both.")
    args = parser.parse_args()
    known = topics()
    if not args.words:
        titles = {name: topic.title for name, topic in known.items()}
        advice = "To see a topic: tandem settings common\nTo search: tandem settings battery"
        print_summary(args, titles, f"{text_table(titles.items())}\n\n{advice}")
        return
    found = look_up(args.words, known)
    summary = {name: {each.name: _as_json(each) for each in topic.settings} for name, topic in found.items()}
    print_summary(args, summary, _as_text(found))


if __name__ == "__main__":
    run_command(main)
