"""The report of `tandem plan`, drawn from a folder's files alone. Several folders share the table and the curves."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from brain.plan.summary import summary_rows, title_of
from brain.report import plan_figures as figures
from brain.report.page import Page
from brain.store.folder import read_record, settings_of
from hw.support.errors import UserError
from hw.support.files import read_document

_MAX_DIAGNOSTICS_BYTES = 20_000_000


def build(page: Page, folders: Sequence[Path]) -> None:
    for folder in folders:
        if not (folder / "studies.json").is_file():
            raise UserError(f"The run in {folder} did not finish. Repeat it with --config {folder / 'settings.json'}.")
    summaries = [read_document(folder / "summary.json") for folder in folders]
    diagnostics = [read_document(folder / "studies.json", _MAX_DIAGNOSTICS_BYTES) for folder in folders]
    alone = len(folders) == 1
    names = [title_of(each) + ("" if alone else f" ({folder.name})") for each, folder in zip(summaries, folders)]
    page.title = f"Planning with noisy sensors: {names[0]}" if alone else "Planning with noisy sensors"
    page.text(
        "The planner never sees the true state. It keeps a belief, the chance of each state, and chooses from that. "
        "The return is the sum of an episode's rewards, later ones discounted."
    )
    columns = [summary_rows(summary) for summary in summaries]
    labels = dict.fromkeys(label for column in columns for label in column)
    page.table(["", *names], [[label, *(column.get(label, "") for column in columns)] for label in labels])

    if alone:
        _one_run(page, diagnostics[0])
    for key, axis in (("by_simulations", "Simulations a step"), ("by_noise", "Noise")):
        lines = {
            name if alone else f"{name} ({folder.name})": points
            for folder, own in zip(folders, diagnostics)
            for name, points in own.get(key, {}).items()
        }
        if lines:
            page.heading(f"Return against {axis.lower()}")
            best = summaries[0]["bounds"].get("optimum") if alone and key == "by_simulations" else None
            caption = "Mean return, with bars of one standard error. All points of a run share the same starts."
            if "optimum" in summaries[0]["bounds"]:
                caption += " A wrong door is rare and costly, so a few episodes without one can beat the optimum."
            page.figure(f"return_{key}", figures.curves(lines, axis, best), caption)
    if alone:
        page.settings(settings_of(read_record(folders[0])))


def _one_run(page: Page, diagnostics: dict[str, Any]) -> None:
    actions = diagnostics["actions"]
    page.heading("The belief along an episode")
    if "grid" in diagnostics["episode"]:
        caption = "Darker cells are likelier. The dot is the true position, the star the goal, and yellow the light."
        page.figure("belief", figures.belief_on_grid(diagnostics["episode"], actions), caption)
    else:
        caption = "The belief before each step of the first episode, and the action taken from it."
        page.figure("belief", figures.belief_over_time(diagnostics["episode"], actions), caption)
    if "tree" in diagnostics:
        page.heading("The search tree")
        caption = (
            "The top of the first step's tree: each action with its mean return, the observations that the search "
            "tells apart after it, and what it mostly tries next. Thicker lines were simulated more often."
        )
        if not any(edge["tries"] for edge in diagnostics["tree"]):
            caption = (
                "The first step's look ahead: the best actions with their values, the chance of what is observed "
                "after each, and how the best plan then goes on."
            )
        page.figure("tree", figures.search_tree(diagnostics["tree"], actions), caption)
    if "preparation" in diagnostics:
        page.heading("Working out the vectors")
        caption = "What the best plan so far is worth at the start. If it is still rising, raise prepare_s."
        page.figure("preparation", figures.preparation(diagnostics["preparation"]), caption)
    if "choices" in diagnostics:
        page.heading("The choice of action against the starting belief")
        caption = "How often each action is taken. The best policy listens between the dashed lines."
        page.figure("choices", figures.tiger_choices(diagnostics["choices"], actions), caption)
