"""What a person should hear of although the run goes on: a part that seems to be failing, or steps that overrun."""

from __future__ import annotations

from robot.client import Step

_STEPS_JUDGED = 21
_TOLERANCE = 1.1


class RunMonitor:
    def __init__(self) -> None:
        self._warned: set[str] = set()
        self._times_s: list[float] = []
        self._too_slow = False

    def new_warning(self, reading: object) -> str:
        """The reading's warning, unless that has been given before."""
        return self.once(getattr(reading, "warning", ""))

    def once(self, warning: str) -> str:
        if not warning or warning in self._warned:
            return ""
        self._warned.add(warning)
        return warning

    def pace_warning(self, step: Step) -> str:
        """Says once that steps take longer than they should."""
        command, reading, _ = step
        if command[0] != "flow" or self._too_slow:
            return ""
        self._times_s.append(reading.time_s)
        return self._judge_pace(command[-1]) if len(self._times_s) > _STEPS_JUDGED else ""

    def _judge_pace(self, step_s: float) -> str:
        times_s, self._times_s = self._times_s, []
        if None in times_s:  # a robot without a clock
            return ""
        periods_s = sorted(later - earlier for earlier, later in zip(times_s, times_s[1:]))
        usual_s = periods_s[len(periods_s) // 2]  # the median, to which a pause is nothing
        self._too_slow = usual_s > _TOLERANCE * step_s
        if not self._too_slow:
            return ""
        return (
            f"Steps take {usual_s:.2f} s instead of {step_s:g} s, since the thinking or the link is too slow. "
            "Raise step_s, choose a lighter learner, or move nearer to the router."
        )
