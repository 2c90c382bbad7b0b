"""The rover's world as rules: a round robot on two wheels, its bumper and its range sensors, among an arena's walls."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from hw.rover import IR_CM_PER_PERCENT, NO_ECHO_CM, WheelConfig
from hw.support.config import config, fill, setting, settings_in, shared
from hw.support.errors import UserError
from hw.support.settings import Settings
from sim.arena import ARENA, start_of, walls_of
from sim.geometry import nearest_in_cone, nearest_wall, on_free_floor
from sim.rng import below, bounded_normal, generator, uniform
from sim.rules import Floats, Ints, rule
from sim.sensor_settings import EchoConfig, FurtherSensorsConfig, IrConfig, LightMount, RangeMount


@config
class LagConfig(NamedTuple):
    motor_lag_s: float = setting(0.05, "How long a simulated or emulated wheel runs behind a change of speed.", 0, 1)
    thinking_s: float = setting(0.02, "A simulated or emulated robot's time from a reading to the next command.", 0, 1)


@config
class ChassisConfig(NamedTuple):
    robot_radius_mm: float = setting(90.0, "From the middle of the axle to the bumper.", 40, 300)
    wheel_slip: float = setting(0.1, "In each step each wheel loses a random share of its travel, up to this.", 0, 1)
    wheel_mismatch: float = setting(0.02, "How much farther the left wheel rolls than the right.", -0.5, 0.5)


@config
class WorldConfig(NamedTuple):
    arena: str | dict[str, Any] = shared(ARENA)
    chassis: ChassisConfig = ChassisConfig()
    lag: LagConfig = LagConfig()
    ir: IrConfig = IrConfig()
    echo: EchoConfig = EchoConfig()
    range: RangeMount = RangeMount()
    light: LightMount = LightMount()  # a robot on a track starts with this on the tape's edge
    wheels: WheelConfig = WheelConfig()


SETTINGS = (ARENA, *settings_in(ChassisConfig, LagConfig, IrConfig, EchoConfig))
SENSE_SETTINGS = tuple(settings_in(RangeMount, FurtherSensorsConfig))

# Items of `World.body`. COS and SIN follow HEADING; GRIP is the share of each wheel's turning that becomes travel.
X, Y, HEADING, COS, SIN, PRESSED, LEFT_GRIP, RIGHT_GRIP, ECHO_LOST, CLOCK_S, LEFT_MM_S, RIGHT_MM_S = range(12)
CLEAR_X, CLEAR_Y, CLEAR_MM = range(12, 15)  # where the nearest wall was last looked for, and how far it was
BUMPER_TRAVEL_MM = 3.0
_STRIDE_MM = 8.0  # how far the robot moves between looks at a wall that is closer than this
_MAX_TURN_RAD = 0.4  # in one slice of an arc, which keeps the chord within 1% of the arc
_START_CLEARANCE_MM = 30.0
_LAGS_TO_REST = 4.0  # how long `drive` waits for the wheels to stand, in units of motor_lag_s


class World(NamedTuple):
    walls: Floats
    start: Floats  # x, y and heading; negative for a random start
    body: Floats
    wheel_rng: Ints
    ir_rng: Ints
    echo_rng: Ints
    radius_mm: float
    track_mm: float
    slip: float
    mismatch: float
    motor_lag_s: float
    thinking_s: float
    ir_noise_percent: float
    ir_wild_rate: float
    ir_surface_factor: float
    ir_spread: float
    echo_noise_cm: float
    echo_spread: float
    echo_squareness: float
    echo_loss_rate: float
    echo_loss_s: float
    range_out_mm: float  # from the robot's middle, the way that the range sensor faces
    range_cos: float
    range_sin: float


def make_world(settings: Settings, seed: int, walls: list[float] | None = None) -> World:
    return new_world(fill(WorldConfig, settings), seed, walls)


def new_world(config: WorldConfig, seed: int, walls: list[float] | None = None) -> World:
    """The robot at the arena's start, or on a random free spot. `walls` saves working out `walls_of` the arena."""
    chassis, lag, ir, echo = config.chassis, config.lag, config.ir, config.echo
    world = World(
        walls=walls or walls_of(config.arena),
        start=[-1.0] * 3,
        body=[0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 1.0, 1.0] + [0.0] * 7,
        wheel_rng=generator(seed, "wheels"),
        ir_rng=generator(seed, "ir"),
        echo_rng=generator(seed, "echo"),
        radius_mm=chassis.robot_radius_mm,
        track_mm=config.wheels.track_mm,
        slip=chassis.wheel_slip,
        mismatch=chassis.wheel_mismatch,
        motor_lag_s=lag.motor_lag_s,
        thinking_s=lag.thinking_s,
        ir_noise_percent=ir.ir_noise_percent,
        ir_wild_rate=ir.ir_wild_rate,
        ir_surface_factor=ir.ir_surface_factor,
        ir_spread=math.tan(math.radians(ir.ir_beam_deg)),
        echo_noise_cm=echo.ultrasonic_noise_cm,
        echo_spread=math.tan(math.radians(echo.ultrasonic_cone_deg)),
        echo_squareness=math.cos(math.radians(echo.ultrasonic_slant_deg)),
        echo_loss_rate=echo.echo_loss_rate,
        echo_loss_s=echo.echo_loss_s,
        range_out_mm=chassis.robot_radius_mm - config.range.setback_mm,
        **facing(config.range.range_facing_deg),
    )
    start = start_of(config.arena, *config.light)
    if start:
        if not has_room(world, start[0], start[1], 0.0):
            raise UserError("The arena's start is inside or too near a wall or obstacle. Give it another start.")
        world.start[:] = start
        put_back(world)
    elif not put_anywhere(world):
        raise UserError("The arena has no free spot large enough for the robot. Remove an obstacle, or give a start.")
    return world


