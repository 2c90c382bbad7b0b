"""The CSV files of the public CQ(lambda) data set. Analysis scripts rely on these names and this order."""

from __future__ import annotations

from brain.advice import WORDS
from brain.advice.coach import Coach, success_rate
from brain.shake.moves import Moves
from brain.store.columns import Columns
from hw.arm import AXES
from sim.rules import rule

FIRST_COLUMNS = ("condition", "run_id")
_MODES = ("A", "SA")

EPISODE_COLUMNS: Columns = {
    "episode_id": int,
    "mode": _MODES,
    "L_ave_before": float,
    "Lambda": float,
    "window_N": int,
    "epsilon": float,
    "steps": int,
    "time_seconds": float,
    "total_reward": float,
    "accumulated_reward": float,
    "objects_dropped_total": int,
    "success_flag": int,
    "human_intervened": int,
    "human_intervention_count_so_far": int,
}
INTERVENTION_COLUMNS: Columns = {
    "episode_id": int,
    "reason": ("performance_below_threshold",),
    "L_ave": float,
    "Lambda": float,
    "window_N": int,
    **{f"{control}_control_{axis}": WORDS for control in ("center", "swing") for axis in AXES},
}


def step_columns(moves: Moves) -> Columns:
    return {
        "episode_id": int,
        "step_idx": int,
        "mode": _MODES,
        "epsilon": float,
        "s_id": moves.state_names,
        "a_id": moves.action_names,
        "s_next_id": moves.state_names,
        "reward": float,
        "objects_dropped": int,
        "objects_remaining": int,
        "t_seconds": float,
        "knot_tightness": float,
        "bag_entanglement": float,
    }


def data_set_files(moves: Moves) -> dict[str, Columns]:
    return {
        "episodes.csv": EPISODE_COLUMNS,
        "steps.csv": step_columns(moves),
        "interventions.csv": INTERVENTION_COLUMNS,
    }


@rule
def intervention_row(coach: Coach) -> tuple[float, ...]:
    words = coach.words
    why = coach.counts.episodes + 1.0, 0.0, success_rate(coach), coach.wanted_rate, float(len(coach.recent_rewards))
    return why + (float(words[0]), float(words[1]), float(words[2]), float(words[3]), float(words[4]), float(words[5]))
