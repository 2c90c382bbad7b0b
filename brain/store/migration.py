"""Brings what an earlier format stored up to today's. Stored files are only ever read this way, not rewritten."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from hw.support.errors import UserError
from hw.support.settings import BY_USER

FORMAT = 6
SET_BY = "set_by"  # in a settings.json
BY_FORMAT_1, BY_FORMAT_2 = "format 1", "format 2"

_OF_A_TABLE = ("actions", "sensor", "distance_bins_cm", "memory", "speed_mm_s", "step_s")
# With other values, a journal of format 2's `line` would give other states and rewards than those that were logged.
_UNSAID_IN_LINE = {"pale": 1.0, "past_steps": 0, "swerve": 0.0, "beside": 0.5, "far_points": 0.0, "lost_points": -12}
# Names in a checkpoint, up to format 3 and since. Of what q-replay kept then, it now needs only the table and these
# counts: it goes on as if each value were the mean of that many tries.
_RENAMED = {"escape.": "detours.", "agent.memory.counts": "agent.memory.model.counts"}
# Up to format 4 q-replay kept one set of counts. Both of today's start from it.
_ONE_MODEL, _TWO_MODELS = "agent.memory.model.", ("agent.memory.singles.", "agent.memory.stretches.")

# Format 1's checkpoints were lists of lists. Each is named here: by one name, by a name for each item, or not at all
# if it never changes.
_WORLDS = (
    ("", "world.body", "world.wheel_rng", "world.ir_rng", "world.echo_rng", "ranges"),
    ("bag.hidden", "bag.left", "bag.rng", "offset_mm"),
    ("bag.hidden", "bag.left", "bag.rng"),
)
_AGENT = ("agent.q", "agent.tries", "agent.rates.: epsilon alpha", "", "", "agent.rng")
_TRACES = ("cells", "", "ring.: latest length")
_MEMORIES = {
    "q-lambda": _TRACES,
    "cq-lambda": _TRACES,
    "sarsa": (": next_state next_action",),
    "dyna-q": (
        *("visits", "reward_sums", "successor_counts", "successors", "arrivals", "best_cells", "seen"),
        *("planning.: cells_seen last_planned", "", ""),
    ),
    "cq-bayes": (
        *("experience.mean", "experience.covariance", "belief.mean", "belief.covariance"),
        *("now.: swing advised best_axis_when_asked episodes", "advice", *[""] * 9),
    ),
}
_COACH = (
    "coach.counts.: episodes advised budget settled advised_now",
    "coach.recent_rewards",
    "coach.words",
    "coach.rng",
    "",
)
_AFTER_THE_AGENT = {
    "avoid": (
        *("totals.: steps collisions", "totals.: reward stretch_reward", "recent_rewards"),
        *(": now.state now.last_state now.action agent.choice.action", *_COACH),
    ),
    "shake": (
        *_COACH,
        "episode.now.: moves_done moves_planned state objects_left",
        "episode.now.: reward seconds squared_fall_times",
        "episode.plan",
        "episode.totals.: reward seconds successes moves early_seconds",
        *("stage.: begun filled", "step_rows"),
    ),
}


def upgraded_record(record: dict[str, Any], path: str = "That settings.json") -> dict[str, Any]:
    """A folder's settings.json in today's format."""
    if record.get("format") not in range(1, FORMAT + 1):
        raise UserError(
            f"{path} is not in formats 1 to {FORMAT}, which this Tandem reads. Upgrade Tandem if it is newer."
        )
    if record["format"] == 1:
        record = _from_format_1(record)
    if record["format"] == 2 and record.get("task") == "line":
        record = _with_unsaid(record, _UNSAID_IN_LINE, BY_FORMAT_2)
    return {**record, "format": FORMAT}


def upgraded_snapshot(snapshot: dict[str, Any], settings: Mapping[str, Any]) -> dict[str, Any]:
    """The first line of a checkpoint in today's format."""
    if snapshot.get("format") in (5, FORMAT):
        return snapshot
    if snapshot.get("format") != 4:
        snapshot = _in_format_4(snapshot, settings)
    trial = {}
    for name, value in snapshot["trial"].items():
        trial.update({name.replace(_ONE_MODEL, model): value for model in _TWO_MODELS})
    return {**snapshot, "trial": trial, "format": FORMAT}


