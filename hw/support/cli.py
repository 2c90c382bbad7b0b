"""What every command has in common: settings options, `--json`, progress, and one-line errors."""

from __future__ import annotations

import atexit
import functools
import gc
import io
import json
import os
import re
import signal
import sys
import time
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, NoReturn

from hw.support.errors import Fault, UserError
from hw.support.files import read_document
from hw.support.settings import Setting, Settings, fold, parse_value

if TYPE_CHECKING:
    import argparse

# What a settings.json records about a run without being a setting.
RECORD_KEYS = ("format", "kind", "versions", "origin")
# Given settings hold a run's whole settings.json under this name, since only some of it was chosen by the user.
RECORDED = "recorded"

_status_width = 0


class Parser:
    """A command's parser. `shortcuts` are the settings that also get an option of their own, such as `--seed`.

    It wraps argparse's, so that a brick's launchers, which have no options, are spared two seconds of importing.
    """

    def __init__(self, command: str, description: str, shortcuts: Iterable[Setting] | None = None) -> None:
        import argparse

        self._parser = argparse.ArgumentParser(prog="tandem " + command, description=description, allow_abbrev=False)
        self._parser.error = self.error  # type: ignore[method-assign]
        self._parser.register("action", None, _storing_once())
        self.add_argument("--json", action="store_true", help="Print the summary as one JSON object.")
        self._shortcuts = list(shortcuts or ())
        for setting in self._shortcuts:
            option = "--" + setting.name.replace("_", "-")
            text = setting.help.replace("%", "%%")
            if setting.default is False:
                self.add_argument(option, action="store_const", const=True, help=text)
            else:
                textual = isinstance(setting.default, str)
                metavar = "|".join(setting.choices) or (None if textual else "N")
                action = "append" if setting.repeatable else None
                self.add_argument(option, action=action, type=str if textual else _number, metavar=metavar, help=text)
        if shortcuts is not None:
            self.add_argument("--config", metavar="FILE", help="Settings from a TOML file or a run's settings.json.")
            self.add_argument("--set", metavar="NAME=VALUE", action="append", default=[], help="Change one setting.")

    def __getattr__(self, name: str) -> Any:
        return getattr(self._parser, name)

    def parse_args(self, words: list[str] | None = None) -> Any:
        words = sys.argv[1:] if words is None else words
        if sys.platform == "win32":  # whose shells leave a * to the program
            import glob

            words = [each for word in words for each in ("*" in word and sorted(glob.glob(word))) or [word]]
        return self._parser.parse_args(words)

    def error(self, message: str) -> NoReturn:
        raise UserError(f"{message[:1].upper()}{message[1:]}. See '{self.prog} --help'.")

    def given(self, args: argparse.Namespace) -> Settings:
        """The settings the user gave, unchecked, by folded name. Options beat `--set`, which beats `--config`."""
        given = read_settings_file(args.config) if args.config else {}
        assigned: dict[str, str] = {}
        for assignment in args.set:
            name, equals, text = assignment.partition("=")
            if assigned.setdefault(fold(name), text) != text:
                raise UserError(f"--set gives {name} twice. Keep one.")
            if not equals:
                raise UserError(f"--set needs NAME=VALUE, not '{assignment}'.")
            name, dot, key = fold(name).partition(".")
            table = given[name] if isinstance(given.get(name), dict) else {}
            given[name] = {**table, key: parse_value(text)} if dot else parse_value(text)
        for setting in self._shortcuts:
            if getattr(args, setting.name) is not None:
                given[fold(setting.name)] = getattr(args, setting.name)
        return given


def _storing_once() -> type[argparse.Action]:
    """argparse's own action keeps the last of a repeated option, and drops the others in silence."""
    import argparse

    class StoreOnce(argparse.Action):
        is_given = False

        def __call__(self, parser: Any, namespace: Any, values: Any, option_string: str | None = None) -> None:
            if self.is_given and getattr(namespace, self.dest) != values:
                parser.error(f"{option_string} is given twice, and takes only one value")
            self.is_given = True
            setattr(namespace, self.dest, values)

    return StoreOnce


def _number(text: str) -> Any:
    """Whole numbers are the usual case, and the TOML reader takes a brick seconds to import."""
    return int(text) if text.isdecimal() and len(text) < 20 else parse_value(text)


def read_settings_file(path: str) -> Settings:
    document = read_document(path)
    is_of_a_task = document.get("kind") == "transfer" and "task" in document
    if "format" in document and (
        is_of_a_task or document.get("kind") in ("run", "sweep", "teleop", "pretrain", "table")
    ):
        return {RECORDED: document}
    given = {fold(name): value for name, value in document.items()}
    if len(given) < len(document):
        raise UserError(f"{path} gives a setting twice, in different spellings. Keep one.")
    return {name: _beside(path, value) for name, value in given.items() if name not in RECORD_KEYS}


