"""What a run has been taught, on its way to and from tables and scores."""

from __future__ import annotations

from collections.abc import Mapping

from brain.core.step import Run
from brain.store.taught import Lesson, pooled
from brain.teaching import ASKED, PRESSED, TeachingConfig
from brain.teaching.lessons import favourite
from brain.teaching.trust import SETBACKS, better_than, prefers_own_way
from sim.rules import as_list


def lessons_of(run: Run) -> dict[int, Lesson]:
    lessons, actions = run.lessons, run.agent.actions
    return {
        state: Lesson(as_list(lessons.beliefs[state * actions : (state + 1) * actions]), _is_overruled(run, state))
        for state, is_taught in enumerate(lessons.taught)
        if is_taught
    }


def load_lessons(run: Run, stored: Mapping[int, Lesson]) -> None:
    """Adds them to those that the run has."""
    lessons = run.lessons
    for state, lesson in stored.items():
        row = slice(state * lessons.actions, (state + 1) * lessons.actions)
        lessons.beliefs[row] = pooled(lessons.beliefs[row], lesson.beliefs) if lessons.taught[state] else lesson.beliefs
        lessons.taught[state], lessons.attention.has_lessons = 1, True
        run.trust.setbacks[state] = run.trust.setbacks_when_asked[state] = SETBACKS * lesson.overruled


def verdict_on_lessons(run: Run, lessons: Mapping[int, Lesson]) -> str:
    """Empty unless it has turned away from them."""
    sure = [lesson for lesson in lessons.values() if lesson.is_sure]
    overruled, own, taught = sum(lesson.overruled for lesson in sure), run.trust.own.points, run.trust.taught.points
    if overruled and _is_found_out(run):
        return f"What it was taught earned {taught:.2f} a step, and its own way {own:.2f}. So it goes its own way."
    if 2 * overruled >= len(sure) > 0:
        return f"In {overruled} of {len(sure)} states taught, another move earns more. There it goes its own way."
    return ""


def _is_found_out(run: Run) -> bool:
    """Whether its own way has been tried, and has earned more than the lessons."""
    return bool(run.trust.own.stretches) and prefers_own_way(run.trust)


def _is_overruled(run: Run, state: int) -> bool:
    taught = favourite(run.lessons, state, 0)
    may_be = _is_found_out(run) or run.trust.setbacks[state] >= SETBACKS
    return bool(may_be and better_than(run.agent, state, taught) != taught)


def teaching_scores(run: Run, config: TeachingConfig, step_s: float) -> dict[str, float]:
    signals, attention = run.lessons.signals, run.lessons.attention
    steps = len(config.steps_at_work(attention.first_step, attention.last_step, run.totals.steps))
    return {
        "as_taught": int(run.totals.as_taught),
        "presses": int(sum(signals[kind] for kind in PRESSED)),
        "questions": int(signals[ASKED] + run.coach.counts.advised),
        "teaching_s": round(float(steps * step_s + attention.waited_s), 1),
    }
