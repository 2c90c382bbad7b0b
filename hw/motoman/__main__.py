"""tandem motoman: looks at the controller, and moves job files. It never moves the arm."""

from __future__ import annotations

import argparse
import os
import textwrap
from contextlib import closing

from hw.motoman.arm import open_scale
from hw.motoman.cache import JobCache
from hw.motoman.controller import Controller, Status
from hw.motoman.inform import Job, file_stem, read_job
from hw.motoman.ledger import Ledger, variable_names
from hw.motoman.monitor import weigh
from hw.motoman.readiness import diagnose, faults_warning
from hw.motoman.settings import CONTROLLER_PORT, TRANSCRIPT, RigConfig
from hw.motoman.transfer import find_job, put_job
from hw.support.cli import Parser, print_summary, run_command, say, text_table
from hw.support.config import fill, settings_in
from hw.support.errors import Fault, UserError
from hw.support.files import write_atomically
from hw.support.settings import fold, resolve

DESCRIPTION = """Look at a Motoman controller and move job files; the arm never moves.
status: the mode, alarms, pose, and what stands in the way of a start. list: the controller's jobs.
get NAME [FILE]: save a job. put FILE: load a job. show FILE: check a job file, without a controller.
restore: after a crash, put back the P variables that Tandem borrowed."""
OPERANDS = {"status": "", "list": "", "get": "NAME [FILE]", "put": "FILE", "show": "FILE", "restore": ""}
Answer = tuple[dict[str, object], str]  # for --json, and for a person


def main() -> None:
    parser = Parser("motoman", DESCRIPTION, (CONTROLLER_PORT, TRANSCRIPT))
    parser.add_argument("command", choices=OPERANDS)
    parser.add_argument("operands", nargs="*", metavar="NAME|FILE")
    parser.add_argument("--replace", action="store_true", help="Let put replace a job, or get a file.")
    args = parser.parse_intermixed_args()
    usage = OPERANDS[args.command].split()
    required = [word for word in usage if not word.startswith("[")]
    if not len(required) <= len(args.operands) <= len(usage):
        parser.error(f"write: {' '.join([args.command, *usage])}")
    rig = _rig(parser, args)
    job = read_job(args.operands[0]) if args.command in ("put", "show") else None
    if args.command == "show" and job:
        print_summary(args, *show(job))
        return

    with faults_warning(None):
        controller = Controller.open(rig.controller)
    with closing(controller), faults_warning(controller):
        if job:
            answer = put(controller, job, args.replace)
        elif args.command == "get":
            answer = get(controller, args.replace, *args.operands)
        elif args.command == "list":
            names = controller.job_names()
            answer = {"jobs": names}, "\n".join(names) or "The controller has no jobs."
        elif args.command == "restore":
            answer = restore(controller, rig)
        else:
            answer = status(controller, rig)
    print_summary(args, *answer)


def _rig(parser: Parser, args: argparse.Namespace) -> RigConfig:
    """A --config file may be a whole run's, so settings in it that are not the arm's are passed over."""
    known = settings_in(RigConfig)
    names = {setting.name for setting in known} | {fold(text.partition("=")[0]) for text in args.set}
    given = parser.given(args)
    if args.command == "status" and (others := sorted(set(given) - names)):
        say(f"Not the arm's settings, so not checked here: {textwrap.shorten(', '.join(others), 200)}.")
    return fill(RigConfig, resolve(known, {name: value for name, value in given.items() if name in names}))


def show(job: Job) -> Answer:
    summary = {"name": job.name, "positions": len(job.positions), "instructions": len(job.instructions)}
    listing = [f"{number:04} {instruction}" for number, instruction in enumerate(job.instructions)]
    return summary, "\n".join([text_table(summary.items()), "", *listing])


def status(controller: Controller, rig: RigConfig) -> Answer:
    def weigh_once() -> float:
        with closing(open_scale(rig.scale)) as scale:
            return weigh(controller, scale, rig.scale.object_weight_g)

    facts, problems = diagnose(controller, rig, weigh_once if rig.scale.scale_port else None)
    ledger = Ledger.of_port(rig.controller.controller_port)
    facts["borrowed_variables"] = ledger.owed
    rows = [(name.replace("_", " "), _in_words(value)) for name, value in facts.items()]
    verdict = ["In the way of a start:", *(f"- {problem}" for problem in problems)] if problems else ["Ready to start."]
    if ledger.owed:
        verdict.append(ledger.reminder())
    return {**facts, "problems": problems, "ready": not problems}, "\n".join([text_table(rows), "", *verdict])


def restore(controller: Controller, rig: RigConfig) -> Answer:
    if Status.RUNNING in controller.status():
        raise Fault("It is moving. Wait until it stands, or hold it at the pendant.")
    restored = JobCache(controller, rig, Ledger.of_port(rig.controller.controller_port)).undo_earlier_run()
    text = f"Put back {variable_names(restored)}." if restored else "No P variable had to be put back."
    return {"restored": restored}, text


def _in_words(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "none" if value == [] or value is None else str(value)


def get(controller: Controller, replace: bool, name: str, path: str = ".") -> Answer:
    name = find_job(controller, name)
    path = os.path.normpath(os.path.join(path, f"{file_stem(name)}.JBI")) if os.path.isdir(path) else path
    if os.path.lexists(path) and not replace:
        raise UserError(f"{path} exists. Name another file, or give --replace.")
    write_atomically(path, controller.download(name))
    return {"name": name, "file": path}, f"Saved {name} as {path}."


def put(controller: Controller, job: Job, replace: bool) -> Answer:
    backup = put_job(controller, job, replace)
    text = f"Loaded {job.name} and read it back." + (f" The job it replaced is saved as {backup}." if backup else "")
    return {"name": job.name, "backup": backup and str(backup)}, text


if __name__ == "__main__":
    run_command(main)