def _beside(path: str, value: Any) -> Any:
    """Lets a settings file name a TOML or Python file in its own folder, whatever the working folder is."""
    if isinstance(value, dict):
        return {key: _beside(path, item) for key, item in value.items()}
    if isinstance(value, list):
        return [_beside(path, item) for item in value]
    if isinstance(value, str) and value.lower().endswith((".toml", ".py")):
        neighbour = os.path.join(os.path.dirname(path), value)
        return neighbour if os.path.isfile(neighbour) else value
    return value


def run_command(main: Callable[[], int | None]) -> NoReturn:
    """Runs a command's `main`, turning what a user can cause into one line and an exit status."""
    # Imports make lasting objects, a million for numba and matplotlib, which the collector would scan over and over.
    gc.set_threshold(100_000)
    if sys.version_info >= (3, 7):  # noqa: UP036 (the brick has 3.5)
        _prepare_laptop()
    # A polite kill, or a closed terminal (unless under nohup), ends a command as Ctrl-C does: stopped and saved.
    for ending in (signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):
        if signal.getsignal(ending) == signal.SIG_DFL:
            signal.signal(ending, signal.default_int_handler)
    try:
        status = main() or 0
    except (UserError, Fault) as error:
        say(" ".join(str(error).splitlines()))
        status = 2
    except ImportError as error:
        say(f"This needs a part that is missing here ({error}). Elsewhere than on a brick, reinstall.")
        status = 2
    except BrokenPipeError:
        status = 1
    except OSError as error:
        say(f"{error.filename or 'A file or device failed'}: {error.strerror or error}. Mend that and try again.")
        status = 2
    except KeyboardInterrupt:
        say("Interrupted.")
        status = 130
    sys.exit(status)


def _prepare_laptop() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    atexit.register(gc.freeze)
    # Our matrices are small, and idle BLAS threads spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def say(text: str) -> None:
    """Tells the person something, on standard error, which keeps standard output clean for `--json`."""
    show_status("")
    print(text, file=sys.stderr, flush=True)


def show_status(text: str) -> None:
    """A line that the next one replaces, on a terminal only. Windows's classic console has no escape codes."""
    global _status_width
    if (text or _status_width) and sys.stderr.isatty():
        text = text[: (os.get_terminal_size(sys.stderr.fileno()).columns or 80) - 1]
        print("\r" + text.ljust(_status_width), end="" if text else "\r", file=sys.stderr, flush=True)
        _status_width = len(text)


def quoted(path: object) -> str:
    """A path as one word of a command that can be pasted into this system's shells."""
    word = str(path)
    if re.fullmatch(r"[\w./:\\-]+" if sys.platform == "win32" else r"[\w./:-]+", word):
        return word
    if sys.platform == "win32" or not re.search(r'[$`"!\\]', word):
        return f'"{word}"'
    import shlex

    return shlex.quote(word)


@functools.lru_cache(1000)
def say_once(text: str) -> None:
    say(text)


def print_summary(args: argparse.Namespace, summary: Mapping[str, Any], text: str) -> None:
    print(json.dumps(summary, sort_keys=True, allow_nan=False) if args.json else text, flush=True)


def require_extra(extra: str, *modules: str) -> None:
    from importlib.util import find_spec

    if not all(find_spec(module) for module in modules):
        raise UserError(f"This needs the '{extra}' extra. Install Tandem again as \".[{extra}]\": see docs/install.md.")


def text_table(rows: Iterable[Iterable[object]]) -> str:
    """Rows as aligned columns; the first row is the header."""
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells)]
    return "\n".join("  ".join(cell.ljust(width) for cell, width in zip(row, widths)).rstrip() for row in cells)


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def duration_in_words(seconds: float) -> str:
    for unit, size in (("days", 86400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:.0f} {unit}"
    return f"{max(seconds, 1):.0f} s"


class Progress:
    """A progress line, shown on a terminal only. Its forecast leaves out the start, which may hold a compile."""

    def __init__(self, what: str, total: int, done: int = 0) -> None:
        self._what, self._total, self._done_before = what, total, done
        self._started, self._shown = 0.0, time.monotonic()
        self._on_terminal = sys.stderr.isatty()

    def __enter__(self) -> Progress:
        return self

    def __exit__(self, *error: object) -> None:
        show_status("")

    def update(self, done: int, note: str = "") -> None:
        if self._on_terminal and time.monotonic() - self._shown > 0.2 and done > self._done_before:
            self._shown = time.monotonic()
            if not self._started:
                self._started, self._done_before = self._shown, done
                show_status(f"{self._what} {done}/{self._total}  {note}")
                return
            left = (self._shown - self._started) * (self._total - done) / (done - self._done_before)
            show_status(f"{self._what} {done}/{self._total}, about {duration_in_words(left)} left  {note}")
