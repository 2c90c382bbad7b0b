"""The Motoman's figures, from the emulator at 9600 baud on simulated time: python -m benchmarks.motoman"""

from __future__ import annotations

import random
import time
from collections import Counter
from collections.abc import Callable, Mapping

from benchmarks.motoman_noise import Campaign
from brain.advice import Answer
from brain.report.stats import chance_of_difference, mean_interval
from brain.shake.episode import scores_of
from brain.shake.simulator import Simulator
from brain.shake.trial import ShakeTrial
from brain.tasks import run_settings
from hw.arm import Move
from hw.motoman.controller import Controller
from hw.motoman.frames import JOB, Message
from hw.motoman.inform import Job
from hw.support.cli import Parser, run_command, text_table
from hw.support.settings import Settings
from robot.client import Step
from sim.xrc.arm import EmulatedArm
from sim.xrc.cell import Cell
from sim.xrc.settings import LINE_FAULTS, REPLY_FAULTS
from sim.xrc.wire import Clock

Row = Mapping[str, object]
SIMULATED_RUNS = 200
BEST_SWING = [Move(0.0, 90.0 * (-1) ** number, 0.0, 1500.0) for number in range(160)]


def settings_for(seed: int, **given: object) -> Settings:
    return run_settings({"backend": "motoman", "emulate": True, "seed": seed, **given})


def arm_without_sockets(settings: Settings) -> EmulatedArm:
    """The same bytes and the same results as `--emulate`, in half the time."""
    return EmulatedArm(settings, connect=lambda wire: wire)


def learn_on(arm: EmulatedArm) -> ShakeTrial:
    """A run without its folder."""
    trial = ShakeTrial(arm.settings)
    trial.begin()
    while trial.done < trial.total:
        if trial.question():
            trial.advise(Answer("expert"))
            continue
        command = trial.plan()
        reading = arm.refill() if command[0] == "refill" else arm.shake([Move(*move) for move in command[1]])
        trial.learn(Step(command, reading, arm.truth()), "learner")
    return trial


def noise(runs: int) -> list[Row]:
    """10,000 transactions on a faulty line."""
    rows: list[Row] = []
    for per_byte, per_reply in ((0.0005, 0.01), (0.002, 0.02)):
        faults = {**dict.fromkeys(LINE_FAULTS, per_byte), **dict.fromkeys(REPLY_FAULTS, per_reply)}
        rows.append({"each byte fault": per_byte, "each reply fault": per_reply, **Campaign(faults, 1).run(10_000)})
    return rows


def learning(runs: int) -> list[Row]:
    """Means over 500 episodes with 95% intervals, and Welch's p for the emulator against the simulator's 200 runs."""
    return [*compare("cq-lambda", range(3 * runs)), *compare("cq-bayes", range(runs))]  # cq-lambda varies far more


def compare(learner: str, seeds: range) -> list[Row]:
    simulator = Simulator(run_settings({"task": "shake", "learner": learner, "moves_per_plan": 0}))
    groups = {
        name: [scores_of(run.coach, run.episode) for run in map(simulator.run, its_seeds)]
        for name, its_seeds in (("sim", range(100, 100 + SIMULATED_RUNS)), ("sim, same seeds", seeds))
    }
    groups["emulator"] = [learn_on(arm_without_sockets(settings_for(seed, learner=learner))).scores() for seed in seeds]
    rows: list[Row] = []
    for score in ("mean_time_s", "success_rate", "mean_reward"):
        samples = {name: [scores[score] for scores in group] for name, group in groups.items()}
        means = {name: "{:.3f} +- {:.3f}".format(*mean_interval(sample)) for name, sample in samples.items()}
        p = chance_of_difference(samples["sim"], samples["emulator"], paired=False)
        rows.append({"learner": learner, "runs": len(seeds), "score": score, **means, "p": f"{p:.2f}"})
    return rows


