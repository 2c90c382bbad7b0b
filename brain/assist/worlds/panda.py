"""The Franka Panda's kinematics, for many arms at once, in metres from the base. No dynamics and no collisions."""

from __future__ import annotations

import numpy as np

from brain.neural.network import Array

# A row for each joint: a, d and α (modified Denavit-Hartenberg), its range, its top speed and its resting angle.
_A, _D, _ALPHA, LOWEST_RAD, HIGHEST_RAD, TOP_RAD_S, NEUTRAL_RAD = np.array(
    [
        [0, 0.333, 0, -2.9671, 2.9671, 2.175, 0],
        [0, 0, -np.pi / 2, -1.8326, 1.8326, 2.175, 0.41],
        [0, 0.316, np.pi / 2, -2.9671, 2.9671, 2.175, 0],
        [0.0825, 0, np.pi / 2, -3.1416, 0, 2.175, -1.85],
        [-0.0825, 0.384, -np.pi / 2, -2.9671, 2.9671, 2.61, 0],
        [0, 0, np.pi / 2, -0.0873, 3.8223, 2.61, 2.26],
        [0.088, 0, np.pi / 2, -2.9671, 2.9671, 2.61, 0.79],
    ]
).T
_TOOL_M = 0.212
_LONGEST_REACH_M = 0.705  # from shoulder to wrist; at 0.719 the elbow is straight, and could flip
_DAMPING = 1e-3 * np.eye(5)


class Arms:
    def __init__(self, angles: Array) -> None:
        self.put(angles)

    def put(self, angles: Array) -> None:
        """Sets `angles`, and with them `joints` (where each is), `axes` (what each turns about) and `tool`."""
        self.angles = angles
        self.joints, self.axes = np.empty((2, len(angles), 7, 3))
        x, y, z = np.eye(3)
        place = np.zeros(3)
        for joint, (sin, cos) in enumerate(zip(np.sin(angles.T)[..., None], np.cos(angles.T)[..., None])):
            if _ALPHA[joint]:  # always a quarter turn
                y, z = (z, -y) if _ALPHA[joint] > 0 else (-z, y)
            place = place + _A[joint] * x + _D[joint] * z
            x, y = cos * x + sin * y, cos * y - sin * x
            self.joints[:, joint], self.axes[:, joint] = place, z
        self.tool = place + _TOOL_M * z

    def move(self, targets: Array, seconds: float) -> None:
        """A damped least-squares step towards `targets`, hand pointing down, within the joints' limits."""
        jacobian = np.concatenate([np.cross(self.axes, self.tool[:, None] - self.joints), self.axes[..., :2]], axis=2)
        righting = self.axes[:, -1, [1, 0]] * [-1, 1]
        wanted = np.concatenate([_within_reach(targets) - self.tool, righting], axis=1)[..., None]
        turns = (jacobian @ np.linalg.solve(jacobian.mT @ jacobian + _DAMPING, wanted))[..., 0]
        # Slowing all joints alike keeps the tool's direction.
        turns /= np.maximum(1, (abs(turns) / (TOP_RAD_S * seconds)).max(axis=1, keepdims=True))
        self.put((self.angles + turns).clip(LOWEST_RAD, HIGHEST_RAD))


def _within_reach(targets: Array) -> Array:
    """Pulls targets that are too far out towards the base, at the same height."""
    wrist_above_shoulder = targets[:, 2] + _TOOL_M - _D[0]
    longest = _A[-1] + np.sqrt(_LONGEST_REACH_M**2 - wrist_above_shoulder**2)
    share = np.minimum(1, longest / np.hypot(targets[:, 0], targets[:, 1]))
    return np.column_stack([targets[:, :2] * share[:, None], targets[:, 2]])
