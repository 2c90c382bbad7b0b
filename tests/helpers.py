"""Running Tandem's commands as a user does."""

import json
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SHARED_DATA = ROOT.parent / "shared" / "data"


def command(module, *args, python=sys.executable, **options):
    words = [str(python), "-m", module, *map(str, args)]
    return subprocess.run(words, capture_output=True, encoding="utf-8", timeout=280, **options)


def summary_of(module, *args, **options):
    done = command(module, *args, "--json", **options)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def refusal_of(module, *args, **options):
    """The one line with which a command refuses a user's mistake."""
    done = command(module, *args, **options)
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (2, "", 1), done.stderr
    return done.stderr


@contextmanager
def background(*words, **options):
    with subprocess.Popen(list(map(str, words)), stdout=subprocess.PIPE, encoding="utf-8", **options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def served(*args, python=sys.executable, port=0, **options):
    """A `robot.serve` process on loopback; its HOST:PORT is `.address`."""
    with background(python, "-m", "robot.serve", "--port", port, *args, **options) as process:
        line = process.stdout.readline()
        assert line.startswith("listening on "), line
        process.address = line.split()[2]
        yield process