def facing(degrees: float) -> dict[str, Any]:
    """The fields of a `World` that say which way its range sensor faces."""
    return {"range_cos": math.cos(math.radians(degrees)), "range_sin": math.sin(math.radians(degrees))}


@rule
def has_room(world: World, x: float, y: float, margin_mm: float) -> bool:
    return nearest_wall(world.walls, x, y)[0] >= world.radius_mm + margin_mm and on_free_floor(world.walls, x, y)


@rule
def put(world: World, x: float, y: float, heading: float) -> None:
    body = world.body
    body[X], body[Y], body[HEADING] = x, y, heading
    body[COS], body[SIN] = math.cos(heading), math.sin(heading)
    body[PRESSED] = 0.0


@rule
def put_anywhere(world: World) -> bool:
    """Puts the robot on a random free spot, and says whether it found one."""
    # The border comes first among the walls, starting from the bottom right corner.
    width, height = world.walls[0], world.walls[4]
    for _ in range(1000):
        x, y = width * uniform(world.wheel_rng), height * uniform(world.wheel_rng)
        if has_room(world, x, y, _START_CLEARANCE_MM):
            put(world, x, y, 2.0 * math.pi * uniform(world.wheel_rng))
            return True
    return False


@rule
def put_back(world: World) -> None:
    """At rest at the arena's start, or else on a random free spot."""
    world.body[LEFT_MM_S], world.body[RIGHT_MM_S] = 0.0, 0.0
    if world.start[0] < 0.0:
        put_anywhere(world)
    else:
        put(world, world.start[0], world.start[1], world.start[2])


