"""What is sent to one brick: the bundle, with that brick's name, key, settings and table, as one packed file."""

from __future__ import annotations

import io
import json
import tarfile

from brain.core.settings import CODE_SETTINGS
from brain.engine.trial import open_trial
from brain.files.script import script_of
from brain.store import q_table
from brain.store.folder import with_seed
from brain.tasks import run_settings
from brain.tasks.request import SOURCES, Request
from brain.tasks.settings import settle
from deploy.launch import demonstration
from deploy.ssh import SCRIPT
from deploy.user_files import for_brick
from hw.ev3 import FirmwareConfig
from hw.support.config import fill
from hw.support.errors import UserError
from hw.support.settings import Settings, fold, pick
from robot.backends import known_settings

UNIT = """\
[Unit]
Description=Tandem robot server

[Service]
ExecStart=/bin/sh %h/.tandem/current/brick.sh launch serve if-free
Restart=on-failure
RestartSec=30

[Install]
WantedBy=default.target
"""
# The launchers decide these, and a run's settings.json, given as --config, is full of them.
_NOT_A_ROBOTS_OWN = ("backend", "body", "policy", "frozen", "advisor", "report")
# A brick's clock may be years behind, and tar complains of files from the future.
_FILE_TIME = 1_000_000_000


def brick_settings(saved: Settings, given: Settings) -> Settings:
    """The settings to keep for a brick: only those that someone chose, checked and with any file read in."""
    saved = {fold(name): value for name, value in saved.items()}
    parts: Settings = {name: saved[name] for name in CODE_SETTINGS if name in saved and name not in given}
    if "task" in given and parts.get("learner") == saved.get("task"):
        parts.pop("learner", None)
    kept_sources = {name: text for name, text in saved.pop(SOURCES, {}).items() if name in parts.values()}
    request = Request({**parts, **given, SOURCES: {**kept_sources, **given.get(SOURCES, {})}, "backend": "ev3"})
    if request.spec.make_task is None:
        raise UserError(f"A brick cannot do {request.names['task']} by itself. Give that task to tandem run instead.")
    known = {fold(name): setting.name for name, setting in request.by_any_name().items()}
    chosen = {known[name]: value for name, value in saved.items() if name in known and name not in CODE_SETTINGS}
    for name, value in request.given.items():
        # --set rewards.bump=-10 changes one key and leaves the rest. An arena is only ever replaced whole.
        one_key = name != "arena" and isinstance(given.get(name), dict) and isinstance(chosen.get(name), dict)
        chosen[name] = {**chosen[name], **given[name]} if one_key else value
    chosen = {name: value for name, value in chosen.items() if name not in _NOT_A_ROBOTS_OWN}
    settle(request)  # finds the mistakes in files that were read just now
    settings = run_settings(chosen, "ev3", request.files)
    if fill(FirmwareConfig, settings).is_lego(has_ev3dev=True):
        raise UserError(
            "LEGO's firmware cannot run Tandem from the brick's menu. Use an ev3dev card, or plug the brick in and "
            "let this computer learn: tandem run --backend ev3"
        )
    named = {name: text for name, text in request.files.sources.items() if name in request.names.values()}
    return {**{name: settings[name] for name in chosen}, **({SOURCES: named} if named else {})}


def brick_sources(settings: Settings, bundle: dict[str, str]) -> dict[str, str]:
    """The user's files, as the brick will run them."""
    return {name: for_brick(script_of(name, text), bundle) for name, text in settings.get(SOURCES, {}).items()}


def table_files(policy: str, settings: Settings) -> dict[str, str]:
    """A run's table and the settings that give it meaning, once it is sure that the brick can drive by them."""
    open_trial(with_seed(run_settings(demonstration(settings, policy), "ev3"))).begin()
    return {"table/" + name: text for name, text in q_table.policy_files(policy).items()}


def pack(bundle: dict[str, str], table: dict[str, str], name: str, key: bytes, port: int, settings: Settings) -> bytes:
    whole = run_settings(settings, "ev3")
    robot = {name: value for name, value in pick(whole, known_settings(whole["body"])).items() if name in whole.set_by}
    files = {
        **{"code/" + path: text for path, text in bundle.items()},
        **table,
        "brick.sh": SCRIPT.read_text(encoding="utf-8"),
        "tandem.service": UNIT,
        "name": name,
        "key": key.decode(),
        "port": str(port),
        "settings.json": json.dumps(settings),
        "robot.json": json.dumps(robot),
        "sources.json": json.dumps({SOURCES: brick_sources(settings, bundle)}),
    }
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz", format=tarfile.GNU_FORMAT) as archive:
        for path, text in files.items():
            member, data = tarfile.TarInfo(path), text.encode()
            member.size, member.mode, member.mtime = len(data), 0o600, _FILE_TIME
            archive.addfile(member, io.BytesIO(data))
    return packed.getvalue()
