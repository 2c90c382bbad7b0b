"""Brings what an earlier format stored up to today's. Stored files are only ever read this way, not rewritten."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from hw.support.errors import UserError
from hw.support.settings import BY_USER, SET_BY

FORMAT = 3
BY_FORMAT_1, BY_FORMAT_2 = "format 1", "format 2"

# Format 1 had instant motors, took no time to think, and stood still between steps.
_ROVER_AS_IT_WAS = {"motor_lag_s": 0.0, "thinking_s": 0.0}
_AS_IT_WAS = {"avoid": {**_ROVER_AS_IT_WAS, "flow": False}, "dock": _ROVER_AS_IT_WAS}
_OF_A_TABLE = ("actions", "sensor", "distance_bins_cm", "memory", "speed_mm_s", "step_s")
_RETUNED_IN_LINE = ("speed", "gentle", "hard", "dark", "long_steps", "lost_steps", "gamma", "lambda_", "optimism")
_LINE_AS_IT_WAS = {"pale": 1.0, "past_steps": 0, "swerve": 0.0, "beside": 0.5, "far_points": 0.0, "lost_points": -12}

# Its checkpoints were lists of lists. Each is named here: by one name, by a name for each item, or not at all if it
# never changes.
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
    for upgrade in (_from_format_1, _from_format_2)[int(record["format"]) - 1 :]:
        record = upgrade(record)
    return {**record, "format": FORMAT}


def upgraded_snapshot(snapshot: dict[str, Any], settings: Mapping[str, Any]) -> dict[str, Any]:
    """The first line of a checkpoint in today's format."""
    if snapshot.get("format") in (2, FORMAT):
        return snapshot
    world = snapshot["world"]
    if world:
        (names,) = [names for names in _WORLDS if len(names) == len(world)]
        world = _named(names, world)
    return {**snapshot, "world": world, "trial": _named_trial(snapshot["trial"], settings), "format": FORMAT}


def _from_format_2(record: dict[str, Any]) -> dict[str, Any]:
    """Its q-replay replayed after every step. Its `line` had other speeds and rewards, which a table rests on."""
    experiment = record.get("origin", {}).get("experiment", {})
    varied = [name for table in experiment.get("vary", ()) for name in table.get("learner", ())]
    as_it_was = {"replay_every": 1} if "q-replay" in [record.get("learner"), *varied] else {}
    if record.get("task") == "line":
        as_it_was.update({name: record[name] for name in _RETUNED_IN_LINE if name in record}, **_LINE_AS_IT_WAS)
    if not as_it_was:
        return record
    set_by = record.get(SET_BY, {})
    kept = {name: BY_FORMAT_2 for name in as_it_was if set_by.get(name) != BY_USER}
    record = {**record, **as_it_was, SET_BY: {**set_by, **kept}}
    if experiment:
        record["origin"] = {**record["origin"], "experiment": {**experiment, **as_it_was}}
    return record


def _from_format_1(record: dict[str, Any]) -> dict[str, Any]:
    task = record.get("task")
    if record.get("kind") not in ("run", "sweep", "teleop") or task not in ("avoid", "shake", "dock"):
        return record
    as_it_was = _AS_IT_WAS.get(task, {})
    if task == "shake" and "success_reward_threshold_R" in record:  # which did not follow the bag
        as_it_was = {"success_reward_threshold_R": record["success_reward_threshold_R"]}
    set_by = {**dict.fromkeys(as_it_was, BY_FORMAT_1), **_sources_in(record)}
    record = {**record, **as_it_was, "body": "arm" if task == "shake" else "rover", SET_BY: set_by}
    if record["kind"] == "sweep":
        experiment = {**record["origin"]["experiment"], **as_it_was}
        if task == "avoid" and not any("learner" in table for table in [experiment, *experiment["vary"]]):
            experiment["learner"] = "q"
        record["origin"] = {**record["origin"], "experiment": experiment}
        set_by.update(
            {name: BY_USER for name in record["origin"]["experiment"] if name in record and name not in as_it_was}
        )
    return record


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
