"""The figures of docs/motoman.md, from the emulator at 9600 baud on simulated time."""

from __future__ import annotations

import contextlib
import random
import time
from collections import Counter
from collections.abc import Callable, Mapping
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from benchmarks.motoman_noise import Campaign
from brain.advice import Answer
from brain.analysis.stats import mean_interval, p_value
from brain.shake.episode import scores_of
from brain.shake.moves import Moves
from brain.shake.simulator import ShakeSimulator
from brain.shake.trial import ShakeTrial
from brain.tasks import run_settings
from hw.arm import Move
from hw.motoman.controller import Controller
from hw.motoman.frames import JOB, Message
from hw.motoman.inform import Job
from hw.support.cli import Parser, run_command, text_table
from hw.support.errors import Stopped
from hw.support.settings import Settings
from robot.client import Step
from sim.xrc.arm import EmulatedArm
from sim.xrc.cell import Cell
from sim.xrc.settings import LINE_FAULTS, REPLY_FAULTS, CellConfig, cell_config
from sim.xrc.wire import Clock

Row = Mapping[str, object]
EPISODES = 100
SIMULATED_SEEDS = range(1000, 1400)
SCORES = {"mean_time_s": "Seconds an episode", "success_rate": "Success", "mean_reward": "Reward"}
BEST_SWING = [Move(0.0, 90.0 * (-1) ** number, 0.0, 1500.0) for number in range(160)]


def settings_for(seed: int, **given: object) -> Settings:
    return run_settings({"backend": "motoman", "emulate": True, "seed": seed, "episodes": EPISODES, **given})


def emulated_arm(settings: Settings) -> EmulatedArm:
    return EmulatedArm(cell_config(settings))


def learn_on(arm: EmulatedArm, settings: Settings) -> ShakeTrial:
    """A run without its folder."""
    trial = ShakeTrial(settings)
    trial.begin()
    while trial.done < trial.total:
        if trial.question():
            trial.advise(Answer("expert"))
            continue
        command = trial.plan()
        reading = arm.refill() if command[0] == "refill" else arm.shake([Move(*move) for move in command[1]])
        trial.learn(Step(command, reading, arm.truth()), "learner")
    return trial


def noise(pool: ProcessPoolExecutor, runs: int) -> list[Row]:
    """A faulty line."""
    return list(pool.map(partial(noise_row, 1000 * runs), (0.0005, 0.002), (0.01, 0.02)))


def noise_row(transactions: int, per_byte: float, per_reply: float) -> Row:
    faults = {**dict.fromkeys(LINE_FAULTS, per_byte), **dict.fromkeys(REPLY_FAULTS, per_reply)}
    return {"per byte / per reply": f"{per_byte:.2%} / {per_reply:.0%}", **Campaign(faults, 1).run(transactions)}


def learning(pool: ProcessPoolExecutor, runs: int) -> list[Row]:
    """Learning: means over the first 100 episodes with 95% intervals, and Welch's p for their difference."""
    rows: list[Row] = []
    for learner in ("cq-lambda", "cq-bayes"):
        pending = pool.map(partial(emulated_scores, learner), range(runs))
        given = {"task": "shake", "learner": learner, "moves_per_plan": 0, "episodes": EPISODES}
        simulator = ShakeSimulator(run_settings(given))
        groups = [scores_of(run.coach, run.episode) for run in map(simulator.run, SIMULATED_SEEDS)], list(pending)
        for score, title in SCORES.items():
            simulated, emulated = ([each[score] for each in group] for group in groups)
            rows.append(
                {
                    "learner": learner,
                    "score": title,
                    f"simulator, {len(simulated)} runs": "{:.3f} ± {:.3f}".format(*mean_interval(simulated)),
                    f"emulator, {runs} runs": "{:.3f} ± {:.3f}".format(*mean_interval(emulated)),
                    "p": f"{p_value(simulated, emulated, paired=False):.2f}",
                }
            )
    return rows


def emulated_scores(learner: str, seed: int) -> dict[str, float]:
    settings = settings_for(seed, learner=learner)
    return learn_on(emulated_arm(settings), settings).scores()


def line_time(pool: ProcessPoolExecutor, runs: int) -> list[Row]:
    """Line time between episodes, in seconds over 100 episodes of cq-bayes."""
    return list(pool.map(line_time_of_run, [settings_for(seed, learner="cq-bayes") for seed in range(min(runs, 4))]))


def line_time_of_run(settings: Settings) -> Row:
    """Tandem is charged every byte but those that watch a running job; the plain way, only its three requests."""
    arm = emulated_arm(settings)
    wire, xrc, handle = arm.cell.controller_wire, arm.cell.xrc, arm.cell.xrc.handle
    started: list[Job] = []
    watching, watch_bytes, counted = False, 0, 0

    def metered(request: Message) -> Message:
        nonlocal watching, watch_bytes, counted
        watch_bytes += (wire.bytes_carried - counted) * watching
        counted = wire.bytes_carried
        if request.text.startswith((b"RJSEQ", b"HOLD")):
            watching = request.text.startswith(b"RJSEQ") and xrc.playback.running
        if request.text.startswith(b"START"):
            started.append(xrc.jobs[request.text.split()[1].decode()])
        return handle(request)

    xrc.handle = metered  # type: ignore[method-assign]
    learn_on(arm, settings)
    arm.close()
    ours_s, plain_s = (wire.bytes_carried - watch_bytes) * wire.byte_s, plain_line_time_s(arm.cell.config, started)
    return {
        "seed": arm.cell.config.seed,
        "jobs sent": sum(request.heading == JOB for request in arm.cell.requests),
        "Tandem": round(ours_s),
        "delete, upload, start": round(plain_s),
        "ratio": round(ours_s / plain_s, 2),
    }


