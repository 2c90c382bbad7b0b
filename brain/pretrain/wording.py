"""How well a pretrained table drives, in words, for the terminal and the report."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from brain.analysis.task_scores import TaskScores
from brain.engine.standard_drive import DRIVE_S, DRIVES, LOOPING_ADVICE, loops


def scores_in_words(summary: Mapping[str, Any], scores: TaskScores) -> list[str]:
    """Paragraphs, with only the scores that the task asks for. Formats 1 to 3 have a test drive and nothing else."""

    def listed(means: Mapping[str, Any]) -> str:
        known = [score for score in scores.asked if means.get(score.name) is not None]
        return " ".join(f"{score.title}: {score.text(means[score.name])}." for score in known)

    frozen, drive, paragraphs = summary.get("frozen_runs"), summary.get("test_drive", {}), []
    if frozen:
        runs = f"{frozen['runs']} simulated runs of {frozen['steps']:,} steps"
        paragraphs.append(f"The frozen table's scores, as means of {runs}. {listed(frozen['scores'])}")
    if listed(drive):
        paragraphs.append(f"Test drive, as means of {DRIVES} simulated drives of {DRIVE_S:.0f} s. {listed(drive)}")
    return [*paragraphs, LOOPING_ADVICE] if loops(drive) else paragraphs
