"""Only a word given after the question starts a robot."""

import os
import subprocess
import sys

import pytest

from brain.runs import operator
from brain.sweep.on_robot import await_start
from hw.support.errors import Stopped
from robot.open import robot_settings
from tests.helpers import background
from tests.rigs import guard_for, serving


@pytest.fixture(params=["pipe", "terminal"])
def keys(request, monkeypatch):
    read_end, write_end = os.pipe() if request.param == "pipe" else os.openpty()[::-1]
    with open(read_end, encoding="utf-8") as stdin, open(write_end, "wb", 0) as keys:
        monkeypatch.setattr(sys, "stdin", stdin)
        yield keys


def test_what_was_typed_before_a_question_is_no_answer(keys, monkeypatch):
    answers, questions = [b"go\ngo\n", b"\ngo\n", b"go\n"], []

    def say(question):
        questions.append(question.split()[0])
        keys.write(answers.pop(0))

    monkeypatch.setattr(operator, "say", say)
    person = operator.Operator()
    person.go_word = "go"
    person.confirm("First.")
    person.confirm("Second.")
    assert questions == ["First.", "Second.", "To"]


def test_a_program_that_says_yes_for_ever_is_nobody(monkeypatch):
    with background(sys.executable, "-c", "while True: print('\\n' * 4000)", stderr=subprocess.DEVNULL) as yes:
        yes.stdout.readline()
        monkeypatch.setattr(sys, "stdin", yes.stdout)
        with pytest.raises(Stopped, match="Nobody"):
            operator.Operator().confirm("Refill the bag.")


def test_a_stop_at_a_sweep_s_question_ends_the_sweep_even_if_it_is_cleared(keys, monkeypatch):
    guard = guard_for()

    def say(question):
        if "Ready" in question:
            guard.handle(None, "stop", "Halt.")
            guard.handle(None, "clear")
            keys.write(b"\n")

    monkeypatch.setattr(operator, "say", say)
    with serving(guard) as address, pytest.raises(Stopped):
        await_start(robot_settings({}), address, None, "Ready?")
