"""How signals become beliefs."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from brain.store.q_table import QTable
from brain.store.taught import Lesson
from brain.teaching import ANSWERED, BAD, CORRECTED, DRIVEN, GOOD
from brain.teaching.lessons import SURE, favourite, hear, is_sure, make_lessons, note_cell

STATES, ACTIONS = 4, 3


def after(*cells, step_s=0.25):
    lessons = make_lessons(STATES, ACTIONS, step_s)
    for state, action in cells:
        note_cell(lessons, state * ACTIONS + action)
    return lessons


def beliefs_in(lessons, state):
    return lessons.beliefs[state * ACTIONS : (state + 1) * ACTIONS]


def test_a_press_at_a_standing_robot_is_bayes_s_rule_for_its_last_step_alone():
    lessons = after((0, 0), (1, 2))
    hear(lessons, GOOD, True)
    assert beliefs_in(lessons, 1) == pytest.approx([1 / 11, 1 / 11, 9 / 11], abs=1e-3)
    assert lessons.taught == [0, 1, 0, 0]


def test_a_press_while_it_moves_is_shared_among_the_steps_that_it_may_mean():
    lessons = after((0, 0), (1, 2))
    hear(lessons, BAD, False)
    # Either step is meant: (1/2 * 0.1 + 1/2 * 1.9/3) / (1.9/3) of the third that was believed.
    assert beliefs_in(lessons, 0)[0] == beliefs_in(lessons, 1)[2] == pytest.approx(0.193, abs=1e-3)


def test_one_answer_is_enough_and_four_change_its_mind():
    lessons = after((2, 1))
    hear(lessons, ANSWERED, False)
    assert is_sure(lessons, 2)
    for action in [1] * 100 + [0] * 4:
        note_cell(lessons, 2 * ACTIONS + action)
        hear(lessons, ANSWERED, False)
    assert beliefs_in(lessons, 2)[0] > SURE


def test_a_late_move_is_the_answer_to_the_state_before():
    lessons = after((0, 1))
    hear(lessons, ANSWERED, False)
    note_cell(lessons, 3 * ACTIONS + 1)
    hear(lessons, DRIVEN, False)
    alone = after((3, 1))
    hear(alone, DRIVEN, False)
    assert beliefs_in(lessons, 3)[1] < beliefs_in(alone, 3)[1] - 0.2


@pytest.mark.parametrize("late", [0, 2, 5])
def test_it_finds_how_late_a_teacher_presses_and_what_is_wanted(late):
    lessons, luck, wanted, were_right = after(step_s=0.1), random.Random(late), [2, 0, 1, 1], []
    for _ in range(1500):
        state, action = luck.randrange(STATES), luck.randrange(ACTIONS)
        note_cell(lessons, state * ACTIONS + action)
        were_right.append(action == wanted[state])
        if len(were_right) > late and luck.random() < 0.3:
            hear(lessons, GOOD if were_right[-1 - late] != (luck.random() < 0.1) else BAD, False)
    assert [favourite(lessons, state, 0) for state in range(STATES)] == wanted
    assert lessons.press_lags.index(max(lessons.press_lags)) == late


signals = st.sampled_from([DRIVEN, CORRECTED, ANSWERED, GOOD, BAD])


@given(st.lists(st.tuples(st.none() | st.integers(0, STATES * ACTIONS - 1), signals, st.booleans()), max_size=60))
def test_beliefs_stay_chances_whatever_is_signalled(events):
    lessons = after()
    for cell, signal, standing in events:
        if cell is not None:
            note_cell(lessons, cell)
        hear(lessons, signal, standing)
    assert min(lessons.beliefs) > 0
    assert [sum(beliefs_in(lessons, state)) for state in range(STATES)] == pytest.approx([1] * STATES)


def test_a_table_marks_the_best_tried_action_where_a_lesson_is_overruled_as_a_frozen_robot_takes_it():
    lessons = {0: Lesson([0.9, 0.05, 0.05], overruled=True)}
    assert QTable(["here"], ["taught", "better", "untried"], [[-5.0, -1.0, None]], (), lessons).choices(0) == [1]
