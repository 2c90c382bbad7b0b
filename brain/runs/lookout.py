"""What a person should hear of although the run goes on: a part that seems to be failing, or steps that drag."""

from __future__ import annotations

from robot.client import Step

_STEPS_JUDGED = 21
_TOLERANCE = 1.1


class Lookout:
    def __init__(self) -> None:
        self._told: set[str] = set()
        self._times_s: list[float] = []
        self._drags = False

    def new_warning(self, step: Step) -> str:
        """Each is given once."""
        command, reading, _ = step
        warning = getattr(reading, "warning", "")
        if warning and warning not in self._told:
            self._told.add(warning)
            return warning
        if command[0] != "flow" or self._drags:
            return ""
        self._times_s.append(reading.time_s)
        return self._judge_pace(command[-1]) if len(self._times_s) > _STEPS_JUDGED else ""

    def _judge_pace(self, step_s: float) -> str:
        times_s, self._times_s = self._times_s, []
        if None in times_s:  # a robot without a clock
            return ""
        periods_s = sorted(later - earlier for earlier, later in zip(times_s, times_s[1:]))
        usual_s = periods_s[len(periods_s) // 2]  # the median, to which a pause is nothing
        self._drags = usual_s > _TOLERANCE * step_s
        if not self._drags:
            return ""
        return (
            f"Steps take {usual_s:.2f} s instead of {step_s:g} s, since the thinking or the link is too slow. "
            "Raise step_s, choose a lighter learner, or move nearer to the router."
        )
