"""Stock bricks behind a real OpenSSH server on loopback: an unprivileged account, Python 3.5, ev3dev2 and rpyc 3.3.0.

The server has its own keys and configuration. Each brick is an alias in `ssh_config`, with a home folder of its own.
"""

import contextlib
import getpass
import os
import shutil
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.brick import PYTHON35, stock_libraries
from tests.helpers import ROOT, command

SSHD = shutil.which("sshd", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
OLD_RPYC = Path(os.environ.get("TANDEM_OLD_RPYC") or ROOT / ".python35/old-rpyc") / "rpyc"
IS_ROOT = getpass.getuser() == "root"
ACCOUNT = "tandem-test" if IS_ROOT else getpass.getuser()
PASSPHRASE = "a passphrase"


def whats_missing():
    needs = {"sshd": SSHD, "flock": shutil.which("flock"), "Python 3.5": PYTHON35, "rpyc 3.3.0": OLD_RPYC.is_dir()}
    needs[f"account {ACCOUNT}"] = not IS_ROOT or subprocess.run(["id", ACCOUNT], capture_output=True).returncode == 0
    return ", ".join(name for name, present in needs.items() if not present)


needs_classroom = pytest.mark.skipif(
    bool(whats_missing()) and not os.environ.get("TANDEM_NO_SKIPS"),
    reason=f"no {whats_missing()} here, so nothing was deployed over ssh (.ci/run shows how to get them)",
)

# Every login passes through this. A brick's `mishap` file can put a fault in its way.
_DOOR = """\
export HOME={folder}/homes/$BRICK PATH={folder}/bin:/usr/bin:/bin PYTHONPATH={folder}/libraries TMPDIR={folder}/tmp
mkdir -p "$HOME" && cd
[ ! -e {folder}/$BRICK.mishap ] || . {folder}/$BRICK.mishap
exec sh -c "$SSH_ORIGINAL_COMMAND"
"""
_SSHD_CONFIG = """\
ListenAddress 127.0.0.1
HostKey {folder}/host_key
AuthorizedKeysFile {folder}/user_key.pub {folder}/locked_key.pub
PidFile none
StrictModes no
MaxStartups 100
AcceptEnv BRICK
ForceCommand sh {folder}/door
"""
_SSH_CONFIG = """\
Host locked*
    IdentityFile {folder}/laptop/locked_key
Host keyless*
    PubkeyAuthentication no
Host nowhere
    AddressFamily inet6
Host off
    Port {closed_port}
Host stranger
    HostKeyAlias stranger
Host * !locked*
    IdentityFile {folder}/laptop/user_key
Host *
    HostName 127.0.0.1
    Port {port}
    HostKeyAlias classroom
    UserKnownHostsFile {folder}/laptop/known_hosts
    IdentityAgent none
    KexAlgorithms curve25519-sha256
"""


class Classroom:
    """Bricks called locked* need a typed secret, keyless* only take a password, and nowhere and off are not there."""

    def __init__(self, folder):
        self.folder, self.ssh_config = folder, folder / "laptop/ssh_config"
        self.as_account = {"user": ACCOUNT, "group": ACCOUNT, "extra_groups": []} if IS_ROOT else {}
        self._bricks = set()

    def login(self, brick):
        if brick not in self._bricks:
            self._bricks.add(brick)
            with open(self.ssh_config, "a", encoding="utf-8") as config:
                config.write(f"Host {brick}\n    SetEnv BRICK={brick}\n")
        return f"{ACCOUNT}@{brick}"

    def home(self, brick):
        return self.folder / "homes" / brick

    def deploy(self, *args, **options):
        # A session of its own has no terminal, so ssh can never ask the person who runs the tests.
        return command("deploy", "--ssh-config", self.ssh_config, *args, start_new_session=True, **options)

    def on_brick(self, brick, line):
        return ["ssh", "-F", self.ssh_config, self.login(brick), line]

    def choose_in_menu(self, brick, launcher, console):
        """Starts a launcher as the File Browser does, on a terminal."""
        names = {"BRICK": brick, "SSH_ORIGINAL_COMMAND": f"tandem/{launcher}"}
        words = ["/bin/sh", self.folder / "door"]
        return subprocess.Popen(words, env=names, cwd=self.folder, stdin=console, stdout=console, **self.as_account)

    def run(self, brick, line):
        words = self.on_brick(brick, line)
        return subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", timeout=200)

    @contextlib.contextmanager
    def mishap(self, brick, script):
        path = self.folder / f"{brick}.mishap"
        path.write_text(script, encoding="utf-8")
        path.chmod(0o644)  # for the brick's account, whatever the umask
        yield
        path.unlink()

    def switch_off(self, brick):
        """Ends the program that holds the brick's motors, if one does."""
        lock, pid = self.home(brick) / ".tandem/motors.lock", self.home(brick) / ".tandem/motors.pid"
        if lock.exists() and subprocess.run(["flock", "-n", lock, "true"], **self.as_account).returncode:
            os.kill(int(pid.read_text(encoding="utf-8")), signal.SIGKILL)
            subprocess.run(["flock", lock, "true"], **self.as_account)

    def switch_all_off(self):
        for brick in self._bricks:
            self.switch_off(brick)


@contextlib.contextmanager
def open_classroom():
    # Not under pytest's own folder, which other accounts cannot enter.
    with tempfile.TemporaryDirectory(prefix="tandem-classroom-") as name, socket.socket() as closed:
        room = Classroom(Path(name))
        closed.bind(("127.0.0.1", 0))
        _furnish(room)
        with _sshd(room) as port:
            config = _SSH_CONFIG.format(folder=name, port=port, closed_port=closed.getsockname()[1])
            room.ssh_config.write_text(config, encoding="utf-8")
            try:
                yield room
            finally:
                room.switch_all_off()


def _furnish(room):
    folder = room.folder
    for name in ("bin", "homes", "laptop", "tmp"):
        (folder / name).mkdir()
    for key, passphrase in (("host_key", ""), ("user_key", ""), ("locked_key", PASSPHRASE)):
        subprocess.run(["ssh-keygen", "-qt", "ed25519", "-a", "1", "-N", passphrase, "-f", folder / key], check=True)
    for key in ("user_key", "locked_key"):
        (folder / key).rename(folder / "laptop" / key)
        shutil.copy(folder / f"{key}.pub", folder / "laptop")
    shutil.copytree(OLD_RPYC, stock_libraries(folder / "libraries") / "rpyc")
    subprocess.run([PYTHON35, "-m", "compileall", "-q", folder / "libraries"], check=True)
    for name, text in {
        "door": _DOOR.format(folder=folder),
        "sshd_config": _SSHD_CONFIG.format(folder=folder),
        "laptop/known_hosts": "classroom " + (folder / "host_key.pub").read_text(encoding="utf-8"),
    }.items():
        (folder / name).write_text(text, encoding="utf-8")
    for program in ("loginctl", "setfont"):  # the real ones would change this machine
        (folder / "bin" / program).symlink_to(shutil.which("false"))
    (folder / "bin/python3").symlink_to(_reachable_python(room))
    if IS_ROOT:
        subprocess.run(["chown", "-hR", ACCOUNT, folder], check=True)
        subprocess.run(["chown", "-R", "root", folder / "laptop"], check=True)


def _reachable_python(room):
    python = Path(PYTHON35).resolve()
    if subprocess.run(["test", "-x", python], **room.as_account).returncode == 0:
        return python
    unneeded = shutil.ignore_patterns("*.a", "include", "share", "site-packages", "test")
    shutil.copytree(python.parent.parent, room.folder / "python", symlinks=True, ignore=unneeded)
    return room.folder / "python/bin" / python.name


@contextlib.contextmanager
def _sshd(room):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    words = [SSHD, "-De", "-f", room.folder / "sshd_config", "-p", str(port)]
    with subprocess.Popen(words, stderr=subprocess.PIPE, cwd=room.folder, **room.as_account) as sshd:
        try:
            assert any(b"Server listening" in line for line in sshd.stderr), "sshd did not start"
            sshd.stderr.close()  # its log would fill the pipe
            yield port
        finally:
            sshd.terminate()
