"""A person who answers a command's questions through a pipe, each once it has been asked."""

import re
import subprocess
import sys

from tests.helpers import background

_QUESTION = re.compile(r"[Pp]ress Enter|\?")


def answering(answers, module, *args):
    """Like `tests.helpers.command`. The pipe is closed at the first question without an answer."""
    words, answers, said = (sys.executable, "-m", module, *args), list(answers), ""
    with background(*words, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        for line in process.stderr:
            said += line
            if _QUESTION.search(line) and answers:
                print(answers.pop(0), file=process.stdin, flush=True)
            elif _QUESTION.search(line):
                process.stdin.close()
        output = process.stdout.read()
        return subprocess.CompletedProcess(words, process.wait(), output, said)