def line_time(runs: int) -> list[Row]:
    """Seconds of line time over 100 episodes of cq-bayes."""
    return [line_time_of_run(settings_for(seed, learner="cq-bayes", episodes=100)) for seed in range(runs)]


def line_time_of_run(settings: Settings) -> Row:
    """Tandem is charged every byte but those that watch a running job; the plain way, only its three requests."""
    arm = arm_without_sockets(settings)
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
    learn_on(arm)
    arm.close()
    ours_s, plain_s = (wire.bytes_carried - watch_bytes) * wire.byte_s, plain_line_time_s(settings, started)
    return {
        "seed": settings["seed"],
        "jobs sent": sum(request.heading == JOB for request in arm.cell.requests),
        "Tandem": round(ours_s),
        "delete, upload, start": round(plain_s),
        "ratio": round(ours_s / plain_s, 2),
    }


def plain_line_time_s(settings: Settings, jobs: list[Job]) -> float:
    cell = Cell(settings, Clock(real_time=False))
    host, wire = Controller(cell.controller_wire, settings), cell.controller_wire
    host.servos(True)
    bytes_before = wire.bytes_carried
    for job in jobs:
        host.delete(job.name)
        host.session.exchange(Message(JOB, job.name.encode() + b"\r" + job.encode()))
        host.start(job.name)
        cell.xrc.playback.halt(cell.clock.now())
    return (wire.bytes_carried - bytes_before) * wire.byte_s


def crediting(runs: int) -> list[Row]:
    """Falls by how many moves they were miscredited, over 200 episodes of the best swing."""
    rows: list[Row] = []
    for protocol in ("mt-sics", "a&d"):
        for release, spread_s in (("mid-move", 0.0), ("anywhere in the move", 0.125)):
            errors = crediting_errors(settings_for(1, scale_protocol=protocol), spread_s)
            shares = {f"off by {moves}": f"{errors[moves] / errors.total():.1%}" for moves in range(3)}
            rows.append({"scale": protocol, "objects leave": release, "falls": errors.total(), **shares})
    return rows


def crediting_errors(settings: Settings, spread_s: float) -> Counter[int]:
    arm, rng, errors = arm_without_sockets(settings), random.Random(1), Counter[int]()
    table = arm.cell.table
    arm.cell.xrc.playback.swing = lambda move, middle: table.shake(move, middle + rng.uniform(-spread_s, spread_s))
    for _ in range(201):
        arm.refill()
        reading = arm.shake(BEST_SWING)
        if not reading.trouble:
            moves = ([move for move, n in enumerate(falls) for _ in range(n)] for falls in (reading.falls, table.falls))
            errors.update(min(abs(credited - true), 2) for credited, true in zip(*moves, strict=True))
    return errors


def speed(runs: int) -> list[Row]:
    """The emulator through pyserial and sockets, as `--emulate` runs it: 100 episodes of cq-bayes."""
    arm, began = EmulatedArm(settings_for(1, learner="cq-bayes", episodes=100)), time.process_time()
    learn_on(arm)
    cpu_s, rig_s = time.process_time() - began, arm.cell.clock.now()
    arm.close()
    return [{"CPU s": round(cpu_s, 1), "s on a real rig": round(rig_s), "times real time": round(rig_s / cpu_s)}]


PARTS: dict[str, Callable[[int], list[Row]]] = {
    part.__name__: part for part in (noise, learning, line_time, crediting, speed)
}


def main() -> None:
    parser = Parser("benchmarks.motoman", "Measure the Motoman bridge on its emulator. Takes about ten minutes.")
    parser.add_argument("--only", choices=PARTS, action="append", help="Run this part alone.")
    parser.add_argument(
        "--runs", type=int, default=8, help="Emulated runs of cq-bayes; cq-lambda gets three times as many."
    )
    args = parser.parse_args()
    for name in args.only or PARTS:
        rows = PARTS[name](args.runs)
        print(f"\n{PARTS[name].__doc__}\n{text_table([rows[0], *(row.values() for row in rows)])}", flush=True)


if __name__ == "__main__":
    run_command(main)
