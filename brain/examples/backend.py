"""A robot of your own: a round rover in a round room.

Try it:  tandem run --backend THIS_FILE.py --set room_cm=120
To drive real motors, talk to them in drive and read, and delete REAL, truth, reset, snapshot and restore.
"""

import math
import random

from hw.rover import Reading, Rover
from hw.support.errors import Stopped
from hw.support.settings import Setting

REAL = False  # it moves nothing. Without this line, Tandem takes it for a real robot
# Each has a name, a default, its purpose, and perhaps the lowest and the highest. Change one with --set.
SETTINGS = [Setting("room_cm", 150.0, "The room's diameter.", 40, 250)]
RADIUS_MM = 80


class RoundRover(Rover):
    def __init__(self, settings):
        self.wall_mm = settings["room_cm"] * 10 / 2
        self.track_mm = settings["track_mm"]
        self.stopped = False
        self.reset(0)

    def read(self):
        """What the sensors say now. If a part has failed, raise Fault("what to mend"): the run then waits."""
        along = self.x * math.cos(self.heading) + self.y * math.sin(self.heading)
        ahead_mm = math.sqrt(along**2 + self.wall_mm**2 - self.x**2 - self.y**2) - along
        cm = max(0.0, ahead_mm - RADIUS_MM) / 10
        return Reading(ultrasonic_cm=cm, ir_percent=min(100, round(cm / 0.7)), battery_v=7.5)

    def drive(self, left_mm_s, right_mm_s, seconds):
        """Real wheels must stop by themselves after these seconds, even if this program has died."""
        if self.stopped:
            raise Stopped("The robot was stopped.")
        left_mm, right_mm = left_mm_s * seconds, right_mm_s * seconds
        self.heading += (right_mm - left_mm) / self.track_mm
        x = self.x + math.cos(self.heading) * (left_mm + right_mm) / 2
        y = self.y + math.sin(self.heading) * (left_mm + right_mm) / 2
        bumped = math.hypot(x, y) > self.wall_mm - RADIUS_MM
        if not bumped:
            self.x, self.y = x, y
        return self.read()._replace(bumped=bumped, left_mm=left_mm, right_mm=right_mm)

    def steer(self, left_mm_s, right_mm_s, tick_s):
        """For driving by hand. A real robot sets its speeds and returns at once, and stops 0.2 s later."""
        return self.drive(left_mm_s, right_mm_s, tick_s)

    def stop(self):
        """Ends any motion at once. It may be called from another thread, in the middle of drive."""
        self.stopped = True

    def allow(self):
        self.stopped = False

    def truth(self):
        """Where it really is, from the room's lower left, for logs and pictures. The learner never sees this."""
        return self.x + self.wall_mm, self.y + self.wall_mm, self.heading

    def reset(self, seed):
        self.x, self.y, self.heading = 0.0, 0.0, random.Random(seed).uniform(-math.pi, math.pi)

    def snapshot(self):
        """With restore, this lets a resumed run go on from the same place."""
        return self.x, self.y, self.heading

    def restore(self, snapshot):
        self.x, self.y, self.heading = snapshot


def open_device(settings):
    return RoundRover(settings)
