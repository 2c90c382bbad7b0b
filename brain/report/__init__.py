"""Reports: one self-contained HTML page, with each figure also saved as a PNG file fit for a poster."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from brain.store.folder import folders_within, new_dated_folder, read_record
from brain.tasks.catalogue import kind_of_task
from hw.support.cli import say
from hw.support.errors import UserError
from hw.support.files import FilePath

if TYPE_CHECKING:
    from brain.report.page import Page

_KINDS_WITHOUT_A_TASK = ("assist", "study", "plan", "pretrain", "transfer", "teleop")


def write_report(folders: Sequence[FilePath], out: FilePath | None = None) -> Path:
    """Writes report.html and its figures into `out`: by default the folder itself, or a new one to compare several."""
    return report_page(folders, out).save()


def report_page(folders: Sequence[FilePath], out: FilePath | None = None) -> Page:
    """The report, not yet saved."""
    from brain.report.page import Page

    found = list(map(Path, folders_within(folders)))
    subjects = sorted({_subject(folder) for folder in found})
    builders = {_builder(subject) for subject in subjects}
    if len(builders) > 1:
        raise UserError(f"Cannot compare {' with '.join(subjects)} results. Give folders of one kind.")
    page = Page(Path(out or (found[0] if len(found) == 1 else new_dated_folder())))
    builders.pop()(page, found)
    return page


def report_after_work(folder: FilePath) -> Path | None:
    """The report of work just done. What prevents one, such as logs too large, must not make the work fail."""
    try:
        return write_report([folder])
    except UserError as error:
        say(f"The results are saved, but there is no report: {error}")
        return None


def _subject(folder: FilePath) -> str:
    record = read_record(folder)
    subject = record["kind"] if record["kind"] in _KINDS_WITHOUT_A_TASK else record.get("task")
    if isinstance(subject, str):
        return subject
    raise UserError(f"{folder} holds a kind of result that has no report.")


def _builder(subject: str) -> Callable[[Page, Sequence[Path]], None]:
    """Only the page that is needed is imported, since some need numba or scipy."""
    match subject if subject in _KINDS_WITHOUT_A_TASK else kind_of_task(subject):
        case "assist":
            from brain.report.pages.assist import build
        case "study":
            from brain.report.pages.study import build
        case "plan":
            from brain.report.pages.plan import build
        case "pretrain":
            from brain.report.pages.pretrain import build
        case "transfer":
            from brain.report.pages.transfer import build
        case "teleop":
            from brain.report.pages.teleop import build
        case "shake":
            from brain.report.pages.shake import build
        case "dock":
            from brain.report.pages.dock import build
        case _:
            from brain.report.pages.task import build
    return build
