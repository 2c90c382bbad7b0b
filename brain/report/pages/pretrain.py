"""The report of pretraining. It runs none of the user's files."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from brain.analysis.task_scores import scores_in
from brain.pretrain.wording import scores_in_words
from brain.report.charts import curves_figure
from brain.report.page import Page
from brain.report.sections import add_each
from brain.report.tables import add_table
from brain.store import q_table
from brain.store.folder import read_record, settings_of
from brain.tasks.stored import title_of
from hw.support.files import read_document


def build(page: Page, folders: Sequence[Path]) -> None:
    page.title = f"{title_of(folders)}: pretrained"
    add_each(page, folders, _add, "tandem pretrain")


def _add(page: Page, folder: Path, suffix: str) -> None:
    summary = read_document(folder / "summary.json")
    page.heading(folder.resolve().name)
    page.text(f"The search drove {summary['steps']:,} steps in {summary['worlds']:,} simulated worlds.")
    for paragraph in scores_in_words(summary, scores_in([folder])):
        page.text(paragraph)
    rewards = np.array(summary["reward_by_round"], float)
    curve = {"": (np.arange(1, len(rewards) + 1), [rewards])}
    page.figure(
        "learning_curve" + suffix,
        curves_figure("Reward as the search goes on", "Round", "Mean reward a step", curve),
        "Each round has new worlds. The mean includes the bad ideas that it tries, so the table itself earns more.",
    )
    add_table(page, "q_table" + suffix, q_table.read_table(folder))
    page.settings(settings_of(read_record(folder)))
