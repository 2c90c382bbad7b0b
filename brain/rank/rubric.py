"""How tests become a ranking, and what the page says of that: for the standard test drive, and for a teacher's task."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from brain.analysis import task_scores
from brain.core.scores import MORE, SHARES, title_of
from brain.engine.setup import Engine
from brain.engine.standard_drive import DRIVE_S, DRIVES, loops
from brain.rank.contest import Contest
from hw.support.cli import counted

Figures = Mapping[str, Any]  # scores by their names
_MOSTLY = 0.5


class Rubric(NamedTuple):
    title: str
    heading: str  # of the headline's column
    axis: str  # what the headline is, under the chart
    more_is_better: bool
    headline: Callable[[Figures], float]  # of one test
    figures: Callable[[Figures], Figures]  # of one test, to be averaged
    columns: Mapping[str, tuple[str, str]]  # the heading and the format of each figure that is shown beside it
    standing: Callable[[float, Figures], tuple[float, ...]]  # from the averages; the lowest wins
    introduction: str
    method: Callable[[Contest], Sequence[str]]
    decimals: int = 1  # of the headline
    is_stuck: Callable[[Figures], bool] = lambda figures: False


def _is_stuck(figures: Figures) -> bool:
    return figures["confined"] > _MOSTLY


def _standard_figures(drive: Figures) -> Figures:
    travel = {name: drive[name] for name in ("made_good_m", "collisions", "floor_covered")}
    return {**travel, "confined": 1.0 if loops(drive) else drive["confined"]}


def _standard_method(contest: Contest) -> list[str]:
    method = (
        f"A file learned in the simulator for {contest.steps:,} steps, {counted(contest.runs, 'time')}, "
        "with the same seeds as every other. A run's folder brought its own table. "
        f"Each table or hand-written rule then drove a simulated robot {DRIVES} times for {DRIVE_S:.0f} seconds, "
        "with no learning. If its task has detours, Tandem steers a robot out of a loop, so even a table that only "
        "spins gets a few metres, and as many bumps. "
        "The figures are for an average drive. 'Give or take' is half of the score's 95% interval."
    )
    return [method, *task_scores.MEANINGS[1:]]


STANDARD = Rubric(
    title="The test drive",
    heading="Score",
    axis="Metres travelled, less one for each bump",
    more_is_better=True,
    headline=lambda drive: drive["made_good_m"] - drive["collisions"],
    figures=_standard_figures,
    columns={
        "made_good_m": ("Metres travelled", ".1f"),
        "collisions": ("Bumps", ".1f"),
        "floor_covered": ("Floor visited", ".0%"),
        "confined": ("Ended stuck", ".0%"),
    },
    standing=lambda score, figures: (_is_stuck(figures), -score),
    introduction=(
        "The score is the metres that the robot travelled, less one for each bump. Robots that mostly ended stuck come "
        "last. Points do not count, so larger rewards win nothing."
    ),
    method=_standard_method,
    is_stuck=_is_stuck,
)


def rubric_of(teacher: Engine) -> Rubric:
    """The task's first score decides, and the others break a tie in their order."""
    task, step = teacher.task, teacher.config.step
    (first, better), *others = task.scores
    ties = f" A tie goes by {', then by '.join(repr(title_of(name)) for name, _ in others)}." if others else ""

    def standing(score: float, figures: Figures) -> tuple[float, ...]:
        return tuple((figures[name] or 0) * (-1 if better == MORE else 1) for name, better in task.scores)

    def method(contest: Contest) -> list[str]:
        return [
            f"A file learned for {contest.steps:,} steps, {counted(contest.runs, 'time')}, with the contest's "
            "simulated robot and arena, and with its own states, actions, rewards and endings. "
            f"Each of its tables then had one test of {step.steps:,} steps, with no learning. A hand-written rule or "
            f"a finished table had {counted(contest.runs, 'test')}. All had the same seeds.",
            "In a test, an entry only chose the moves. The arena, the robot, the endings, the time limit, the points "
            "and the scores were the contest's, whatever the entry's own file says.",
            "The figures are for an average test. 'Give or take' is half of the first score's 95% interval.",
        ]

    return Rubric(
        title=task.title,
        heading=title_of(first),
        axis=f"{title_of(first)}, in a test of {step.steps:,} steps",
        more_is_better=better == MORE,
        headline=lambda test: test[first] or 0,
        figures=lambda test: {name: test[name] for name, _ in task.scores},
        columns={name: (title_of(name), ".0%" if name in SHARES else ",.2f") for name, _ in others},
        standing=standing,
        introduction=(
            f"The contest: {task.title}. The {'highest' if better == MORE else 'lowest'} {title_of(first)!r} in a "
            f"test of {step.steps:,} steps wins.{ties} Only the contest's own rules count, and no entry's copy of them."
        ),
        method=method,
        decimals=2,
    )
