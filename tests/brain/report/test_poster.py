import re
from pathlib import Path

import pytest

from brain.poster import own_words
from brain.session import start_run
from brain.sweep.conduct import run_sweep
from brain.sweep.experiment import Experiment
from brain.tasks import run_settings
from hw.support.errors import UserError
from tests.helpers import summary_of


def test_a_poster_has_the_child_s_words_and_the_simulator_beside_the_robot():
    vary = {"learner": ["q", "dyna-q"]}
    run_sweep(Experiment({"runs": 10, "seed": 1, "steps": 500, "report": False, "vary": vary}), "sweep", cores=1)
    for learner in vary["learner"]:
        start_run(run_settings({"learner": learner, "steps": 8, "backend": "ev3", "emulate": True}), f"rex/{learner}")
    words = own_words.TEMPLATE.replace("Question:", "Question: Is <b>remembering</b>\nworth it?")
    Path("sweep/poster.txt").write_text(words, encoding="utf-8")
    poster = Path(summary_of("brain.poster", "sweep", "rex", "--paper", "a2")["poster"]).read_text(encoding="utf-8")
    text = re.sub(r'src="data:[^"]*"', "", poster)
    assert "Is &lt;b&gt;remembering&lt;/b&gt; worth it?" in text and "size: 420mm 594mm" in text and "http" not in text
    simulated, emulated = re.findall("<aside.*?</aside>", text)
    assert "dyna-q is better" in simulated and "one run cannot tell" in emulated
    assert "On an emulated EV3" in emulated
    assert text.count("<img") == 2
    assert Path("sweep/poster.txt").read_text(encoding="utf-8") == words


@pytest.mark.parametrize(
    "text",
    [
        "Question: Why?\nResults: It works.\nReally.",
        "\ufeffMY QUESTION\r\n\r\nWhy?\r\n\r\nResult:\r\nIt works. Really.\r\nGuess:\r\n",
        "# Question\nWhy?\n## Results\nIt works. Really.",
        'question = "Why?"\nresults = "It works. Really."',
    ],
)
def test_the_words_are_read_however_they_are_laid_out(text):
    Path("words.txt").write_bytes(text.encode())
    assert own_words.read("words.txt") == {"question": "Why?", "results": "It works. Really."}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Why?", "line 1: this needs a heading"),
        ("Method: a\nMethod: b", "line 2: there is a second Method"),
        ("Method: " + "a" * 5000, "600 letters of method, not 5000"),
        ("Method: a\nThanks to: Mum", "line 2: the poster has no part called “Thanks to”"),
        ("Method:\na\n\nSafety:\nGoggles", "line 4: the poster has no part called “Safety”"),
        ("# Method\na\n# Safety\nGoggles", "line 3: the poster has no part called “Safety”"),
        ("METHOD\nI drove.\n\nSAFETY\nGoggles", "line 4: the poster has no part called “SAFETY”"),
    ],
    ids=range(7),
)
def test_no_words_are_dropped_in_silence(text, message):
    Path("words.txt").write_text(text, encoding="utf-8")
    with pytest.raises(UserError, match=message):
        own_words.read("words.txt")
