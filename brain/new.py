"""tandem new: copies a commented task, learner or backend, to make your own from."""

from __future__ import annotations

import sys
from pathlib import Path

from brain.core.settings import is_file
from brain.files.script import Script
from brain.tasks.catalogue import TASK_FILES
from hw.support.cli import Parser, print_summary, quoted, run_command, text_table
from hw.support.errors import UserError
from hw.support.settings import match

_HERE = Path(__file__).parent
# A file of such a name would hide one of Tandem's packages, or one of Python's, from every command in its folder.
_OWN_PACKAGES = ("brain", "deploy", "hw", "robot", "sim", "tandem")


def examples() -> dict[str, Path]:
    built_in = {name: _HERE / "tasks" / f"{name}.py" for name in TASK_FILES}
    return {**{path.stem: path for path in sorted((_HERE / "examples").glob("*.py"))}, **built_in}


def main() -> None:
    parser = Parser("new", "Copy an example task, learner or backend to a file of your own. Alone, it lists them.")
    parser.add_argument("example", nargs="?", help=", ".join(examples()))
    parser.add_argument("file", nargs="?", help="The new file. Default: my_EXAMPLE.py.")
    args = parser.parse_args()
    scripts = {name: Script(path.name, path.read_text(encoding="utf-8")) for name, path in examples().items()}
    if not args.example:
        titles = {name: script.title for name, script in scripts.items()}
        print_summary(args, titles, f"{text_table(titles.items())}\n\nTo copy one: tandem new task")
        return
    example = match(args.example, scripts, "example")
    path = _new_path(args.file or f"my_{example}")
    path.write_text(scripts[example].text.replace("THIS_FILE.py", quoted(path.name)), encoding="utf-8")
    option = _option_for(scripts[example])
    needs_a_teacher = option == "--task" and "reward" not in scripts[example].functions
    command = f"tandem run {option} {quoted(path)}" + " --view" * needs_a_teacher
    print_summary(args, {"file": str(path)}, f"Edit {path}, then run: {command}")


def _option_for(script: Script) -> str:
    if "open_device" in script.functions:
        return "--backend"
    return "--task" if "STATES" in script.lines else "--learner"


def _new_path(name: str) -> Path:
    path = Path(name if is_file(name) else name + ".py")
    if path.exists():
        raise UserError(f"{path} is there already, and is never overwritten. Choose another name.")
    if path.stem.lower() in (*_OWN_PACKAGES, *sys.stdlib_module_names):
        raise UserError(f"Python already has a {path.stem}, which that file would hide. Try my_{path.name}.")
    return path


if __name__ == "__main__":
    run_command(main)
