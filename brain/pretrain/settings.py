"""The settings of pretraining: those of a run, which `--policy` takes from its folder, and one more."""

from __future__ import annotations

from brain.core.settings import POLICY, TASK, RunSettings
from brain.store.folder import with_seed
from brain.tasks.effects import ON_THE_BACKEND, name_those_without_effect, without_effect
from brain.tasks.request import DEPLOYED, SOURCES, Request
from brain.tasks.settings import settle
from hw.support.errors import UserError
from hw.support.settings import SEED, Setting, Settings, check, pick
from robot import roster
from robot.backends import known_settings

WORLDS = Setting(
    "worlds",
    2000,
    "How many simulated worlds to search in. A task that cannot be compiled gets a tenth.",
    50,
    1_000_000,
)
SHORTCUTS = (
    TASK,
    WORLDS,
    SEED,
    POLICY._replace(help="Begin the search at this run's table, or at what several runs' steps teach."),
)


def pretrain_settings(given: Settings, host: str | None = None) -> tuple[RunSettings, int | None]:
    """The run's settings, and the number of worlds if it was given."""
    given = dict(given)
    worlds = check(WORLDS, given.pop(WORLDS.name)) if WORLDS.name in given else None
    for name in ("frozen", "backend", "emulate", "steps"):
        if name in given:
            raise UserError(f"{name} does not apply to pretraining, which makes short simulated drives. Leave it out.")
    request = _request({**given, "backend": "sim"}, host)
    if request.spec.make_task is None:
        raise UserError(f"The task {request.names['task']} cannot be pretrained. Choose another --task.")
    settings = with_seed(settle(request))
    if _needs_memory(settings):
        settings = with_seed(settle(_request({**given, "backend": "sim", "memory": "echo"}, host)))
    unused = without_effect(settings)
    # A robot's ports and limits come with its calibration, and are nobody's mistake.
    name_those_without_effect(
        settings, {name: why for name, why in unused.items() if name in given and not why.startswith(ON_THE_BACKEND)}
    )
    return settings, worlds


def _needs_memory(settings: RunSettings) -> bool:
    """To an ultrasonic sensor a slanted wall is open floor, so a table without memory circles or keeps bumping."""
    return settings.run.task == "avoid" and settings["sensor"] == "ultrasonic" and "memory" not in settings.set_by


def _request(given: Settings, host: str | None) -> Request:
    if not host:
        return Request(given)
    if not roster.find(host):
        raise UserError(f"No robot is called {host}. Give the name that it was deployed under, or use --config.")
    saved = roster.saved_settings(host)
    parts = {} if "task" in given else {name: saved[name] for name in ("task", SOURCES) if name in saved}
    body = Request({**parts, **given}).names["body"]
    return Request({**parts, **pick(saved, known_settings(body)), **given, DEPLOYED: saved})
