"""A person at the terminal as the advisor."""

from __future__ import annotations

import re

from brain.advice import WORDS, Answer, Question
from hw.support.cli import say

_SHORT_FORMS = (
    "++ +2 up_up much_more much_up sig_inc sig_increase",
    "+ +1 up more inc increase slight_increase",
    "= 0 k keep same ok",
    "- -1 down less dec decrease slight_decrease",
    "-- -2 down_down much_less much_down sig_dec sig_decrease",
)
_MEANINGS = {form: word for word, forms in enumerate(_SHORT_FORMS) for form in [WORDS[word], *forms.split()]}
_HELP = (
    "Answer ++ (much more), + (more), = or Enter (keep), - (less) or -- (much less), one by one or all on a line.\n"
    "Type 'skip' to pass this time, or 'stop asking'."
)


def parse_words(line: str) -> list[int] | None:
    """The words on a line, or None if it holds anything else. An empty line keeps things as they are."""
    line = re.sub(r"\b(significantly|slightly|slight|sig|much|keep(?=[ _-]current))[ _-]+", r"\1_", line.lower())
    forms = line.replace(",", " ").split() or ["keep"]
    return [_MEANINGS[form] for form in forms] if all(form in _MEANINGS for form in forms) else None


def ask(question: Question) -> Answer:
    say(f"\n{question.reason}\nRewards lately: {' '.join(f'{r:.0f}' for r in question.recent_rewards[-20:])}\n{_HELP}")
    words: list[int] = []
    while len(words) < len(question.topics):
        say(f"{question.topics[len(words)]}?")
        try:
            line = " ".join(input().lower().split())
        except EOFError:
            line = "stop"
        if line in ("skip", "s", "pass"):
            return Answer("terminal")
        if line in ("stop", "stop asking", "stop_asking"):
            return Answer("terminal", stop_asking=True)
        more = parse_words(line)
        if more is None or len(words) + len(more) > len(question.topics):
            say(f"I need up to {len(question.topics) - len(words)} more words. {_HELP}")
        else:
            words += more
    return Answer("terminal", words)
