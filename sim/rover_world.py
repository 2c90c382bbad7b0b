"""The rover's world as rules: a round robot on two wheels, its bumper and its range sensors, among an arena's walls."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from hw.rover import NO_ECHO_CM, WheelConfig
from hw.support.config import config, fill, setting, settings_in, shared
from hw.support.errors import UserError
from hw.support.settings import Settings
from sim.arena import ARENA, start_of, walls_of
from sim.geometry import (
    RAY,
    RAY_PER_MM,
    RAY_SQUARENESS,
    RAYS,
    cast_fan,
    nearest_in_cone,
    nearest_wall,
    new_fan,
    on_free_floor,
)
from sim.ranging import (
    echo_is_lost,
    echo_reading,
    ir_ray_angles,
    ir_reading,
    least_echoing_squareness,
    ray_brightness,
    ray_weights,
)
from sim.rng import generator, uniform
from sim.rules import Floats, Ints, rule
from sim.sensor_settings import EchoConfig, FurtherSensorsConfig, IrConfig, LightMount, RangeMount


@config
class LagConfig(NamedTuple):
    motor_lag_s: float = setting(0.05, "How long a simulated or emulated wheel runs behind a change of speed.", 0, 1)
    thinking_s: float = setting(0.02, "A simulated or emulated robot's time from a reading to the next command.", 0, 1)


@config
class ChassisConfig(NamedTuple):
    robot_radius_mm: float = setting(90.0, "From the middle of the axle to the bumper.", 40, 300)
    bumper_width_mm: float = setting(
        0.0, "In the flat model, a straight bumper's width. Its corners catch on walls. 0 is a round bumper.", 0, 600
    )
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
LEFT_ASKED_MM_S, RIGHT_ASKED_MM_S = range(15, 17)
BUMPER_TRAVEL_MM = 3.0
_AT_A_CORNER = 2.0  # PRESSED is otherwise 0 or 1
_STRIDE_MM = 8.0  # how far the robot moves between looks at a wall that is closer than this
_MAX_TURN_RAD = 0.4  # in one slice of an arc, which keeps the chord within 1% of the arc
_START_CLEARANCE_MM = 30.0
_LAGS_TO_REST = 4.0  # how long `drive` waits for the wheels to stand, in units of motor_lag_s
_SETTLED_MM_S = 10.0  # a wheel that is this near the speed asked of it has that speed


class World(NamedTuple):
    walls: Floats
    start: Floats  # x, y and heading; negative for a random start
    body: Floats
    wheel_rng: Ints
    ir_rng: Ints
    echo_rng: Ints
    radius_mm: float
    corner_aside_mm: float  # of the bumper
    track_mm: float
    slip: float
    mismatch: float
    motor_lag_s: float
    thinking_s: float
    ir: IrConfig
    ir_fan: Floats
    ir_ray_weight: float
    echo: EchoConfig
    echo_spread: float
    echo_squareness: float
    range_out_mm: float  # from the robot's middle, the way that the range sensor faces
    range_cos: float
    range_sin: float


def make_world(settings: Settings, seed: int, walls: list[float] | None = None) -> World:
    return new_world(fill(WorldConfig, settings), seed, walls)


def new_world(config: WorldConfig, seed: int, walls: list[float] | None = None) -> World:
    """The robot at the arena's start, or on a random free spot. `walls` saves working out `walls_of` the arena."""
    chassis, lag, ir, echo = config.chassis, config.lag, config.ir, config.echo
    angles = ir_ray_angles(ir)
    world = World(
        walls=walls or walls_of(config.arena),
        start=[-1.0] * 3,
        body=[0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 1.0, 1.0] + [0.0] * 9,
        wheel_rng=generator(seed, "wheels"),
        ir_rng=generator(seed, "ir"),
        echo_rng=generator(seed, "echo"),
        radius_mm=chassis.robot_radius_mm,
        corner_aside_mm=chassis.bumper_width_mm / 2,
        track_mm=config.wheels.track_mm,
        slip=chassis.wheel_slip,
        mismatch=chassis.wheel_mismatch,
        motor_lag_s=lag.motor_lag_s,
        thinking_s=lag.thinking_s,
        ir=ir,
        ir_fan=new_fan(angles),
        ir_ray_weight=ray_weights(ir, angles, [1.0] * RAYS)[0],
        echo=echo,
        echo_spread=math.tan(math.radians(echo.ultrasonic_cone_deg)),
        echo_squareness=least_echoing_squareness(echo),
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
    _stand(world)
    if world.start[0] < 0.0:
        put_anywhere(world)
    else:
        put(world, world.start[0], world.start[1], world.start[2])


@rule
def run_step(
    world: World, left_mm_s: float, right_mm_s: float, seconds: float, flowing: bool
) -> tuple[bool, float, float]:
    """All of `Rover.flow` or `Rover.drive`. Returns whether it bumped, and how far each wheel turned.

    The last command holds while the robot thinks. Then each wheel's speed builds up, with the time constant
    motor_lag_s. The wheels' travel is exact, and the path is two arcs: one until that time has passed, and one after.
    """
    body, lag_s = world.body, world.motor_lag_s
    asked_s = max(0.0, seconds - world.thinking_s) if flowing else seconds
    refused = body[PRESSED] > 0.0 and left_mm_s + right_mm_s > 0.0
    if refused:
        left_mm_s, right_mm_s, asked_s = 0.0, 0.0, asked_s if flowing else 0.0
    left_mm, right_mm = _turn_wheels(world, world.thinking_s)
    body[LEFT_ASKED_MM_S], body[RIGHT_ASKED_MM_S] = left_mm_s, right_mm_s
    draw_grip(world)
    bumped, early_s, early_left_mm, early_right_mm = False, 0.0, 0.0, 0.0
    left, right = body[LEFT_MM_S], body[RIGHT_MM_S]
    same_arc = left * right_mm_s == right * left_mm_s and left * left_mm_s + right * right_mm_s >= 0.0
    if not same_arc:
        early_s = min(lag_s, asked_s)
        left, right = _turn_wheels(world, early_s)
        bumped, share = drive(world, left_mm + left, right_mm + right, 1.0)
        early_left_mm, early_right_mm = (left_mm + left) * share, (right_mm + right) * share
        left_mm, right_mm, share = 0.0, 0.0, 0.0
    if not bumped:
        left, right = _turn_wheels(world, asked_s - early_s)
        coasting_s = 0.0 if flowing else lag_s
        left_mm += left + body[LEFT_MM_S] * coasting_s
        right_mm += right + body[RIGHT_MM_S] * coasting_s
        bumped, share = drive(world, left_mm, right_mm, 1.0)
    if bumped or refused or not flowing:
        _stand(world)
    if flowing:
        body[CLOCK_S] += max(seconds, world.thinking_s)
    else:
        body[CLOCK_S] += world.thinking_s + early_s + (asked_s - early_s) * share + _LAGS_TO_REST * lag_s
    return bumped or refused, early_left_mm + left_mm * share, early_right_mm + right_mm * share


@rule
def _turn_wheels(world: World, seconds: float) -> tuple[float, float]:
    """Lets the wheels' speeds draw near those asked. Returns how far each turns meanwhile."""
    body, lag_s = world.body, world.motor_lag_s
    left, right = body[LEFT_ASKED_MM_S], body[RIGHT_ASKED_MM_S]
    left_gap, right_gap = body[LEFT_MM_S] - left, body[RIGHT_MM_S] - right
    gap = max(abs(left_gap), abs(right_gap))
    remains = math.exp(-seconds / lag_s) if gap * lag_s > 0.0 else 0.0
    if gap * remains < _SETTLED_MM_S:
        remains = 0.0
    body[LEFT_MM_S], body[RIGHT_MM_S] = left + left_gap * remains, right + right_gap * remains
    behind_s = lag_s * (1.0 - remains)
    return left * seconds + left_gap * behind_s, right * seconds + right_gap * behind_s


@rule
def _stand(world: World) -> None:
    body = world.body
    body[LEFT_MM_S], body[RIGHT_MM_S], body[LEFT_ASKED_MM_S], body[RIGHT_ASKED_MM_S] = 0.0, 0.0, 0.0, 0.0


@rule
def drive(world: World, left_mm_s: float, right_mm_s: float, seconds: float) -> tuple[bool, float]:
    """Motion at steady speeds, ended early by a bump as on a brick. Returns whether it bumped, and the time it ran."""
    rolled_s = roll(world, left_mm_s, right_mm_s, seconds)
    pressed = world.body[PRESSED]
    bumped = pressed == _AT_A_CORNER or (left_mm_s + right_mm_s > 0.0 and pressed > 0.0)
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
    speed = 0.25 * (left_mm_s + right_mm_s) * (body[LEFT_GRIP] + body[RIGHT_GRIP])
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
    if speed < 0.0 and left * right < 0.0:
        heading += turn_rate * remaining  # a wall behind does not stop a spin
    was_pressed = body[PRESSED] > 0.0
    put(world, x, y, heading)
    if blocked and speed > 0.0:
        body[PRESSED] = 1.0
    elif was_pressed and distance < world.radius_mm + BUMPER_TRAVEL_MM:
        body[PRESSED] = 1.0 if wall_x * body[COS] + wall_y * body[SIN] > 0.0 else 0.0
    if world.corner_aside_mm > 0.0 and (speed > 0.0 or left * right < 0.0):
        _catch_corner(world)
    return seconds - remaining


@rule
def _catch_corner(world: World) -> None:
    """A corner of the bumper that has swung into the nearest wall is pressed, and shoves the robot off if it can."""
    body = world.body
    distance, to_x, to_y = _wall_within(world, world.radius_mm + world.corner_aside_mm)
    ahead, aside = to_x * body[COS] + to_y * body[SIN], abs(to_y * body[COS] - to_x * body[SIN])
    depth_mm = (world.radius_mm * ahead + world.corner_aside_mm * aside) / distance - distance
    if depth_mm > BUMPER_TRAVEL_MM:
        x, y = body[X] - to_x * depth_mm / distance, body[Y] - to_y * depth_mm / distance
        if nearest_wall(world.walls, x, y)[0] >= world.radius_mm:
            body[X], body[Y] = x, y
        body[PRESSED] = _AT_A_CORNER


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
def _range_sensor(world: World) -> tuple[float, float, float, float]:
    """Its x and y, and the cosine and sine of the way that it faces."""
    body = world.body
    cos = body[COS] * world.range_cos - body[SIN] * world.range_sin
    sin = body[SIN] * world.range_cos + body[COS] * world.range_sin
    return body[X] + world.range_out_mm * cos, body[Y] + world.range_out_mm * sin, cos, sin


@rule
def ir_brightness(world: World) -> float:
    (x, y, cos, sin), fan, in_all = _range_sensor(world), world.ir_fan, 0.0
    cast_fan(world.walls, x, y, cos, sin, fan)
    for ray in range(RAYS):
        in_all += ray_brightness(world.ir, fan[ray * RAY + RAY_PER_MM], fan[ray * RAY + RAY_SQUARENESS])
    return in_all * world.ir_ray_weight


@rule
def echo_mm(world: World) -> float:
    """The distance to the nearest wall that echoes."""
    x, y, cos, sin = _range_sensor(world)
    return nearest_in_cone(world.walls, x, y, cos, sin, world.echo_spread, world.echo_squareness)


@rule
def sense_ir(world: World) -> int:
    return ir_reading(world.ir, world.ir_rng, ir_brightness(world))


@rule
def sense_ultrasonic(world: World, since_last_s: float) -> float:
    lost = echo_is_lost(world.echo, world.echo_rng, world.body[ECHO_LOST], since_last_s)
    world.body[ECHO_LOST] = 1.0 if lost else 0.0
    return NO_ECHO_CM if lost else echo_reading(world.echo, world.echo_rng, echo_mm(world))


@rule
def pose_of(world: World) -> tuple[float, ...]:
    """x and y in millimetres, and the heading in radians."""
    return world.body[X], world.body[Y], world.body[HEADING] % (2.0 * math.pi)
