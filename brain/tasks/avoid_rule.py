"""Drive on, curve away from what comes near, and spin away from what is close."""

CLOSE_CM = 30
NEAR_CM = 45


def policy(step):
    if step.bumped or step.touching or step.distance_cm < CLOSE_CM:
        return "spin_left"
    return "forward_left" if step.distance_cm < NEAR_CM else "forward"
