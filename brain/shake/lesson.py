"""Turns swings that a person shows, by jogging the arm, into a table to start from."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence

from brain.shake.moves import Action, Moves
from brain.store.q_table import QTable
from hw.support.settings import Settings

_SHOWN_VALUE = 1.0  # of a move that every stroke showed: a guess, which a few episodes' rewards outweigh


class SwingLesson:
    """A jog is too slow to shake anything out, so a lesson says which swings to make, and earns no reward.

    A stroke goes out from the centre and turns back. It shows the swing of the nearest axis and level.
    """

    def __init__(self, settings: Settings) -> None:
        self.moves = Moves(settings)
        self.strokes: Counter[Action] = Counter()
        self._level_mm = self.moves.config.arm.level_step_mm
        self._outward = False
        self._turn: Sequence[float] = (0.0, 0.0, 0.0)  # the farthest place of a way out, or the nearest of a way back
        self._push = 0.0

    def watch(self, offset_mm: Sequence[float], push: float) -> str:
        """Takes in a jog, made at the share `push` of full speed. Names the swing, if this shows one."""
        gain_mm = (math.hypot(*offset_mm) - math.hypot(*self._turn)) * (1 if self._outward else -1)
        if gain_mm > 0:
            self._turn, self._push = offset_mm, max(self._push, push)
        elif gain_mm <= -self._level_mm / 2:
            shown = self._count_stroke() if self._outward else ""
            self._outward, self._turn, self._push = not self._outward, offset_mm, push
            return shown
        return ""

    def table(self) -> QTable:
        """In every state, the move that best carries on a swing is worth that swing's share of the strokes."""
        moves = self.moves
        rows: list[list[float | None]] = [[None] * len(moves.actions) for _ in moves.state_names]
        places = {0: (0.0, 0.0, 0.0), **{state: move[:3] for state, move in zip(moves.leads_to, moves.arm_moves)}}
        for swing, count in self.strokes.items():
            for state, row in enumerate(rows):
                far_end = swing._replace(sign=-1 if places[state][swing.axis] > 0 else 1)
                wanted = moves.arm_moves[moves.actions.index(far_end)]
                _, action = min((math.dist(moves.arm_moves[i], wanted), i) for i in moves.shape.open_actions[state])
                row[action] = (row[action] or 0.0) + _SHOWN_VALUE * count / self.strokes.total()
        return QTable(moves.state_names, moves.action_names, rows)

    def _count_stroke(self) -> str:
        swings = self.moves.config.swings
        reach_mm, axis = max((abs(mm), axis) for axis, mm in enumerate(self._turn))
        level = min(max(1, round(reach_mm / self._level_mm)), swings.axis_levels)
        speed = min(swings.speed_bins, key=lambda speed: abs(speed - self._push * swings.speed_bins[-1]))
        swing = Action(axis, level, 1, speed)
        self.strokes[swing] += 1
        return self.moves.swing_name(self.moves.actions.index(swing))
