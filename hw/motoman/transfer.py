"""Moving a user's own jobs to and from the controller without ever losing one."""

from __future__ import annotations

import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from hw.motoman.codes import NO_SUCH_JOB, Refused
from hw.motoman.controller import Controller
from hw.motoman.inform import Job, checked_name, file_stem, parse_job
from hw.motoman.variables import lists_variables, require_unshared
from hw.motoman.writer import NAMES, is_marked
from hw.support.errors import Fault, UserError
from hw.support.files import config_folder, write_atomically


def find_job(controller: Controller, name: str) -> str:
    """The controller's name for the job, whatever the letter case, and with or without .JBI."""
    names = controller.job_names()
    if name in names:
        return name
    for known in names:
        if name.upper() in (known.upper(), known.upper() + ".JBI", file_stem(known).upper()):
            return known
    raise Refused(f"to send job {name!r}", NO_SUCH_JOB)


def download_jobs(controller: Controller, names: Iterable[str]) -> dict[str, bytes | None]:
    """None for a job that the controller will not send."""
    files: dict[str, bytes | None] = dict.fromkeys(names)
    for name in files:
        with suppress(Refused, UserError):
            files[name] = controller.download(name)
    return files


def put_job(controller: Controller, job: Job, replace: bool) -> Path | None:
    """Returns where the job that was replaced has been saved, if there was one."""
    checked_name(job.name)
    names = controller.job_names()
    if job.name in names and not replace:
        raise UserError(f"The controller already has a job called {job.name}. Give --replace to replace it.")
    if lists_variables(job):
        files = download_jobs(controller, [name for name in names if name != job.name])
        others = {name: file for name, file in files.items() if not (name in NAMES and is_marked(file or b""))}
        require_unshared(controller, job, others)
    if job.name not in names:
        controller.upload(job)
        return None
    # A controller cannot overwrite, so the old job has to go first. Its copy is on disk before that.
    old = controller.download(job.name)
    old_job = parse_job(old, f"The controller's {job.name}")
    backup = _back_up(job.name, old)
    try:
        controller.delete(job.name)
        controller.upload(job)
    except (Fault, KeyboardInterrupt) as failure:
        fate = "is on the controller" if _restore(controller, old_job) else "may be missing from the controller"
        raise Fault(f"{str(failure) or 'Interrupted.'} The old {job.name} {fate}; its copy is {backup}.") from None
    return backup


def _back_up(name: str, content: bytes) -> Path:
    folder = Path(config_folder(), "replaced-jobs")
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{file_stem(name)}-{time.strftime('%Y%m%d-%H%M%S')}-{time.time_ns() % 10**9:09}.JBI"
    write_atomically(path, content)
    return path


def _restore(controller: Controller, old: Job) -> bool:
    try:
        if old.name in controller.job_names():
            if parse_job(controller.download(old.name), old.name).means_the_same_as(old):
                return True
            controller.delete(old.name)
        controller.upload(old)
    except (Fault, UserError, KeyboardInterrupt):
        return False
    return True
