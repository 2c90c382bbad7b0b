"""From two series, the job's line and the scale's weight, to the objects that fell during each move."""

from __future__ import annotations

import bisect
import itertools
from collections.abc import Sequence
from typing import NamedTuple

from hw.motoman.scale import Weighing

STEADY_OBJECTS = 0.25  # readings this close, in objects, agree
STEADY_S = 1.0  # readings that agree for this long will do from a scale that the arm never lets come to rest
WHOLE_OBJECTS = 0.35  # how far from a whole number of objects the final weight may be
MAX_GAP_S = 0.8  # a fall in a longer gap between samples cannot be credited


class BadMeasurement(Exception):
    """The samples do not tell what fell when. The message says why."""


class LineSample(NamedTuple):
    at_s: float
    line: int  # move n of an episode is line n of its job


def settled_grams(weighings: Sequence[Weighing], object_g: float) -> float | None:
    """The weight on the pan, if the latest readings can be believed. A single one cannot: it has no checksum."""
    for earlier in itertools.islice(reversed(weighings), 1, None):
        latest = weighings[-1]
        if abs(earlier.grams - latest.grams) > STEADY_OBJECTS * object_g:
            break
        if latest.stable or latest.at_s - earlier.at_s >= STEADY_S:
            return latest.grams
    return None


def landing_times(weighings: Sequence[Weighing], tare_g: float, object_g: float, most: int) -> list[float]:
    """When each object landed. The last weighing must be a settled one, and gives their number.

    An impact reads as too much and a bounce as too little, so the k-th object landed at the moment that best
    divides the readings into those below k objects and those of k or more.
    """
    objects = [(weighing.grams - tare_g) / object_g for weighing in weighings]
    total = round(objects[-1])
    if not 0 <= total <= most or abs(objects[-1] - total) > WHOLE_OBJECTS:
        raise BadMeasurement(
            f"The scale gained {objects[-1] * object_g:.1f} g, which is not 0 to {most} objects of {object_g:g} g. "
            "Check object_weight_g and num_objects, and that nothing touches the pan."
        )
    times = []
    for count in range(1, total + 1):
        misfit = list(itertools.accumulate(1 if reading > count - 0.5 else -1 for reading in objects[:-1]))
        last_below = misfit.index(min(misfit))
        # It takes the next readings too to tell a landing from the overshoot of the one before.
        for before, after in itertools.pairwise(weighings[last_below : last_below + 4]):
            _require_no_gap(after.at_s - before.at_s)
        times.append((weighings[last_below].at_s + weighings[last_below + 1].at_s) / 2)
    return times


def credit(samples: Sequence[LineSample], releases_s: Sequence[float], moves: int) -> tuple[list[int], list[float]]:
    """For each move that began, how many objects it released, and its end as a time since the first sample."""
    ends_s = []
    for before, after in itertools.pairwise(samples):
        passed, gap_s = after.line - before.line, after.at_s - before.at_s
        ends_s += [before.at_s + gap_s * (index + 0.5) / passed for index in range(passed)]
        if passed and any(before.at_s <= release <= after.at_s for release in releases_s):
            _require_no_gap(gap_s)
    ends_s = [*ends_s, samples[-1].at_s][:moves]  # the hold ended the move that was running
    falls = [0] * len(ends_s)
    for release in releases_s:
        falls[min(bisect.bisect_left(ends_s, release), len(falls) - 1)] += 1
    return falls, [max(round(end - samples[0].at_s, 3), 0.001) for end in ends_s]


def _require_no_gap(gap_s: float) -> None:
    if gap_s > MAX_GAP_S:
        raise BadMeasurement(f"An object fell during a gap of {gap_s:.1f} s in the readings. Check both serial cables.")
