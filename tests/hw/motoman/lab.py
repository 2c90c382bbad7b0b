"""An emulated cell that outlives the programs that drive it, as a real one does."""

import threading
from types import SimpleNamespace

from hw.arm import Move
from hw.motoman.arm import open_arm
from hw.motoman.controller import Status
from hw.motoman.frames import COMMAND, JOB, Message
from hw.support.errors import Fault
from hw.support.settings import resolve
from sim.xrc.cell import Cell
from sim.xrc.settings import CELL_SETTINGS, STAND_INS, cell_config
from sim.xrc.wire import Clock

RIG = {**STAND_INS, "controller_port": "COM3", "scale_port": "COM4", "position_variables": [100, 127]}
SWING = [Move(0.0, 90.0 * (-1) ** number, 0.0, 1500.0) for number in range(40)]


def config_with(**given):
    return cell_config(resolve(CELL_SETTINGS, {"seed": 1, **given}))


def job_file(name, *instructions, variables=(), header=()):
    counts = f"///NPOS 0,0,0,{len(variables)},0,0"
    lines = ["/JOB", f"//NAME {name}", "//POS", counts, "///RECTAN", *header, *variables]
    return "".join(line + "\r\n" for line in [*lines, "//INST", "NOP", *instructions, "END"]).encode()


class Cable:
    """A program's end of a wire. Once the program is killed, nothing that it tries gets through."""

    def __init__(self, lab, wire):
        self.name, self.byte_s = wire.name, wire.byte_s
        self._lab, self._wire, self._program, self._dead_s = lab, wire, lab.program, 0

    def now(self):
        self._dead_s += 1000 * self._program.killed  # so that it gives up at once
        return self._wire.now() + self._dead_s

    def write(self, data):
        self._require_alive()
        self._wire.write(data)

    def read(self, until):
        if not self._program.killed:
            self._lab.meanwhile()
        self._require_alive()
        return self._wire.read(until)

    def close(self):
        pass

    def _require_alive(self):
        if self._program.killed:
            raise Fault("The program is dead.")


class Lab:
    """`open_arm` connects to this cell. `meanwhile` is called whenever the driver waits for a byte."""

    def __init__(self, monkeypatch, seed=1, **given):
        self._given = {**RIG, "seed": seed, **given}
        self.cell = Cell(config_with(**self._given), Clock(real_time=False))
        self.xrc, self.meanwhile = self.cell.xrc, lambda: None
        self.program, self._threads = SimpleNamespace(killed=False), []
        monkeypatch.setattr("hw.motoman.controller.SerialLine", self._connect_controller)
        monkeypatch.setattr("hw.motoman.arm.SerialLine", lambda *_: Cable(self, self.cell.scale_wire))
        # The cell's clock is simulated, so the driver's threads take turns with the test.
        threads = {**vars(threading), "Thread": self._queue_thread, "Timer": lambda _, call: self._queue_thread(call)}
        monkeypatch.setattr("hw.motoman.arm.threading", SimpleNamespace(**threads))

    def open(self, **given):
        return open_arm(config_with(**self._given | given).rig)

    def kill(self):
        self.program.killed = True

    def kill_at_line(self, line):
        program = self.program

        def meanwhile():
            program.killed |= self.xrc.playback.running and self.xrc.playback.line >= line

        self.meanwhile = meanwhile

    def let_pass(self, seconds=0.0):
        while self._threads:
            self._threads.pop(0)()
        until = self.cell.clock.now() + seconds
        while self.program.killed and self.cell.controller_wire.read(until):
            pass  # bytes that arrive at a closed port are lost
        self.cell.clock.wait_until(until)
        self.cell.advance(self.cell.clock.now())

    def unplug(self, out=True):
        self.cell.controller_wire.faults["drop"] = float(out)

    def at_pendant(self, *commands):
        self.let_pass()
        return [self.xrc.handle(Message(COMMAND, text.encode() + b"\r")).text.decode().strip() for text in commands]

    def teach(self, name, *instructions, variables=()):
        request = Message(JOB, name.encode() + b"\r" + job_file(name, *instructions, variables=variables))
        assert self.xrc.handle(request).text == b"0000\r"

    @property
    def is_safe(self):
        self.cell.advance(self.cell.clock.now())
        return not self.xrc.playback.running and Status.SERVO_ON not in self.xrc.status

    def _connect_controller(self, *_):
        self.program = SimpleNamespace(killed=False)
        return Cable(self, self.cell.controller_wire)

    def _queue_thread(self, target):
        return SimpleNamespace(start=lambda: self._threads.append(target))
