"""A study's two tables. They are made anew from the rounds' own folders whenever a sitting ends."""

from __future__ import annotations

from pathlib import Path

from brain.report.output import save_files, set_aside_changed
from brain.study.activity import Activity, RoundLog
from brain.study.design import Round
from hw.support.tables import csv_text

FIRST_COLUMNS = ("participant", "round", "practice", "condition")
EPISODE_COLUMNS = ("episode", "lasted_s")


def log_of(folder: Path, round_: Round) -> RoundLog:
    return RoundLog(folder / "participants" / round_.participant / round_.folder_name)


def write_tables(folder: Path, activity: Activity, rounds: dict[str, list[Round]]) -> int:
    """Returns how many participants have finished."""
    names = [" ".join(f"{name}={label}" for name, label in labels.items()) for labels in activity.labels]
    episodes: list[list[object]] = [[*FIRST_COLUMNS, *activity.labels[0], *EPISODE_COLUMNS, *activity.columns]]
    participants: list[list[object]] = [["participant", "status", *[f"round_{n + 1}" for n in range(len(names))]]]
    for code, own in rounds.items():
        logs = [log_of(folder, round_) for round_ in own]
        before = len(episodes)
        for round_, log in zip(own, logs):
            first = [code, round_.number, int(bool(round_.practice)), names[round_.condition]]
            for number, cells in activity.results(round_, log).items():
                scores = [round(cells[name], 6) for name in activity.columns]
                episodes.append(
                    [*first, *activity.labels[round_.condition].values(), number, cells.get("lasted_s"), *scores]
                )
        status = "finished" if all(log.finished for log in logs) else "begun" if len(episodes) > before else "waiting"
        participants.append([code, status, *[names[round_.condition] for round_ in own if not round_.practice]])
    tables = {"episodes.csv": csv_text(episodes).encode(), "participants.csv": csv_text(participants).encode()}
    set_aside_changed(folder, "sweep", tables)
    save_files(folder, "sweep", tables)
    return sum(row[1] == "finished" for row in participants)