@rule
def run_step(
    world: World, left_mm_s: float, right_mm_s: float, seconds: float, flowing: bool
) -> tuple[bool, float, float]:
    """All of `Rover.flow` or `Rover.drive`. Returns whether it bumped, and how far each wheel turned.

    The wheels keep their old speeds for a while, then have the new ones: the same travel as a gradual change gives.
    A flowing step loses that while. One that ends at rest makes up for it by rolling on.
    """
    body = world.body
    old_left, old_right = body[LEFT_MM_S], body[RIGHT_MM_S]
    delay_s = world.thinking_s + world.motor_lag_s
    # The share of the change that the step has time for. Short steps in a row add up to the same delay.
    reached = seconds / (delay_s + 0.5 * seconds) if flowing and seconds < 2.0 * delay_s else 1.0
    old_s = 0.0 if flowing and old_left == left_mm_s and old_right == right_mm_s else delay_s * reached
    bumped, new_s = False, 0.0
    if old_s > 0.0 and (old_left != 0.0 or old_right != 0.0):
        was_free = body[PRESSED] == 0.0
        rolled_s = roll(world, old_left, old_right, old_s)
        bumped = was_free and body[PRESSED] > 0.0
        old_s = rolled_s if bumped else old_s
    if not bumped:
        bumped, new_s = drive(world, left_mm_s, right_mm_s, seconds - old_s if flowing else seconds)
    if flowing and not bumped:
        body[LEFT_MM_S] = left_mm_s + (old_left - left_mm_s) * (1.0 - reached)
        body[RIGHT_MM_S] = right_mm_s + (old_right - right_mm_s) * (1.0 - reached)
    else:
        body[LEFT_MM_S], body[RIGHT_MM_S] = 0.0, 0.0
    if flowing:
        body[CLOCK_S] += max(seconds, world.thinking_s)
    else:
        body[CLOCK_S] += world.thinking_s + new_s + _LAGS_TO_REST * world.motor_lag_s
    if old_s == 0.0:
        return bumped, left_mm_s * new_s, right_mm_s * new_s
    return bumped, old_left * old_s + left_mm_s * new_s, old_right * old_s + right_mm_s * new_s


@rule
def drive(world: World, left_mm_s: float, right_mm_s: float, seconds: float) -> tuple[bool, float]:
    """Motion at steady speeds, ended early by a bump as on a brick. Returns whether it bumped, and the time it ran."""
    draw_grip(world)
    forward = left_mm_s + right_mm_s > 0.0
    if forward and world.body[PRESSED] > 0.0:
        return True, 0.0
    rolled_s = roll(world, left_mm_s, right_mm_s, seconds)
    bumped = forward and world.body[PRESSED] > 0.0
    return bumped, rolled_s if bumped else seconds


@rule
def draw_grip(world: World) -> None:
    world.body[LEFT_GRIP] = (1.0 + 0.5 * world.mismatch) * (1.0 - world.slip * uniform(world.wheel_rng))
    world.body[RIGHT_GRIP] = (1.0 - 0.5 * world.mismatch) * (1.0 - world.slip * uniform(world.wheel_rng))


