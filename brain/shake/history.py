"""What the arm has tried and how it went, in words for its advisor."""

from __future__ import annotations

from collections.abc import Sequence

from brain.advice import UNTRIED
from brain.shake.episode import Episode
from brain.shake.moves import Moves
from hw.arm import AXES
from hw.support.cli import counted

_LATEST_EPISODES = 5
_HEADER = ("Episode", "Moves", "Fell", "Seconds", "Reward")


class History:
    def __init__(self, moves: Moves) -> None:
        self._moves = moves
        # By topic. An episode counts for the axis of its first move, and for the axis of most of its moves.
        self._episodes, self._seconds = [0] * 2 * len(AXES), [0.0] * 2 * len(AXES)
        self._latest: list[list[str]] = []
        self.changing = {"episodes": self._episodes, "seconds": self._seconds, "latest": self._latest}

    def add(self, number: int, episode: Episode, objects: int) -> None:
        now, actions = episode.now, self._moves.actions
        made = episode.plan[: now.moves_done]
        axes = [actions[action].axis for action in made]
        counts = [axes.count(axis) for axis in range(len(AXES))]
        for topic in (axes[0], len(AXES) + counts.index(max(counts))):
            self._episodes[topic] += 1
            self._seconds[topic] += now.seconds
        if set(made) <= {made[0], self._moves.mirror_of(made[0])}:
            moves = self._moves.swing_name(made[0])
        else:
            moves = ", ".join(f"{axis} {count / len(made):.0%}" for axis, count in zip(AXES, counts))
        fallen = f"{objects - now.objects_left} of {objects}"
        self._latest.append([str(number), moves, fallen, f"{now.seconds:.1f}", f"{now.reward:.0f}"])
        del self._latest[:-_LATEST_EPISODES]

    def evidence(self) -> list[str]:
        """A line for each topic."""
        lines = []
        for topic, (count, seconds) in enumerate(zip(self._episodes, self._seconds)):
            verb, never = ("began", UNTRIED) if topic < len(AXES) else ("most of", "never most of an episode")
            episodes = counted(count, "episode")
            lines.append(f"{verb} {episodes}, mean {seconds / count:.1f} s" if count else never)
        return lines

    def latest(self) -> list[Sequence[str]]:
        return [_HEADER, *self._latest] if self._latest else []