def plain_line_time_s(config: CellConfig, jobs: list[Job]) -> float:
    cell = Cell(config, Clock(real_time=False))
    host, wire = Controller(cell.controller_wire, config.rig.controller), cell.controller_wire
    host.servos(True)
    bytes_before = wire.bytes_carried
    for job in jobs:
        host.delete(job.name)
        host.session.exchange(Message(JOB, job.name.encode() + b"\r" + job.encode()))
        host.start(job.name)
        cell.xrc.playback.halt(cell.clock.now())
    return (wire.bytes_carried - bytes_before) * wire.byte_s


def crediting(pool: ProcessPoolExecutor, runs: int) -> list[Row]:
    """Crediting: falls by how many moves they were off, with the best swing."""
    protocols, spreads_s = ["mt-sics", "mt-sics", "a&d", "a&d"], [0.0, 0.125] * 2
    return list(pool.map(partial(crediting_row, 10 * runs), protocols, spreads_s))


def crediting_row(episodes: int, protocol: str, spread_s: float) -> Row:
    arm, rng, errors = emulated_arm(settings_for(1, scale_protocol=protocol)), random.Random(1), Counter[int]()
    pan = arm.cell.pan
    arm.cell.xrc.playback.swing = lambda move, middle: pan.shake(move, middle + rng.uniform(-spread_s, spread_s))
    for _ in range(episodes + 1):
        arm.refill()
        reading = arm.shake(BEST_SWING)
        if not reading.trouble:
            moves = ([move for move, n in enumerate(falls) for _ in range(n)] for falls in (reading.falls, pan.falls))
            errors.update(min(abs(credited - true), 2) for credited, true in zip(*moves, strict=True))
    shares = {f"off by {moves}": f"{errors[moves] / errors.total():.1%}" for moves in range(3)}
    leave = "at any moment" if spread_s else "in mid-move"
    return {"scale": protocol, "objects leave": leave, "falls": errors.total(), **shares}


def stopping(pool: ProcessPoolExecutor, runs: int) -> list[Row]:
    """After Ctrl-C in a job, in seconds, with as many jobs on the controller as Tandem keeps."""
    return [stopping_row(with_values) for with_values in (False, True)]


def stopping_row(with_values: bool) -> Row:
    settings = settings_for(1)
    arm = emulated_arm(settings)
    xrc, now, first_seen = arm.cell.xrc, arm.cell.clock.now, {}
    handle = xrc.handle
    if with_values:
        xrc.playback.variables.update(dict.fromkeys(range(128), xrc.jobs["HOME"].positions["C", 0]))
    for move in Moves(settings).arm_moves:
        arm.refill()
        arm.shake([move])

    def interrupting(request: Message) -> Message:
        if xrc.playback.running and not first_seen:
            first_seen[b"stop"] = now()
            arm.stop()
        if first_seen:
            first_seen.setdefault(request.text, now())
        return handle(request)

    arm.refill()
    xrc.handle = interrupting  # type: ignore[method-assign]
    with contextlib.suppress(Stopped):
        arm.shake(BEST_SWING)
    arm.close()
    moments = {"HOLD": first_seen[b"HOLD 1\r"], "servos off": first_seen[b"SVON 0\r"], "all tidied": now()}
    seconds = {name: f"{at - first_seen[b'stop']:.2f}" for name, at in moments.items()}
    return {"P variables to put back": sum(request.text[:5] == b"LOADV" for request in arm.cell.requests), **seconds}


def jogging(pool: ProcessPoolExecutor, runs: int) -> list[Row]:
    """Hops of 10 mm, one after another, on the rig's clock."""
    return [
        {"jog_speed_mm_s": speed_mm_s, "mean mm/s": round(mean_jog_mm_s(speed_mm_s), 1)} for speed_mm_s in (50, 200)
    ]


def mean_jog_mm_s(speed_mm_s: float, hops: int = 40) -> float:
    arm = emulated_arm(settings_for(1))
    arm.jog(Move(0.0, 0.0, 0.0, speed_mm_s))
    began = arm.cell.clock.now()
    for hop in range(1, hops + 1):
        arm.jog(Move(0.0, 10.0 * hop, 0.0, speed_mm_s))
    return 10.0 * hops / (arm.cell.clock.now() - began)


def speed(pool: ProcessPoolExecutor, runs: int) -> list[Row]:
    """Speed of the emulator, as `--emulate` runs it, with cq-bayes."""
    settings = settings_for(1, learner="cq-bayes", episodes=3 * runs)
    arm, began = emulated_arm(settings), time.process_time()
    learn_on(arm, settings)
    cpu_s, rig_s = time.process_time() - began, arm.cell.clock.now()
    arm.close()
    return [{"CPU s": round(cpu_s, 1), "s on a real rig": round(rig_s), "times real time": round(rig_s / cpu_s)}]


PARTS: dict[str, Callable[[ProcessPoolExecutor, int], list[Row]]] = {
    part.__name__: part for part in (noise, learning, line_time, crediting, stopping, jogging, speed)
}


def main() -> None:
    parser = Parser("benchmarks.motoman", "Measure the Motoman bridge on its emulator.")
    parser.add_argument("--only", choices=PARTS, action="append", help="Run this part alone.")
    parser.add_argument("--runs", type=int, default=10, help="Emulated runs of each learner. The other samples follow.")
    args = parser.parse_args()
    with ProcessPoolExecutor() as pool:
        for name in args.only or PARTS:
            rows = PARTS[name](pool, args.runs)
            print(f"\n{PARTS[name].__doc__}\n{text_table([rows[0], *(row.values() for row in rows)])}", flush=True)


if __name__ == "__main__":
    run_command(main)