@rule
def roll(world: World, left_mm_s: float, right_mm_s: float, seconds: float) -> float:
    """Moves the robot along its arc until the time is up or a wall blocks it. Returns the time it moved.

    Any wall met while driving forward presses the bumper, however flat the angle.
    """
    body = world.body
    left, right = left_mm_s * body[LEFT_GRIP], right_mm_s * body[RIGHT_GRIP]
    speed = 0.0 if left_mm_s == -right_mm_s else 0.5 * (left + right)
    turn_rate = (right - left) / world.track_mm
    x, y, heading = body[X], body[Y], body[HEADING]
    distance, wall_x, wall_y = _wall_within(world, world.radius_mm + BUMPER_TRAVEL_MM + abs(speed) * seconds)
    remaining, blocked = seconds, False
    while remaining > 0.0 and not blocked:
        gap = distance - world.radius_mm
        slice_s = remaining
        if speed != 0.0:
            slice_s = min(slice_s, max(gap, _STRIDE_MM) / abs(speed), _MAX_TURN_RAD / (abs(turn_rate) + 1e-9))
        travel, middle = speed * slice_s, heading + 0.5 * turn_rate * slice_s
        step_x, step_y = travel * math.cos(middle), travel * math.sin(middle)
        if slice_s < remaining or abs(travel) > gap:
            next_distance, wall_x, wall_y = nearest_wall(world.walls, x + step_x, y + step_y)
            blocked = next_distance < world.radius_mm and next_distance < distance
            if blocked:
                share = max(gap, 0.0) / (distance - next_distance)
                step_x, step_y, slice_s = step_x * share, step_y * share, slice_s * share
            distance = world.radius_mm if blocked else next_distance
        else:
            distance += abs(travel)
        x, y, heading = x + step_x, y + step_y, heading + turn_rate * slice_s
        remaining -= slice_s
    was_pressed = body[PRESSED] > 0.0
    put(world, x, y, heading)
    if blocked and speed > 0.0:
        body[PRESSED] = 1.0
    elif was_pressed and distance < world.radius_mm + BUMPER_TRAVEL_MM:
        body[PRESSED] = 1.0 if wall_x * body[COS] + wall_y * body[SIN] > 0.0 else 0.0
    return seconds - remaining


@rule
def _wall_within(world: World, reach_mm: float) -> tuple[float, float, float]:
    """`nearest_wall` from the robot. If that is surely out of reach, a distance that it is not below is quicker."""
    body = world.body
    moved_x, moved_y = body[X] - body[CLEAR_X], body[Y] - body[CLEAR_Y]
    at_least_mm = body[CLEAR_MM] - math.sqrt(moved_x * moved_x + moved_y * moved_y)
    if at_least_mm > reach_mm:
        return at_least_mm, 0.0, 0.0
    nearest = nearest_wall(world.walls, body[X], body[Y])
    body[CLEAR_X], body[CLEAR_Y], body[CLEAR_MM] = body[X], body[Y], nearest[0]
    return nearest


@rule
def range_mm(world: World, spread: float, min_squareness: float) -> float:
    """The true distance from the range sensor to what its cone meets."""
    body = world.body
    cos = body[COS] * world.range_cos - body[SIN] * world.range_sin
    sin = body[SIN] * world.range_cos + body[COS] * world.range_sin
    x, y = body[X] + world.range_out_mm * cos, body[Y] + world.range_out_mm * sin
    return nearest_in_cone(world.walls, x, y, cos, sin, spread, min_squareness)


@rule
def sense_ir(world: World) -> int:
    if uniform(world.ir_rng) < world.ir_wild_rate:
        return below(world.ir_rng, 101)
    percent = range_mm(world, world.ir_spread, 0.0) * world.ir_surface_factor / (10.0 * IR_CM_PER_PERCENT)
    return int(min(100.0, max(0.0, percent + world.ir_noise_percent * bounded_normal(world.ir_rng) + 0.5)))


@rule
def sense_ultrasonic(world: World, since_last_s: float) -> float:
    """Centimetres, in steps of 0.1. Echoes get lost in runs: a two-state Markov chain in continuous time."""
    rate = world.echo_loss_rate
    memory = math.exp(-since_last_s / (world.echo_loss_s * (1.0 - rate)))
    lost = uniform(world.echo_rng) < rate + (world.body[ECHO_LOST] - rate) * memory
    world.body[ECHO_LOST] = 1.0 if lost else 0.0
    if lost:
        return NO_ECHO_CM
    noise_mm = 10.0 * world.echo_noise_cm * bounded_normal(world.echo_rng)
    mm = range_mm(world, world.echo_spread, world.echo_squareness) + noise_mm
    return int(min(10.0 * NO_ECHO_CM, max(30.0, mm + 0.5))) / 10.0


@rule
def pose_of(world: World) -> tuple[float, ...]:
    """x and y in millimetres, and the heading in radians."""
    return world.body[X], world.body[Y], world.body[HEADING] % (2.0 * math.pi)
