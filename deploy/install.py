"""Puts Tandem on one brick, joins one that has it, or takes it off."""

from __future__ import annotations

import contextlib
from typing import Any, NamedTuple

from deploy import package
from deploy.sharing import Installed, installed_from, merged_settings
from deploy.ssh import Ssh
from deploy.targets import Target
from hw.support.cli import quoted
from hw.support.config import fill
from hw.support.errors import Fault, UserError
from hw.support.settings import Settings
from robot import roster
from robot.address import join_address, split_address
from robot.backends import BackendConfig
from robot.check.examine import Finding, examine
from robot.keys import new_key
from robot.protocol import DEFAULT_PORT
from robot.remote import RemoteLine


class Done(NamedTuple):
    text: str
    facts: dict[str, Any]


class Wishes(NamedTuple):
    """What the command line asks for. None leaves a thing as the brick has it."""

    given: Settings
    policy: str | None
    port: int | None
    boot: bool | None
    new_key: bool
    reset_settings: bool


class _Shipment:
    """What goes to one brick. That is only settled once the brick has said what it has."""

    def __init__(self, target: Target, bundle: dict[str, str], wishes: Wishes) -> None:
        self._target, self._bundle, self._wishes = target, bundle, wishes
        self._choose(None)  # so that a mistake is told before ssh asks for a password

    def pack(self, description: bytes) -> bytes:
        name, wishes, installed = self._target.name, self._wishes, installed_from(description)
        self._choose(installed)
        kept_key = installed.key if installed else roster.key_of(name)
        self.key = kept_key if kept_key and not wishes.new_key else new_key()
        self.packed = package.pack(self._bundle, self._table, name, self.key, self._port(installed), self.settings)
        return self.packed

    def _choose(self, installed: Installed | None) -> None:
        wishes = self._wishes
        saved = {} if wishes.reset_settings else merged_settings(self._target.name, installed)
        self.settings = package.brick_settings(saved, wishes.given)
        package.brick_sources(self.settings, self._bundle)
        self._table = package.table_files(wishes.policy, self.settings) if wishes.policy else {}

    def _port(self, installed: Installed | None) -> int:
        if self._wishes.port is not None:
            return self._wishes.port
        if installed:
            return installed.port
        entry = roster.named(self._target.name)
        if entry:
            return split_address(entry.address)[1]
        return 0 if fill(BackendConfig, self.settings).emulate else DEFAULT_PORT  # emulated bricks share one machine


def install(ssh: Ssh, target: Target, bundle: dict[str, str], wishes: Wishes) -> Done:
    shipment = _Shipment(target, bundle, wishes)
    boot = {True: "on", False: "off", None: "keep"}[wishes.boot]
    told = ssh.run(target, "install", target.expected_name, boot, respond=shipment.pack).told

    settings = shipment.settings
    address = _address(ssh, target, told["port"], settings)
    roster.save_key(target.name, shipment.key)
    roster.enrol(roster.Entry(target.name, address, target.login), settings)
    problems = _left_behind(told.get("name", target.name), target, settings) + _examine(target.name, address).problems
    if "linger" in told:
        allow = f"ssh -t {target.user}@{target.host} sudo loginctl enable-linger {target.user}"
        problems.append(f"Starting at boot has to be allowed once. Run: {allow}")
    kind = "an emulated brick" if fill(BackendConfig, settings).emulate else "the brick"
    lines = [f"{kind} answers at {address}. Next: tandem run --host {target.name}"]
    lines += [f"  To mend: {problem}" for problem in problems]
    return Done("\n".join(lines), {"address": address, "packed_bytes": len(shipment.packed), "problems": problems})


def join(ssh: Ssh, target: Target) -> Done:
    """Lets this computer drive and stop a brick that another deployed to. Nothing changes on the brick."""
    reply = ssh.run(target, "join", target.name if target.renames else "")
    installed = installed_from(reply.output)
    if not installed or "name" not in reply.told:
        raise UserError("Tandem is not on this brick. Deploy to it, without --join.")
    name = roster.checked_name(reply.told["name"])
    address = _address(ssh, target, installed.port, installed.settings)
    settings = merged_settings(name, installed)
    roster.save_key(name, installed.key)
    roster.enrol(roster.Entry(name, address, target.login), settings, installed.settings)
    return Done(f"joined as {name}. Next: tandem run --host {name}", {"name": name, "address": address})


def remove(ssh: Ssh, target: Target) -> Done:
    told = ssh.run(target, "remove", target.expected_name).told
    _forget(told.get("name", target.name), target)
    text = "removed. Its runs are still in tandem/runs on the brick." if "runs" in told else "removed."
    return Done(text, {"runs_kept": "runs" in told})


def _address(ssh: Ssh, target: Target, port: int | str, settings: Settings) -> str:
    """An emulated brick listens on loopback only."""
    return join_address("127.0.0.1" if fill(BackendConfig, settings).emulate else ssh.host_name(target), port)


def _left_behind(old_name: str, target: Target, settings: Settings) -> list[str]:
    """Forgets a renamed brick's old name, and tells of any settings that stayed with it."""
    if old_name == target.name or not roster.named(old_name):
        return []
    _forget(old_name, target)
    if set(roster.settings_of(old_name)) <= set(settings):
        return []
    remedy = f"tandem deploy {target.name} --config {quoted(roster.settings_path(old_name))}"
    return [f"It had other settings as {old_name}. To take them over: {remedy}"]


def _forget(name: str, target: Target) -> None:
    entry = roster.named(name)
    if entry and entry.login == target.login:  # with another login, the name may be another brick's by now
        roster.forget(entry.name)


def _examine(name: str, address: str) -> Finding:
    try:
        with contextlib.closing(RemoteLine(name)) as line:
            return examine(line, name)
    except Fault:
        raise UserError(
            f"Its server runs, but this computer cannot reach {address}. "
            "Let that port through any firewall. An emulated brick has to be on this computer."
        ) from None
