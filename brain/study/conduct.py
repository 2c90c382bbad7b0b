"""Carries out a study, or the rest of one, a participant at a time."""

from __future__ import annotations

import contextlib
import json
from pathlib import Path

from brain.core.settings import RunConfig, RunSettings, UserFiles
from brain.report import report_after_work
from brain.runs.operator import Operator
from brain.store.folder import create_folder, read_record, require_unused, sole_writer, stored_sources, write_record
from brain.study import design
from brain.study.activity import Activity, RoundLog
from brain.study.design import Round, StudyConfig
from brain.study.tables import log_of, write_tables
from brain.tasks import with_deployed
from hw.support.cli import quoted, say
from hw.support.config import fill
from hw.support.errors import Stopped, UserError
from hw.support.files import write_json
from hw.support.settings import Settings, fold, resolve


def run_study(given: Settings, out: str | None = None, host: str | None = None, key: str | None = None) -> Settings:
    """Returns the summary. If `out` holds the same study, that one goes on."""
    earlier = _earlier_record(out)
    if earlier:
        host, given = host or earlier["origin"]["host"], {"seed": earlier["seed"], **given}
    study, activity = _read(given, host, key)
    experiment = json.loads(json.dumps({**activity.record, "study": study._asdict()}))
    sources = {name: text for settings in activity.conditions for name, text in settings.files.sources.items()}
    if out and earlier:
        _require_same(out, earlier["origin"]["experiment"], experiment, sources)
    else:
        require_unused(out)
    conditions = len(activity.conditions)
    remarks = [*activity.prepare(), *_about_balance(study.participants, conditions)]
    origin = {"experiment": experiment, "host": host, "scripted": activity.scripted, "scores": activity.task_scores}
    if out and earlier:
        folder = out
    else:
        folder = create_folder(out, "study", RunSettings({"seed": activity.seed}, files=UserFiles(sources)), origin)
        for remark in remarks:  # only now, when no participant is looking on
            say(remark)
    rounds = design.schedule(study.participants, conditions, study.practice, activity.seed, activity.scripted)
    with sole_writer(folder):
        if earlier:
            write_record(folder, {**earlier, "origin": origin})
        try:
            _see_participants(Path(folder), activity, rounds)
        except (KeyboardInterrupt, Stopped, OSError):
            say(f"Every finished episode is kept. To go on: tandem sweep {quoted(folder)}")
            raise
        finally:
            _remove_report(Path(folder))
            finished = write_tables(Path(folder), activity, rounds)
            summary: Settings = {"participants": len(rounds), "finished": finished, "scripted": activity.scripted}
            write_json(Path(folder, "summary.json"), summary)
        if finished and fill(RunConfig, activity.conditions[0]).report and (report := report_after_work(folder)):
            summary["report"] = str(report)
    return {**summary, "folder": folder}


def _remove_report(folder: Path) -> None:
    """The report of the old tables may show someone who has since withdrawn."""
    for path in [folder / "report.html", *folder.glob("*_by_participant.png")]:
        with contextlib.suppress(OSError):
            path.unlink()


def _earlier_record(out: str | None) -> Settings | None:
    record = read_record(out) if out and Path(out, "settings.json").exists() else None
    return record if record and record["kind"] == "study" else None


def _read(given: Settings, host: str | None, key: str | None) -> tuple[StudyConfig, Activity]:
    given = dict(given)
    table = given.pop("study")
    if not isinstance(table, dict):
        raise UserError("study must be a table: a line [study], then lines like participants = 12.")
    for name in ("runs", "num_runs", "log_steps"):
        if name in given:
            raise UserError(f"{name} does not apply to a study, where each participant does each condition once.")
    study = fill(StudyConfig, resolve(design.SETTINGS, table))
    if study.of == "assistance":
        from brain.study.assistance import Assistance

        return study, Assistance(given, host, key)
    if study.of == "driving":
        from brain.study.driving import Driving

        return study, Driving(given, host, key)
    from brain.study.advice import Advice

    return study, Advice(with_deployed(given, host), host, key)


def _require_same(folder: str, earlier: Settings, now: Settings, sources: dict[str, str]) -> None:
    most = max(earlier["study"]["participants"], now["study"]["participants"])
    raised = {**earlier, "study": {**earlier["study"], "participants": most}}
    if raised != now or stored_sources(folder, sources) != sources:
        raise UserError(
            f"{folder} holds a study with other settings, and only its number of participants may be raised. "
            "Give that folder alone to go on, or choose another --out."
        )


def _about_balance(participants: int, conditions: int) -> list[str]:
    orders = len(design.williams_orders(conditions))
    if participants % orders:
        return [f"There are {orders} orders of the conditions. Only a multiple of {orders} participants balances them."]
    return []


def _see_participants(folder: Path, activity: Activity, rounds: dict[str, list[Round]]) -> None:
    for code, own in rounds.items():
        logs = {round_: log_of(folder, round_) for round_ in own}
        left = {round_: log for round_, log in logs.items() if not log.finished}
        if not left:
            continue
        word = code if activity.scripted else _call_next(code, begun=any(log.episodes for log in logs.values()))
        if word == "quit":
            return
        if word == code:
            for round_, log in left.items():
                _play(activity, round_, log)
            say(f"Scripted participant {code} is done." if activity.scripted else f"That was all, {code}. Thank you!")


def _call_next(code: str, begun: bool) -> str:
    """The code must be typed, so that a stray Enter from the last participant starts nothing."""
    words = {fold(word): word for word in (code, "skip", "quit")}
    while True:
        say(f"\nNext is {code}. Type {code} to {'go on' if begun else 'begin'}, skip to pass over them, or quit.")
        try:
            typed = fold(input())
        except EOFError:
            return "quit"
        if typed in words:
            return words[typed]


def _play(activity: Activity, round_: Round, log: RoundLog) -> None:
    if not activity.scripted:
        name = "Practice for round" if round_.practice else "Round"
        Operator().confirm(f"\n{name} {round_.number} of {len(activity.conditions)}. Rest if you like.")
    activity.play(round_, log)
    log.finish()
