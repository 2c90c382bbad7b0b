"""tandem assist: record a pilot, clone one, and train, score or play with an assistant."""

from __future__ import annotations

import argparse
import os
from typing import Any

from brain.assist import wording
from brain.assist.settings import (
    ASSISTANT,
    EPISODES,
    OF_ITS_WORLD,
    PERSON,
    PILOT,
    TRAINING_STEPS,
    WORLD,
    AssistConfig,
    idle_settings,
    resolve_for_world,
)
from brain.core.settings import is_file
from brain.store.folder import create_folder, read_record, require_unused, settings_of, with_seed
from hw.support import VERSION
from hw.support.cli import Parser, print_summary, require_extra, run_command, say
from hw.support.config import fill
from hw.support.errors import UserError
from hw.support.files import write_json
from hw.support.settings import SEED, Settings, match

_ABOUT = (
    "Shared autonomy: an assistant corrects the joystick as little as it can. 'play' tries it in a window, "
    "'record' saves what a pilot does, 'clone' learns to imitate that, 'train' makes an assistant and 'eval' scores it."
)


def main() -> None:
    parser = Parser("assist", _ABOUT, (WORLD, PILOT, EPISODES, SEED, ASSISTANT, TRAINING_STEPS))
    parser.add_argument("command", metavar="|".join(COMMANDS), help="What to do.")
    parser.add_argument(
        "recordings", nargs="*", metavar="RECORDING", help="For clone: folders that record or teleop wrote."
    )
    parser.add_argument("--out", metavar="DIR", help="The run folder. eval and play write one only if this is given.")
    parser.add_argument("--resume", metavar="DIR", help="Go on with a training that was cut short.")
    args = parser.parse_intermixed_args()
    args.command = match(args.command, COMMANDS, "command")
    given = _given(parser, args)
    settings = with_seed(resolve_for_world(given))
    config = fill(AssistConfig, settings)
    require_unused(args.out)
    if config.assistant and not args.resume:
        _require_same_senses(config.assistant, settings)
    if not args.resume and (idle := idle_settings(settings, args.command)):
        say(f"{args.command} in the world {config.world} has no use for {', '.join(idle)}.")
    if args.command in ("train", "clone"):
        require_extra("neural", "jax", "optax")

    carry_out, describe = COMMANDS[args.command]
    summary = carry_out(args, settings, given)
    folder = summary.get("folder")
    print_summary(args, summary, describe(summary) + (f"\n\nSaved in {folder}" if folder else ""))
    if folder and config.report:
        from brain.report import report_after_work

        report = report_after_work(folder)
        if report and not args.json:
            print(f"Report: {report}")


def _given(parser: Parser, args: argparse.Namespace) -> Settings:
    """The user's settings, over those that follow from the command and from the folders it names."""
    given = parser.given(args)
    if bool(args.recordings) != (args.command == "clone"):
        raise UserError("clone, and only clone, takes recordings: tandem assist clone FOLDER ...")
    if args.resume:
        if args.command != "train" or given or args.out:
            raise UserError("A resumed training keeps its folder and settings: tandem assist train --resume DIR")
        record = read_record(args.resume)
        if (record["kind"], record["origin"]) != ("assist", {"command": "train"}):
            raise UserError(f"{args.resume} is not a training. Give the folder that 'train' wrote.")
        if record["versions"].get("tandem") != VERSION:
            say("This training began in another release of Tandem, and goes on in today's simulator.")
        named = [record.get("clean_pilot"), record.get("cost_file"), *record.get("training_pilots", ())]
        for code in [*filter(is_file, named), *str(record.get("world")).split(":")[1:-1]]:
            say(f"Running the code in {code}.")
        return {"shield": False, **settings_of(record)}  # one that does not name the shield was begun without it
    if args.command in ("record", "play"):
        given.setdefault("pilot", PERSON)
    for folder in (*args.recordings, given.get("assistant"), given.get("pilot"), given.get("clean_pilot")):
        if folder and os.path.isfile(os.path.join(str(folder), "settings.json")):
            given = _world_of(folder, given) | given
    return given


def _world_of(folder: str, given: Settings) -> Settings:
    """A folder gets passed around, so it never has a module imported by itself."""
    record = read_record(folder)
    world = "rover" if record["kind"] == "teleop" else record.get("world", WORLD.default)
    if str(world).count(":") > 1 and "world" not in given:
        raise UserError(f"The world of {folder} imports a module. To run that code, give --world {world}")
    same = given.get("world", world) == world
    return {"world": world, **{name: record[name] for name in OF_ITS_WORLD if same and name in record}}


def _require_same_senses(assistant: str, settings: Settings) -> None:
    """As many numbers, but other ones, would pass unnoticed."""
    trained = read_record(assistant)
    hidden = set(trained.get("hidden_observations", [])) != set(settings["hidden_observations"])
    if hidden or trained.get("goals_seen", False) != settings["goals_seen"]:
        name = "hidden_observations" if hidden else "goals_seen"
        raise UserError(f"The assistant was trained on other observations. Leave {name} out, to take its own.")


def _train(args: argparse.Namespace, settings: Settings, given: Settings) -> dict[str, Any]:
    from brain.assist.training_run import train
    from brain.assist.worlds import sample_world

    config = fill(AssistConfig, settings)
    if "pilot" in given and "training_pilots" not in given:
        settings = settings | {"training_pilots": [config.pilot]}
    if "episodes" in given and "training_steps" not in given:
        settings = settings | {"training_steps": config.episodes * sample_world(settings).max_steps}
    return train(settings, args.out, args.resume)


def _clone(args: argparse.Namespace, settings: Settings, given: Settings) -> dict[str, Any]:
    from brain.assist.recordings import clone_pilot

    return clone_pilot(settings, args.recordings, args.out)


def _evaluate(args: argparse.Namespace, settings: Settings, given: Settings) -> dict[str, Any]:
    from brain.assist.evaluation import Evaluation

    summary = Evaluation(settings).summary()
    if args.out:
        folder = create_folder(args.out, "assist", settings, {"command": "eval"})
        write_json(os.path.join(folder, "summary.json"), summary)
        summary["folder"] = folder
    return summary


def _play(args: argparse.Namespace, settings: Settings, given: Settings) -> dict[str, Any]:
    from brain.console.assist.play import play

    return play(settings, args.command, args.out)


COMMANDS = {
    "record": (_play, wording.played),
    "clone": (_clone, wording.cloned),
    "train": (_train, wording.trained),
    "eval": (_evaluate, wording.scored),
    "play": (_play, wording.played),
}

if __name__ == "__main__":
    run_command(main)