def _in_format_4(snapshot: dict[str, Any], settings: Mapping[str, Any]) -> dict[str, Any]:
    world, trial = snapshot["world"], snapshot["trial"]
    if snapshot.get("format") not in (2, 3):
        trial = _named_trial(trial, settings)
        if world:
            (names,) = [names for names in _WORLDS if len(names) == len(world)]
            world = _named(names, world)
    for old, new in _RENAMED.items():
        trial = {name.replace(old, new): value for name, value in trial.items()}
    variables = {file: _pickled(own, trial.get("memory", {})) for file, own in trial.get("variables", {}).items()}
    return {**snapshot, "world": world, "trial": {**trial, "variables": variables}}


def _pickled(variables: dict[str, Any], memory: dict[str, Any]) -> dict[str, Any]:
    """Up to format 3 a file's variables were JSON, or Python's text for them."""
    import ast
    import binascii
    import pickle

    values, lost = {**variables, "step.memory": memory}, []
    if "random state" in values:
        version, words, gauss = values["random state"]
        values["random state"] = version, tuple(words), gauss
    for name, text in values.pop("as text", {}).items():
        try:
            values[name] = ast.literal_eval(text)
        except (ValueError, SyntaxError):
            lost.append(name)
    return {"pickle": binascii.b2a_base64(pickle.dumps(values)).decode(), "lost": lost}


def _from_format_1(record: dict[str, Any]) -> dict[str, Any]:
    """It left unsaid what had only one value then: the body, steps that end at rest, and a sweep's learner."""
    task = record.get("task")
    if record.get("kind") not in ("run", "sweep", "teleop") or task not in ("avoid", "shake", "dock"):
        return record
    record = {**record, "body": "arm" if task == "shake" else "rover", SET_BY: _sources_in(record)}
    if record["kind"] == "sweep":
        experiment = dict(record["origin"]["experiment"])
        if task == "avoid" and not any("learner" in table for table in [experiment, *experiment["vary"]]):
            experiment["learner"] = "q"
        record["origin"] = {**record["origin"], "experiment": experiment}
        record[SET_BY].update({name: BY_USER for name in experiment if name in record})
    return _with_unsaid(record, {"flow": False}, BY_FORMAT_1) if task == "avoid" else record


def _with_unsaid(record: dict[str, Any], values: Mapping[str, Any], source: str) -> dict[str, Any]:
    origin = dict(record["origin"])
    if "experiment" in origin:
        origin["experiment"] = {**origin["experiment"], **values}
    return {**record, **values, "origin": origin, SET_BY: {**record.get(SET_BY, {}), **dict.fromkeys(values, source)}}


def _sources_in(record: Mapping[str, Any]) -> dict[str, str]:
    """Format 1 did not say which values it derived. Those that differ from what it would have were the user's."""
    derived: dict[str, Any] = {}
    if record.get("learner") == "dyna-q":
        derived["epsilon_start"] = 0.0
        if "rewards" in record and "gamma" in record:
            derived["initial_q"] = round(0.8 * max(record["rewards"].values()) / (1 - record["gamma"]), 6)
    if record.get("policy"):
        derived["epsilon_start"] = min(0.1, derived.get("epsilon_start", 1.0))
    if record.get("backend") == "motoman":
        derived["moves_per_plan"] = 0
    if record["task"] == "dock":
        derived["simulations"] = None if record.get("think_ms") else 200
    sources = {
        name: "learner" if record[name] == value else BY_USER for name, value in derived.items() if name in record
    }
    return {**sources, **{name: BY_FORMAT_1 for name in _OF_A_TABLE if record.get("policy") and name in record}}


def _named_trial(lists: list[Any], settings: Mapping[str, Any]) -> dict[str, Any]:
    if settings["task"] == "dock":
        return dict(zip(("totals", "this_episode", "verdict", "belief"), lists))
    memory = () if settings["frozen"] else _MEMORIES.get(settings["learner"], ())
    names = [*_AGENT, *[name and "agent.memory." + name for name in memory], *_AFTER_THE_AGENT[settings["task"]]]
    named = _named(names, lists)
    if settings["task"] == "avoid":
        named["travel.leg.whole"] = named["totals.steps"] == 0
        if named.get("agent.memory.next_state") == named["now.state"]:
            named["agent.choice.action"] = named["agent.memory.next_action"]
    return named


def _named(names: Sequence[str], lists: list[Any]) -> dict[str, Any]:
    if len(names) != len(lists):
        raise ValueError("the checkpoint does not fit its settings")
    named = {}
    for name, values in zip(names, lists):
        prefix, itemised, items = name.partition(":")
        if itemised:
            named.update({prefix + item: value for item, value in zip(items.split(), values)})
        elif name:
            named[name] = values
    return named
