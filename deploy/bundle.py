"""The tree that a stock brick runs: our brick modules, tomli and parts of rpyc and ev3dev2, all for Python 3.5."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from importlib import metadata
from pathlib import Path

import ev3dev2

from deploy.lower import lower
from hw.support.errors import UserError

_ROOT = Path(__file__).resolve().parent.parent
_MARKER = "TANDEM-BUNDLE"

# These may use f-strings, annotations and NamedTuple classes, and nothing else newer than Python 3.5.
BRICK_MODULES = {
    "hw": "__init__ device rover senses motors support/* ev3/*",
    "sim": "__init__ rules rng geometry ranging arena drawing rover_world rover simulated "
    "floor picture senses sensing_rover sensor_settings bodies crawler_world crawler ev3/* rigid/__init__",
    "robot": "__init__ protocol limits rover navigation navigator motors latch pause guard client open keys "
    "roster address handshake tls authenticator wire service server serve waiting connection remote "
    "diagnosis fitting backends/__init__ backends/ev3 backends/sim_rover backends/ev3_motors backends/sim_motors "
    "backends/user backends/checked",
    "brain": "__init__ session run core/* runs/* tasks/* learners/* advice/* store/__init__ store/folder "
    "store/migration store/q_table store/experience engine/__init__ engine/setup engine/trial files/__init__ "
    "files/programs files/program files/script files/settings files/task files/scores "
    "files/learner engine/physics files/variables teaching/* engine/taught store/taught",
    "deploy": "__init__ launch screen",
}
# What rpyc's server and connection need. The two emptied files would import all the rest, its classic tools included.
_RPYC_MODULES = ("version.py", "core/*", "lib/*", "utils/server.py", "utils/registry.py", "utils/authenticators.py")
_RPYC_EMPTIED = ("rpyc/__init__.py", "rpyc/utils/__init__.py")
# Half of rpyc's import goes on a thread pool and on proxies for the built-in types. The link uses neither.
_RPYC_UNUSED = ("import concurrent.futures", "for _builtin in _builtin_types:")
# So that a user's file still finds the rest of ev3dev2, on a card that has it.
_REST_OF_EV3DEV2 = "\n# Added by Tandem:\n__path__ += [os.path.join(folder, 'ev3dev2') for folder in sys.path]\n"


def bundle_files() -> dict[str, str]:
    """The text of each file in the bundle, by its relative path."""
    return dict([(_MARKER, "Written by 'tandem deploy'.\n"), *_own_files(), *_libraries()])


def write_bundle(folder: Path) -> list[Path]:
    """Writes the bundle into a new or empty folder, or over an earlier bundle, whose runs it leaves alone."""
    if folder.exists() and any(folder.iterdir()) and not (folder / _MARKER).exists():
        raise UserError(f"{folder} holds other files. Give a new or empty folder for the bundle.")
    files = bundle_files()
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
    return [folder / name for name in files]


def _own_files() -> Iterator[tuple[str, str]]:
    for package, patterns in BRICK_MODULES.items():
        for pattern in patterns.split():
            for path in sorted((_ROOT / package).glob(pattern + ".py")):
                yield path.relative_to(_ROOT).as_posix(), lower(path.read_text(encoding="utf-8"))


def _libraries() -> Iterator[tuple[str, str]]:
    yield from library_files("tomli", "tomllib")  # tomli is what became the standard library's tomllib
    yield from library_files("rpyc", "rpyc", _RPYC_MODULES, _RPYC_UNUSED)
    yield from ((name, "") for name in _RPYC_EMPTIED)
    yield from _ev3dev2_files()


def _ev3dev2_files() -> Iterator[tuple[str, str]]:
    """Its top module, which is all that the driver needs, for cards without it. That begins with its licence."""
    folder = Path(ev3dev2.__file__).parent
    top = (folder / "__init__.py").read_text(encoding="utf-8")
    yield "ev3dev2/LICENSE", top.partition("\n\n")[0] + "\n"
    yield "ev3dev2/__init__.py", top + _REST_OF_EV3DEV2
    yield "ev3dev2/version.py", (folder / "version.py").read_text(encoding="utf-8")


def library_files(
    library: str, package: str, only: Collection[str] = (), without: tuple[str, ...] = ()
) -> Iterator[tuple[str, str]]:
    """An installed library's licence and modules, lowered, as the package `package`."""
    for file in metadata.files(library) or ():
        if file.name.startswith("LICENSE"):
            yield f"{package}/LICENSE", file.read_text()
        elif file.parts[0] == library and file.suffix == ".py" and (not only or any(map(file.match, only))):
            yield "/".join([package, *file.parts[1:]]), lower(file.read_text(), keep_typing=True, without=without)
